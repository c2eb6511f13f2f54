// Package parquet reads the flat columns of Parquet files.
package parquet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/base/spill"
	"github.com/descent/descent/internal/read/fault"
	"github.com/descent/descent/internal/read/input"
	"github.com/descent/descent/internal/read/records"
)

// A Table is an open file. It implements records.Source.
type Table struct {
	bytes   io.ReaderAt
	store   *spill.Store
	threads int
	layout  records.Layout
	columns []column
	groups  []rowGroup
	// workerBytes is the memory that a worker needs beyond the ordinary.
	workerBytes int64
	passes      atomic.Int32 // under way
}

// A rowGroup has a chunk for each column; that of a nested column is empty.
type rowGroup struct {
	rows   int64
	chunks []chunk
}

// Open reads a file's footer, and reserves the memory for reading its rows.
func Open(name string, r io.ReaderAt, size int64, threads int, store *spill.Store) (*Table, error) {
	t := &Table{bytes: r, store: store, threads: threads, layout: records.Layout{
		File: name, Source: fault.Source(name + " row"), HasHeader: true, Unreadable: map[int]string{}, Singles: map[int]bool{},
	}}
	if err := guard(func() error { return t.open(size) }); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return t, nil
}

func (t *Table) open(size int64) error {
	if err := t.reserveFooter(size); err != nil {
		return err
	}
	file, err := parquet.OpenFile(t.bytes, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return explainFooter(err)
	}
	elements := leafElements(file.Metadata().Schema)
	durations := pandasDurations(file)
	for at, c := range file.Root().Columns() {
		t.layout.Names = append(t.layout.Names, strings.Clone(c.Name()))
		t.columns = append(t.columns, column{})
		if !c.Leaf() || c.Repeated() {
			t.layout.Unreadable[at] = records.Nested
			continue
		}
		t.columns[at] = newColumn(c, elements[c.Index()], durations[c.Name()])
		t.layout.Singles[at] = c.Type().Kind() == parquet.Float
		if unnamedIndex.MatchString(c.Name()) {
			t.layout.Unreadable[at] = "a pandas index"
		}
	}
	for _, stored := range file.Metadata().RowGroups {
		if stored.NumRows <= 0 {
			continue
		}
		group := rowGroup{rows: stored.NumRows, chunks: make([]chunk, len(t.columns))}
		for at, c := range t.columns {
			if c.isNested() {
				continue
			}
			if group.chunks[at], err = newChunk(&stored.Columns[c.leaf], group.rows, size); err != nil {
				return err
			}
		}
		t.groups = append(t.groups, group)
	}
	return t.reservePages()
}

// leafElements returns the parts of a schema that describe its leaves, in the order of their indices.
func leafElements(schema []format.SchemaElement) (leaves []*format.SchemaElement) {
	for k := 1; k < len(schema); k++ { // the first is the root
		if schema[k].Type.Valid && schema[k].NumChildren.V == 0 {
			leaves = append(leaves, &schema[k])
		}
	}
	return leaves
}

// guard words the errors of decoding, and the panics, which a damaged file can cause.
func guard(do func() error) (err error) {
	defer func() {
		cause := recover()
		_, capped := errors.AsType[*spill.CapError](err)
		_, limited := errors.AsType[limitError](err)
		if cause == nil && (err == nil || capped || limited || errors.Is(err, input.ErrChanged)) {
			return
		}
		if cause == nil {
			cause = err
		}
		err = fmt.Errorf("the Parquet data is cut short, damaged or of a kind that cannot be read (%v)", cause)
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
	t.passes.Add(1)
	defer t.passes.Add(-1)
	return parallel.Ordered(ctx, t.store.Threads(t.threads, t.workerBytes), func() parallel.Stage {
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
	groups    []rowGroup // those not yet begun
	readers   []*chunkReader
	scratch   scratch
	left      int64 // rows in this group
	batchRows int   // likewise
	row       int
	values    []parquet.Value
}

// newCursor starts at the first row. From within a pass, the rows are read again only to
// see how the file writes numbers and dates; so that reads just the columns of text.
func (t *Table) newCursor(wanted []bool) *cursor {
	c := &cursor{Table: t, groups: t.groups, readers: make([]*chunkReader, len(t.columns))}
	c.values = make([]parquet.Value, t.mostRows())
	c.scratch.store = t.store
	for at := range c.readers {
		if wanted[at] && !t.columns[at].isNested() && (t.passes.Load() == 0 || t.columns[at].isText()) {
			c.readers[at] = &chunkReader{file: t.bytes, column: &t.columns[at], scratch: &c.scratch}
		}
	}
	return c
}

// mostRows returns the number of rows in a batch.
func (t *Table) mostRows() int {
	const (
		cells       = 1 << 15  // so that a batch's memory does not grow with the table's width
		least, most = 16, 2048 // the first batch is the sample, which needs some rows to judge by
	)
	return min(most, max(least, cells/max(1, len(t.columns))))
}

// nextGroup starts on a row group, in batches of fewer rows if its cells are long.
func (c *cursor) nextGroup() error {
	group := c.groups[0]
	c.groups = c.groups[1:]
	c.left = group.rows
	var rowBytes int64
	for at, r := range c.readers {
		if r == nil {
			continue
		}
		if err := r.start(group.chunks[at]); err != nil {
			return err
		}
		rowBytes += max(group.chunks[at].cellBytes, r.longestEntry)
	}
	c.batchRows = int(max(1, min(int64(len(c.values)), batchText/max(1, rowBytes))))
	for _, r := range c.readers {
		if r != nil {
			r.spellDictionary(c.batchRows)
		}
	}
	return c.store.Reserve(longCells, costOfRow(rowBytes))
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
	rows := int(min(c.left, int64(c.batchRows)))
	width := len(c.columns)
	b.Text = b.Text[:0]
	b.Lines = b.Lines[:0]
	b.Spans = slices.Grow(b.Spans[:0], rows*width)[:rows*width]
	for row := range rows {
		b.Lines = append(b.Lines, uint32(row))
	}
	clear(b.Spans)
	if b.Floats == nil {
		b.Floats = make([][]float64, width)
	}
	for at, r := range c.readers {
		if r == nil {
			continue
		}
		if err := c.fill(b, at); err != nil {
			return err
		}
	}
	c.left -= int64(rows)
	c.row += rows
	return nil
}

// fill reads one column of a batch.
func (c *cursor) fill(b *records.Batch, at int) error {
	r, shared := c.readers[at], uint32(len(b.Text))
	b.Text = append(b.Text, r.spelled.text...)
	for row := 0; row < b.Len(); {
		var s stretch
		err := guard(func() (err error) {
			if s, err = r.advance(b.Len() - row); err != nil {
				return err
			}
			if r.isSpelled() {
				return r.point(s, b.Spans[row*len(c.columns)+at:], len(c.columns), shared)
			}
			return r.read(s, c.values[:s.rows])
		})
		if err != nil {
			return b.Fault(row, at, "%w", err)
		}
		if !r.isSpelled() {
			if err := c.columns[at].store(b, at, row, c.values[:s.rows]); err != nil {
				return err
			}
		}
		row += s.rows
	}
	return nil
}
