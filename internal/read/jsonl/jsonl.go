// Package jsonl reads JSON Lines: a table with one object on each line, whose keys are the columns.
package jsonl

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/internal/read/fault"
	"github.com/descent/descent/internal/read/format"
	"github.com/descent/descent/internal/read/input"
	"github.com/descent/descent/internal/read/lines"
	"github.com/descent/descent/internal/read/records"
)

// eachObject passes the members on each line of a chunk to visit, and counts the lines up to any fault.
func eachObject(chunk []byte, members *[]member, visit func(line int, members []member) error) (line int, err error) {
	for s := (objectScanner{text: chunk}); s.at < len(chunk); line++ {
		if s.next(); !s.atEnd() {
			if *members, err = s.line((*members)[:0]); err == nil {
				err = visit(line, *members)
			}
		}
		if _, isPlaced := errors.AsType[*fault.Error](err); isPlaced {
			return line, err
		} else if err != nil {
			return line, &fault.Error{Line: line, Err: err}
		}
		if s.at++; chunk[s.at-1] == '\r' && s.at < len(chunk) && chunk[s.at] == '\n' {
			s.at++
		}
	}
	return line, nil
}

// A Table is an open file. It implements records.Source.
type Table struct {
	file    *input.File
	keys    *Keys
	isMap   map[string]bool
	layout  records.Layout
	threads int
	// IgnoresNewKeys lets a line have a key that is no column.
	IgnoresNewKeys bool
}

// Open returns the table of a file, with some keys as its columns. A line that lacks one has an empty cell.
func Open(file *input.File, keys *Keys, threads int) (*Table, error) {
	if keys.names.Len() == 0 {
		if _, err := eachObject(file.Head(), new([]member), func(int, []member) error { return nil }); err != nil {
			return nil, fault.Locate(err, fault.Lines(file.Name), 1)
		}
		return nil, fmt.Errorf("%s %w: it has no rows of data", file.Name, input.ErrEmpty)
	}
	keys, isMap := keys.withoutMaps()
	t := &Table{file: file, keys: keys, isMap: isMap, threads: threads, layout: records.Layout{
		File: file.Name, Source: fault.Lines(file.Name), Names: keys.Names(), HasHeader: true, Separator: ',', Unreadable: map[int]string{},
	}}
	for at, name := range t.layout.Names {
		if isMap[name] {
			t.layout.Unreadable[at] = records.Nested
		}
	}
	return t, keys.reserve(file)
}

// Layout describes the file.
func (t *Table) Layout() *records.Layout { return &t.layout }

// Repeatable reports whether Each may be called again.
func (t *Table) Repeatable() bool { return t.file.Repeatable() }

// Sample returns the rows in the file's head.
func (t *Table) Sample() *records.Batch {
	p := &parser{Table: t}
	head := t.file.Head()
	_, _ = p.split(head[:t.cut(head)]) // Each will come to the same fault
	return &p.batch
}

// Each goes through the rows.
func (t *Table) Each(ctx context.Context, _ []bool, newWorker func() records.Worker) error {
	return format.ParseLines(ctx, t.file, lines.Job{
		Source: t.layout.Source, Threads: t.threads, Cut: t.cut,
		NewParser: func() lines.Parser { return &parser{Table: t, worker: newWorker()} },
	})
}

// cut is a lines.Job's Cut. It bounds the cells of a batch, since short lines may have many columns.
func (t *Table) cut(text []byte) int {
	const mostCells = 1 << 18
	end := 0
	for rows := 1 + mostCells/len(t.layout.Names); rows > 0; rows-- {
		next := bytes.IndexByte(text[end:], '\n')
		if next < 0 {
			return len(text)
		}
		end += next + 1
	}
	return end
}

type parser struct {
	*Table

	worker  records.Worker
	batch   records.Batch
	members []member
	// seenOn has 1 + the latest line of the chunk that had each key.
	seenOn []int
}

func (p *parser) Parse(chunk []byte) (int, error) {
	count, err := p.split(chunk)
	return count, cmp.Or(p.worker.Work(&p.batch), err)
}

func (p *parser) Deliver(firstLine int) error { return p.worker.Deliver(firstLine) }

func (p *parser) split(chunk []byte) (int, error) {
	b, width := &p.batch, len(p.layout.Names)
	*b = records.Batch{Layout: &p.layout, Text: chunk, Spans: b.Spans[:0], Lines: b.Lines[:0], Values: slices.Grow(b.Values, width-len(b.Values))[:width]}
	for at := range b.Values {
		b.Values[at] = b.Values[at][:0]
	}
	p.seenOn = append(p.seenOn[:0], make([]int, width)...)
	suspect := !input.IsText(chunk, p.file.Transcoded)
	return eachObject(chunk, &p.members, func(line int, members []member) error {
		b.Spans = append(b.Spans, make([]records.Span, width)...)
		for at := range b.Values {
			b.Values[at] = append(b.Values[at], records.Value{})
		}
		for at, m := range members {
			if err := p.place(m, at, line, suspect); err != nil {
				return &fault.Error{Line: line, Column: strings.ReplaceAll(string(m.key), keyEnd, "."), Err: err}
			}
		}
		b.Lines = append(b.Lines, uint32(line))
		return nil
	})
}

// place puts a line's member, which is at some position in it, into the row.
func (p *parser) place(m member, at, line int, suspect bool) error {
	if !p.keys.isAt(m.key, at) {
		found, known := p.keys.names.Find(m.key)
		if !known && bytes.Contains(m.key, []byte(keyEnd)) { // a model knows only the name
			found, known = p.keys.names.Find(bytes.ReplaceAll(m.key, []byte(keyEnd), []byte(".")))
		}
		if at = int(found); !known && (p.IgnoresNewKeys || p.isMap[string(outermost(m.key))]) {
			return nil
		} else if !known {
			return errors.New("the first lines do not have this key, and a stream's columns are fixed by those; give it in the first line, if only as null")
		}
	}
	b := &p.batch
	written := b.Text[m.text.Start:m.text.End]
	switch {
	case p.seenOn[at] == line+1:
		return errors.New("the object has this key twice")
	case suspect && !input.IsText(written, p.file.Transcoded):
		return input.NotText(written, p.file.Transcoded)
	}
	p.seenOn[at], b.Spans[b.Len()*len(b.Names)+at], b.Values[at][b.Len()] = line+1, m.text, m.value(written)
	return nil
}

func (m member) value(written []byte) records.Value {
	v := records.Value{Type: m.kind}
	if m.kind == records.Number {
		if v.Number = cell.Number(written).First; math.IsNaN(v.Number) {
			return records.Value{}
		}
	} else if m.kind == records.Truth && written[0] == 't' {
		v.Number = 1
	}
	return v
}

// An Object reads one object after another, each as a row of its own.
type Object struct{ members []member }

// Read adds the members of a line, which it may overwrite, to a row.
func (o *Object) Read(line []byte, row *records.Single) (err error) {
	s := objectScanner{text: line}
	o.members, err = s.line(o.members[:0])
	for _, m := range o.members {
		if bytes.Contains(m.key, []byte(keyEnd)) {
			m.key = bytes.ReplaceAll(m.key, []byte(keyEnd), []byte("."))
		}
		records.Add(row, m.key, line[m.text.Start:m.text.End], m.value(line[m.text.Start:m.text.End]))
	}
	return err
}
