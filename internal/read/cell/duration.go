package cell

import (
	"bytes"
	"math"
	"strings"
	"unicode"
)

// The units of a column of durations or times of day. Both are read in seconds, and differ in what 1:30 means.
const (
	HoursMinutes   = "h:mm:ss"
	MinutesSeconds = "m:ss"
)

// IsClockUnit reports whether a unit is one of those two.
func IsClockUnit(unit string) bool { return unit == HoursMinutes || unit == MinutesSeconds }

// A ClockForm is what a duration's spelling shows.
type ClockForm int

// The forms.
const (
	NoClock ClockForm = iota
	// WithSeconds has three parts, as 3:42:13 does. PaddedSeconds has a zero in front too, as a time of day has.
	WithSeconds
	PaddedSeconds
	// TwoParts may be hours and minutes, or minutes and seconds. Beyond 24:00, or with a fraction, it is LongTwoParts.
	TwoParts
	LongTwoParts
	// HalfDay ends in am or pm.
	HalfDay
	ClockForms
)

// Duration reads a trimmed cell as seconds: 3:42:13, 1:23.45, 9:30 pm, or 2 days 03:00:00 as pandas and
// Python write it. The unit settles a cell of two parts.
func Duration(b []byte, unit string) (seconds float64, form ClockForm) {
	const shortest, longest = len("1:23"), 40
	if len(b) < shortest || len(b) > longest {
		return math.NaN(), NoClock
	}
	s, sign := dateScanner{rest: b}, 1.0
	if s.word("-") {
		sign = -1
	}
	lead := s.number()
	if lead.digits > 0 && s.word(" day") { // whose sign is its own, as in −1 days +23:00:00
		seconds, sign = sign*float64(lead.value)*86400, 1
		s.word("s")
		s.skip(", +")
		if len(s.rest) == 0 {
			return math.NaN(), NoClock
		}
		lead = s.number()
	}
	clock, parts := float64(lead.value), 1
	for ; lead.digits > 0 && parts < 3 && s.word(":"); parts++ {
		next := s.number()
		if next.digits != 2 || next.value > 59 {
			return math.NaN(), NoClock
		}
		clock = 60*clock + float64(next.value)
	}
	hasFraction := s.word(".") || s.word(",")
	if hasFraction {
		fraction := s.number()
		clock += float64(fraction.value) / powersOfTen[fraction.digits]
	}
	s.skip(" ")
	isMorning, isEvening := s.word("am"), s.word("pm")
	switch {
	case parts == 1 || len(s.rest) > 0 || (isMorning || isEvening) && lead.value > 12:
		return math.NaN(), NoClock
	case isMorning || isEvening:
		form = HalfDay
	case parts == 3 && lead.digits == 2 && lead.value < 10:
		form = PaddedSeconds
	case parts == 3:
		form = WithSeconds
	case hasFraction || clock > 24*60:
		form = LongTwoParts
	default:
		form = TwoParts
	}
	if parts == 2 && !hasFraction && (form == HalfDay || unit != MinutesSeconds) {
		clock *= 60
	}
	if form == HalfDay {
		clock = math.Mod(clock, 12*3600)
	}
	if isEvening {
		clock += 12 * 3600
	}
	return seconds + sign*clock, form
}

func clockSeconds(b []byte, unit string) float64 {
	seconds, _ := Duration(b, unit)
	return seconds
}

var secondsIn = map[string]float64{
	"d": 86400, "day": 86400, "days": 86400,
	"h": 3600, "hr": 3600, "hrs": 3600, "hour": 3600, "hours": 3600,
	"m": 60, "min": 60, "mins": 60, "minute": 60, "minutes": 60,
	"s": 1, "sec": 1, "secs": 1, "second": 1, "seconds": 1,
}

// IsTimeUnit reports whether a unit is one of a spelled duration's.
func IsTimeUnit(unit string) bool {
	return secondsIn[strings.ToLower(strings.TrimSuffix(unit, "."))] > 0
}

// spelledSeconds reads numbers with ever smaller units of time, as in 2h 50m and ISO 8601's PT2H50M, or returns NaN.
func spelledSeconds(b []byte) (seconds float64) {
	b = bytes.TrimPrefix(b, []byte("PT"))
	for larger := math.Inf(1); len(b) > 0 && isDigit(b[0]); {
		rest := bytes.TrimLeft(b, "0123456789. ")
		after := bytes.TrimLeftFunc(rest, unicode.IsLetter)
		unit := secondsIn[string(lower(new([9]byte), rest[:len(rest)-len(after)]))]
		if unit == 0 || unit >= larger {
			break
		}
		seconds += unit * Number(Trim(b[:len(b)-len(rest)])).First
		if b, larger = bytes.TrimLeft(after, "., "), unit; len(b) == 0 {
			return seconds
		}
	}
	return math.NaN()
}

// Truth reads a trimmed cell as true or false, in any letter case, or as 1 or 0.
func Truth(b []byte) (truth, isTruth bool) {
	switch string(lower(new([9]byte), b)) {
	case "true", "1", "1.0":
		return true, true
	case "false", "0", "0.0":
		return false, true
	}
	return false, false
}
