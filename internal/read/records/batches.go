package records

import (
	"context"
	"io"
	"slices"

	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/read/fault"
)

// EachBatch is the Each of a source whose rows are numbered. Its next fills a batch or returns io.EOF, and is called one call at a time.
func EachBatch(ctx context.Context, layout *Layout, threads int, next func(*Batch) error, newWorker func() Worker) error {
	rows := 0
	return parallel.Ordered(ctx, threads, func() parallel.Stage {
		return &stage{next: next, rows: &rows, worker: newWorker(), batch: Batch{Layout: layout}}
	})
}

type stage struct {
	next   func(*Batch) error
	rows   *int // that all the stages have taken
	worker Worker
	batch  Batch
	first  int
	err    error
}

func (s *stage) Take() error {
	err := s.next(&s.batch)
	if s.first, *s.rows = *s.rows+1, *s.rows+s.batch.Len(); err == io.EOF { //nolint:errorlint // never wrapped
		return err
	}
	return fault.Locate(err, s.batch.Source, s.first)
}

func (s *stage) Work() { s.err = s.worker.Work(&s.batch) }

func (s *stage) Deliver() error {
	if err := s.worker.Deliver(s.first); err != nil {
		return err
	}
	return fault.Locate(s.err, s.batch.Source, s.first)
}

// Blank gives the batch some rows with no text, and no values yet.
func (b *Batch) Blank(rows int) {
	b.Text, b.Lines, b.Items, b.Spans = b.Text[:0], b.Lines[:0], b.Items[:0], zeroed(b.Spans, rows*len(b.Names))
	for row := range rows {
		b.Lines = append(b.Lines, uint32(row))
	}
	if b.Values == nil {
		b.Values = make([][]Value, len(b.Names))
	}
}

// AddValues gives a column a value for each row, all of them missing.
func (b *Batch) AddValues(column int) { b.Values[column] = zeroed(b.Values[column], b.Len()) }

func zeroed[T any](buffer []T, n int) []T {
	buffer = slices.Grow(buffer[:0], n)[:n]
	clear(buffer)
	return buffer
}
