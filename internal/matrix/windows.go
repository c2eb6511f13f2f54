package matrix

import (
	"iter"
	"math/rand/v2"
	"slices"

	"github.com/descent/descent/internal/kernel/sample"
)

// Windows yields each part once, in groups whose rows are to be mixed. In memory
// there is one group. On disk each fits in memory, and has a random part from
// every stretch of the file, so that even a sorted file gives mixed groups.
func (m *Matrix) Windows(random *rand.PCG) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		parts := make([]int, len(m.Parts))
		for at := range parts {
			parts[at] = at
		}
		if !m.paged {
			yield(parts)
			return
		}
		windows := make([][]int, m.windowCount())
		for stretch := range slices.Chunk(parts, len(windows)) {
			sample.Shuffle(random, stretch)
			for k, at := range stretch {
				windows[k] = append(windows[k], at)
			}
		}
		sample.Shuffle(random, windows)
		defer m.store.Release()
		for k, window := range windows {
			for _, at := range windows[min(k+1, len(windows)-1)] {
				m.readAhead(at)
			}
			m.store.Release()
			if !yield(window) {
				return
			}
		}
	}
}

func (m *Matrix) windowCount() int {
	var footprint int64
	for at := range m.Parts {
		footprint += int64(m.footprint(&m.Parts[at]))
	}
	fits := m.store.Allowance()
	if m.sharers() > 1 { // the others' passes may be using half
		fits /= 2 * m.sharers()
	}
	return min(len(m.Parts), 1+int(footprint/fits))
}
