package format

import (
	"testing"

	"github.com/descent/descent/internal/read/input"
)

func TestGuess(t *testing.T) {
	for content, want := range map[string]string{
		"1 1:0.5 7:2\n-1 2:1\n":           LIBSVM,
		"# a comment\ncat 3:1\ndog 4:1\n": LIBSVM,
		"1 |a x:2 y\n-1 2 'tag|b z\n":     VW,
		"a,b\n1,2\n":                      Delimited,
		"time;y\n10:30;1\n11:45;0\n":      Delimited,
	} {
		if got, sure := Guess(input.Of("data", []byte(content)), false); got != want || !sure {
			t.Errorf("%q is taken for %s (sure: %v), want %s", content, got, sure, want)
		}
	}
}
