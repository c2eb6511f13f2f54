package ingest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/read/fault"
	"github.com/descent/descent/internal/read/records"
	"github.com/descent/descent/internal/read/table"
)

// recordsName is what errors call a table in memory.
const recordsName = "the table"

// FromRecords reads a table that is in memory.
func (o Options) FromRecords(ctx context.Context, columns []string, rows [][]string) (*dataset.Dataset, error) {
	if err := o.checkForRecords(); err != nil {
		return nil, err
	}
	all := newCollector(o)
	source, err := newMemoryTable(columns, rows, all.settings.Threads)
	if err != nil {
		return nil, err
	}
	defer all.store.EndReservations()
	if err := all.readRecords(ctx, source); err != nil {
		return nil, blame(err)
	}
	return all.dataset([]string{recordsName})
}

func (o Options) checkForRecords() error {
	if o.Format != "" || o.Encoding != "" || o.NoHeader {
		return option.Invalid("records have no use for %s, %s or %s", option.Name("Format"), option.Name("Encoding"), option.Name("NoHeader"))
	}
	if o.Schema != nil && o.schema().Coding().Table == nil {
		return errors.New("the records are a table, but the training data were not")
	}
	return o.Check()
}

func (r *reading) readRecords(ctx context.Context, source records.Source) error {
	var previous records.Notation
	if r.coding != nil {
		previous = r.coding.Table.Notation
	}
	file := table.File{Source: source, Store: r.store, Conventions: records.NewConventions(ctx, source, r.notation(), previous)}
	if r.coding != nil {
		return r.table.Read(ctx, file)
	}
	plan, _, err := table.Guess(file, r.Choices(), math.MaxInt)
	if err != nil {
		return err
	}
	return r.readTwice(ctx, plan, []table.File{file})
}

// A memoryTable is a records.Source of a program's own cells.
type memoryTable struct {
	layout  records.Layout
	rows    [][]string
	threads int
}

func newMemoryTable(columns []string, rows [][]string, threads int) (*memoryTable, error) {
	if len(columns) == 0 || len(columns) > records.MaxColumns {
		return nil, fmt.Errorf("a table must have from 1 to %s columns", text.Count(records.MaxColumns))
	}
	if len(rows) == 0 {
		return nil, errNoRows([]string{recordsName}, 0)
	}
	t := &memoryTable{rows: rows, threads: threads, layout: records.Layout{File: recordsName, Source: "record", HasHeader: true}}
	for at, name := range columns {
		if name = strings.TrimSpace(name); name == "" {
			name = records.Unnamed(at)
		}
		t.layout.Names = append(t.layout.Names, name)
	}
	for i, row := range rows {
		if len(row) != len(columns) {
			return nil, fmt.Errorf("record %d has %s, but there are %d columns", i+1, text.Plural(len(row), "cell"), len(columns))
		}
		if size := textSize(row); size > records.MaxCell {
			return nil, fmt.Errorf("record %d has %s bytes, over the limit of %s", i+1, text.Count(size), text.Count(records.MaxCell))
		}
	}
	return t, nil
}

func textSize(row []string) (bytes int) {
	for _, cell := range row {
		bytes += len(cell)
	}
	return bytes
}

func (t *memoryTable) Layout() *records.Layout { return &t.layout }
func (t *memoryTable) Repeatable() bool        { return true }

func (t *memoryTable) Sample() *records.Batch {
	var sample records.Batch
	t.fill(&sample, t.rows[:t.batchEnd(0)])
	return &sample
}

// batchBytes is the size that a batch would have as CSV. It is about that of a file's chunks.
const batchBytes = 256 << 10

// batchEnd returns the row after the batch that starts at some row.
func (t *memoryTable) batchEnd(row int) int {
	for bytes := 0; row < len(t.rows) && bytes < batchBytes; row++ {
		bytes += textSize(t.rows[row]) + len(t.rows[row])
	}
	return row
}

func (t *memoryTable) fill(b *records.Batch, rows [][]string) {
	*b = records.Batch{Layout: &t.layout, Text: b.Text[:0], Spans: b.Spans[:0], Lines: b.Lines[:0]}
	for i, row := range rows {
		for _, cell := range row {
			start := len(b.Text)
			b.Text = append(b.Text, strings.ToValidUTF8(cell, "\uFFFD")...)
			b.Spans = append(b.Spans, records.Span{Start: uint32(start), End: uint32(len(b.Text))})
		}
		b.Lines = append(b.Lines, uint32(i))
	}
}

func (t *memoryTable) Each(ctx context.Context, _ []bool, newWorker func() records.Worker) error {
	next := 0
	return parallel.Ordered(ctx, t.threads, func() parallel.Stage {
		return &memoryStage{table: t, next: &next, worker: newWorker()}
	})
}

// A memoryStage takes one batch after another to a worker.
type memoryStage struct {
	table    *memoryTable
	next     *int // the first row that no stage has taken
	worker   records.Worker
	from, to int
	batch    records.Batch
	fault    error
}

func (s *memoryStage) Take() error {
	if *s.next == len(s.table.rows) {
		return io.EOF
	}
	s.from, s.to = *s.next, s.table.batchEnd(*s.next)
	*s.next = s.to
	return nil
}

func (s *memoryStage) Work() {
	s.table.fill(&s.batch, s.table.rows[s.from:s.to])
	s.fault = s.worker.Work(&s.batch)
}

func (s *memoryStage) Deliver() error {
	firstRecord := s.from + 1
	if err := s.worker.Deliver(firstRecord); err != nil {
		return err
	}
	return fault.Locate(s.fault, s.table.layout.Source, firstRecord)
}
