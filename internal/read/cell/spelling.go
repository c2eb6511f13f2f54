// Package cell reads what people type into the cell of a table: numbers, dates,
// words, and the many ways to write one name or none.
package cell

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

func isInk(c byte) bool { return c-'!' <= '~'-'!' }

func isBlank(r rune) bool { return unicode.IsSpace(r) || r == 0 || r == '\ufeff' || r == '\u200b' }

// Trim removes outer spaces of every kind.
func Trim(b []byte) []byte {
	for len(b) > 0 && b[0] == ' ' {
		b = b[1:]
	}
	if len(b) == 0 || isInk(b[0]) && isInk(b[len(b)-1]) {
		return b
	}
	return bytes.TrimFunc(b, isBlank)
}

func isASCII(b []byte) bool {
	var all byte
	for _, c := range b {
		all |= c
	}
	return all < utf8.RuneSelf
}

// Tidy appends a name without the differences that never matter: it is in
// Unicode's NFKC form, with single spaces, no final full stop, and no zero
// decimals after a whole number.
func Tidy(dst, name []byte) []byte {
	if !isASCII(name) {
		name = norm.NFKC.Bytes(name)
	}
	start := len(dst)
	for _, c := range Trim(name) {
		if c > ' ' {
			dst = append(dst, c)
		} else if len(dst) > start && dst[len(dst)-1] != ' ' {
			dst = append(dst, ' ')
		}
	}
	tidy := dst[start:]
	if short := trimDecimals(tidy); bytes.HasSuffix(short, []byte(".")) {
		tidy = short
	}
	if last := len(tidy) - 1; last > 0 && tidy[last] == '.' {
		tidy = bytes.TrimRight(tidy[:last], " ")
	}
	return dst[:start+len(tidy)]
}

// trimDecimals removes the zeros at the end of a decimal number.
func trimDecimals(b []byte) []byte {
	if point := bytes.IndexByte(b, '.'); point > 0 && allDigits(bytes.TrimPrefix(b[:point], []byte("-"))) && allDigits(b[point+1:]) {
		return bytes.TrimRight(b, "0")
	}
	return b
}

// Fold is Tidy, and also removes the differences that seldom matter: of letter
// case, and zeros at the start of a whole number or the end of a decimal.
func Fold(dst, name []byte) []byte {
	start := len(dst)
	dst = Tidy(dst, name)
	dst = dst[:start+len(trimDecimals(dst[start:]))]
	switch tidy := dst[start:]; {
	case !isASCII(tidy):
		return appendCaseFolded(dst[:start], tidy)
	case len(tidy) > 1 && tidy[0] == '0' && allDigits(tidy):
		return append(dst[:start], tidy[min(len(tidy)-1, len(tidy)-len(bytes.TrimLeft(tidy, "0"))):]...)
	}
	for k, c := range dst[start:] {
		if c-'A' < 26 {
			dst[start+k] = c | 0x20
		}
	}
	return dst
}

// A Matcher finds the names in a list that a user may mean.
type Matcher struct {
	list   []string
	places [3]map[string][]int // for each form, once needed
}

// NewMatcher returns the matcher for a list.
func NewMatcher(list []string) *Matcher { return &Matcher{list: list} }

// Match returns the places of the names that are spelled the same, or else alike
// when tidied, or else when folded.
func (m *Matcher) Match(name string) []int {
	exact := func(dst, name []byte) []byte { return append(dst, name...) }
	for k, form := range []func(dst, name []byte) []byte{exact, Tidy, Fold} {
		if m.places[k] == nil {
			m.places[k] = map[string][]int{}
			for at, candidate := range m.list {
				key := string(form(nil, []byte(candidate)))
				m.places[k][key] = append(m.places[k][key], at)
			}
		}
		if places := m.places[k][string(form(nil, []byte(name)))]; places != nil {
			return places
		}
	}
	return nil
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func allDigits(b []byte) bool {
	for _, c := range b {
		if !isDigit(c) {
			return false
		}
	}
	return len(b) > 0
}

// IsPadded reports whether a cell is a whole number with a zero in front.
func IsPadded(b []byte) bool { return len(b) > 1 && b[0] == '0' && allDigits(b) }
