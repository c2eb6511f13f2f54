package delimited

import (
	"slices"
	"strconv"
	"strings"

	"github.com/descent/descent/internal/read/cell"
)

// This file finds the header, if there is one, below any titles.

// byNames finds the record that has the most of some names.
func byNames(views []*view, names []string) (f finding, found bool) {
	const perName = 2 // so that the point for a full width only breaks ties
	most := 0
	for _, v := range views {
		for at, r := range v.records[:min(len(v.records), mostTitles)] {
			if len(names) == 0 || at > 0 && isData(v.records[at-1], v.width) {
				break
			}
			header := cell.NewMatcher(r.cells)
			score := 0
			column := 0
			for _, name := range names {
				if places := header.Match(name); places != nil {
					score += perName
					column = places[0]
				}
			}
			if score == perName && v.isValue(at, column) {
				break
			}
			sure := score == perName*len(names)
			if score > 0 && len(r.cells) == v.width {
				score++ // it beats a title that mentions a column
			}
			if score > most {
				f = finding{v, at, true, sure}
				most = score
			}
		}
	}
	return f, most > 0
}

// isValue reports whether a cell that matches a name, such as y, is data after all.
// That takes two signs of three: it recurs below, the cells beside it are like
// data, and so is the record above.
func (v *view) isValue(at, column int) bool {
	if len(v.records[at].cells) != v.width || v.isSeries(at) {
		return false
	}
	cells := v.records[at].cells
	if at == 0 && !slices.ContainsFunc(cells, isQuantity) && slices.ContainsFunc(v.records[1:], func(r record) bool { return slices.Equal(r.cells, cells) }) {
		return false // files have been joined end to end
	}
	own := v.vote(at, column)
	recurs := own == voteRecurs
	beside := v.votes(at)-own < 0
	above := at > 0 && len(v.records[at-1].cells) == v.width && v.votes(at-1) < 0
	return recurs && beside || above && (recurs || beside)
}

// isData reports whether a record is a full row, and mostly of numbers.
func isData(r record, width int) bool {
	numbers := 0
	for _, c := range r.cells {
		if isQuantity(c) {
			numbers++
		}
	}
	return len(r.cells) == width && width > 2 && 2*numbers > width
}

func isQuantity(c string) bool { return cell.Number([]byte(c)).Valid() || cell.Date([]byte(c)).Valid() }

// firstRow returns the first record that cannot be a title above bare rows.
func (v *view) firstRow() int {
	return max(0, slices.IndexFunc(v.records, func(r record) bool {
		return len(r.cells) == v.width || r.filled > max(1, v.width/2) || isQuantity(r.cells[0])
	}))
}

// byAppearance takes the first full record for a header, unless it is like those below it.
func (v *view) byAppearance(expectsHeader bool) finding {
	if len(v.records) == 0 {
		return finding{view: v}
	}
	first := max(0, slices.IndexFunc(v.records, func(r record) bool { return len(r.cells) == v.width && 2*r.filled > v.width }))
	if expectsHeader || v.votes(first) >= 0 || v.isSeries(first) {
		return finding{view: v, first: first, hasHeader: true}
	}
	return finding{view: v, first: v.firstRow()}
}

// isSeries reports whether a record numbers its columns from 0, or names them by years.
func (v *view) isSeries(at int) bool {
	counting := v.width > 2
	for column, name := range v.records[at].cells[:min(v.width, len(v.records[at].cells))] {
		counting = counting && name == strconv.Itoa(column)
	}
	return counting || isYears(v.records[at]) && !slices.ContainsFunc(v.records[at+1:], isYears)
}

// isYears reports whether a record's numbers are three or more years at equal steps.
func isYears(r record) bool {
	const firstYear, lastYear = 1800, 2100 // the span of published series and forecasts
	var years []int
	for _, c := range r.cells {
		if year, err := strconv.Atoi(c); err == nil && firstYear <= year && year <= lastYear {
			years = append(years, year)
		} else if isQuantity(c) {
			return false
		}
	}
	for k := 2; k < len(years); k++ {
		if step := years[k] - years[k-1]; step == 0 || step != years[1]-years[0] {
			return false
		}
	}
	return len(years) >= 3
}

// markRepeats marks the records that have no number and repeat an earlier one, in a table that mostly
// has numbers. A header may recur so, but a row would not.
func (v *view) markRepeats() {
	if v.quantities() == 0 {
		return
	}
	seen := map[string]bool{}
	for at, r := range v.records {
		if len(r.cells) == v.width && !slices.ContainsFunc(r.cells, isQuantity) {
			key := strings.Join(r.cells, "\x00")
			v.records[at].repeatsHeader, seen[key] = seen[key], true
		}
	}
}

func (v *view) votes(at int) (sum int) {
	for column := range min(v.width, len(v.records[at].cells)) {
		sum += v.vote(at, column)
	}
	return sum
}

// The votes on whether a cell is a column's name. The stronger signs count double.
const (
	voteRecurs              = -2 // it occurs again below
	voteQuantity            = -1 // it is a number or a date
	voteNewAmongFew         = 1  // the column repeats a few values, and it is none of them
	voteWordAboveQuantities = 2
)

// vote is above 0 if a cell is unlike the column below it, and below 0 if it is alike.
func (v *view) vote(at, column int) int {
	name := v.records[at].cells[column]
	below := map[string]bool{}
	quantities := 0
	cells := 0
	for _, r := range v.records[at+1:] {
		if len(r.cells) == v.width && !r.repeatsHeader && !cell.IsAbsent([]byte(r.cells[column])) {
			cells++
			below[r.cells[column]] = true
			if isQuantity(r.cells[column]) {
				quantities++
			}
		}
	}
	switch numeric := 2*quantities > cells; {
	case cell.IsAbsent([]byte(name)):
		return 0
	case below[name]:
		return voteRecurs
	case isQuantity(name):
		return voteQuantity
	case numeric:
		return voteWordAboveQuantities
	case 0 < cells && 4*len(below) <= cells:
		return voteNewAmongFew
	}
	return 0
}
