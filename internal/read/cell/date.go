package cell

import (
	"bytes"
	"cmp"
	"math"
	"strings"
	"time"
)

// A Years says how a column's years of two digits are read. The zero value is as POSIX has it.
type Years struct {
	// First says that the year comes first in a date such as 24-01-31.
	First bool `json:"first,omitempty"`
	// From, if not 0, is the earliest of the hundred years that two digits can mean.
	From int `json:"from,omitempty"`
}

// Full returns the year that two digits mean.
func (y Years) Full(digits int) int {
	from := cmp.Or(y.From, 1969)
	return from + (digits+100-from%100)%100
}

// A ShortDate has the numbers of a date that may have a year of two digits, or −1 for those that cannot be one.
type ShortDate struct {
	First, Last int
	// Hyphens says that it is written as ISO 8601 writes dates, whose year comes first.
	Hyphens bool
}

// Date reads a trimmed cell as a date, with or without a time of day, in days
// since 1970. A time with no zone is UTC.
func Date(b []byte) Readings { return Years{}.Date(b) }

// Date is the package's Date, with these years.
func (y Years) Date(b []byte) Readings {
	r, _ := y.read(b)
	return r
}

// Short returns what a cell could have as a year of two digits, and reports whether it could have any.
func Short(b []byte) (ShortDate, bool) {
	short := ShortDate{First: -1, Last: -1, Hyphens: bytes.IndexByte(b, '-') == 2}
	if r, year := (Years{}).read(b); r.Valid() && year.digits == 2 {
		short.Last = year.value
	}
	if r, year := (Years{First: true}).read(b); r.Valid() && year.digits == 2 && year.isFirst {
		short.First = year.value
	}
	return short, short.First >= 0 || short.Last >= 0
}

// read also returns the part that it took for the year.
func (y Years) read(b []byte) (r Readings, year datePart) {
	const shortest, longest = len("1/1/24"), 64
	if len(b) < shortest || len(b) > longest {
		return neither(), year
	}
	s := dateScanner{rest: b}
	if isCompactTimestamp(b) {
		return sure(compactTimestamp(b)), year
	}
	if _, isWeekday := s.name(7, func(k int) string { return time.Weekday(k).String() }); isWeekday {
		s.skip(", .")
	}
	var parts [3]datePart
	var separator byte
	for k := range parts {
		parts[k] = s.part()
		if parts[k].digits == 0 && !parts[k].named {
			return neither(), year
		}
		if k < 2 {
			separator = s.peek()
			if !s.skip("-/., ") && !parts[k].named && (s.peek()|0x20)-'a' >= 26 {
				return neither(), year
			}
		}
	}
	clock := s.timeOfDay()
	first, second, third := parts[0], parts[1], parts[2]
	var month, day datePart
	switch {
	case first.named && !second.named:
		year, month, day = third, first, second
	case separator == ',' || separator == ' ' && !second.named || third.named:
		return neither(), year
	case first.digits == 4 || y.First && first.digits == 2 && third.digits <= 2 && !second.named:
		year, month, day = first, second, third
		year.isFirst = true
	case second.named:
		year, month, day = third, second, first
	case separator != '.':
		return Readings{y.days(third, first, second) + clock, y.days(third, second, first) + clock}, third
	case third.digits == 4 || first.digits == 2 && second.digits == 2: // unlike the version 1.2.10
		year, month, day = third, second, first
	default:
		return neither(), year
	}
	return sure(y.days(year, month, day) + clock), year
}

type datePart struct {
	value, digits int
	named         bool // as a month may be
	isFirst       bool
}

func (y Years) days(year, month, day datePart) float64 {
	if year.digits == 2 {
		year.value = y.Full(year.value)
	}
	t := time.Date(year.value, time.Month(month.value), day.value, 0, 0, 0, 0, time.UTC)
	if year.digits != 2 && year.digits != 4 || month.digits > 2 || day.digits > 2 || day.named || int(t.Month()) != month.value {
		return math.NaN()
	}
	return float64(t.Unix() / 86400)
}

const compactDigits = len("20220131")

func isCompactTimestamp(b []byte) bool {
	return len(b) > compactDigits && b[compactDigits] == 'T' && allDigits(b[:compactDigits])
}

// compactTimestamp reads the basic form of ISO 8601, as in 20220131T093000Z.
func compactTimestamp(b []byte) float64 {
	for _, layout := range []string{"20060102T150405", "20060102T150405Z0700", "20060102T1504", "20060102T1504Z0700", "20060102T15:04:05"} {
		if t, err := time.Parse(layout, string(b)); err == nil {
			return (float64(t.Unix()) + float64(t.Nanosecond())/1e9) / 86400
		}
	}
	return math.NaN()
}

// Month reads a trimmed cell as a month or a quarter, such as 2022-01, 1/2022, Jan-2022 or 2022Q1. It returns the
// days from 1970 to its start, or NaN.
func Month(b []byte) float64 {
	const firstYear, lastYear = 1500, 2499 // other numbers of four digits are codes
	if len(b) > len("September-2022") {
		return math.NaN()
	}
	s := dateScanner{rest: b}
	year := s.part()
	isApart := s.word("-") || s.word("/") || s.word(" ")
	isQuarter := s.word("Q")
	month := s.part()
	if month.digits == 4 && !isQuarter {
		year, month = month, year
	}
	if isQuarter && month.digits == 1 {
		month.value = 3*month.value - 2
	}
	if len(s.rest) > 0 || year.digits != 4 || year.value < firstYear || year.value > lastYear || !isApart && !isQuarter && !month.named {
		return math.NaN()
	}
	return Years{}.days(year, month, datePart{value: 1})
}

type dateScanner struct{ rest []byte }

func (s *dateScanner) peek() byte {
	if len(s.rest) == 0 {
		return 0
	}
	return s.rest[0]
}

func (s *dateScanner) skip(set string) (found bool) {
	for len(s.rest) > 0 && !isDigit(s.rest[0]) && strings.IndexByte(set, s.rest[0]) >= 0 {
		s.rest, found = s.rest[1:], true
	}
	return found
}

func (s *dateScanner) word(word string) bool {
	found := len(s.rest) >= len(word) && s.rest[0]|0x20 == word[0]|0x20 && bytes.EqualFold(s.rest[:len(word)], []byte(word))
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
	minute.value -= s.zone()
	if len(s.rest) > 0 || seconds >= 61 {
		return math.NaN()
	}
	return (float64(3600*hour.value+60*minute.value) + seconds) / 86400
}
