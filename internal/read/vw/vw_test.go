package vw

import (
	"slices"
	"strings"
	"testing"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/feature/names"
	"github.com/descent/descent/internal/read/format"
	"github.com/descent/descent/internal/read/input"
	"github.com/descent/descent/internal/testkit/readtest"
)

func read(t *testing.T, content string, settings feature.VW) ([]string, error) {
	t.Helper()
	coding := &feature.Coding{VW: &settings, Names: &names.Table{}}
	sink := &readtest.Sink{Coding: coding}
	r := Reader{Settings: format.Settings{Threads: 1, Sink: sink}, Coding: coding, Training: true, Distinct: true}
	err := r.Read(t.Context(), input.Of("f", []byte(content)))
	return sink.Rows, err
}

func TestRows(t *testing.T) {
	for _, c := range []struct {
		line     string
		settings feature.VW
		want     string
	}{
		{"1 | x y:2", feature.VW{}, "1 1 x:1 y:2"},
		{"-1 3 'tag|a:0.5 x:4 x", feature.VW{}, "-1 3 a^x:2.5"},
		{"1 |a colour:red", feature.VW{}, "1 1 a^colour=red:1"},
		{"1 |a x:2 |b y:3 |c z", feature.VW{Crosses: [][2]string{{"a", "b"}}, Ignored: []string{"c"}}, "1 1 a^x:2 b^y:3 a^x*b^y:6"},
	} {
		if got, err := read(t, c.line+"\n", c.settings); err != nil || !slices.Equal(got, []string{c.want}) {
			t.Errorf("%s is read as %q (%v), want %s", c.line, got, err, c.want)
		}
	}
}

// The labels and values are those that VW 9.10 gives.
func TestCornersOfTheFormatAreReadAsVWReadsThem(t *testing.T) {
	for line, want := range map[string]string{
		"101\t1 |f a":       "1 1 f^a:1",
		"an id\t1 3 x|f a":  "1 3 f^a:1",
		"\t1 |f a":          "1 1 f^a:1",
		"101\t|f a":         "",
		"101\t1|f a":        "",
		"101\t1\t|f a":      "",
		"1 'a\u3000b |f a":  "1 1 f^a:1",
		"1 |f a: 2":         "1 1 f^a:2",
		"1 |f a:  2 b":      "1 1 f^a:2 f^b:1",
		"1 |f a: b":         "1 1 f^a=b:1",
		"1 |f a:\t2":        "1 1 f^a=2:1",
		"1 |f a:":           "1 1 f^a:1",
		"1 |f: 2 a":         "1 1 f^a:2",
		"1 |f:2 a:red b:3":  "1 1 f^a=red:1 f^b:6",
		"1 |f:0 a:red b":    "1 1 f^a=red:1",
		"1 |f :red :red :3": "1 1 f^=red:2 f^0:3",
	} {
		if got, err := read(t, line+"\n", feature.VW{}); err != nil || strings.Join(got, "\n") != want {
			t.Errorf("%q is read as %q (%v), want %s", line, got, err, want)
		}
	}
}

func TestAFaultHasItsLine(t *testing.T) {
	for _, line := range []string{"1 -2 | x", "1 | x:1e99", "1 |f a: |g b", "1\t2\t3 | x"} {
		if _, err := read(t, "1 | x\n"+line+"\n", feature.VW{}); err == nil || !strings.HasPrefix(err.Error(), "f line 2") {
			t.Errorf("%s: got %v", line, err)
		}
	}
}
