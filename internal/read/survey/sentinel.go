package survey

import (
	"math"
	"strconv"
	"strings"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature"
)

// endValues is how many distinct values an End keeps, and so one more than the wild ones that can be found.
const endValues = 8

// An End is the most extreme values at one end of a column, the outermost first. Those of the low end are negated.
type End [endValues]struct {
	Value float64
	Cells int
}

// reaches reports whether a value would be kept.
func (e *End) reaches(x float64) bool { return x >= e[endValues-1].Value || e[endValues-1].Cells == 0 }

func (e *End) add(x float64, n int) {
	for k := range e {
		if e[k].Cells == 0 || x > e[k].Value {
			copy(e[k+1:], e[k:])
			e[k].Value, e[k].Cells = x, 0
		}
		if x == e[k].Value {
			e[k].Cells += n
			return
		}
	}
}

func (e *End) merge(o End) {
	for k := 0; k < endValues && o[k].Cells > 0 && e.reaches(o[k].Value); k++ {
		e.add(o[k].Value, o[k].Cells)
	}
}

// usualRange returns the least and the greatest of a given number of numbers, apart from a few that are wild, such as a date
// among ages. Beyond a gap of spansOfOther, one cell in 5,000 has as much effect on a slope as all the others.
func (m *Moments) usualRange(numbers int) []float64 {
	const (
		cellsPerWild = 10
		fewestUsual  = 3 // distinct values
	)
	inner := endValues - 1 // which is past any wild values at the other end
	if m.Ends[0][inner].Cells == 0 || m.Ends[0][inner].Value+m.Ends[1][inner].Value <= 0 {
		inner = 0
	}
	var bounds [2]float64
	for side, end := range m.Ends {
		bounds[side] = end[0].Value
		beyond := end[0].Cells
		for k := 1; k < endValues && end[min(k+fewestUsual, endValues)-1].Cells > 0 && cellsPerWild*beyond <= numbers; k++ {
			if span := end[k].Value + m.Ends[1-side][inner].Value; span > 0 && end[k-1].Value-end[k].Value >= spansOfOther*span {
				bounds[side] = end[k].Value
			}
			beyond += end[k].Cells
		}
	}
	return []float64{0 - bounds[0], bounds[1]}
}

// A sentinel is a number that stands for a missing cell, such as −200 or 9999. A column is suspected
// of one if its outermost value recurs, far beyond all the others.
const (
	// It must be in fewestSentinels cells, and in one of every cellsPerSentinel.
	fewestSentinels, cellsPerSentinel = 3, 1000
	// A number that looks like a code must be spansOfCode of the others' spans away. Any other must be farther, and the others
	// must be continuous, since a list of sizes such as 16, 32, 64 and 1024 may end far out too.
	spansOfCode, spansOfOther = 4, 20
)

// checkSentinel refuses a column of a given number of numbers that seems to have a sentinel.
func (m *Moments) checkSentinel(c *feature.Column, numbers int) error {
	span := m.Ends[0][1].Value + m.Ends[1][1].Value
	for side, end := range m.Ends {
		outer, inner := end[0], end[1]
		value := outer.Value * float64(2*side-1)
		spans := (outer.Value - inner.Value) / span
		isFar := looksLikeCode(value) && spans >= spansOfCode || spans >= spansOfOther && inner.Cells < outer.Cells/2
		if span > 0 && inner.Cells > 0 && isFar && value != 0 && outer.Cells >= max(fewestSentinels, numbers/cellsPerSentinel) {
			written := strconv.FormatFloat(value, 'f', -1, 64)
			return option.Errorf("column %s has %s in %s, far from all its other values, as if that meant missing.\nIf it does, say %s. If it is a real value, say %s",
				text.Quote(c.Name), written, text.Plural(outer.Cells, "cell"), option.Set("Missing", written), option.Set("Numeric", text.Argument(c.Name)))
		}
	}
	return nil
}

// looksLikeCode accepts a negative whole number, and one that starts with two nines.
func looksLikeCode(x float64) bool {
	return x < 0 && x == math.Trunc(x) || strings.HasPrefix(strconv.FormatFloat(math.Abs(x), 'e', -1, 64), "9.9")
}
