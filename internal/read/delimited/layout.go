package delimited

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/descent/descent/internal/base/spill"
	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/internal/read/fault"
	"github.com/descent/descent/internal/read/input"
	"github.com/descent/descent/internal/read/records"
)

// This file finds a table's columns, once it is known where the table starts.

func (f finding) table(ctx context.Context, file *input.File, hints Hints, threads int) (*Table, error) {
	if f.hasHeader && f.first > 0 && f.hasRowNames(f.first-1) && f.votes(f.first) <= 0 {
		f.first--
	} else if !f.hasHeader && !hints.NoHeader && hints.Widths == nil && f.hasRowNames(f.first) {
		f.hasHeader = true
	}
	first, rows := f.records[f.first], f.records[f.first:]
	t := &Table{file: file, offset: first.start, skipped: first.line, threads: 1, keepsTotals: hints.KeepsTotals}
	t.layout = records.Layout{File: file.Name, Source: fault.Lines(file.Name), HasHeader: f.hasHeader, Separator: f.separator}
	t.layout.LeftOut[records.Titles] = f.first
	if hints.Sheet {
		t.layout.Source = fault.Source(file.Name + " row")
	}
	if f.hasHeader && f.mayHideRowNames(f.first) && !slices.Contains(hints.Columns, unnamed(f.width-1)) {
		return nil, &fault.Error{Source: t.layout.Source, Line: first.line + 1, Err: errors.New("the header has no name for its last column, and the first " +
			"column may be row names, as R writes them.\nIf it is, move the header one column to the right; if not, name the last column")}
	}
	names, least := make([]string, f.width), 1
	if f.hasHeader {
		names = f.skipHeader(t)
	} else if hints.Widths != nil {
		least = hints.Widths[0]
	}
	t.dialect = f.dialect(file, hints, len(names))

	width := trimmedWidth(rows, len(names), max(least, len(trimEmpty(names))))
	if isPartOfFile := len(f.records) == mostRecords || !file.Ended(); width < len(names) && hints.Widths == nil && isPartOfFile && file.Repeatable() {
		t.layout.Names = names
		width = max(width, t.widthInUse(ctx))
	}
	if !f.hasHeader && hints.HasTarget != nil && width == least && !fillsColumn(rows, width) {
		if has, err := hints.HasTarget(first.cells); err != nil {
			return nil, &fault.Error{Source: t.layout.Source, Line: first.line + 1, Err: err}
		} else if !has {
			width--
		}
	}
	if err := t.setNames(names[:width], first.line+1); err != nil {
		return nil, err
	}
	t.dialect.width = width
	t.threads = file.Store().Threads(threads, int64(width)*spill.ColumnBytes)
	return t, nil
}

// skipHeader moves a table's start past its header and any row of units, and returns a name for each column.
func (f finding) skipHeader(t *Table) (names []string) {
	last := f.records[f.first]
	t.header, names = last.cells, last.cells
	if f.hasRowNames(f.first) {
		names = append([]string{""}, names...)
		t.layout.Unreadable = map[int]string{0: "row names"}
	}
	if f.isUnits(f.first+1, len(names)) {
		last = f.records[f.first+1]
		t.units = last.cells
		t.layout.LeftOut[records.UnitRows]++
	}
	t.offset, t.skipped = last.end, last.linesToNext
	return names
}

func (f finding) dialect(file *input.File, hints Hints, width int) dialect {
	d := dialect{separator: f.separator, width: width, escapes: f.escapes, isSheet: hints.Sheet}
	if f.separator == '\t' || f.separator == '|' {
		d.lenient = !quotesAsARule(file.Head(), f.records[f.first:])
		d.hasBareQuotes = !f.escapes && hasBareQuotes(file.Head(), f.separator, file.Ended())
	}
	d.lenient = d.lenient || f.separator == none && !hints.Sheet
	return d
}

func (t *Table) setNames(header []string, line int) error {
	t.layout.Names = nil
	for column, name := range header {
		switch {
		case !t.layout.HasHeader:
			name = records.Unnamed(column)
		case name == "":
			name = unnamed(column)
		case !input.IsText([]byte(name), t.file.Transcoded):
			return &fault.Error{Source: t.layout.Source, Line: line, Err: input.NotText([]byte(name), t.file.Transcoded)}
		}
		t.layout.Names = append(t.layout.Names, strings.ReplaceAll(name, "\r\n", "\n"))
	}
	return nil
}

func unnamed(column int) string { return "unnamed" + strconv.Itoa(column+1) }

// widthInUse reads the whole file, and returns the number of its last column that is ever filled.
func (t *Table) widthInUse(ctx context.Context) (width int) {
	// Any fault here will stop the reading that follows.
	_ = t.scan(ctx, func(b *records.Batch, _ int) {
		for row := range b.Len() {
			for column := width; column < len(b.Names); column++ {
				if len(b.Cell(row, column)) > 0 {
					width = column + 1
				}
			}
		}
	})
	return width
}

// hasRowNames reports whether a record is a header that leaves a first column of distinct names
// unnamed, as R and pandas write it.
func (v *view) hasRowNames(at int) bool {
	return len(v.records[at].cells) == v.width-1 && v.namesAllButRows(at)
}

// mayHideRowNames reports whether a record could be such a header, which a spreadsheet has padded with an empty cell.
func (v *view) mayHideRowNames(at int) bool {
	header := v.records[at].cells
	isMeasured := func(r record) bool { return isQuantity(r.cells[0]) && strings.Trim(r.cells[0], "0123456789") != "" }
	return len(header) == v.width && header[v.width-1] == "" && v.namesAllButRows(at) && !slices.ContainsFunc(v.records[at+1:], isMeasured)
}

// namesAllButRows reports whether a record has a name for every column but one, above rows whose first cells all differ.
func (v *view) namesAllButRows(at int) bool {
	header, rows := v.records[at], v.records[at+1:]
	if header.filled != v.width-1 || len(rows) < 2 || !fillsColumn(rows, v.width) ||
		slices.ContainsFunc(header.cells, isQuantity) || v.width == 2 && !isQuantity(rows[0].cells[len(rows[0].cells)-1]) {
		return false
	}
	seen := map[string]bool{"": true}
	for _, r := range rows {
		if len(r.cells) != v.width || seen[r.cells[0]] {
			return false
		}
		seen[r.cells[0]] = true
	}
	return true
}

// isUnits reports whether a record, which is under the header, has words wherever the rows below it have
// numbers, and nothing that they have. With only one such word, it must have nothing else.
func (v *view) isUnits(at, width int) bool {
	if at+1 >= len(v.records) || len(v.records[at].cells) != v.width || width != v.width {
		return false
	}
	units, others := 0, 0
	for column, c := range v.records[at].cells {
		switch vote := v.vote(at, column); {
		case vote < 0:
			return false
		case vote == voteWordAboveQuantities && c[0]-'0' > 9:
			units++
		case !cell.IsAbsent([]byte(c)):
			others++
		}
	}
	return units > 1 || units == 1 && others == 0
}

func trimEmpty(cells []string) []string {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// trimmedWidth leaves out the last columns, down to a least width, if every line ends in a separator.
func trimmedWidth(rows []record, width, least int) int {
	for width > least && !fillsColumn(rows, width) {
		width--
	}
	return width
}

// fillsColumn reports whether any row has something in a column, counted from 1.
func fillsColumn(rows []record, column int) bool {
	return slices.ContainsFunc(rows, func(r record) bool { return len(r.cells) >= column && r.cells[column-1] != "" })
}
