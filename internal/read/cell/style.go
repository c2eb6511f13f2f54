package cell

import "math"

// A Form is a way in which people write a quantity.
type Form int

// The forms. Other is any text that is in none of them.
const (
	Numeral Form = iota
	CalendarDate
	CalendarMonth
	Clock
	WithUnit
	Abbreviated
	SpelledDuration
	Range
	Other
)

// rules are all the ways to read text as a quantity. The first that fits a cell gives its form. Once a column has
// a style, only the rules that suit it are tried. A cell that is missing is known before any of them: see MissingRule.
var rules = [Other]struct {
	suits func(Style) bool
	read  func([]byte, Style) (r Readings, unit []byte)
}{
	// 12, -1,234.5, 1.234,5, (7), $12, 50%
	Numeral: {Style.isNumber, func(b []byte, _ Style) (Readings, []byte) { return Number(b), SignOf(b) }},
	// 2024-01-31, 31/1/24 18:30, Jan 31, 2024, 20240131T0930Z
	CalendarDate: {Style.isDate, func(b []byte, s Style) (Readings, []byte) { return s.Years.Date(b), nil }},
	// 2024-01, Jan-2024, 2024Q1
	CalendarMonth: {Style.isDate, func(b []byte, _ Style) (Readings, []byte) { return sure(Month(b)), nil }},
	// 3:42:13, 1:23.45, 9:30 pm, 2 days 03:00:00
	Clock: {Style.isClock, func(b []byte, s Style) (Readings, []byte) { return sure(clockSeconds(b, s.Unit)), nil }},
	// 45000 km, 8.5L, USD 12; and, to go by the cell alone, 28.41K and 45 min
	WithUnit: {Style.takesUnits, func(b []byte, _ Style) (Readings, []byte) { return Measure(b) }},
	// $1.2M, 28.41K
	Abbreviated: {Style.isAbbreviated, func(b []byte, _ Style) (Readings, []byte) { return abbreviated(b) }},
	// 2h 50m, PT2H50M, 45 min
	SpelledDuration: {Style.isClock, func(b []byte, _ Style) (Readings, []byte) { return sure(spelledSeconds(b)), nil }},
	// 1150 - 1250, <5, 100+; no column reads these, but they show it to be of numbers
	Range: {func(Style) bool { return false }, func(b []byte, _ Style) (Readings, []byte) { return rangeEnd(b), nil }},
}

// Guess returns the form of a trimmed cell, its values, and any unit that it has.
func Guess(b []byte) (_ Form, r Readings, unit []byte) {
	for form, rule := range &rules {
		if r, unit = rule.read(b, Style{}); r.Valid() {
			return Form(form), r, unit
		}
	}
	return Other, neither(), nil
}

// A Style is how one column writes its quantities. The zero value is for plain numbers.
type Style struct {
	IsDate bool
	// IsAbbreviated says that a letter after a number, such as K or M, multiplies it.
	IsAbbreviated bool
	Years         Years
	// Unit is a number's: a sign, a word, or that of a clock.
	Unit string
}

func (s Style) isDate() bool        { return s.IsDate }
func (s Style) isClock() bool       { return !s.IsDate && IsClockUnit(s.Unit) }
func (s Style) isNumber() bool      { return !s.IsDate && !IsClockUnit(s.Unit) }
func (s Style) isAbbreviated() bool { return s.IsAbbreviated }
func (s Style) takesUnits() bool    { return s.isNumber() && s.Unit != "" && !s.IsAbbreviated }

// HasWordUnit reports whether the numbers have a unit, or an abbreviation, that Number does not accept.
func (s *Style) HasWordUnit() bool {
	return s.IsAbbreviated || s.takesUnits() && len(SignOf([]byte(s.Unit))) < len(s.Unit)
}

// Read returns the values of a trimmed cell, and any unit that it has, which may not be the style's.
func (s *Style) Read(b []byte) (r Readings, unit []byte) {
	if s.Unit == "" && !s.IsDate && !s.IsAbbreviated { // only the first rule suits, as in nearly every column
		return Number(b), SignOf(b)
	}
	for _, rule := range &rules {
		if !rule.suits(*s) {
			continue
		}
		if r, unit = rule.read(b, *s); r.Valid() {
			return r, unit
		}
	}
	return sure(math.NaN()), nil
}
