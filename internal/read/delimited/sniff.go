package delimited

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/descent/descent/internal/base/spill"
	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/internal/read/fault"
	"github.com/descent/descent/internal/read/input"
	"github.com/descent/descent/internal/read/records"
)

// This file finds a table's separator, its width and where it starts.

// Hints say what is known of a file before it is opened.
type Hints struct {
	Tabs             bool // the separator is a tab
	Header, NoHeader bool
	// Targets are names of which the header probably has one, or else a position.
	Targets []string
	// Columns, if not nil, are names that the header should have. Without a header,
	// Widths are the numbers of columns that the file should have, the larger first.
	Columns []string
	Widths  []int
	// HasTarget, if not nil, judges a row that may have either of two Widths
	// because it ends in a separator.
	HasTarget func(cells []string) (bool, error)
	// Separator is the one that a file like this had before.
	Separator byte
}

// A view is the first records of a file, under one separator.
type view struct {
	separator byte
	records   []record
	// The commonest number of cells above 1, and the share of records that have it.
	width int
	share float64
}

type record struct {
	cells             []string
	filled            int
	start, end        int
	line, linesToNext int // before it, and before the next
}

const (
	// mostRecords are looked at: enough to outvote any titles, and quick to split under every separator.
	mostRecords = 400
	// mostTitles is how many lines may stand above the header, as in a report's export.
	mostTitles = 50
	// shareMargin is the difference in two separators' shares that a few titles or ragged rows could make.
	shareMargin = 0.1
)

func newView(head []byte, separator byte) (*view, error) {
	v := &view{separator: separator, width: 1}
	d := dialect{separator: separator, lenient: true}
	widths := map[int]int{}
	var spans []records.Span
	for at, line := 0, 0; at < len(head) && len(v.records) < mostRecords; {
		r := record{start: at, line: line}
		var count int
		var err error
		spans, at, count, err = d.record(spans[:0], head, at)
		if errors.Is(err, errWide) {
			return nil, &fault.Error{Line: line, Err: err}
		}
		if err != nil {
			break
		}
		line += count
		r.end = at
		r.linesToNext = line
		for _, s := range spans {
			r.cells = append(r.cells, string(cell.Trim(head[s.Start:s.End])))
			if r.cells[len(r.cells)-1] != "" {
				r.filled++
			}
		}
		if r.filled > 0 {
			v.records = append(v.records, r)
			widths[len(spans)]++
		}
	}
	for width, n := range widths {
		if share := float64(n) / float64(len(v.records)); width > 1 && (share > v.share || share == v.share && width > v.width) {
			v.width = width
			v.share = share
		}
	}
	return v, nil
}

// A finding is where the table starts in a view.
type finding struct {
	*view
	first     int // the header's record, or the first row's
	hasHeader bool
	sure      bool // more of the file would change nothing
}

// Open works out how a file is written.
func Open(ctx context.Context, file *input.File, hints Hints, threads int) (*Table, error) {
	for {
		if err := reserveColumns(file); err != nil {
			return nil, err
		}
		f, err := find(file, hints)
		switch {
		case err != nil:
			return nil, fault.Locate(err, fault.Lines(file.Name), 1)
		case len(f.records) > 0 && (f.sure || !file.Live() || file.Ended() || len(f.records) > mostTitles):
			return f.table(file, hints, threads)
		case file.Ended():
			return nil, fmt.Errorf("%s %w: it has no rows of data", file.Name, input.ErrEmpty)
		case len(file.Head()) > 2*records.MaxCell:
			return nil, fault.Locate(errLongCell, fault.Lines(file.Name), 1)
		}
		if err := file.More(ctx); err != nil {
			return nil, err
		}
	}
}

// reserveColumns finds the memory for as many columns as the head could have under any separator.
func reserveColumns(file *input.File) error {
	head := file.Head()
	var columns, cells int
	var spans []records.Span
	for _, separator := range []byte{'\t', ';', ','} {
		if bytes.Count(head, []byte{separator}) == 0 {
			continue
		}
		d := dialect{separator: separator, lenient: true}
		text := file.Head() // splitting alters it
		for at, seen := 0, 0; at < len(text) && seen < mostRecords; seen++ {
			var err error
			if spans, at, _, err = d.record(spans[:0], text, at); err != nil {
				break // find reports it
			}
			columns = max(columns, len(spans))
			cells += len(spans)
		}
	}
	if err := file.Store().ReserveTable(int64(columns), int64(cells)); err != nil {
		return fmt.Errorf("%s: %w", file.Name, err)
	}
	return nil
}

