// Package block stores rows of features compactly, a few thousand at a time.
// Readers build blocks, and solvers and models go through them.
package block

import (
	"fmt"
	"iter"
	"sort"

	"github.com/descent/descent/internal/base/spill"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/read/fault"
)

// A Block is a run of labelled, weighted rows. Once in a Set it never changes,
// so views and concurrent fits can share it.
type Block struct {
	Label  []float64
	Weight []float64 // nil if every row has weight 1
	// Frequency, if not nil, is the number of rows that each stands for. Its Weight is that of them all.
	Frequency []float64
	// Offset, if not nil, is added to each row's score.
	Offset []float64
	// Group, if not nil, has one number for all the rows that must share a fold.
	Group []uint64
	// spelling, if not nil, has the code of each label in spellings. Until those
	// adopt the block, its labels' text is in written.
	spelling  []uint32
	spellings *Spellings
	written   Written

	// Row i is entries start[i] to end[i] of index and value.
	index      []uint32  // nil if the rows are dense
	value      []float32 // nil if every value is 1
	start, end []uint32
	entries    int
	precision

	source    fault.Source
	firstLine int
	line      []uint32 // each row's distance from firstLine; nil if that is its position
}

// Len returns the number of rows.
func (b *Block) Len() int { return len(b.start) }

// Entries returns the number of values stored: the cost of going through the block.
func (b *Block) Entries() int { return b.entries }

// Dense reports whether the rows store their zeros. They then have one length.
func (b *Block) Dense() bool { return b.index == nil && b.value != nil }

// Binary reports whether the rows store no values, because all are 1.
func (b *Block) Binary() bool { return b.value == nil }

// Row returns the features of row i.
func (b *Block) Row(i int) kernel.Row {
	from, to := b.start[i], b.end[i]
	switch {
	case b.double:
		return b.doubleRow(from, to)
	case b.value == nil:
		return kernel.OnesRow(b.index[from:to])
	case b.index == nil:
		return kernel.DenseRow(b.value[from:to])
	default:
		return kernel.SparseRow(b.index[from:to], b.value[from:to])
	}
}

// Gather fills a batch with some of the rows.
func (b *Block) Gather(batch *kernel.Batch, rows []int32) {
	if !b.double {
		batch.Cut(b.index, b.value, b.start, b.end, rows)
		return
	}
	batch.Reset()
	for _, i := range rows {
		batch.Add(b.Row(int(i)))
	}
}

// SquaredNorms sets x·x for every row.
func (b *Block) SquaredNorms(norms []float64) {
	var batch kernel.Batch
	var rows [kernel.BatchRows]int32
	for from := 0; from < b.Len(); from += len(rows) {
		n := min(len(rows), b.Len()-from)
		for k := range n {
			rows[k] = int32(from + k)
		}
		b.Gather(&batch, rows[:n])
		batch.SquaredNorms(norms[from:])
	}
}

// Unpack copies a packed block's nonzeros to entries, with no values if it is Binary,
// and returns where each row starts and the last ends. It reuses bounds.
func (b *Block) Unpack(to *feature.Entries, bounds []int) []int {
	to.Index, to.Value, bounds = append(to.Index[:0], b.index...), to.Value[:0], append(bounds[:0], 0)
	if !b.Dense() {
		for _, value := range b.value {
			to.Value = append(to.Value, float64(value))
		}
	}
	for i, end := range b.end {
		for j := 0; b.Dense() && j < int(end-b.start[i]); j++ {
			if value := b.value[int(b.start[i])+j]; value != 0 {
				to.Add(uint32(j), float64(value))
			}
		}
		bounds = append(bounds, min(int(end), len(to.Index)))
	}
	return bounds
}

// PrefetchBounds asks for what Row will need for rows from to to.
func (b *Block) PrefetchBounds(from, to int) { kernel.PrefetchSlice(b.start[from:to]) }

// WeightOf returns the weight of row i.
func (b *Block) WeightOf(i int) float64 {
	if b.Weight == nil {
		return 1
	}
	return b.Weight[i]
}

// FrequencyOf returns the number of rows that row i stands for.
func (b *Block) FrequencyOf(i int) float64 {
	if b.Frequency == nil {
		return 1
	}
	return b.Frequency[i]
}

// OffsetOf returns the offset of row i.
func (b *Block) OffsetOf(i int) float64 {
	if b.Offset == nil {
		return 0
	}
	return b.Offset[i]
}

// Place records where the block came from, and the line from which its rows' count.
func (b *Block) Place(source fault.Source, firstLine int) { b.source, b.firstLine = source, firstLine }

// Where names the origin of row i, for messages.
func (b *Block) Where(i int) string {
	return fmt.Sprintf("%s %d", b.source, b.firstLine+int(b.lineOffset(i)))
}

// Fault returns an error with the origin of row i before it.
func (b *Block) Fault(i int, err error) error { return fmt.Errorf("%s: %w", b.Where(i), err) }

func (b *Block) lineOffset(i int) uint32 {
	if b.line == nil {
		return uint32(i)
	}
	return b.line[i]
}

// Slice returns a view of the rows in [from, to).
func (b *Block) Slice(from, to int) *Block {
	if from == 0 && to == b.Len() {
		return b
	}
	view := *b
	view.Label, view.start, view.end, view.entries = b.Label[from:to], b.start[from:to], b.end[from:to], 0
	if b.Weight != nil {
		view.Weight = b.Weight[from:to]
	}
	if b.Frequency != nil {
		view.Frequency = b.Frequency[from:to]
	}
	if b.Offset != nil {
		view.Offset = b.Offset[from:to]
	}
	if b.Group != nil {
		view.Group = b.Group[from:to]
	}
	if b.spelling != nil {
		view.spelling = b.spelling[from:to]
	}
	if b.line != nil {
		view.line = b.line[from:to]
	} else {
		view.firstLine += from
	}
	for i, start := range view.start {
		view.entries += int(view.end[i] - start)
	}
	return &view
}

// Pieces yields the block as views of at most a given number of rows.
func (b *Block) Pieces(rows int) iter.Seq[*Block] {
	return func(yield func(*Block) bool) {
		for from := 0; from < b.Len() && yield(b.Slice(from, min(from+rows, b.Len()))); from += rows {
		}
	}
}

// Before returns a view of the rows above some line, counted from the block's first.
func (b *Block) Before(line int) *Block {
	return b.Slice(0, sort.Search(b.Len(), func(i int) bool { return int(b.lineOffset(i)) >= line }))
}

// selection returns a view of the given rows, which shares their features.
func (b *Block) selection(rows []int, space *spill.Space) *Block {
	view := *b
	view.Label, view.Weight = pick(space, b.Label, rows), pick(space, b.Weight, rows)
	view.Offset, view.Group = pick(space, b.Offset, rows), pick(space, b.Group, rows)
	view.Frequency, view.spelling = pick(space, b.Frequency, rows), pick(space, b.spelling, rows)
	view.start, view.end = pick(space, b.start, rows), pick(space, b.end, rows)
	view.line, view.entries = make([]uint32, len(rows)), 0
	for k, i := range rows {
		view.line[k] = b.lineOffset(i)
		view.entries += int(b.end[i] - b.start[i])
	}
	view.line = spill.Move(space, view.line)
	return &view
}

func pick[T kernel.Number](space *spill.Space, s []T, rows []int) []T {
	if s == nil {
		return nil
	}
	picked := make([]T, len(rows))
	for k, i := range rows {
		picked[k] = s[i]
	}
	return spill.Move(space, picked)
}
