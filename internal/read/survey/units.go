package survey

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/read/cell"
)

// Units are the first manyUnits of a column's cells.
type Units []Unit

// A Unit is one, with the first cell that had it.
type Unit struct {
	Name, Example string
	IsWord        bool
}

// manyUnits is more than a column of one kind of quantity ever mixes.
const manyUnits = 6

func (u *Units) add(unit, example []byte, isWord bool) {
	isUsual := len(*u) > 0 && (*u)[0].Name == string(unit) // which spares nearly every cell an allocation
	if !isUsual && len(*u) < manyUnits {
		u.merge(Units{{string(unit), string(example), isWord}})
	}
}

func (u *Units) merge(others Units) {
	for _, unit := range others {
		if len(*u) < manyUnits && !slices.ContainsFunc(*u, func(own Unit) bool { return cell.SameUnit(own.Name, unit.Name) }) {
			*u = append(*u, unit)
		}
	}
}

// areAllWords reports whether each unit that is a word is of some kind.
func (u *Units) areAllWords(ofKind func(string) bool) bool {
	return !slices.ContainsFunc(*u, func(unit Unit) bool { return unit.IsWord && !ofKind(unit.Name) })
}

// areSpelled reports whether cells such as 45m are durations, since others are such as 2h 50m.
func (e *Evidence) areSpelled() bool {
	return e.Forms[cell.SpelledDuration] > 0 && e.Units.areAllWords(cell.IsTimeUnit)
}

// clocks counts the durations and times of day, and measures the numbers that have a word or a letter.
func (e *Evidence) clocks() int {
	if e.areSpelled() {
		return e.Durations + e.Forms[cell.Clock] + e.Forms[cell.SpelledDuration] + e.Forms[cell.WithUnit]
	}
	return e.Durations + e.Forms[cell.Clock]
}

func (e *Evidence) measures() int {
	if e.areSpelled() {
		return 0
	}
	return e.Forms[cell.WithUnit] + e.Forms[cell.Abbreviated]
}

// areAbbreviated reports whether the letters after numbers multiply them. One letter in every cell may as well be a unit.
func (e *Evidence) areAbbreviated() bool {
	if e.measures() == 0 || !e.Units.areAllWords(cell.IsMultiplier) {
		return false
	}
	isThousand := strings.EqualFold(e.Units[0].Name, "k")
	return e.Forms[cell.Abbreviated] > 0 || len(e.Units) > 1 || e.Numbers > 0 && (isThousand || e.Units[0].Name != "m" && !e.areSlips())
}

// areSlips reports whether only a few numbers have words after them, as 12.5O has.
func (e *Evidence) areSlips() bool { return e.measures() < e.Numbers && e.areStrays(e.measures()) }

// areQualified reports whether only some numbers have a word that is no usual unit, as with 2.5 and 2.5 Turbo.
func (e *Evidence) areQualified() bool {
	return e.Bare != 0 && !e.areSlips() && !e.areAbbreviated() && !e.Units.areAllWords(cell.IsUsualUnit)
}

// units returns those of a column of numbers.
func (e *Evidence) units() []Unit {
	return slices.DeleteFunc(slices.Clone(e.Units), func(u Unit) bool { return u.IsWord && (e.areSlips() || e.areAbbreviated() || e.areSpelled()) })
}

// unit returns the one that a column of numbers is read in.
func (e *Evidence) unit() string {
	isLap := e.Clocks[cell.LongTwoParts] > 0 || e.Clocks[cell.TwoParts] > 0 && e.Clocks[cell.WithSeconds] > 0
	switch units := e.units(); {
	case e.clocks() > e.Numbers+e.measures() && isLap && e.Clocks[cell.HalfDay]+e.Clocks[cell.PaddedSeconds] == 0:
		return cell.MinutesSeconds
	case e.clocks() > e.Numbers+e.measures():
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
func (e *Evidence) checkUnits(c *feature.Column, isForced bool) error {
	var first, second string
	switch units := e.units(); {
	case len(units) > 1:
		first, second = units[0].Example, units[1].Example
	case c.Unit == cell.Percent && math.Abs(e.Bare) > 1, len(units) == 1 && e.areQualified() && !isForced:
		first, second = units[0].Example, strconv.FormatFloat(e.Bare, 'g', -1, 64)
	default:
		return nil
	}
	return option.Errorf("column %s mixes units: it has %s and %s.\nConvert them to one unit, or give %s or %s",
		text.Quote(c.Name), text.Quote(first), text.Quote(second),
		option.Set("Categorical", text.Argument(c.Name)), option.Set("Ignore", text.Argument(c.Name)))
}
