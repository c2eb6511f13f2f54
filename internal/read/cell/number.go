package cell

import (
	"bytes"
	"math"
	"strconv"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Readings are the values of a cell under two conventions, each NaN if the cell
// breaks that one. For a number they are the decimal point and the decimal comma;
// for a date, the month first and the day first.
// It is not an array, which Go would pass through memory.
type Readings struct{ First, Second float64 }

func neither() Readings { return Readings{math.NaN(), math.NaN()} }

// sure returns the readings of a cell that no convention changes.
func sure(x float64) Readings { return Readings{x, x} }

// Valid reports whether the cell has a value under some convention.
func (r Readings) Valid() bool { return !math.IsNaN(r.First) || !math.IsNaN(r.Second) }

// Proves returns the convention under which the cell is valid, if there is just one.
func (r Readings) Proves() (convention int, proven bool) {
	if math.IsNaN(r.First) {
		return 1, !math.IsNaN(r.Second)
	}
	return 0, math.IsNaN(r.Second)
}

// Either returns the value under the first convention that the cell is valid in.
func (r Readings) Either() float64 {
	if math.IsNaN(r.First) {
		return r.Second
	}
	return r.First
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// Number reads a trimmed cell as a finite number. It may have an exponent,
// separators between thousands, a currency sign, a percent sign, and brackets
// or a sign at the end for a minus.
func Number(b []byte) Readings {
	digits := b
	sign := 1.0
	if len(b) > 0 && b[0] == '-' {
		digits = b[1:]
		sign = -1
	}
	var whole int64
	point := -1
	for k, c := range digits {
		switch {
		case isDigit(c):
			whole = 10*whole + int64(c-'0')
		case c == '.' && point < 0:
			point = k
		default:
			return formattedNumber(b)
		}
	}
	x := sign * float64(whole)
	decimals := len(digits) - 1 - point
	switch {
	case len(digits) == 0 || len(digits) > 15 || decimals == 0: // 15 digits are exact
		return formattedNumber(b)
	case point < 0:
		return Readings{x, x}
	case decimals == 3 && 1 <= point && point <= 3 && digits[0] != '0':
		return Readings{x / 1000, x}
	}
	return Readings{x / powersOfTen[decimals], math.NaN()}
}

// formattedNumber reads a number that has more than a minus sign, digits and a point.
func formattedNumber(written []byte) Readings {
	b := written
	const longest = 400 // a float64 written out in full
	if len(b) == 0 || len(b) > longest || (b[0]|0x20)-'a' < 26 {
		return neither()
	}
	if !isASCII(b) {
		var plain [longest]byte
		b = appendPlainSigns(plain[:0], norm.NFKC.Bytes(written))
	}
	isOrnament := func(r rune) bool { return r == ' ' || isCurrencySign(r) }
	if bare := bytes.TrimFunc(b, isOrnament); bytes.HasPrefix(bare, []byte("(")) { // as in $(14.00)
		b = bare
	}
	factor := 1.0
	if last := len(b) - 1; b[0] == '(' && b[last] == ')' {
		b = b[1:last]
		factor = -1
	} else if b[last] == '-' && isDigit(b[0]) {
		b = b[:last]
		factor = -1
	}
	b = bytes.TrimFunc(b, isOrnament)
	if len(b) > 0 && (b[0] == '-' || b[0] == '+') {
		if b[0] == '-' {
			factor = -1
		}
		b = bytes.TrimLeftFunc(b[1:], isOrnament)
	}
	if rest, percent := bytes.CutSuffix(b, []byte("%")); percent {
		b = bytes.TrimRight(rest, " ")
		factor /= 100
	}
	if !bytes.ContainsAny(b, ".,") {
		x := factor * unsigned(b, '.')
		return Readings{x, x}
	}
	return Readings{factor * unsigned(b, '.'), factor * unsigned(b, ',')}
}

func isCurrencySign(r rune) bool {
	return r == '$' || r > unicode.MaxASCII && unicode.Is(unicode.Sc, r)
}

// appendPlainSigns appends a text with ASCII for its typeset minus signs and apostrophes.
func appendPlainSigns(dst, b []byte) []byte {
	for len(b) > 0 {
		r, size := utf8.DecodeRune(b)
		switch r {
		case '−':
			dst = append(dst, '-')
		case '’':
			dst = append(dst, '\'')
		default:
			dst = append(dst, b[:size]...)
		}
		b = b[size:]
	}
	return dst
}

// unsigned reads a number with the given decimal mark, or returns NaN.
func unsigned(b []byte, mark byte) float64 {
	plain := make([]byte, 0, 32)
	var separator byte
	at := 0
	run := 0
	groups := 0
	for ; at < len(b) && b[at] != mark && b[at]|0x20 != 'e'; at++ {
		switch c := b[at]; {
		case isDigit(c):
			plain = append(plain, c)
			run++
		case c != '.' && c != ',' && c != ' ' && c != '\'', b[0] == '0', run == 0, run > 3,
			groups > 0 && (c != separator || run < 2 || run == 2 && c != ','): // India has 12,34,567
			return math.NaN()
		default:
			separator = c
			run = 0
			groups++
		}
	}
	if groups > 0 && run != 3 {
		return math.NaN()
	}
	for _, c := range b[at:] {
		if c == mark {
			c = '.'
		} else if !isDigit(c) && c|0x20 != 'e' && c != '-' && c != '+' {
			return math.NaN()
		}
		plain = append(plain, c)
	}
	if len(plain) == 0 || !isDigit(plain[len(plain)-1]) && at+1 != len(b) || string(plain) == "." {
		return math.NaN() // ParseFloat would allocate an error
	}
	x, err := strconv.ParseFloat(string(plain), 64)
	if err != nil {
		return math.NaN()
	}
	return x
}

// Under returns the value under a convention, which is 0 or 1.
func (r Readings) Under(convention int) float64 {
	if convention == 0 {
		return r.First
	}
	return r.Second
}
