package records

import (
	"context"
	"errors"
)

// Single returns a batch of one row, from no file.
func Single(names, cells []string, previous Notation) *Batch {
	b := &Batch{Layout: &Layout{File: "the record", Names: names, HasHeader: true}, Lines: []uint32{0}}
	for _, cell := range cells {
		b.Text = append(b.Text, cell...)
		b.Spans = append(b.Spans, Span{uint32(len(b.Text) - len(cell)), uint32(len(b.Text))})
	}
	b.Conventions = NewConventions(context.Background(), single{b}, Notation{}, previous)
	return b
}

type single struct{ batch *Batch }

func (s single) Layout() *Layout                                 { return s.batch.Layout }
func (s single) Sample() *Batch                                  { return s.batch }
func (single) Repeatable() bool                                  { return false }
func (single) Each(context.Context, []bool, func() Worker) error { return errors.ErrUnsupported }
