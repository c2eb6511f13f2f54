package format

import (
	"testing"

	"github.com/descent/descent/internal/read/input"
)

func TestGuess(t *testing.T) {
	for content, want := range map[string]string{
		"1 1:0.5 7:2\n-1 2:1\n":                            LIBSVM,
		"# a comment\ncat 3:1\ndog 4:1\n":                  LIBSVM,
		"1 |a x:2 y\n-1 2 'tag|b z\n":                      VW,
		"1,3 4:1\n2 1:1\n":                                 LIBSVM,
		"__label__a 4:1\n__label__b 1:1\n":                 LIBSVM,
		"good, hot tea __label__a\n__label__b\tat 10:30\n": FastText,
		"label,text\n__label__a,tea\n__label__b,pot\n":     Delimited,
		"\x93NUMPY\x01\x00":                                NumPy,
		"a,b\n1,2\n":                                       Delimited,
		"time;y\n10:30;1\n11:45;0\n":                       Delimited,
	} {
		if got, sure := Guess(input.Of("data", []byte(content)), false, nil); got != want || !sure {
			t.Errorf("%q is taken for %s (sure: %v), want %s", content, got, sure, want)
		}
	}
}
