// Package parquet reads the flat columns of Parquet files.
package parquet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/descent/descent/internal/fault"
	"github.com/descent/descent/internal/parallel"
	"github.com/descent/descent/internal/records"
)

// A Table is an open file. It implements records.Source.
type Table struct {
	file    *parquet.File
	threads int
	layout  records.Layout
	columns []column
}

// Open reads a file's footer.
func Open(name string, r io.ReaderAt, size int64, threads int) (_ *Table, err error) {
	t := &Table{threads: threads, layout: records.Layout{
		File: name, Source: fault.Source(name + " row"), HasHeader: true, Unreadable: map[int]string{}, Singles: map[int]bool{},
	}}
	if err := guard(func() error { return t.open(r, size) }); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if len(t.columns) > records.MaxColumns {
		return nil, fmt.Errorf("%s has more columns than the limit of 1,048,576", name)
	}
	return t, nil
}

func (t *Table) open(r io.ReaderAt, size int64) (err error) {
	if t.file, err = parquet.OpenFile(r, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true)); err != nil {
		return err
	}
	for at, c := range t.file.Root().Columns() {
		t.layout.Names, t.columns = append(t.layout.Names, c.Name()), append(t.columns, column{})
		if !c.Leaf() || c.Repeated() {
			t.layout.Unreadable[at] = "nested"
		} else {
			t.columns[at], t.layout.Singles[at] = newColumn(c), c.Type().Kind() == parquet.Float
		}
	}
	return nil
}

// guard words the library's errors, and its panics, which a damaged file can cause.
func guard(do func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil || err != nil {
			if cause == nil {
				cause = err
			}
			err = fmt.Errorf("the Parquet data is cut short, damaged or of a kind that cannot be read (%v)", cause)
		}
	}()
	return do()
}

// Layout describes the file.
func (t *Table) Layout() *records.Layout { return &t.layout }

// Repeatable is true.
func (t *Table) Repeatable() bool { return true }

// Sample returns the first rows.
func (t *Table) Sample() *records.Batch {
	c := t.newCursor(slices.Repeat([]bool{true}, len(t.columns)))
	b := &records.Batch{Layout: &t.layout}
	if c.next(b) != nil {
		b.Lines = nil
	}
	return b
}

// Each goes through the rows.
func (t *Table) Each(ctx context.Context, wanted []bool, newWorker func() records.Worker) error {
	c := t.newCursor(wanted)
	return parallel.Ordered(ctx, t.threads, func() parallel.Stage {
		return &stage{cursor: c, worker: newWorker(), batch: records.Batch{Layout: &t.layout}}
	})
}

type stage struct {
	*cursor
	worker records.Worker
	batch  records.Batch
	first  int
	err    error
}

func (s *stage) Take() error {
	s.first = s.row + 1
	err := s.next(&s.batch)
	if err == io.EOF { //nolint:errorlint // never wrapped
		return err
	}
	return fault.Locate(err, s.layout.Source, s.first)
}

func (s *stage) Work() { s.err = s.worker.Work(&s.batch) }

func (s *stage) Deliver() error {
	if err := s.worker.Deliver(s.first); err != nil {
		return err
	}
	return fault.Locate(s.err, s.layout.Source, s.first)
}

// A cursor reads the wanted columns side by side.
type cursor struct {
	*Table
	wanted  []bool
	groups  []parquet.RowGroup // those not yet begun
	readers []parquet.ColumnChunkValueReader
	left    int64 // rows in this group
	row     int
	values  []parquet.Value
}

func (t *Table) newCursor(wanted []bool) *cursor {
	// A batch has some 30,000 cells, and the sample enough rows to judge by.
	rows := min(2048, max(16, 1<<15/max(1, len(t.columns))))
	return &cursor{Table: t, wanted: wanted, groups: t.file.RowGroups(), values: make([]parquet.Value, rows)}
}

func (c *cursor) nextGroup() error {
	for _, r := range c.readers {
		if r != nil {
			_ = r.Close() // it only returns buffers
		}
	}
	c.readers, c.left = make([]parquet.ColumnChunkValueReader, len(c.columns)), c.groups[0].NumRows()
	for at, column := range c.columns {
		if c.wanted[at] && c.layout.Unreadable[at] == "" {
			c.readers[at] = parquet.NewColumnChunkValueReader(c.groups[0].ColumnChunks()[column.leaf])
		}
	}
	c.groups = c.groups[1:]
	return nil
}

// next fills a batch, or returns io.EOF.
func (c *cursor) next(b *records.Batch) error {
	for c.left <= 0 {
		if len(c.groups) == 0 {
			return io.EOF
		}
		if err := guard(c.nextGroup); err != nil {
			return err
		}
	}
	rows, width := int(min(c.left, int64(len(c.values)))), len(c.columns)
	b.Text, b.Lines, b.Spans = b.Text[:0], b.Lines[:0], slices.Grow(b.Spans[:0], rows*width)[:rows*width]
	for row := range rows {
		b.Lines = append(b.Lines, uint32(row))
	}
	if clear(b.Spans); b.Floats == nil {
		b.Floats = make([][]float64, width)
	}
	for at, r := range c.readers {
		for row, n := 0, 0; r != nil && row < rows; row += n {
			err := guard(func() (err error) {
				if n, err = r.ReadValues(c.values[:rows-row]); errors.Is(err, io.EOF) {
					err = io.ErrUnexpectedEOF
				}
				return err
			})
			if err != nil {
				return b.Fault(row, at, "%w", err)
			}
			if err := c.columns[at].store(b, at, row, c.values[:n]); err != nil {
				return err
			}
		}
	}
	c.left, c.row = c.left-int64(rows), c.row+rows
	return nil
}
