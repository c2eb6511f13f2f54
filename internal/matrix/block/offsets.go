package block

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/base/spill"
)

// An Offset is a value that a feature stays close to in every row. The two are within a
// factor of 2, so subtracting it is exact (Sterbenz's lemma).
type Offset struct {
	Feature int
	Value   float64
}

// Offsets returns the features that vary, but only a little about one value.
// On most data the first few rows rule out every feature.
func (s *Set) Offsets() []Offset {
	type candidate struct {
		Offset
		varies bool
	}
	const longest = 1 << 12 // searching longer sparse rows for each candidate would be slow
	var candidates []candidate
	if s.blocks[0].Binary() {
		return nil
	}
	top := s.blocks[0].withOrigin()
	first := top.Row(0)
	for k := range first.Len() {
		if j, value := first.Entry(k); value != 0 {
			candidates = append(candidates, candidate{Offset: Offset{j, top.exactValue(int(top.start[0]) + k)}})
		}
	}
	if len(candidates) > longest && !s.blocks[0].Dense() {
		return nil
	}
	for _, b := range s.All() {
		if len(candidates) == 0 {
			break
		}
		b = b.withOrigin()
		for i := 0; i < b.Len() && len(candidates) > 0; i++ {
			if b.Binary() { // a feature that is 1 or absent has no offset to speak of
				return nil
			}
			kept := candidates[:0]
			for _, c := range candidates {
				if at := b.find(i, c.Feature); at >= 0 && math.Abs(float64(b.value[at])/c.Value-1) < 0.25 {
					c.varies = c.varies || b.exactValue(at) != c.Value
					kept = append(kept, c)
				}
			}
			candidates = kept
		}
	}
	var offsets []Offset
	for _, c := range candidates {
		if c.varies {
			offsets = append(offsets, c.Offset)
		}
	}
	return offsets
}

// find returns where row i stores a feature, or −1.
func (b *Block) find(i, feature int) int {
	from, to := int(b.start[i]), int(b.end[i])
	at := feature
	if !b.Dense() {
		at = slices.Index(b.index[from:to], uint32(feature))
	}
	if at < 0 || from+at >= to {
		return -1
	}
	return from + at
}

// Less returns a copy of the rows with their offsets subtracted, kept as by Columns.
func (s *Set) Less(offsets []Offset, spare int64, threads int) *Set {
	home := s.copyHome(spare)
	shelf := Shelf{Attic: home.Store.NewAttic()}
	return s.derive(threads, func(_ int, from *Block) *Block {
		values := make([]float64, len(from.value))
		read := from.withOrigin()
		for k := range values {
			values[k] = read.exactValue(k)
		}
		for i := range from.Len() {
			for _, o := range offsets {
				values[from.find(i, o.Feature)] -= o.Value
			}
		}
		b := *from
		b.precision = precision{}
		b.setValues(shelf, values, false)
		b.value = spill.Move(home.entries, b.value)
		home.Store.Touch(8 * len(from.exact))
		return &b
	}).At(home)
}
