package block

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/descent/descent/internal/base/spill"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/kernel"
)

// A Builder gathers rows and packs them into blocks. A reader appends a row's
// entries to Index and Value, then calls EndRow. The zero value is ready to use.
type Builder struct {
	feature.Entries
	// ShortDecimals promises that every value gathered was written with digits that
	// spell a number below ShortDecimalLimit.
	ShortDecimals bool

	dense     []float64 // scratch space for pack
	group     []uint64
	offset    []float64
	frequency []float64
	end       []uint32
	label     []float64
	weight    []float64
	line      []uint32

	written Written
}

// Rows returns the number of rows gathered.
func (b *Builder) Rows() int { return len(b.end) }

func (b *Builder) rowStart(i int) int {
	if i == 0 {
		return 0
	}
	return int(b.end[i-1])
}

// SortRow puts the open row's entries in order of index. If an index occurs
// twice it returns that index and false.
func (b *Builder) SortRow() (repeated uint32, ok bool) {
	type entry struct {
		index uint32
		value float64
	}
	from := b.rowStart(b.Rows())
	index, value := b.Index[from:], b.Value[from:]
	entries := make([]entry, len(index))
	for k := range entries {
		entries[k] = entry{index[k], value[k]}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.index, b.index) })
	for k, e := range entries {
		if k > 0 && e.index == index[k-1] {
			return e.index, false
		}
		index[k], value[k] = e.index, e.value
	}
	return 0, true
}

// DropZeros removes the open row's entries of value 0.
func (b *Builder) DropZeros() {
	n := b.rowStart(b.Rows())
	for k := n; k < len(b.Index); k++ {
		if b.Value[k] != 0 {
			b.Index[n], b.Value[n] = b.Index[k], b.Value[k]
			n++
		}
	}
	b.Index, b.Value = b.Index[:n], b.Value[:n]
}

// MergeRow adds up the open row's entries that have one index, as Entries.Merge does.
func (b *Builder) MergeRow() (finite bool) { return b.Merge(b.rowStart(b.Rows())) }

// Wrap keeps the low bits of the open row's indices, and merges it.
func (b *Builder) Wrap(bits int) (finite bool) {
	var lost uint32
	for k := b.rowStart(b.Rows()); k < len(b.Index); k++ {
		lost, b.Index[k] = lost|b.Index[k]>>bits, b.Index[k]&(1<<bits-1)
	}
	return lost == 0 || b.MergeRow()
}

// DiscardRow forgets the open row's entries.
func (b *Builder) DiscardRow() {
	n := b.rowStart(b.Rows())
	b.Index, b.Value = b.Index[:n], b.Value[:n]
}

// EndRow closes the open row, whose values must not be 0. For a solver, its
// indices must be distinct. Its line counts from the block's first, which is 0.
func (b *Builder) EndRow(label, weight float64, line int) {
	b.end = append(b.end, uint32(len(b.Index)))
	b.label = append(b.label, label)
	b.weight = append(b.weight, weight)
	b.line = append(b.line, uint32(line))
}

// SetGroup gives the open row its Block.Group. Either every row has one or none does.
func (b *Builder) SetGroup(group uint64) { b.group = append(b.group[:b.Rows()], group) }

// SetOffset does the same for its Block.Offset.
func (b *Builder) SetOffset(offset float64) { b.offset = append(b.offset[:b.Rows()], offset) }

// SetFrequency does the same for its Block.Frequency.
func (b *Builder) SetFrequency(frequency float64) {
	b.frequency = append(b.frequency[:b.Rows()], frequency)
}

// Reset forgets the rows gathered.
func (b *Builder) Reset() {
	b.Index, b.Value = b.Index[:0], b.Value[:0]
	b.end, b.label, b.weight, b.line = b.end[:0], b.label[:0], b.weight[:0], b.line[:0]
	b.group, b.offset, b.frequency = b.group[:0], b.offset[:0], b.frequency[:0]
	b.ShortDecimals = false
	b.written = Written{} // the last block has its arrays
}

