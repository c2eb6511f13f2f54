// Package delimited reads tables of text whose cells are separated by commas,
// semicolons or tabs.
package delimited

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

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
	header  []string // as it is written
	// The rows start after so many bytes and lines.
	offset, skipped int
}

// Layout describes the file.
func (t *Table) Layout() *records.Layout { return &t.layout }

// Preamble returns the header and what is above it, or nothing if there is no header.
func (t *Table) Preamble() string {
	if !t.layout.HasHeader {
		return ""
	}
	return string(t.file.Head()[:t.offset])
}

// Repeatable reports whether Each may be called again.
func (t *Table) Repeatable() bool { return t.file.Repeatable() }

// Sample returns the rows in the file's head.
func (t *Table) Sample() *records.Batch {
	p := t.newParser(nil, nil)
	if head := t.file.Head(); len(head) > t.offset {
		_, _ = p.split(head[t.offset:]) // Each will come to the same fault, if the head is not to blame
	}
	return &p.batch
}

// Each goes through the rows.
func (t *Table) Each(ctx context.Context, _ []bool, newWorker func() records.Worker) error {
	in, err := t.file.Text()
	if err != nil {
		return err
	}
	defer in.Close()
	if _, err := io.CopyN(io.Discard, in, int64(t.offset)); err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("%s: %w", t.layout.File, err)
	}
	var totals totalsWatch
	err = lines.Job{
		Source: t.layout.Source, Skipped: t.skipped, Threads: t.threads, Cut: t.dialect.cut, Eager: t.file.Live(), Store: t.file.Store(),
		NewParser: func() lines.Parser { return t.newParser(newWorker(), &totals) },
	}.Run(ctx, in)
	if err == nil && totals.rows == 1 && totals.lastLine > 0 {
		return &fault.Error{Source: t.layout.Source, Line: totals.lastLine, Err: errors.New("the last row looks like a row of totals, not of data; remove it")}
	}
	return err
}

// A totalsWatch counts the rows that start with the word "total". Alone and last,
// such a row sums up the others.
type totalsWatch struct {
	rows     int
	lastLine int // if the last row is one
}

type parser struct {
	*Table
	batch  records.Batch
	worker records.Worker
	totals totalsWatch
	whole  *totalsWatch
}

func (t *Table) newParser(w records.Worker, whole *totalsWatch) *parser {
	return &parser{Table: t, batch: records.Batch{Layout: &t.layout}, worker: w, whole: whole}
}

func (p *parser) Parse(chunk []byte) (int, error) {
	count, err := p.split(chunk)
	if earlier := p.worker.Work(&p.batch); earlier != nil {
		err = earlier
	}
	return count, err
}

func (p *parser) Deliver(firstLine int) error {
	if p.batch.Len() > 0 {
		p.whole.rows += p.totals.rows
		p.whole.lastLine = 0
		if p.totals.lastLine > 0 {
			p.whole.lastLine = firstLine + p.totals.lastLine - 1
		}
	}
	return p.worker.Deliver(firstLine)
}

// split fills the batch with a chunk's rows, up to any fault, and counts its lines.
func (p *parser) split(chunk []byte) (line int, err error) {
	b := &p.batch
	width := len(p.layout.Names)
	b.Text = chunk
	b.Spans = b.Spans[:0]
	b.Lines = b.Lines[:0]
	b.Empty = b.Empty[:0]
	p.totals = totalsWatch{}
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
			return line, p.fault(line, column, err)
		}
		lead := p.leadingCell(row)
		// Quotes are how a table of one column tells a missing cell from a blank line.
		isEmpty := lead == nil && (width > 1 || row[0].Start == 0 || chunk[row[0].Start-1] != '"')
		if isEmpty && len(row) >= width {
			b.Empty = append(b.Empty, uint32(line))
		}
		if isEmpty || p.repeatsHeader(row) {
			b.Spans = b.Spans[:first]
			continue
		}
		if len(row) < width || p.leadingCell(row[width:]) != nil {
			return line, p.ragged(line, row)
		}
		b.Spans = b.Spans[:first+width]
		b.Lines = append(b.Lines, uint32(line))
		p.totals.lastLine = 0
		if width > 1 && isTotal(lead) {
			p.totals = totalsWatch{p.totals.rows + 1, line + 1}
		}
	}
	return line, nil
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

// repeatsHeader is true where files have been joined end to end.
func (p *parser) repeatsHeader(row []records.Span) bool {
	return len(p.header) > 1 && slices.EqualFunc(row, p.header, func(s records.Span, name string) bool { return string(p.cell(s)) == name })
}

func isTotal(value []byte) bool {
	if first := value[0] | 0x20; first != 't' && first != 'g' && first != 's' || len(value) > len("grand total:") {
		return false
	}
	switch string(bytes.TrimSuffix(cell.Fold(make([]byte, 0, 16), value), []byte(":"))) {
	case "total", "totals", "grand total", "sum":
		return true
	}
	return false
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
