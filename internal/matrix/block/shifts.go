package block

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/base/spill"
)

// A Shift is a value that a feature stays close to in every row. The two are within a
// factor of 2, so subtracting it is exact (Sterbenz's lemma).
type Shift struct {
	Feature int
	Value   float64
}

// Shifts returns the features that vary, but only a little about one value.
func (s *Set) Shifts() (shifts []Shift) {
	steady := s.steadyFeatures()
	if len(steady) == 0 {
		return nil
	}
	top := s.blocks[0].withOrigin()
	first, varies := make([]float64, len(steady)), make([]bool, len(steady))
	for k, c := range steady {
		first[k] = top.exactValue(top.find(0, c.Feature))
	}
	for _, b := range s.All() {
		if !slices.Contains(varies, false) {
			break
		}
		b = b.withOrigin()
		for i := range b.Len() {
			for k, c := range steady {
				varies[k] = varies[k] || b.exactValue(b.find(i, c.Feature)) != first[k]
			}
		}
	}
	for k, c := range steady {
		if varies[k] {
			shifts = append(shifts, Shift{c.Feature, first[k]})
		}
	}
	return shifts
}

// steadyFeatures returns those whose float32 value stays near the first row's. On most
// data the first few rows rule out every feature.
func (s *Set) steadyFeatures() (steady []Shift) {
	const longest = 1 << 12 // searching longer sparse rows for each candidate would be slow
	first := s.blocks[0].Row(0)
	if first.Len() > longest && !s.blocks[0].Dense() {
		return nil
	}
	for k := range first.Len() {
		// A value that is too small for a float32 has kept only its sign.
		if j, value := first.Entry(k); math.Abs(value) > smallestNormal {
			steady = append(steady, Shift{j, value})
		}
	}
	for _, b := range s.All() {
		for i := range b.Len() {
			if len(steady) == 0 || b.Binary() { // a feature that is 1 or absent has no shift to speak of
				return nil
			}
			steady = slices.DeleteFunc(steady, func(c Shift) bool {
				at := b.find(i, c.Feature)
				return at < 0 || !(math.Abs(float64(b.value[at])/c.Value-1) < 0.25)
			})
		}
	}
	return steady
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

// Less returns a copy of the rows with their shifts subtracted, kept as by Columns.
func (s *Set) Less(shifts []Shift, spare int64, threads int) *Set {
	home := s.copyHome(spare)
	allocator := Allocator{ColdStore: home.Store.NewColdStore()}
	return s.derive(threads, func(_ int, from *Block) *Block {
		values := make([]float64, len(from.value))
		read := from.withOrigin()
		for k := range values {
			values[k] = read.exactValue(k)
		}
		for i := range from.Len() {
			for _, o := range shifts {
				values[from.find(i, o.Feature)] -= o.Value
			}
		}
		b := *from
		b.precision = precision{}
		b.setValues(allocator, values, false)
		b.value = spill.Move(home.entries, b.value)
		home.Store.Touch(from.coldBytes())
		return &b
	}).At(home)
}
