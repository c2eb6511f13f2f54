package block

import (
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/kernel/sample"
)

// A Set is a data set: blocks, and what their numbers mean. It is the inside
// of a dataset.Dataset.
type Set struct {
	blocks     []*Block
	schema     *feature.Schema
	labelNames []string
	notes      Notes

	home       Home
	parent     *Set // whose home a view's features are in
	unlabelled bool
	closed     bool
}

// Notes returns the set's notes, which only its maker may change.
func (s *Set) Notes() *Notes { return &s.notes }

// NewSet returns the set of the given blocks, all of whose features must be
// in the schema. If labelNames is not nil, labels are positions in it.
func NewSet(blocks []*Block, schema *feature.Schema, labelNames []string) *Set {
	s := &Set{schema: schema, labelNames: labelNames}
	for _, b := range blocks {
		if b.Len() > 0 {
			s.blocks = append(s.blocks, b)
		}
	}
	return s
}

// Blocks returns the blocks in order. None is empty. To go through their rows, use All.
func (s *Set) Blocks() []*Block { return s.blocks }

// Schema returns the meaning of the features.
func (s *Set) Schema() *feature.Schema { return s.schema }

// MarkUnlabelled records that the rows came with no labels, and have 0 in their place.
func (s *Set) MarkUnlabelled() { s.unlabelled = true }

// NeedLabels returns an error if the rows, or those that they are a view of, came with no labels.
func (s *Set) NeedLabels() error {
	for ; s != nil; s = s.parent {
		if s.unlabelled {
			return errors.New("the rows have no labels, so they can only be predicted")
		}
	}
	return nil
}

// LabelNames returns the text that labels stand for, or nil if they are numbers.
func (s *Set) LabelNames() []string { return s.labelNames }

// LabelName returns a label as text; a number has its shortest form.
func (s *Set) LabelName(label float64) string {
	if s.labelNames != nil {
		return s.labelNames[int(label)]
	}
	return NumberName(label)
}

// Rows returns the number of rows.
func (s *Set) Rows() (n int) {
	for _, b := range s.blocks {
		n += b.Len()
	}
	return n
}

// EmptyRows counts those that have no entries.
func (s *Set) EmptyRows() (n int) {
	for _, b := range s.All() {
		for i, start := range b.start {
			if b.end[i] == start {
				n++
			}
		}
	}
	return n
}

// TotalWeight returns the sum of the rows' weights.
func (s *Set) TotalWeight() (total float64) {
	for _, b := range s.All() {
		if b.Weight == nil {
			total += float64(b.Len())
		}
		for _, weight := range b.Weight {
			total += weight
		}
	}
	return total
}

// TotalFrequency returns the number of rows that the rows stand for.
func (s *Set) TotalFrequency() (total float64) {
	for _, b := range s.All() {
		if b.Frequency == nil {
			total += float64(b.Len())
		}
		total += floats.Sum(b.Frequency)
	}
	return total
}

// HasFrequencies reports whether a row may stand for several.
func (s *Set) HasFrequencies() bool {
	return slices.ContainsFunc(s.blocks, func(b *Block) bool { return b.Frequency != nil })
}

// HasGroups reports whether the rows have groups.
func (s *Set) HasGroups() bool {
	return slices.ContainsFunc(s.blocks, func(b *Block) bool { return b.Group != nil })
}

// Sample returns a view of about a given number of the rows, or all. They are the same ones at each call.
func (s *Set) Sample(rows int) *Set {
	count := uint64(s.Rows())
	return s.Filter(func(_ *Block, _, row int) bool { return sample.Mix(uint64(row))%count < uint64(rows) })
}

// Runs returns a view of one row in stride, as runs of neighbours. Unlike Sample, it does not go through the rest.
func (s *Set) Runs(stride int) *Set {
	const fewestRuns = 256
	length := min(max(s.Rows()/stride/fewestRuns, 1), 4*kernel.BatchRows)
	var runs []*Block
	before, from := 0, 0
	for _, b := range s.blocks {
		for ; from < before+b.Len(); from = length * (stride*len(runs) + int(sample.Mix(uint64(len(runs)))%uint64(stride))) {
			runs = append(runs, b.Slice(from-before, min(from-before+length, b.Len())))
		}
		before += b.Len()
	}
	view := NewSet(runs, s.schema, s.labelNames).At(s.home.fresh())
	view.parent = s
	return view
}

// Filter returns a view of the rows that keep accepts. It is given each row's
// block, its place there and its place in the set, in order.
func (s *Set) Filter(keep func(b *Block, i, row int) bool) *Set {
	var kept []int
	row, home := 0, s.home.fresh()
	return s.derive(1, func(_ int, b *Block) *Block {
		kept = kept[:0]
		for i := range b.Len() {
			if keep(b, i, row+i) {
				kept = append(kept, i)
			}
		}
		row += b.Len()
		if len(kept) == b.Len() {
			return b
		}
		return b.selection(kept, home.rows)
	}).At(home)
}
