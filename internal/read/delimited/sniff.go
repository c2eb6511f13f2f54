package delimited

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/descent/descent/internal/base/spill"
	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/internal/read/fault"
	"github.com/descent/descent/internal/read/input"
	"github.com/descent/descent/internal/read/records"
)

// This file finds a table's separator, its width and where it starts.

// Hints say what is known of a file before it is opened.
type Hints struct {
	Tabs bool // the separator is a tab
	// Sheet says that the text is a workbook's sheet, as CSV.
	Sheet            bool
	Header, NoHeader bool
	// KeepsTotals takes a row of totals for data, so that it too gets a prediction.
	KeepsTotals bool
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
	escapes   bool
	records   []record
	// The commonest number of cells above 1, and the share of records that have it.
	width int
	share float64
}

type record struct {
	cells             []string
	filled            int
	repeatsHeader     bool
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
	v := &view{separator: separator, width: 1, escapes: usesEscapes(head, separator)}
	d := dialect{separator: separator, lenient: true, escapes: v.escapes}
	widths := map[int]int{}
	var spans []records.Span
	for at, line := 0, 0; at < len(head) && len(v.records) < mostRecords; {
		r := record{start: at, line: line}
		var count int
		var err error
		spans, at, count, err = d.record(spans[:0], head, at)
		if errors.Is(err, errWide) && !d.isAligned() {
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
	v.markRepeats()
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
			return f.table(ctx, file, hints, threads)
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
	for _, separator := range separators {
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

// separators are in the order of preference. Of two that fit, the earlier is the less likely to be in a cell, except
// that a bar often joins the items of a list.
var separators = []byte{'\t', ';', ',', '|'}

// alignedView returns the view of a file whose columns are aligned by spaces, or nil if the best other view is right.
func alignedView(file *input.File, best *view) *view {
	hasNoOther := best.share < 0.5
	if head := file.Head(); !hasNoOther && 2*best.quantities() > 1 || bytes.Count(head, []byte(" ")) == 0 || !fitsAligned(file, head) {
		return nil
	}
	var found *view
	for _, separator := range []byte{blanks, gaps} {
		v, _ := newView(file.Head(), separator) // which gives no error
		isFull := v.share >= 1-shareMargin || v.share >= 0.5 && v.isFullFromSecond()
		// Another separator that fits is only inside the cells if these are mostly numbers, from the very first line.
		isBetter := hasNoOther || isFull && v.width > best.width && 2*v.quantities() > 1 && len(v.records[0].cells) == v.width
		if isFull && isBetter && (found == nil || len(v.records[0].cells) == v.width && len(found.records[0].cells) > found.width) {
			found = v
		}
	}
	return found
}

// fitsAligned reports whether there is memory to take every word of the head for a cell.
func fitsAligned(file *input.File, head []byte) bool {
	words := int64(bytes.Count(head, []byte(" ")))
	return spill.TableBytes(words/int64(max(1, bytes.Count(head, []byte("\n")))), words) < file.Store().Room()/2
}

// isFullFromSecond reports whether every record but the first has the view's width.
func (v *view) isFullFromSecond() bool {
	return !slices.ContainsFunc(v.records[1:], func(r record) bool { return len(r.cells) != v.width })
}

// quantities returns the share of the cells, in the last few records, that are numbers or dates.
func (v *view) quantities() float64 {
	const few = 5
	found, cells := 0, 0
	for _, r := range v.records[max(min(1, len(v.records)-1), len(v.records)-few, 0):] {
		cells += len(r.cells)
		for _, c := range r.cells {
			if isQuantity(c) {
				found++
			}
		}
	}
	return float64(found) / float64(max(1, cells))
}

func find(file *input.File, hints Hints) (finding, error) {
	tried := separators
	if hints.Tabs {
		tried = []byte{'\t'}
	} else if hints.Sheet {
		tried = []byte{','}
	}
	var views []*view
	var best *view
	for _, separator := range append(slices.Clip(tried), none) {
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
	if !hints.Tabs && !hints.Sheet {
		if aligned := alignedView(file, best); aligned != nil {
			best, views = aligned, slices.Insert(views, 0, aligned)
		}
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

// isOnlyTrailed reports whether no row has anything after its first cell.
func isOnlyTrailed(rows []record) bool {
	return !slices.ContainsFunc(rows, func(r record) bool { return r.filled > 1 || r.cells[0] == "" })
}
