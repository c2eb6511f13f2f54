package cell

import (
	"testing"

	"golang.org/x/text/cases"
)

func TestCaseFoldingAgreesWithTheLibrary(t *testing.T) {
	for _, s := range []string{"", "Straße", "ΐΰΐΰ", "İSTANBUL", "МОСКВА", "a\xffB", "É\xe2\x82"} {
		if got, want := appendCaseFolded([]byte(">"), []byte(s)), ">"+cases.Fold().String(s); string(got) != want {
			t.Errorf("%q folds to %q, want %q", s, got, want)
		}
	}
}
