package fault

import (
	"errors"
	"testing"
)

func TestLocate(t *testing.T) {
	cause := errors.New("wrong")
	for want, err := range map[string]error{
		"f line 10: wrong":             cause,
		`f line 13, column "x": wrong`: &Error{Line: 3, Column: "x", Err: cause},
		"row 3: wrong":                 &Error{Source: "row", Line: 3, Err: cause},
	} {
		if got := Locate(err, Lines("f"), 10); got.Error() != want || !errors.Is(got, cause) {
			t.Errorf("got %v, want %s", got, want)
		}
	}
	if err := Locate(nil, Lines("f"), 1); err != nil {
		t.Errorf("no error became %v", err)
	}
}
