package cell

import (
	"bytes"
	"math"
	"time"
)

// Date reads a trimmed cell as a date, with or without a time of day, in days
// since 1970. A time with no zone is UTC.
func Date(b []byte) Readings {
	const shortest, longest = len("1/1/24"), 64
	if len(b) < shortest || len(b) > longest {
		return neither()
	}
	s := dateScanner{rest: b}
	if _, isWeekday := s.name(7, func(k int) string { return time.Weekday(k).String() }); isWeekday {
		s.skip(", .")
	}
	var parts [3]datePart
	var separator byte
	for k := range parts {
		parts[k] = s.part()
		if parts[k].digits == 0 && !parts[k].named {
			return neither()
		}
		if k < 2 {
			separator = s.peek()
			if !s.skip("-/., ") && !parts[k].named && (s.peek()|0x20)-'a' >= 26 {
				return neither()
			}
		}
	}
	clock := s.timeOfDay()
	first, second, third := parts[0], parts[1], parts[2]
	var day float64
	switch {
	case first.named && !second.named:
		day = days(third, first, second)
	case separator == ',' || separator == ' ' && !second.named || third.named:
		return neither()
	case first.digits == 4:
		day = days(first, second, third)
	case second.named:
		day = days(third, second, first)
	case separator != '.':
		return Readings{days(third, first, second) + clock, days(third, second, first) + clock}
	case third.digits == 4 || first.digits == 2 && second.digits == 2: // unlike the version 1.2.10
		day = days(third, second, first)
	default:
		return neither()
	}
	return Readings{day + clock, day + clock}
}

type datePart struct {
	value, digits int
	named         bool // as a month may be
}

func days(year, month, day datePart) float64 {
	y := year.value
	if year.digits == 2 { // as POSIX has it
		y = 1969 + (y+31)%100
	}
	t := time.Date(y, time.Month(month.value), day.value, 0, 0, 0, 0, time.UTC)
	if year.digits != 2 && year.digits != 4 || month.digits > 2 || day.digits > 2 || day.named || int(t.Month()) != month.value {
		return math.NaN()
	}
	return float64(t.Unix() / 86400)
}

type dateScanner struct{ rest []byte }

func (s *dateScanner) peek() byte {
	if len(s.rest) == 0 {
		return 0
	}
	return s.rest[0]
}

func (s *dateScanner) skip(set string) bool {
	before := len(s.rest)
	s.rest = bytes.TrimLeft(s.rest, set)
	return len(s.rest) < before
}

func (s *dateScanner) word(word string) bool {
	found := len(s.rest) >= len(word) && bytes.EqualFold(s.rest[:len(word)], []byte(word))
	if found {
		s.rest = s.rest[len(word):]
	}
	return found
}

// name reads three or more letters from the start of one of some names.
func (s *dateScanner) name(count int, names func(int) string) (which int, found bool) {
	n := 0
	for n < len(s.rest) && (s.rest[n]|0x20)-'a' < 26 {
		n++
	}
	for k := 0; k < count && n >= 3; k++ {
		if name := names(k); n <= len(name) && s.word(name[:n]) {
			return k, true
		}
	}
	return 0, false
}

func (s *dateScanner) number() (p datePart) {
	for ; isDigit(s.peek()) && p.digits < 12; s.rest = s.rest[1:] {
		p.value = 10*p.value + int(s.rest[0]-'0')
		p.digits++
	}
	return p
}

func (s *dateScanner) part() datePart {
	if month, found := s.name(12, func(k int) string { return time.Month(k + 1).String() }); found {
		return datePart{value: month + 1, named: true}
	}
	p := s.number()
	if s.peek() > '9' {
		_ = s.word("st") || s.word("nd") || s.word("rd") || s.word("th")
	}
	return p
}

// timeOfDay reads all the rest, as a share of a day, or returns NaN.
func (s *dateScanner) timeOfDay() float64 {
	if len(s.rest) == 0 {
		return 0
	}
	apart := s.skip("T, ")
	hour := s.number()
	colon := s.word(":")
	minute := s.number()
	if !apart || !colon || hour.digits == 0 || hour.value > 24 || minute.digits != 2 || minute.value > 59 {
		return math.NaN()
	}
	seconds := 0.0
	if s.word(":") {
		seconds = float64(s.number().value)
		if s.skip(".,") {
			fraction := s.number()
			seconds += float64(fraction.value) / powersOfTen[fraction.digits]
		}
	}
	s.skip(" ")
	if s.word("pm") {
		hour.value = hour.value%12 + 12
	} else if s.word("am") {
		hour.value %= 12
	}
	s.skip(" ")
	_ = s.word("Z") || s.word("UTC") || s.word("GMT")
	if sign := s.peek(); s.skip("+-") {
		ahead := s.number()
		if ahead.digits <= 2 {
			s.word(":")
			ahead.value = 100*ahead.value + s.number().value
		}
		minute.value += (int(sign) - ',') * (ahead.value/100*60 + ahead.value%100) // '+' and '-' lie either side of ','
	}
	if len(s.rest) > 0 || seconds >= 61 {
		return math.NaN()
	}
	return (float64(3600*hour.value+60*minute.value) + seconds) / 86400
}
