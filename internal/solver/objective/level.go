package objective

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/penalty"
)

// Level adds to all of a feature's softmax weights the amount that makes their penalty
// least. That changes no probability. With one score it does nothing.
func (o *Objective) Level(w []float64) {
	k := o.X.Scores
	if k == 1 || o.Penalty.IsNone() {
		return
	}
	sorted := make([]float64, k)
	for j := range o.X.Features {
		weights := w[j*k:][:k]
		copy(sorted, weights)
		slices.Sort(sorted)
		ridge := o.Penalty.Ridge(j * k)
		if o.Penalty.Factor(j*k) == 0 { // any level will do, and this gives the mean
			ridge = 1
		}
		if level := bestLevel(sorted, ridge, o.Penalty.Kink(j*k)); level != 0 {
			floats.AddConst(-level, weights)
		}
	}
}

// bestLevel returns the t that minimises the penalty of some sorted weights less t. It
// lies between their mean and their median. Where 0 is as good as any, it returns 0.
func bestLevel(sorted []float64, ridge float64, kink penalty.Kink) float64 {
	k, sum := float64(len(sorted)), floats.Sum(sorted)
	// slope is the penalty's in t, given the number of weights that are below t.
	slope := func(t float64, below int) float64 {
		return ridge*(k*t-sum) - kink.Low*float64(below) - kink.High*(k-float64(below))
	}
	negative, _ := slices.BinarySearch(sorted, 0)
	notPositive := negative
	for notPositive < len(sorted) && sorted[notPositive] == 0 {
		notPositive++
	}
	if notPositive > negative && slope(0, negative) <= 0 && slope(0, notPositive) >= 0 {
		return 0
	}
	at := 0
	for at+1 < len(sorted) && slope(sorted[at], at+1) < 0 {
		at++
	}
	return sorted[at] - max(0, slope(sorted[at], at)/(ridge*k+Tiny))
}
