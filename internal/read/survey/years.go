package survey

import (
	"cmp"
	"math/bits"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/internal/read/records"
)

// YearEvidence is of the dates in a column that may have years of two digits.
type YearEvidence struct {
	// Cells counts them, and Hyphens those that are written as 24-01-31 is.
	Cells, Hyphens int
	// First and Last are those numbers of the dates that are valid with their year there.
	First, Last YearSet
	Example     string
}

// A YearSet has a bit for each year from 00 to 99, and counts their cells.
type YearSet struct {
	Bits  [2]uint64
	Cells int
}

func (s *YearSet) add(year, n int) {
	if year >= 0 {
		s.Bits[year/64] |= 1 << (year % 64)
		s.Cells += n
	}
}

func (s YearSet) has(year int) bool { return s.Bits[year/64]>>(year%64)&1 == 1 }
func (s YearSet) size() int         { return bits.OnesCount64(s.Bits[0]) + bits.OnesCount64(s.Bits[1]) }

func (s YearSet) union(o YearSet) YearSet {
	return YearSet{[2]uint64{s.Bits[0] | o.Bits[0], s.Bits[1] | o.Bits[1]}, s.Cells + o.Cells}
}

// observe reports whether a cell is such a date.
func (y *YearEvidence) observe(value []byte, n int) bool {
	// Nearly every other cell starts as 2024-01-31 does, or has no digit there.
	if len(value) < len("1/1/24") || value[4] == '-' && value[2]-'0' <= 9 && value[1]-'0' <= 9 || len(value) > 64 {
		return false
	}
	short, isShort := cell.Short(value)
	if !isShort {
		return false
	}
	y.Cells += n
	y.First.add(short.First, n)
	y.Last.add(short.Last, n)
	if short.Hyphens {
		y.Hyphens += n
	}
	if y.Example == "" {
		y.Example = string(value)
	}
	return true
}

func (y *YearEvidence) merge(o YearEvidence) {
	*y = YearEvidence{y.Cells + o.Cells, y.Hyphens + o.Hyphens, y.First.union(o.First), y.Last.union(o.Last), cmp.Or(y.Example, o.Example)}
}

// order says whether the year comes first, if the column shows it.
//
// Often every date is valid both ways. But real dates fall on many days of few years, so the end
// with far fewer values is the year. Only a monthly or yearly series is otherwise, and it has the first or
// last day of a month. Dates with slashes or points so seldom start with the year that they must prove it.
func (y *YearEvidence) order() (yearIsFirst, isKnown bool) {
	const farMore = 2
	switch first, last := y.First.size(), y.Last.size(); {
	case y.First.Cells != y.Last.Cells || y.Cells == 0:
		return y.First.Cells > y.Last.Cells, true
	case first >= farMore*last:
		return false, true
	case last >= farMore*first && !y.First.areEndsOfMonths():
		return true, y.Hyphens > 0
	}
	return false, y.Hyphens == 0
}

func (s YearSet) areEndsOfMonths() bool {
	const ends = 1<<1 | 1<<28 | 1<<29 | 1<<30 | 1<<31
	return s.Bits[0]&^ends == 0
}

// years returns how to read the column, under any order that the user has stated.
func (y *YearEvidence) years(stated string) cell.Years {
	isFirst, _ := y.order()
	if stated != "" {
		isFirst = stated == records.YearFirst && y.Cells > 0
	}
	if isFirst {
		return cell.Years{First: true, From: y.First.window()}
	}
	return cell.Years{From: y.Last.window()}
}

// window returns the start of the century that has the years in one span at its middle. That middle is
// from 1945 to 2044. It returns 0, for the usual window, if that has them all well inside it.
func (s YearSet) window() int {
	const earliestMiddle, wellInside = 1945, 10
	if s.Cells == 0 {
		return 0
	}
	start, widestGap, gap := 0, -1, 0
	for year := range 200 { // twice round, for a gap that wraps
		if !s.has(year % 100) {
			gap++
			continue
		}
		if gap > widestGap {
			start, widestGap = year, gap
		}
		gap = 0
	}
	half := (99 - widestGap) / 2
	middle := cell.Years{From: earliestMiddle}.Full((start + half) % 100)
	if usual := (cell.Years{}).Full(69); middle-half >= usual+wellInside && middle+half < usual+100-wellInside {
		return 0
	}
	return middle - 49
}

// readsAlike reports whether two ways of reading give every date of the column the same value.
func (y *YearEvidence) readsAlike(a, b cell.Years) bool {
	seen := y.Last
	if a.First {
		seen = y.First
	}
	for year := range 100 {
		if seen.has(year) && a.Full(year) != b.Full(year) {
			return false
		}
	}
	return a.First == b.First
}

// checkOrder refuses a column whose year could be at either end.
func (y *YearEvidence) checkOrder(c *feature.Column, stated string) error {
	if _, isKnown := y.order(); isKnown || stated != "" {
		return nil
	}
	return option.Errorf("column %s has dates such as %s, whose year may be first or last.\nSay which with %s, %s or %s",
		text.Quote(c.Name), text.Quote(y.Example), option.Set("DateOrder", records.YearFirst), option.Set("DateOrder", "dmy"), option.Set("DateOrder", "mdy"))
}
