// Package fasttext reads fastText's lines as a table of two columns: the words that start with __label__, and the rest.
package fasttext

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"unicode"
	"unicode/utf8"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/internal/read/fault"
	"github.com/descent/descent/internal/read/format"
	"github.com/descent/descent/internal/read/input"
	"github.com/descent/descent/internal/read/lines"
	"github.com/descent/descent/internal/read/records"
)

// A Table is an open file. It implements records.Source.
type Table struct {
	file    *input.File
	layout  records.Layout
	threads int
}

// Open returns the table of a file.
func Open(file *input.File, threads int) *Table {
	return &Table{file, records.Layout{
		File: file.Name, Source: fault.Lines(file.Name), Names: []string{"label", "text"}, HasHeader: true, IsFastText: true,
	}, threads}
}

// Layout describes the file.
func (t *Table) Layout() *records.Layout { return &t.layout }

// Repeatable reports whether Each may be called again.
func (t *Table) Repeatable() bool { return t.file.Repeatable() }

// Sample returns the rows in the file's head.
func (t *Table) Sample() *records.Batch {
	p := &parser{Table: t}
	_, _ = p.split(t.file.Head()) // Each will come to the same fault
	return &p.batch
}

// Each goes through the rows. A blank line is one only if the labels are not wanted, so that it gets its prediction.
func (t *Table) Each(ctx context.Context, wanted []bool, newWorker func() records.Worker) error {
	return format.ParseLines(ctx, t.file, lines.Job{
		Source: t.layout.Source, Threads: t.threads,
		NewParser: func() lines.Parser { return &parser{Table: t, worker: newWorker(), ignoresLabels: !wanted[0]} },
	})
}

type parser struct {
	*Table
	worker        records.Worker
	ignoresLabels bool
	batch         records.Batch
	labels        []byte
}

func (p *parser) Parse(chunk []byte) (int, error) {
	count, err := p.split(chunk)
	return count, cmp.Or(p.worker.Work(&p.batch), err)
}

func (p *parser) Deliver(firstLine int) error { return p.worker.Deliver(firstLine) }

func (p *parser) split(chunk []byte) (count int, err error) {
	b := &p.batch
	*b = records.Batch{Layout: &p.layout, Text: b.Text[:0], Spans: b.Spans[:0], Lines: b.Lines[:0]}
	for isSuspect := !input.IsText(chunk, p.file.Transcoded); len(chunk) > 0; count++ {
		end := bytes.IndexAny(chunk, "\r\n")
		line := chunk[:end]
		if chunk = chunk[end:]; bytes.HasPrefix(chunk, []byte("\r\n")) {
			chunk = chunk[1:]
		}
		if chunk = chunk[1:]; isSuspect && !input.IsText(line, p.file.Transcoded) {
			err = input.NotText(line, p.file.Transcoded)
		} else if p.ignoresLabels || len(bytes.TrimSpace(line)) > 0 {
			err = p.add(line, count)
		}
		if err != nil {
			return count, &fault.Error{Line: count, Err: err}
		}
	}
	return count, nil
}

func (p *parser) add(line []byte, number int) error {
	b, prefix := &p.batch, []byte(format.LabelPrefix)
	start := len(b.Text)
	p.labels = p.labels[:0]
	for at := bytes.Index(line, prefix); at >= 0; at = bytes.Index(line, prefix) {
		from, end := at, len(line)
		if before, _ := utf8.DecodeLastRune(line[:at]); at > 0 && !unicode.IsSpace(before) && before != '\uFEFF' {
			from = bytes.LastIndexAny(line[:at], " \t") + 1
		}
		if space := bytes.IndexFunc(line[at:], unicode.IsSpace); space >= 0 {
			end = at + space
		}
		label := line[at+len(prefix) : end]
		if from < at || len(label) == 0 || bytes.Contains(label, prefix) || bytes.ContainsAny(label, ",;"+cell.LabelEnd) {
			return fmt.Errorf("%s is not one label; write each as %sname, with only spaces around it", text.Quote(line[from:end]), prefix)
		}
		b.Text, p.labels, line = append(b.Text, line[:at]...), append(append(p.labels, label...), ' '), line[end:]
	}
	b.Text = append(b.Text, line...)
	middle := len(b.Text)
	b.Text = append(b.Text, p.labels...)
	b.Spans = append(b.Spans, records.Span{Start: uint32(middle), End: uint32(len(b.Text))}, records.Span{Start: uint32(start), End: uint32(middle)})
	b.Lines = append(b.Lines, uint32(number))
	return nil
}
