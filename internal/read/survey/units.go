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

// Units are those of a column's cells.
type Units struct {
	// Few has the first manyUnits, and InWords counts the cells whose unit is a word.
	Few     []Unit
	InWords int
}

// A Unit is one, with the first cell that had it.
type Unit struct {
	Name, Example string
	IsWord        bool
}

// manyUnits is more than a column of one kind of quantity ever mixes.
const manyUnits = 5

func (u *Units) add(unit, example []byte, n int, isWord bool) {
	if isWord {
		u.InWords += n
	}
	isUsual := len(u.Few) > 0 && u.Few[0].Name == string(unit) // which spares nearly every cell an allocation
	if !isUsual && len(u.Few) < manyUnits {
		u.note(Unit{string(unit), string(example), isWord})
	}
}

func (u *Units) note(unit Unit) {
	if len(u.Few) < manyUnits && !slices.ContainsFunc(u.Few, func(own Unit) bool { return cell.SameUnit(own.Name, unit.Name) }) {
		u.Few = append(u.Few, unit)
	}
}

func (u *Units) merge(o *Units) {
	u.InWords += o.InWords
	for _, unit := range o.Few {
		u.note(unit)
	}
}

func (e *Evidence) clocks() (all int) {
	for _, n := range e.Clocks {
		all += n
	}
	return all
}

// units returns those of a column of numbers. Words after only a few of them are slips, as the O of 12.5O is.
func (e *Evidence) units() []Unit {
	areSlips := e.Units.InWords < e.Numbers && e.areStrays(e.Units.InWords)
	return slices.DeleteFunc(slices.Clone(e.Units.Few), func(u Unit) bool { return u.IsWord && areSlips })
}

// unit returns the one that a column of numbers is read in.
func (e *Evidence) unit() string {
	isLap := e.Clocks[cell.LongTwoParts] > 0 || e.Clocks[cell.TwoParts] > 0 && e.Clocks[cell.WithSeconds] > 0
	switch units := e.units(); {
	case e.clocks() > e.Numbers+e.Units.InWords && isLap && e.Clocks[cell.HalfDay]+e.Clocks[cell.PaddedSeconds] == 0:
		return cell.MinutesSeconds
	case e.clocks() > e.Numbers+e.Units.InWords:
		return cell.HoursMinutes
	case len(units) == 0:
		return ""
	case cell.SameUnit(units[0].Name, cell.Percent):
		return cell.Percent
	default:
		return units[0].Name
	}
}

// checkUnits refuses a column of numbers that are not all in one unit.
func (e *Evidence) checkUnits(c *feature.Column) error {
	var first, second string
	switch units := e.units(); {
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
