// Package jsonl reads JSON Lines: a table with one object on each line, whose keys are the columns.
package jsonl

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature/names"
	"github.com/descent/descent/internal/read/fault"
	"github.com/descent/descent/internal/read/format"
	"github.com/descent/descent/internal/read/input"
	"github.com/descent/descent/internal/read/lines"
	"github.com/descent/descent/internal/read/records"
)

// Keys are the columns of some files, in the order that they first appear. The zero value has none.
type Keys struct {
	names names.Table
	// nested marks those that have an object or a list in some line.
	nested map[int]bool
}

// Names returns them.
func (k *Keys) Names() []string {
	all := make([]string, k.names.Len())
	for at := range all {
		all[at] = string(k.names.Name(uint32(at)))
	}
	return all
}

// Add appends a key, unless it is there.
func (k *Keys) Add(key []byte, isNested bool) {
	if at := k.names.Add(key); isNested {
		if k.nested == nil {
			k.nested = map[int]bool{}
		}
		k.nested[int(at)] = true
	}
}

// AddHead adds the keys in a file's head. Reading the rows will come to any fault there.
func (k *Keys) AddHead(file *input.File) {
	_, _ = eachObject(file.Head(), new([]member), func(_ int, members []member) error {
		for _, m := range members {
			k.Add(m.key, m.isNested)
		}
		return nil
	})
}

// AddAll adds the keys of a whole file, which must be Repeatable.
func (k *Keys) AddAll(ctx context.Context, file *input.File, threads int) error {
	return format.ParseLines(ctx, file, lines.Job{
		Source: fault.Lines(file.Name), Threads: threads,
		NewParser: func() lines.Parser { return &keyFinder{all: k, file: file} },
	})
}

type keyFinder struct {
	all, own *Keys
	file     *input.File
	members  []member
}

func (f *keyFinder) Parse(chunk []byte) (int, error) {
	f.own = &Keys{}
	return eachObject(chunk, &f.members, func(_ int, members []member) error {
		for at, m := range members {
			if m.isNested || !f.own.isAt(m.key, at) {
				f.own.Add(m.key, m.isNested)
			}
		}
		return nil
	})
}

// isAt is a quick test, since most lines have their keys in the same order.
func (k *Keys) isAt(key []byte, at int) bool {
	return at < k.names.Len() && string(k.names.Name(uint32(at))) == string(key)
}

func (f *keyFinder) Deliver(int) error {
	for at := range f.own.names.Len() {
		f.all.Add(f.own.names.Name(uint32(at)), f.own.nested[at])
	}
	return f.all.reserve(f.file)
}

// reserve finds the memory for so many columns. A line may name few of them, so a batch's cells have a bound of their own.
func (k *Keys) reserve(file *input.File) error {
	if k.names.Len() > records.MaxColumns {
		return fmt.Errorf("%s has more distinct keys than the limit of %s", file.Name, text.Count(records.MaxColumns))
	}
	if err := file.Store().ReserveTable(int64(k.names.Len()), 0); err != nil {
		return fmt.Errorf("%s: %w", file.Name, err)
	}
	return nil
}

// eachObject passes the members on each line of a chunk to visit, and counts the lines up to any fault.
func eachObject(chunk []byte, members *[]member, visit func(line int, members []member) error) (line int, err error) {
	for s := (objectScanner{text: chunk}); s.at < len(chunk); line++ {
		if s.next(); !s.atEnd() {
			if *members, err = s.object((*members)[:0]); err == nil {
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
	t := &Table{file: file, keys: keys, threads: threads, layout: records.Layout{
		File: file.Name, Source: fault.Lines(file.Name), Names: keys.Names(), HasHeader: true,
		Separator: ',', HasPointDecimals: true, Unreadable: map[int]string{},
	}}
	for at := range keys.nested {
		t.layout.Unreadable[at] = records.Nested
	}
	return t, keys.reserve(file)
}

// Layout describes the file.
func (t *Table) Layout() *records.Layout { return &t.layout }

// Repeatable reports whether Each may be called again.
func (t *Table) Repeatable() bool { return t.file.Repeatable() }

// Sample returns the rows in the file's head.
func (t *Table) Sample() *records.Batch {
	p := &parser{Table: t, wanted: make([]bool, len(t.layout.Names))}
	head := t.file.Head()
	_, _ = p.split(head[:t.cut(head)]) // Each will come to the same fault
	return &p.batch
}

// Each goes through the rows.
func (t *Table) Each(ctx context.Context, wanted []bool, newWorker func() records.Worker) error {
	return format.ParseLines(ctx, t.file, lines.Job{
		Source: t.layout.Source, Threads: t.threads, Cut: t.cut,
		NewParser: func() lines.Parser { return &parser{Table: t, wanted: wanted, worker: newWorker()} },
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
	wanted  []bool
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
	*b = records.Batch{Layout: &p.layout, Text: chunk, Spans: b.Spans[:0], Lines: b.Lines[:0]}
	p.seenOn = append(p.seenOn[:0], make([]int, width)...)
	suspect := !input.IsText(chunk, p.file.Transcoded)
	return eachObject(chunk, &p.members, func(line int, members []member) error {
		first := b.Len() * width
		b.Spans = append(b.Spans[:first], make([]records.Span, width)...)
		for at, m := range members {
			if err := p.place(b.Spans[first:], m, at, line, suspect); err != nil {
				return &fault.Error{Line: line, Column: string(m.key), Err: err}
			}
		}
		b.Lines = append(b.Lines, uint32(line))
		return nil
	})
}

// place puts a line's member, which is at some position in it, into the row.
func (p *parser) place(row []records.Span, m member, at, line int, suspect bool) error {
	if !p.keys.isAt(m.key, at) {
		found, known := p.keys.names.Find(m.key)
		if at = int(found); !known && p.IgnoresNewKeys {
			return nil
		} else if !known {
			return errors.New("the first lines do not have this key, and a stream's columns are fixed by those; give it in the first line, if only as null")
		}
	}
	switch value := p.batch.Text[m.value.Start:m.value.End]; {
	case p.seenOn[at] == line+1:
		return errors.New("the object has this key twice")
	case m.isNested && p.wanted[at] && !p.keys.nested[at]:
		return errors.New("the value is nested, unlike the column's others")
	case suspect && !input.IsText(value, p.file.Transcoded):
		return input.NotText(value, p.file.Transcoded)
	}
	p.seenOn[at], row[at] = line+1, m.value
	return nil
}
