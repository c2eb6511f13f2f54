package cell

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/currency"
	"golang.org/x/text/unicode/norm"
)

// Percent is the unit of a cell such as 50%, whose value is 0.5.
const Percent = "%"

// SignOf returns the currency or percent sign of a cell that Number accepts, or nil if it has none.
func SignOf(b []byte) []byte {
	if len(b) == 0 || isDigit(b[len(b)-1]) && (isDigit(b[0]) || len(b) > 1 && b[0] == '-' && isDigit(b[1])) {
		return nil
	}
	at := bytes.IndexFunc(b, func(r rune) bool { return r == '%' || r == '％' || isCurrencySign(r) })
	if at < 0 {
		return nil
	}
	_, size := utf8.DecodeRune(b[at:])
	return b[at : at+size]
}

// longestUnit, in bytes, is enough for "square metres".
const longestUnit = 14

// Measure reads a trimmed cell as a number with a unit in words: after it, as in 45000 km and 8.5L,
// or a currency before it, as in USD 12 and R$ 12.
func Measure(b []byte) (r Readings, unit []byte) {
	const longest = 64
	if len(b) < 2 || len(b) > longest {
		return neither(), nil
	}
	first := bytes.IndexFunc(b, func(r rune) bool { return r < utf8.RuneSelf && isDigit(byte(r)) })
	if first < 0 {
		return neither(), nil
	}
	if prefix := bytes.Trim(b[:first], " -+(.\u00a0"); len(prefix) > 1 && isCurrency(prefix) {
		var number [longest]byte
		before, after, _ := bytes.Cut(b, prefix)
		return Number(Trim(append(append(number[:0], before...), Trim(after)...))), prefix
	}
	end := first
	for at, r := range string(b[first:]) {
		if unicode.IsLetter(r) && !isExponent(b[first+at:]) || r == '°' || r == '/' || unicode.Is(unicode.So, r) {
			break
		}
		end = first + at + utf8.RuneLen(r)
	}
	end = min(end, len(b)) // an invalid byte has the length of U+FFFD
	if unit = b[end:]; !isUnit(unit) || SignOf(b[:end]) != nil {
		return neither(), nil
	}
	return Number(Trim(b[:end])), unit
}

func isExponent(b []byte) bool {
	return b[0]|0x20 == 'e' && len(b) > 1 && (isDigit(b[1]) || len(b) > 2 && (b[1] == '-' || b[1] == '+') && isDigit(b[2]))
}

// isCurrency accepts a code of ISO 4217, and a sign with up to three capitals before it.
func isCurrency(b []byte) bool {
	rest := bytes.TrimLeftFunc(b, func(r rune) bool { return 'A' <= r && r <= 'Z' })
	if len(rest) == 0 && len(b) == 3 {
		_, err := currency.ParseISO(string(b))
		return err == nil
	}
	sign, size := utf8.DecodeRune(rest)
	return isCurrencySign(sign) && size == len(rest) && 0 < len(b)-size && len(b)-size <= 3
}

// isUnit accepts one or two short words, such as km/h, °C, m2 and sq. ft.
func isUnit(b []byte) bool {
	if len(b) == 0 || len(b) > longestUnit || bytes.Count(b, []byte(" ")) > 1 {
		return false
	}
	if last := len(b) - 1; last > 0 && (b[last] == '2' || b[last] == '3') && b[last-1]|0x20 == 'm' {
		b = b[:last]
	}
	isOther := func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.So, unicode.No) && !strings.ContainsRune("/. ·", r)
	}
	return bytes.IndexFunc(b, isOther) < 0 && len(bytes.Trim(b, "/. ")) > 0
}

// SameUnit reports whether two spellings are of one unit. Letter case, a final full stop and
// a plural do not matter, except that mW is not MW.
func SameUnit(a, b string) bool {
	if a == b {
		return true
	}
	a, b = unitStem(a), unitStem(b)
	return a == b || strings.EqualFold(a, b) && (a[0]|0x20 != 'm' || a[1:] != b[1:])
}

func unitStem(unit string) string {
	unit = strings.TrimSuffix(norm.NFKC.String(unit), ".")
	if len(unit) > 2 && !strings.HasSuffix(unit, "/s") {
		return strings.TrimSuffix(strings.TrimSuffix(unit, "s"), "S")
	}
	return unit
}

// usualUnits are words that are units for certain, and not qualities such as Turbo.
var usualUnits = strings.Fields(`mm cm m km in inch ft mi mile m2 m3 sqft sqm ha acre ml l cc gal mg g kg t lb oz ms s sec min h hr hour
	d day week month yr year km/h kmh kph mph m/s mpg kmpl rpm w kw kwh hp bhp v mah hz mhz ghz kb mb gb tb kcal cal °c °f pc unit`)

// IsUsualUnit reports whether a unit is one of those, or a currency.
func IsUsualUnit(unit string) bool {
	unit = strings.ReplaceAll(unit, " ", "")
	return isCurrency([]byte(unit)) || slices.ContainsFunc(usualUnits, func(usual string) bool { return SameUnit(usual, strings.ToLower(unit)) })
}

var multipliers = map[string]float64{"k": 1e3, "K": 1e3, "m": 1e6, "M": 1e6, "b": 1e9, "B": 1e9, "bn": 1e9, "T": 1e12}

// IsMultiplier reports whether a unit may instead abbreviate thousands, millions and so on.
func IsMultiplier(unit string) bool { return multipliers[unit] > 0 }

// abbreviated reads a number that ends in a multiplier, and returns any currency sign as its unit.
func abbreviated(b []byte) (r Readings, unit []byte) {
	number := bytes.TrimRight(b, "kKmMbBnT")
	factor := multipliers[string(b[len(number):])]
	if number = Trim(number); factor == 0 {
		return neither(), nil
	}
	r = Number(number)
	return Readings{factor * r.First, factor * r.Second}, SignOf(number)
}

// rangeEnd reads one end of a range of numbers, which may be open at the other.
func rangeEnd(b []byte) Readings {
	for _, between := range []string{"-", "–", " to "} {
		if low, high, found := bytes.Cut(b, []byte(between)); found && Number(Trim(low)).Either() < Number(Trim(high)).Either() {
			return Number(Trim(low))
		}
	}
	return Number(Trim(bytes.TrimSuffix(bytes.TrimLeft(b, "<>≤≥=~"), []byte("+"))))
}
