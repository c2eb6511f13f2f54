package cell

import "bytes"

// A Zoning says whether a date's time of day comes with a zone.
type Zoning uint8

// The zonings. A date with no time of day is the same in every zone.
const (
	NoTimeOfDay Zoning = iota
	WithoutZone
	WithZone
)

// ZoneOf returns the zoning of a cell that is a date, and the days by which its clock is ahead of UTC.
func ZoneOf(date []byte) (zoning Zoning, ahead float64) {
	clock := bytes.IndexByte(date, ':')
	if isCompactTimestamp(date) {
		clock = compactDigits
	}
	if clock < 0 {
		return NoTimeOfDay, 0
	}
	for at := clock + 1; at < len(date); at++ {
		switch date[at] {
		case '+', '-', 'Z', 'z', 'U', 'u', 'G', 'g':
			s := dateScanner{rest: date[at:]}
			return WithZone, float64(s.zone()) / minutesPerDay
		}
	}
	return WithoutZone, 0
}

const minutesPerDay = 24 * 60

// zone reads any zone, and returns the minutes by which it is ahead of UTC.
func (s *dateScanner) zone() int {
	_ = s.word("Z") || s.word("UTC") || s.word("GMT")
	isBehind := s.peek() == '-'
	if !s.skip("+-") {
		return 0
	}
	digits := s.number()
	if digits.digits <= 2 {
		s.word(":")
		digits.value = 100*digits.value + s.number().value
	}
	minutes := digits.value/100*60 + digits.value%100
	if isBehind {
		return -minutes
	}
	return minutes
}
