package datafile_test

import (
	"slices"
	"strings"
	"testing"
)

func TestAnEmptyRowKeepsLaterPredictionsInLine(t *testing.T) {
	model := train(t, "x,k,y\n1,u,a\n,v,b\n5,,b\n", options{})
	for _, gap := range []int{1, 20_000} { // the second is longer than a batch
		empty := strings.Repeat(strings.Repeat(" ", 100)+",\n", gap)
		got := scores(t, model, "x,k\n1,u\n"+empty+"5,v\n"+empty, options{})
		want := scores(t, model, "x,k\n1,u\n"+strings.Repeat("?,?\n", gap)+"5,v\n", options{})
		if !slices.Equal(got, want) {
			t.Errorf("a gap of %d: %d scores, which are not the %d expected", gap, len(got), len(want))
		}
	}
}
