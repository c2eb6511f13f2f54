package compare

import (
	"bytes"
	"math"
	"slices"
	"testing"

	"github.com/descent/descent"
	"github.com/descent/descent/dataset"
	"github.com/descent/descent/loss"
)

// On rows with x = y = ±1 the objective is max(0, 1 − w) + λw²/2. With λ = 2 its
// minimum is 3/4, at w = 1/2.
func race(t *testing.T, steps descent.SGD) *Race {
	t.Helper()
	var rows dataset.Builder
	for row := range 20 {
		y := float64(2*(row%2) - 1)
		if err := rows.Add(y, nil, []float64{y}); err != nil {
			t.Fatal(err)
		}
	}
	opts := descent.Options{Loss: loss.Hinge{}, Penalty: descent.L2(2), NoIntercept: true}
	r, err := Run(t.Context(), rows.Dataset(), opts, steps)
	if err != nil {
		t.Fatal(err)
	}
	if math.Abs(r.Optimum.Objective-0.75) > 1e-8 || r.Optimum.Tolerance != referenceTolerance {
		t.Fatalf("the optimum is %v, to a tolerance of %v", r.Optimum.Objective, r.Optimum.Tolerance)
	}
	for _, trace := range r.Traces {
		if trace.Failure != nil || len(trace.Points) == 0 {
			t.Fatalf("%s: %v", trace.Name, trace.Failure)
		}
		// Every row has the same gradient, so even a bound in expectation holds surely.
		for _, p := range trace.Points {
			if p.Excess > p.Bound+1e-8 {
				t.Errorf("%s is over its bound at %+v", trace.Name, p)
			}
		}
	}
	return r
}

func TestEveryMethodRunsAndIsPlotted(t *testing.T) {
	r := race(t, descent.SGD{Epochs: 10})
	var picture bytes.Buffer
	if err := r.Plot(&picture, "svg", "title"); err != nil || !IsPlot(picture.Bytes()) {
		t.Fatalf("no plot: %v", err)
	}
	var names []string
	for _, trace := range r.Traces {
		names = append(names, trace.Name)
		if !bytes.Contains(picture.Bytes(), []byte(">"+trace.Name+"<")) {
			t.Errorf("the legend lacks %s", trace.Name)
		}
	}
	if want := []string{"gd", "sgd, batch 1", "sgd, batch 16", "asgd", "auto"}; !slices.Equal(names, want) {
		t.Errorf("ran %q, want %q", names, want)
	}
	// Pegasos needs no ball, and has the bound 2ρ²(1 + ln T)/(λT).
	if got, want := r.Traces[0].End().Bound, (1+math.Log(10))/10; r.Radius != 0 || math.Abs(got-want) > 1e-6 {
		t.Errorf("gd has the radius %v and the bound %v, want 0 and %v", r.Radius, got, want)
	}
}

// A ball of radius 1/4 reaches half way to the optimum, and the objective at 0 is 1.
func TestABallThatMissesTheOptimumAddsToTheBounds(t *testing.T) {
	if r := race(t, descent.SGD{Epochs: 300, Radius: 0.25}); math.Abs(r.Outside-0.125) > 1e-4 {
		t.Errorf("got %v, want half of 1 − 3/4", r.Outside)
	}
}
