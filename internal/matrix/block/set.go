package block

import (
	"cmp"
	"errors"

	"github.com/descent/descent/internal/base/spill"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/read/records"
)

// A Set is a data set: blocks, and what their numbers mean. It is the inside
// of a dataset.Dataset.
type Set struct {
	blocks     []*Block
	schema     *feature.Schema
	labelNames []string
	notes      Notes
	constants  map[int]feature.Column

	home       Home
	parent     *Set // whose home a view's features are in
	unlabelled bool
	closed     bool
}

// Notes are what a reader has to tell besides the rows.
type Notes struct {
	// Skipped counts the rows that had no label, and Empty those of a table that had nothing.
	Skipped, Empty int
	LeftOut        records.LeftOut
	// Unfamiliar counts the rows with a category that the schema lacks, and
	// Example names the first.
	Unfamiliar int
	Example    string
	// Kept has the cells to copy to the output, row after row.
	Kept []string
}

// Add appends the notes on later rows.
func (n *Notes) Add(later Notes) {
	n.Skipped += later.Skipped
	n.Empty += later.Empty
	n.LeftOut.Add(later.LeftOut)
	n.Unfamiliar += later.Unfamiliar
	n.Example = cmp.Or(n.Example, later.Example)
	n.Kept = append(n.Kept, later.Kept...)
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

// Reweigh returns a view in which each row has the weight that weigh gives it,
// called as by Filter.
func (s *Set) Reweigh(weigh func(b *Block, i, row int) float64) *Set {
	row, home := 0, s.home.fresh()
	return s.derive(1, func(_ int, b *Block) *Block {
		view, weights := *b, make([]float64, b.Len())
		for i := range weights {
			weights[i] = weigh(b, i, row+i)
		}
		row += b.Len()
		view.Weight = spill.Move(home.rows, weights)
		return &view
	}).At(home)
}
