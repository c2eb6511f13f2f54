package records

import (
	"context"
	"errors"
	"slices"
)

// A Single is a table of one row, from no file. It can be filled again and again
// without allocating.
type Single struct{ batch Batch }

// NewSingle returns an empty one, for a model whose training data had some notation.
func NewSingle(previous Notation) *Single {
	s := &Single{Batch{Layout: &Layout{File: "the record", HasHeader: true}, Lines: []uint32{0}}}
	s.batch.Conventions = NewConventions(context.Background(), s, Notation{}, previous)
	return s
}

// Reset empties the row.
func (s *Single) Reset() {
	b := &s.batch
	b.Names, b.Text, b.Spans, b.Values = b.Names[:0], b.Text[:0], b.Spans[:0], b.Values[:0]
	b.Conventions.forget()
}

// Add appends a cell to the row.
func Add[Name, Text string | []byte](s *Single, name Name, text Text, v Value) {
	b, at := &s.batch, len(s.batch.Names)
	b.Names, b.Values = slices.Grow(b.Names, 1)[:at+1], slices.Grow(b.Values, 1)[:at+1]
	if b.Names[at] != string(name) { // most rows have the last one's names
		b.Names[at] = string(name)
	}
	b.Values[at] = append(b.Values[at][:0], v)
	b.Spans = append(b.Spans, Span{uint32(len(b.Text)), uint32(len(b.Text) + len(text))})
	b.Text = append(b.Text, text...)
}

// Layout names the cells.
func (s *Single) Layout() *Layout { return s.batch.Layout }

// Sample returns the row.
func (s *Single) Sample() *Batch { return &s.batch }

// Repeatable reports false: the sample is all that there is.
func (*Single) Repeatable() bool { return false }

// Each is not supported.
func (*Single) Each(context.Context, []bool, func() Worker) error { return errors.ErrUnsupported }
