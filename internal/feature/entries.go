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
	e.Index, e.Value = append(e.Index, index), append(e.Value, value)
}

// Merge adds up, among the entries from some place on, those with one index. It
// keeps their order, drops zeros, and reports whether every value is within the range of a float32.
func (e *Entries) Merge(from int) (finite bool) {
	index, value := e.Index[from:], e.Value[from:]
	width := bits.Len(uint(len(index))) + 2
	e.slots = slices.Grow(e.slots[:0], 1<<width)[:1<<width]
	clear(e.slots)
	slots, n := e.slots, 0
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
	kept, finite := 0, true
	for k, v := range value[:n] {
		if index[kept], value[kept] = index[k], v; v != 0 {
			kept++
		}
		finite = finite && math.Abs(v) <= math.MaxFloat32
	}
	e.Index, e.Value = e.Index[:from+kept], e.Value[:from+kept]
	return finite
}
