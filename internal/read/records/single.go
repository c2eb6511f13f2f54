package records

import (
	"context"
	"errors"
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

// Fill replaces the row by the cells that have some names, in that order.
func (s *Single) Fill(names []string, cells map[string]string) *Batch {
	b := &s.batch
	b.Names = names
	b.Text = b.Text[:0]
	b.Spans = b.Spans[:0]
	for _, name := range names {
		start := len(b.Text)
		b.Text = append(b.Text, cells[name]...)
		b.Spans = append(b.Spans, Span{uint32(start), uint32(len(b.Text))})
	}
	b.Conventions.forget()
	return b
}

// Layout names the cells.
func (s *Single) Layout() *Layout { return s.batch.Layout }

// Sample returns the row.
func (s *Single) Sample() *Batch { return &s.batch }

// Repeatable reports false: the sample is all that there is.
func (*Single) Repeatable() bool { return false }

// Each is not supported.
func (*Single) Each(context.Context, []bool, func() Worker) error { return errors.ErrUnsupported }