func find(file *input.File, hints Hints) (finding, error) {
	separators := []byte{'\t', ';', ','} // of two that fit, the earlier is the less likely to be in a cell
	if hints.Tabs {
		separators = separators[:1]
	}
	var views []*view
	var best *view
	for _, separator := range append(separators, none) {
		v, err := newView(file.Head(), separator)
		if err != nil {
			return finding{}, err
		}
		views = append(views, v)
		if best == nil || v.share > best.share+shareMargin || v.fitsBetterThan(best) {
			best = v
		}
	}
	single := views[len(views)-1]
	if best.share == 0 {
		best = single
	}
	if hints.NoHeader || hints.Widths != nil {
		if hints.Separator == none || slices.Index(hints.Widths, 1) > 0 && !best.isLikeBefore(hints) {
			best = single
		}
		f := finding{view: best, first: best.firstRow()}
		f.sure = slices.Contains(hints.Widths, best.width)
		return f, nil
	}
	if f, found := byNames(append([]*view{best}, views...), hints.Columns); found {
		if len(f.records[f.first].cells) == 1 { // a lone column's separators are text, unless they only end its lines
			f, found = byNames([]*view{best}, hints.Columns)
			if !found || !isOnlyTrailed(f.records[f.first+1:]) {
				f, _ = byNames([]*view{single}, hints.Columns)
			}
		}
		return f, nil
	}
	names := slices.DeleteFunc(slices.Clone(hints.Targets), func(target string) bool {
		position, err := strconv.Atoi(target)
		return err == nil && 1 <= position && position <= best.width
	})
	rivals := slices.DeleteFunc(views, func(v *view) bool { return v == best || v.share == 0 || v.share < best.share-shareMargin })
	if f, found := byNames(append([]*view{best}, rivals...), names); found {
		return f, nil
	}
	return best.byAppearance(hints.Header || hints.Columns != nil), nil
}

// isLikeBefore tells a file that has all of its columns from one column of text with separators in it.
func (v *view) isLikeBefore(hints Hints) bool {
	width := hints.Widths[0]
	return (v.separator == hints.Separator || hints.Separator == ',') && v.share >= 1-shareMargin && trimmedWidth(v.records, v.width, width) == width
}

// fitsBetterThan reports whether a separator fits every record, where another fails on the first.
func (v *view) fitsBetterThan(other *view) bool {
	return v.share == 1 && len(other.records) > 0 && len(other.records[0].cells) == 1
}

func (f finding) table(file *input.File, hints Hints, threads int) (*Table, error) {
	first := f.records[f.first]
	rows := f.records[f.first:]
	t := &Table{file: file, offset: first.start, skipped: first.line}
	t.layout = records.Layout{File: file.Name, Source: fault.Lines(file.Name), HasHeader: f.hasHeader, Separator: f.separator}
	width := f.width
	least := 1
	if f.hasHeader {
		t.header = first.cells
		t.offset = first.end
		t.skipped = first.linesToNext
		width = len(first.cells)
	} else if hints.Widths != nil {
		least = hints.Widths[0]
	}
	width = trimmedWidth(rows, width, least)
	if !f.hasHeader && hints.HasTarget != nil && width == least && !fillsColumn(rows, width) {
		if has, err := hints.HasTarget(first.cells); err != nil {
			return nil, &fault.Error{Source: t.layout.Source, Line: first.line + 1, Err: err}
		} else if !has {
			width--
		}
	}
	for column := range width {
		name := records.Unnamed(column)
		if f.hasHeader {
			name = first.cells[column]
			if name == "" {
				name = "unnamed" + strconv.Itoa(column+1)
			} else if !input.IsText([]byte(name), file.Transcoded) {
				return nil, &fault.Error{Source: t.layout.Source, Line: first.line + 1, Err: input.NotText([]byte(name), file.Transcoded)}
			}
		}
		t.layout.Names = append(t.layout.Names, strings.ReplaceAll(name, "\r\n", "\n"))
	}
	t.threads = file.Store().Threads(threads, int64(width)*spill.ColumnBytes)
	t.dialect = dialect{f.separator, f.separator == none || f.separator == '\t' && !quotesAsARule(file.Head(), rows), width}
	return t, nil
}

// isOnlyTrailed reports whether no row has anything after its first cell.
func isOnlyTrailed(rows []record) bool {
	return !slices.ContainsFunc(rows, func(r record) bool { return r.filled > 1 || r.cells[0] == "" })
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

// quotesAsARule tells a tab-separated file that quotes its text from one that has
// no quoting, in which a few texts happen to start with a quote.
func quotesAsARule(head []byte, rows []record) bool {
	// Over three rows in four must open a quote, and there must be enough rows to tell.
	const leastRows, leastShare = 5, 0.75
	head = head[rows[0].start:rows[len(rows)-1].end]
	opened := bytes.Count(head, []byte("\t\"")) + bytes.Count(head, []byte("\n\""))
	return len(rows) >= leastRows && float64(opened) > leastShare*float64(len(rows))
}
