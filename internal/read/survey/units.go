package survey

import (
	"math"
	"slices"
	"strconv"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/read/cell"
)

// Units counts a column's cells by their unit.
type Units struct {
	// Few has the first manyUnits, and InWords counts the cells whose unit is a word.
	Few     []Unit
	InWords int
}

// A Unit is one, with the first cell that had it.
type Unit struct {
	Name, Example string
	Cells         int
}

// manyUnits is more than a column of one kind of quantity ever mixes.
const manyUnits = 5

func (u *Units) add(unit, example []byte, n int, isWord bool) {
	if isWord {
		u.InWords += n
	}
	if len(u.Few) > 0 && u.Few[0].Name == string(unit) { // which spares nearly every cell an allocation
		u.Few[0].Cells += n
	} else if len(u.Few) < manyUnits {
		u.count(Unit{string(unit), string(example), n})
	}
}

func (u *Units) count(more Unit) {
	if at := slices.IndexFunc(u.Few, func(own Unit) bool { return cell.SameUnit(own.Name, more.Name) }); at >= 0 {
		u.Few[at].Cells += more.Cells
	} else if len(u.Few) < manyUnits {
		u.Few = append(u.Few, more)
	}
}

func (u *Units) merge(o *Units) {
	u.InWords += o.InWords
	for _, unit := range o.Few {
		u.count(unit)
	}
}

func (e *Evidence) clocks() (all int) {
	for _, n := range e.Clocks {
		all += n
	}
	return all
}

// unit returns the one that a column of numbers is read in.
func (e *Evidence) unit() string {
	isLap := e.Clocks[cell.LongTwoParts] > 0 || e.Clocks[cell.TwoParts] > 0 && e.Clocks[cell.WithSeconds] > 0
	switch {
	case e.clocks() > e.Numbers+e.Units.InWords && isLap && e.Clocks[cell.HalfDay]+e.Clocks[cell.PaddedSeconds] == 0:
		return cell.MinutesSeconds
	case e.clocks() > e.Numbers+e.Units.InWords:
		return cell.HoursMinutes
	case len(e.Units.Few) == 0:
		return ""
	case cell.SameUnit(e.Units.Few[0].Name, cell.Percent):
		return cell.Percent
	}
	return e.Units.Few[0].Name
}

// checkUnits refuses a column of numbers that are not all in one unit.
func (e *Evidence) checkUnits(c *feature.Column) error {
	var first, second string
	switch units := e.Units.Few; {
	case len(units) > 1:
		first, second = units[0].Example, units[1].Example
	case c.Unit == cell.Percent && math.Abs(e.Bare) > 1:
		first, second = units[0].Example, strconv.FormatFloat(e.Bare, 'g', -1, 64)
	default:
		return nil
	}
	return option.Errorf("column %s mixes units: it has %s and %s.\nConvert them to one unit, or give %s or %s",
		text.Quote(c.Name), text.Quote(first), text.Quote(second),
		option.Set("Categorical", text.Argument(c.Name)), option.Set("Ignore", text.Argument(c.Name)))
}
