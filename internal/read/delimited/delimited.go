// Package delimited reads tables of text whose cells are separated by commas,
// semicolons, tabs or bars, or are aligned by spaces.
package delimited

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/internal/read/fault"
	"github.com/descent/descent/internal/read/input"
	"github.com/descent/descent/internal/read/lines"
	"github.com/descent/descent/internal/read/records"
)

// A Table is an open file. It implements records.Source.
type Table struct {
	file    *input.File
	threads int
	layout  records.Layout
	dialect dialect
	// header, and any row of units under it, are as they are written.
	header, units []string
	totals        totals
	// keepsTotals is as in Hints.
	keepsTotals bool
	// offset and skipped count the bytes and the lines before the rows.
	offset, skipped int
}

// Layout describes the file.
func (t *Table) Layout() *records.Layout { return &t.layout }

// FirstLine returns the line from which the Sample's count.
func (t *Table) FirstLine() int { return t.skipped + 1 }

// Repeatable reports whether Each may be called again.
func (t *Table) Repeatable() bool { return t.file.Repeatable() }

// Sample returns the rows in the file's head.
func (t *Table) Sample() *records.Batch {
	p := t.newParser(context.Background(), nil)
	if head := t.file.Head(); len(head) > t.offset {
		_, _ = p.split(head[t.offset:]) // Each will come to the same fault, if the head is not to blame
	}
	if t.file.Ended() {
		p.dropTotals()
	}
	return &p.batch
}

// Each goes through the rows.
func (t *Table) Each(ctx context.Context, _ []bool, newWorker func() records.Worker) error {
	var watch totalsWatch
	err := t.parse(ctx, func() lines.Parser { return &rowParser{parser: t.newParser(ctx, &watch), worker: newWorker()} })
	if err == nil && !t.keepsTotals && watch.rows == 1 && watch.lastLine > 0 {
		return &fault.Error{Source: t.layout.Source, Line: watch.lastLine, Err: errors.New("the last row looks like a row of totals, not of data; remove it")}
	}
	return err
}

func (t *Table) parse(ctx context.Context, newParser func() lines.Parser) error {
	in, err := t.file.Text()
	if err != nil {
		return err
	}
	defer in.Close()
	if _, err := io.CopyN(io.Discard, in, int64(t.offset)); err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("%s: %w", t.layout.File, err)
	}
	return lines.Job{
		Source: t.layout.Source, Skipped: t.skipped, Threads: t.threads, Cut: t.cut, Eager: t.file.Live(), Store: t.file.Store(), NewParser: newParser,
	}.Run(ctx, in)
}

// scan passes each batch in turn to visit, with any rows of totals still in it.
func (t *Table) scan(ctx context.Context, visit func(b *records.Batch, firstLine int)) error {
	return t.parse(ctx, func() lines.Parser { return &scanner{t.newParser(ctx, nil), visit} })
}

type scanner struct {
	*parser
	visit func(b *records.Batch, firstLine int)
}

func (s *scanner) Parse(chunk []byte) (int, error) { return s.split(chunk) }

func (s *scanner) Deliver(firstLine int) error {
	s.visit(&s.batch, firstLine)
	return nil
}

// A parser splits chunks into batches.
type parser struct {
	*Table
	ctx   context.Context
	batch records.Batch
	// totalRows are those of the batch that start with a word such as "total".
	totalRows []int
	watch     *totalsWatch
	// titles are the latest lines, if they may be titles.
	titles titleRun
}

func (t *Table) newParser(ctx context.Context, watch *totalsWatch) *parser {
	return &parser{Table: t, ctx: ctx, batch: records.Batch{Layout: &t.layout}, watch: watch}
}

// A rowParser passes batches to a worker.
type rowParser struct {
	*parser
	worker records.Worker
}

func (p *rowParser) Parse(chunk []byte) (int, error) {
	count, err := p.split(chunk)
	p.dropTotals()
	if earlier := p.worker.Work(&p.batch); earlier != nil {
		err = earlier
	}
	return count, err
}

func (p *rowParser) Deliver(firstLine int) error {
	p.watch.add(&p.batch, p.totalRows, firstLine)
	return p.worker.Deliver(firstLine)
}

// split fills the batch with a chunk's rows, up to any fault, and counts its lines.
func (p *parser) split(chunk []byte) (line int, err error) {
	b := &p.batch
	width := len(p.layout.Names)
	*b = records.Batch{Layout: b.Layout, Text: chunk, Spans: b.Spans[:0], Lines: b.Lines[:0], Empty: b.Empty[:0]}
	p.totalRows, p.titles = p.totalRows[:0], titleRun{}
	suspect := !input.IsText(chunk, p.file.Transcoded)
	for at, count := 0, 0; at < len(chunk); line += count {
		first := len(b.Spans)
		b.Spans, at, count, err = p.dialect.record(b.Spans, chunk, at)
		row := b.Spans[first:]
		column := len(b.Spans) - first
		if err == nil && suspect {
			column, err = p.checkText(row)
		}
		if err != nil {
			return line, cmp.Or(p.titles.fault, p.fault(line, column, err))
		}
		lead := p.leadingCell(row)
		// Quotes are how a table of one column tells a missing cell from a blank line.
		isEmpty := lead == nil && (width > 1 || row[0].Start == 0 || chunk[row[0].Start-1] != '"')
		isRagged := len(row) < width || len(row) > width && p.leadingCell(row[width:]) != nil
		b.Spans = b.Spans[:first]
		switch {
		case isEmpty && len(row) >= width:
			b.Empty = append(b.Empty, uint32(line))
			fallthrough
		case isEmpty:
			p.titles.afterBlank = true
			continue
		case p.repeatsHeader(row):
			continue
		case p.mayBeTitle(row, lead):
			if p.noteTitle(line, row, isRagged) {
				continue
			}
		case p.titles.fault != nil:
			return line, p.titles.fault
		case isRagged:
			return line, p.ragged(line, row)
		default:
			p.titles = titleRun{}
		}
		if width > 1 && isTotal(lead) {
			p.totalRows = append(p.totalRows, b.Len())
		}
		b.Spans = b.Spans[:first+width]
		b.Lines = append(b.Lines, uint32(line))
	}
	return line, p.titles.fault
}

func (p *parser) cell(s records.Span) []byte { return cell.Trim(p.batch.Text[s.Start:s.End]) }

// leadingCell returns the first cell that is not blank, or nil.
func (p *parser) leadingCell(row []records.Span) []byte {
	for _, s := range row {
		if value := p.cell(s); len(value) > 0 {
			return value
		}
	}
	return nil
}

func (p *parser) checkText(row []records.Span) (column int, err error) {
	for column, s := range row {
		if value := p.cell(s); !input.IsText(value, p.file.Transcoded) {
			return column, input.NotText(value, p.file.Transcoded)
		}
	}
	return 0, nil
}

func (p *parser) fault(line, column int, err error) error {
	name := records.Unnamed(column)
	if column < len(p.layout.Names) {
		name = p.layout.Names[column]
	}
	return &fault.Error{Line: line, Column: name, Err: err}
}

func (p *parser) ragged(line int, row []records.Span) error {
	width := len(p.layout.Names)
	if len(row) < width {
		return p.fault(line, len(row), fmt.Errorf("the row ends before this column: it has %s, not %d.\nFill it in or remove it",
			text.Plural(len(row), "cell"), width))
	}
	return p.fault(line, width-1, fmt.Errorf("the row goes on past this column, with %s: it has %d cells, not %d.\nPut quotes around any cell that holds the separator",
		text.Quote(p.leadingCell(row[width:])), len(row), width))
}
