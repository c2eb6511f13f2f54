// Package text formats numbers and the user's own strings for messages.
package text

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Quote returns s in quotes, cut short if it is long, with anything that could
// disturb a terminal escaped.
func Quote[S string | []byte](s S) string {
	const most = 40 // bytes
	if len(s) <= most {
		return strconv.Quote(string(s))
	}
	end := most
	for end > most-utf8.UTFMax && !utf8.RuneStart(s[end]) {
		end--
	}
	return strconv.Quote(string(s[:end]) + "…")
}

// Plain returns s as it is if that is safe to print, and quoted otherwise.
func Plain(s string) string {
	if s != "" && utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return s
	}
	return strconv.Quote(s)
}

// Count returns n with its thousands separated by commas.
func Count(n int) string {
	s := strconv.Itoa(n)
	for at := len(s) - 3; at > 0 && s[at-1] != '-'; at -= 3 {
		s = s[:at] + "," + s[at:]
	}
	return s
}

// Plural returns a count of things, such as "1 row" or "2,000 classes".
func Plural(n int, thing string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(thing, "s"):
		thing += "es"
	default:
		thing += "s"
	}
	return Count(n) + " " + thing
}

// List returns the first few of names, separated by commas.
func List(names []string) string {
	const most = 12 // about a line
	return list(names, most)
}

// LongList is List for when the user has to choose among the names.
func LongList(names []string) string {
	const most = 100 // well within a screen
	return list(names, most)
}

func list(names []string, most int) string {
	shown := make([]string, min(most, len(names)))
	for k := range shown {
		shown[k] = Plain(names[k])
	}
	if len(names) > most {
		shown = append(shown, "and "+Count(len(names)-most)+" more")
	}
	return strings.Join(shown, ", ")
}

// Argument returns s as it would be typed after a flag, so that a shell expands none of it.
func Argument(s string) string {
	switch {
	case Plain(s) != s:
		return Plain(s)
	case strings.ContainsAny(s, "$`!\\"): // which are special even inside double quotes
		return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
	case strings.ContainsAny(s, " \"'&()*;<>?[]{}|#~"):
		return strconv.Quote(s)
	}
	return s
}

// Round returns a number to about four digits, with an exponent only if it is very large or small.
func Round(x float64) string {
	if size := math.Abs(x); 1000 <= size && size < 1e15 {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return strconv.FormatFloat(x, 'g', 4, 64)
}

// Signed is Round with a plus sign too.
func Signed(x float64) string {
	if x > 0 {
		return "+" + Round(x)
	}
	return Round(x + 0)
}

// Day writes the date that is a given number of days after 1970 began.
func Day(days float64) string {
	return time.Unix(int64(math.Round(days*86400)), 0).UTC().Format(time.DateOnly)
}

// Harmless spells out the control characters that could command a terminal. It keeps tabs and line breaks.
func Harmless(s string) string {
	isControl := func(r rune) bool { return unicode.IsControl(r) && r != '\t' && r != '\n' }
	var shown strings.Builder
	for at := strings.IndexFunc(s, isControl); at >= 0; at = strings.IndexFunc(s, isControl) {
		r, size := utf8.DecodeRuneInString(s[at:])
		fmt.Fprintf(&shown, `%s\u%04x`, s[:at], r)
		s = s[at+size:]
	}
	return shown.String() + s
}
