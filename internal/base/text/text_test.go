package text

import (
	"slices"
	"strings"
	"testing"
)

func TestFormats(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Count(0), "0"},
		{Count(999), "999"},
		{Count(1000), "1,000"},
		{Count(-123), "-123"},
		{Count(-123456), "-123,456"},
		{Count(1234567), "1,234,567"},
		{Plural(1, "class"), "1 class"},
		{Plural(0, "row"), "0 rows"},
		{Plural(2000, "class"), "2,000 classes"},
		{Plain("größe in m²"), "größe in m²"},
		{Plain(""), `""`},
		{Plain("a\x1b[31m"), `"a\x1b[31m"`},
		{Plain("\xff"), `"\xff"`},
		{Quote([]byte("a\tb")), `"a\tb"`},
		{Quote(strings.Repeat("a", 40)), `"` + strings.Repeat("a", 40) + `"`},
		{Quote(strings.Repeat("€", 14)), `"` + strings.Repeat("€", 13) + `…"`}, // byte 40 is inside the last one
		{List([]string{"a", "b\n"}), `a, "b\n"`},
		{List(slices.Repeat([]string{"a"}, 1012)), strings.Repeat("a, ", 12) + "and 1,000 more"},
		{LongList(slices.Repeat([]string{"a"}, 100)), strings.Repeat("a, ", 99) + "a"},
		{Argument("price"), "price"},
		{Argument("unit price"), `"unit price"`},
	} {
		if c.got != c.want {
			t.Errorf("got %s, want %s", c.got, c.want)
		}
	}
}

// A POSIX shell expands $, ` and ! inside double quotes, and nothing inside single ones.
func TestAShellReadsAnArgumentAsTheSameText(t *testing.T) {
	for name, want := range map[string]string{
		"price ($US)": `'price ($US)'`,
		"`date`":      "'`date`'",
		"it's $5":     `'it'\''s $5'`,
		"sold!now":    `'sold!now'`,
		`a\b`:         `'a\b'`,
		"{a,b}":       `"{a,b}"`,
		"~":           `"~"`,
	} {
		if got := Argument(name); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
