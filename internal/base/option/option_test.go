package option

import (
	"errors"
	"fmt"
	"io"
	"testing"
)

func TestEachInterfaceSeesItsOwnNames(t *testing.T) {
	bits := Errorf("%s must be below %d", Name("HashBits"), 31)
	advice := Errorf("column %q: say %s or %s", "HashBits", Set("Text", "HashBits"), Set("NoHeader", true))
	for _, c := range []struct {
		err           error
		inGo, asFlags string
	}{
		{bits, "HashBits must be below 31", "--hash-bits must be below 31"},
		{advice, `column "HashBits": say Text: "HashBits" or NoHeader: true`, `column "HashBits": say --text HashBits or --no-header`},
		{fmt.Errorf("HashBits.csv: %w.", bits), "HashBits.csv: HashBits must be below 31.", "HashBits.csv: --hash-bits must be below 31."}, //nolint:revive,staticcheck // text after the cause
		{Errorf("%w; see %s", bits, Name("Search.Folds")), "HashBits must be below 31; see Search.Folds", "--hash-bits must be below 31; see --folds"},
		{errors.Join(bits, io.EOF, bits), "HashBits must be below 31\nEOF\nHashBits must be below 31", "--hash-bits must be below 31\nEOF\n--hash-bits must be below 31"},
		{Errorf("%s", Set("Tolerance", 0.5)), "Tolerance: 0.5", "--tol 0.5"},
	} {
		if got := c.err.Error(); got != c.inGo {
			t.Errorf("in Go: got %q, want %q", got, c.inGo)
		}
		if got := Translate(c.err, Flag); got != c.asFlags {
			t.Errorf("as flags: got %q, want %q", got, c.asFlags)
		}
	}
	if !errors.Is(Errorf("%s: %w", Name("TempDir"), io.EOF), io.EOF) {
		t.Error("the cause is lost")
	}
}
