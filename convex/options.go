package convex

import (
	"errors"
	"math"
)

// Options describe a run. With only Steps, Lipschitz and a Radius or a [Ball],
// it is the textbook's: steps of B/(ρ√T), and the mean of the iterates.
type Options struct {
	// Steps is T.
	Steps int
	// Step gives η_t. By default it is B/(ρ√T).
	Step Step
	// Update, if not nil, puts momentum or a per-coordinate scale on each step.
	Update Update
	// Project, if not nil, keeps every iterate, w₁ too, in a convex set.
	Project Projection
	// Average says which iterates make the result.
	Average Average
	// L2 is λ. It adds λ/2·‖w‖² to the function, and so λ·w_t to v_t.
	L2 float64
	// Start is w₁; nil means 0.
	Start []float64

	// Radius is B: the result is compared with the best point within B of w₁.
	// Inside a Ball it may be left out.
	Radius float64
	// Lipschitz is ρ: the caller's bound on the length of every subgradient.
	Lipschitz float64

	// Batch is how many terms or samples MiniBatch and OnePass average; 0 means 1.
	Batch int
	// Shuffle makes MiniBatch go through the terms in a fresh order each epoch.
	// That usually converges sooner than independent draws, but has no guarantee.
	Shuffle bool
	Seed    uint64

	// Observe, if not nil, is shown each w_t. It must not change or keep it.
	Observe func(t int, w []float64)
}

// An Average says which iterates a result is the mean of.
type Average int

const (
	// Mean takes w₁…w_T.
	Mean Average = iota
	// TailMean takes the later half of those, from t = ⌊T/2⌋ + 1.
	TailMean
	// Last takes w_{T+1} alone.
	Last
)

// From returns the first t whose iterate counts, in a run of a given number of steps.
func (a Average) From(steps int) int {
	switch a {
	case TailMean:
		return steps/2 + 1
	case Last:
		return steps + 1
	}
	return 1
}

// isSize reports whether x is finite and not negative.
func isSize(x float64) bool { return x >= 0 && !math.IsInf(x, 1) }

// Check returns an error if the options describe no run.
func (o *Options) Check() error {
	switch {
	case o.Steps < 1:
		return errors.New("the number of steps must be at least 1")
	case o.Batch < 0:
		return errors.New("the batch must not be negative")
	case o.Average < Mean || o.Average > Last:
		return errors.New("the average must be Mean, TailMean or Last")
	case !isSize(o.L2) || !isSize(o.Radius) || !isSize(o.Lipschitz):
		return errors.New("the penalty, the radius and the Lipschitz constant must be finite and not negative")
	}
	if last := o.Schedule().At(o.Steps); last > 0 && isSize(last) {
		return nil
	}
	if o.Step == (Step{}) {
		return errors.New("the default step B/(ρ√T) needs a radius and a Lipschitz constant, and with a penalty a Ball; give those or a Step")
	}
	return errors.New("the step must be a finite number above 0")
}
