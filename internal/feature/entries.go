package feature

import (
	"math"
	"math/bits"
	"slices"
)

// Entries are the indices and values of rows that are being built.
type Entries struct {
	Index []uint32
	Value []float64

	slots []uint32 // for Merge
}

// Add appends an entry.
func (e *Entries) Add(index uint32, value float64) {
	e.Index = append(e.Index, index)
	e.Value = append(e.Value, value)
}

// truncate keeps the first n entries.
func (e *Entries) truncate(n int) {
	e.Index = e.Index[:n]
	e.Value = e.Value[:n]
}

// Merge adds up, among the entries from some place on, those with one index. It
// keeps their order, drops zeros, and reports whether every value is within the range of a float32.
func (e *Entries) Merge(from int) (finite bool) {
	index, value := e.Index[from:], e.Value[from:]
	// slots is a hash table, at most a quarter full, of 1 + the place of each distinct index.
	width := bits.Len(uint(len(index))) + 2
	e.slots = slices.Grow(e.slots[:0], 1<<width)[:1<<width]
	clear(e.slots)
	slots := e.slots
	n := 0
	for k, j := range index {
		at := int(uint64(j) * 0x9e3779b97f4a7c15 >> (64 - width))
		for slots[at] != 0 && index[slots[at]-1] != j {
			at = (at + 1) & (len(slots) - 1)
		}
		if slots[at] != 0 {
			value[slots[at]-1] += value[k]
			continue
		}
		index[n], value[n] = j, value[k]
		n++
		slots[at] = uint32(n)
	}
	kept := 0
	finite = true
	for k, v := range value[:n] {
		index[kept], value[kept] = index[k], v
		if v != 0 {
			kept++
		}
		finite = finite && math.Abs(v) <= math.MaxFloat32
	}
	e.truncate(from + kept)
	return finite
}
