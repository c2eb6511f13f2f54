package model

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// a beats b by 0.1, b beats c by 0.2, and c beats a by 0.9.
func TestTiedVotesGoToTheLargestSumOfMargins(t *testing.T) {
	margins := map[string]float64{"ab": 0.1, "bc": 0.2, "ca": 0.9}
	for _, order := range []string{"abc", "acb", "bac", "bca", "cab", "cba"} {
		v, intercepts, scores := &Machine{Sizes: make([]int, 3)}, []float64{}, make([]float64, 3)
		for _, p := range [][2]int{{0, 1}, {0, 2}, {1, 2}} {
			first, second := order[p[0]:][:1], order[p[1]:][:1]
			intercepts = append(intercepts, margins[first+second]-margins[second+first])
		}
		if v.combine(scores, make([]float64, 6), intercepts); order[floats.MaxIdx(scores)] != 'c' {
			t.Errorf("%s: scores %v", order, scores)
		}
	}
}

func TestMarginsNeverOutweighAVote(t *testing.T) {
	v, scores := &Machine{Sizes: make([]int, 3)}, make([]float64, 3)
	if v.combine(scores, make([]float64, 6), []float64{1e-9, 1e-9, 1e9}); slices.Max(scores) != scores[0] {
		t.Errorf("scores %v", scores)
	}
}