// Translate replaces the gathered indices by the schema's features, and drops
// the entries that it does not know.
func (b *Builder) Translate(schema *feature.Schema) {
	n, from := 0, 0
	for i, end := range b.end {
		n, from = schema.Translate(&b.Entries, from, int(end), n), int(end)
		b.end[i] = uint32(n)
	}
	b.Index, b.Value = b.Index[:n], b.Value[:n]
	b.ShortDecimals = b.ShortDecimals && !schema.Coding().CountsUnseen
}

// Block packs the gathered rows, whose indices are features, and resets.
func (b *Builder) Block(to Allocator) *Block {
	var largest uint32
	for k := 0; k < len(b.Index) && int(largest) <= 3*len(b.Index); k++ { // past that the rows are sparse
		largest = max(largest, b.Index[k])
	}
	return b.pack(to, 0, int(largest)+1)
}

// Raw packs the gathered rows, whose indices are not yet features, and resets.
func (b *Builder) Raw(to Allocator) Raw {
	least, largest := uint32(1), uint32(0)
	for _, index := range b.Index {
		least, largest = min(least, index), max(largest, index)
	}
	raw := Raw{first: least, largest: largest}
	raw.Block = b.pack(to, raw.first, int(raw.largest)+1-int(raw.first))
	return raw
}

// An Allocator is where a Builder puts a block's arrays. The zero value is the heap.
type Allocator struct {
	Arena *kernel.Arena
	// ColdStore takes the values in double precision, which few fits need.
	ColdStore *spill.ColdStore
}

// pack stores the rows in the layout that suits them. Their indices lie in
// [first, first+width), and dense rows store index first in column 0.
func (b *Builder) pack(to Allocator, first uint32, width int) *Block {
	defer b.Reset()
	n := b.Rows()
	packed := &Block{Label: clone(to.Arena, b.label), written: b.written}
	if !allOnes(b.weight) {
		packed.Weight = clone(to.Arena, b.weight)
	}
	if len(b.offset) > 0 {
		packed.Offset = clone(to.Arena, b.offset[:n])
	}
	if len(b.frequency) > 0 {
		packed.Frequency = clone(to.Arena, b.frequency[:n])
	}
	if len(b.group) > 0 {
		packed.Group = clone(to.Arena, b.group[:n])
	}
	if n > 0 && int(b.line[n-1]) != n-1 {
		packed.line = clone(to.Arena, b.line)
	}
	bounds := kernel.Carve[uint32](to.Arena, n+1)
	packed.start, packed.end = bounds[:n], bounds[1:]

	if isDense(len(b.Index), n, width) {
		for i := range packed.end {
			packed.end[i] = uint32((i + 1) * width)
		}
		packed.entries = n * width
		packed.setValues(to, b.denseValues(first, width), b.ShortDecimals)
		return packed
	}
	copy(packed.end, b.end)
	packed.index, packed.entries = clone(to.Arena, b.Index), len(b.Index)
	if !allOnes(b.Value) {
		packed.setValues(to, b.Value, b.ShortDecimals)
	}
	return packed
}

// isDense reports whether rows are best stored with their zeros. Over a third full, they
// then take little more memory and are far faster.
func isDense(nonzeros, rows, width int) bool { return 3*nonzeros > rows*width }

// denseValues returns the rows with their zeros, one after another.
func (b *Builder) denseValues(first uint32, width int) []float64 {
	size := b.Rows() * width
	b.dense = slices.Grow(b.dense[:0], size)[:size]
	clear(b.dense)
	for i, end := range b.end {
		row, start := b.dense[i*width:][:width], b.rowStart(i)
		value := b.Value[start:end]
		for k, index := range b.Index[start:end] {
			row[index-first] += value[k]
		}
	}
	return b.dense
}

func clone[T kernel.Number](arena *kernel.Arena, s []T) []T {
	c := kernel.Carve[T](arena, len(s))
	copy(c, s)
	return c
}

// allOnes compares s with itself shifted by one, which runs at memcmp's speed.
func allOnes[T Float](s []T) bool {
	return len(s) == 0 || s[0] == 1 && bytes.Equal(kernel.Bytes(s[1:]), kernel.Bytes(s[:len(s)-1]))
}
