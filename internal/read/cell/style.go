package cell

// A Style is how one column writes its quantities. The zero value is for plain numbers.
type Style struct {
	IsDate bool
	Years  Years
	// Unit is a number's: a sign, a word, or that of a clock.
	Unit string
}

// HasWordUnit reports whether the unit is one that Number does not accept.
func (s *Style) HasWordUnit() bool {
	return s.Unit != "" && !IsClockUnit(s.Unit) && len(SignOf([]byte(s.Unit))) < len(s.Unit)
}

// Read returns the values of a trimmed cell, and any unit that it has, which may not be the style's.
func (s *Style) Read(b []byte) (r Readings, unit []byte) {
	switch {
	case s.IsDate:
		if r = s.Years.Date(b); !r.Valid() {
			r = sure(Month(b))
		}
		return r, nil
	case IsClockUnit(s.Unit):
		seconds, _ := Duration(b, s.Unit)
		return sure(seconds), nil
	}
	if r = Number(b); r.Valid() {
		return r, SignOf(b)
	}
	if s.Unit == "" {
		return r, nil
	}
	return Measure(b)
}
