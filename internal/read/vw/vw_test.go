package vw

import (
	"slices"
	"strings"
	"testing"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/feature/names"
	"github.com/descent/descent/internal/read/format"
	"github.com/descent/descent/internal/read/input"
	"github.com/descent/descent/internal/read/readtest"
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

func TestAFaultHasItsLine(t *testing.T) {
	for _, line := range []string{"1 -2 | x", "1 | x:1e99"} {
		if _, err := read(t, "1 | x\n"+line+"\n", feature.VW{}); err == nil || !strings.HasPrefix(err.Error(), "f line 2") {
			t.Errorf("%s: got %v", line, err)
		}
	}
}
