package feature

import (
	"math"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/internal/read/records"
)

// This file reads the cells of numeric columns, in the style that training found.

// isMarkedMissing reports whether a cell is on the user's own list of missing ones,
// which may have numbers such as −200.
func (c *Column) isMarkedMissing(b *records.Batch, row, place int) bool {
	return c.missing.HasOwnWords() && c.missing.IsMissing(b.Cell(row, place))
}

// Read returns the value of a cell of a numeric column, or NaN if it is missing.
func (c *Column) Read(b *records.Batch, row, place int) (float64, error) {
	if c.isMarkedMissing(b, row, place) {
		return math.NaN(), nil
	}

	style := c.style
	if style.IsDate {
		style.Years = b.Conventions.Years(style.Years)
	}
	r, unit := b.Read(row, place, &style)
	if !r.Valid() {
		return c.readOther(b, row, place)
	}
	x, err := b.Choose(r, row, place, &style)
	switch {
	case math.Abs(x) > MaxNumber:
		return 0, b.Fault(row, place, "%g is beyond the limit of ±%g; rescale the column", x, MaxNumber)
	case string(unit) != c.Unit && !c.allowsUnit(unit, x):
		return 0, c.otherUnit(b, row, place)
	}
	return x, err
}

// allowsUnit reports whether a number may have another spelling of a unit than the column's, or none. A bare number
// is taken to be in the column's unit. But it is the same as a percentage only if it is a fraction.
func (c *Column) allowsUnit(unit []byte, x float64) bool {
	switch {
	case !c.knowsUnit:
		return true
	case unit == nil:
		return c.Unit != cell.Percent || math.Abs(x) <= 1
	case c.Unit == "":
		return !cell.SameUnit(string(unit), cell.Percent) || math.Abs(c.Mean) <= 1
	}
	return cell.SameUnit(string(unit), c.Unit)
}

func (c *Column) otherUnit(b *records.Batch, row, place int) error {
	theirs := "have no unit"
	if c.Unit != "" {
		theirs = "are in " + text.Quote(c.Unit)
	}
	return b.Fault(row, place, "%s is in another unit than the training data, whose cells %s.\nConvert it to theirs.", text.Quote(b.Cell(row, place)), theirs)
}

// readOther is Read for a cell that is not in the column's style.
func (c *Column) readOther(b *records.Batch, row, place int) (float64, error) {
	value := b.Cell(row, place)
	if c.missing.IsAbsent(value) {
		return math.NaN(), nil
	}
	if truth, isTruth := cell.Truth(value); isTruth && c.IsTruths {
		if truth {
			return 1, nil
		}
		return 0, nil
	}
	kind := string(c.Kind)
	if cell.IsClockUnit(c.Unit) {
		kind = "time"
	}
	return 0, b.Fault(row, place, "%s is not a %s, unlike %s of the training data.\nFix the cell, or train with %s to read the column as categories.",
		text.Quote(value), kind, text.Plural(c.Present, "cell"), option.Set("Categorical", text.Argument(c.Name)))
}

// ReadWeight returns a row's frequency, and its weight times that. Each is 1 if the file has no column for it.
func (t *Table) ReadWeight(b *records.Batch, row int, places []int) (weight, frequency float64, err error) {
	weight = 1
	if t.Weight >= 0 && places[t.Weight] >= 0 {
		if weight, err = t.Columns[t.Weight].readSize(b, row, places[t.Weight], "weight"); err != nil {
			return 0, 0, err
		}
	}
	if t.Frequency == nil || places[*t.Frequency] < 0 {
		return weight, 1, nil
	}
	place := places[*t.Frequency]
	if frequency, err = t.Columns[*t.Frequency].readSize(b, row, place, "frequency"); err == nil && !IsCount(frequency) {
		err = b.Fault(row, place, "the frequency %s is not a whole number of rows; for a precision or an importance, use %s", text.Quote(b.Cell(row, place)), option.Name("Weight"))
	}
	return weight * frequency, frequency, err
}

// IsCount reports whether a number can be that of some rows.
func IsCount(x float64) bool { return x >= 0 && cell.IsSmallWhole(x) }

// readSize reads a number that may be neither missing nor negative.
func (c *Column) readSize(b *records.Batch, row, place int, role string) (float64, error) {
	if c.isMarkedMissing(b, row, place) {
		return 0, b.Fault(row, place, "the %s %s is missing; mend or remove the row", role, text.Quote(b.Cell(row, place)))
	}
	r := b.Number(row, place)
	if !(r.Either() >= 0 && r.Either() <= MaxNumber) {
		return 0, b.Fault(row, place, "the %s %s is not a number from 0 to %g", role, text.Quote(b.Cell(row, place)), MaxNumber)
	}
	return b.Choose(r, row, place, &cell.Style{})
}
