package solver

import (
	"iter"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/descent/descent/internal/kernel"
)

// A RowRef names a row.
type RowRef struct{ Part, Row int32 }

func (t *task) allRows() []RowRef {
	refs := make([]RowRef, 0, t.rows)
	for at, p := range t.parts {
		for i := range p.Len() {
			refs = append(refs, RowRef{int32(at), int32(i)})
		}
	}
	return refs
}

// A card is a row with all that a step needs, in one cache line.
type card struct {
	x              kernel.Row
	y, share, norm float64
	alpha          *float64
	ref            *RowRef
}

// A deck deals rows in random order, a hand at a time.
//
// Fetching each row's label, dual value and bounds from its own place in memory
// would cost more than its step. So a large deck is cut into short runs of
// neighbours, which share cache lines; a hand is dozens of random runs, and is
// then shuffled row by row.
type deck struct {
	*task
	runs  []int // where each starts
	slots []uint16
	hand  []card
}

const (
	handSize   = 1024
	longestRun = 32
	fewestRuns = 2048
)

// deal goes once through the given rows, which are in the data's order.
func (d *deck) deal(rows []RowRef, alpha perRow, random *rand.PCG) iter.Seq[[]card] {
	length := max(1, min(longestRun, len(rows)/fewestRuns))
	d.runs = d.runs[:0]
	for first := 0; first < len(rows); first += length {
		d.runs = append(d.runs, first)
	}
	shuffle(random, d.runs)
	return func(yield func([]card) bool) {
		for runs := range slices.Chunk(d.runs, handSize/length) {
			d.slots = d.slots[:0]
			for _, first := range runs {
				for range min(length, len(rows)-first) {
					d.slots = append(d.slots, uint16(len(d.slots)))
				}
			}
			if length > 1 {
				d.prefetch(rows, alpha, runs, length)
				shuffle(random, d.slots)
			}
			d.gather(rows, alpha, runs, length)
			if d.ctx.Err() != nil || !yield(d.hand) {
				return
			}
		}
	}
}

func (d *deck) prefetch(rows []RowRef, alpha perRow, runs []int, length int) {
	for _, first := range runs {
		kernel.PrefetchSlice(rows[first:min(first+length, len(rows))])
	}
	for _, first := range runs {
		at, from := rows[first].Part, int(rows[first].Row)
		p := &d.parts[at]
		to := min(from+length, len(p.y))
		p.PrefetchBounds(from, to)
		kernel.PrefetchSlice(p.y[from:to])
		kernel.PrefetchSlice(alpha[at][from:to])
		if p.norms != nil {
			kernel.PrefetchSlice(p.norms[from:to])
		}
	}
}

func (d *deck) gather(rows []RowRef, alpha perRow, runs []int, length int) {
	slots := d.slots
	hand := slices.Grow(d.hand[:0], len(slots))[:len(slots)]
	for _, first := range runs {
		for position := first; position < min(first+length, len(rows)); position++ {
			c, ref := &hand[slots[0]], &rows[position]
			slots = slots[1:]
			p, i := &d.parts[ref.Part], int(ref.Row)
			c.x, c.y, c.share = p.Row(i), p.y[i], d.share(p, i)
			c.norm, c.alpha, c.ref = p.norm(i, c.x), &alpha[ref.Part][i], ref
		}
	}
	d.hand = hand
}

// dotAhead returns x·w for card k, and starts fetching what the next cards will
// need: first a row's entries and, once those have come, the weights they name.
func dotAhead(hand []card, k int, w []float64) float64 {
	last := len(hand) - 1
	kernel.Prefetch(hand[min(k+8, last)].x)
	kernel.PrefetchWeights(hand[min(k+3, last)].x, w)
	return kernel.DotAhead(hand[k].x, w, hand[min(k+2, last)].x)
}

// below returns a random number in [0, n), with a bias under n/2⁶⁴.
func below(random *rand.PCG, n int) int {
	high, _ := bits.Mul64(random.Uint64(), uint64(n))
	return int(high)
}

// shuffle is Fisher and Yates's, without the indirect calls of rand.Shuffle.
func shuffle[T any](random *rand.PCG, s []T) {
	for i := len(s) - 1; i > 0; i-- {
		j := below(random, i+1)
		s[i], s[j] = s[j], s[i]
	}
}
