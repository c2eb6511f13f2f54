package survey

import (
	"math"
	"strconv"
	"strings"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature"
)

// An End is the two most extreme values at one end of a column, the outer first. Those of the low end are negated.
type End [2]struct {
	Value float64
	Cells int
}

func (e *End) add(x float64, n int) {
	switch {
	case n == 0:
	case e[0].Cells == 0 || x > e[0].Value:
		e[1] = e[0]
		e[0].Value, e[0].Cells = x, n
	case x == e[0].Value:
		e[0].Cells += n
	case e[1].Cells == 0 || x > e[1].Value:
		e[1].Value, e[1].Cells = x, n
	case x == e[1].Value:
		e[1].Cells += n
	}
}

func (e *End) merge(o End) {
	e.add(o[0].Value, o[0].Cells)
	e.add(o[1].Value, o[1].Cells)
}

// A sentinel is a number that stands for a missing cell, such as −200 or 9999. A column is suspected
// of one if its outermost value recurs, far beyond all the others.
const (
	// It must be in so many cells, and in one of every cellsPerSentinel.
	fewestSentinels, cellsPerSentinel = 3, 1000
	// A number that looks like a code must be so many of the others' spans away. Any other must be farther, and the
	// others must be continuous, since a list of sizes such as 16, 32, 64 and 1024 may end far out too.
	spansOfCode, spansOfOther = 4, 20
)

// checkSentinel refuses a column of so many numbers that seems to have a sentinel.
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
