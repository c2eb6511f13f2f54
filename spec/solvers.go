package spec

import (
	"github.com/descent/descent/convex"
)

// A Solver takes a set number of gradient steps: [GD], [SGD] or [ASGD].
// Fit.Run gives the account of them.
type Solver interface{ isSolver() }

func (GD) isSolver()   {}
func (SGD) isSolver()  {}
func (ASGD) isSolver() {}

// GD is gradient descent, exactly as the theory states it. Its fields are as in [SGD].
type GD struct {
	// Steps is 1,000 by default.
	Steps   int
	Radius  float64
	Step    convex.Step
	Average convex.Average
}

// SGD is stochastic gradient descent, exactly as the theory states it.
//
// With a Radius it takes projected steps of B/(ρ√T), with ρ from the data. With a
// named L2 penalty, no intercept and a Lipschitz loss it takes steps of 1/(λt).
// Either way the fit has a guarantee. Otherwise it chooses a safe constant step.
type SGD struct {
	// Steps or Epochs says how long to run; by default, 20 epochs.
	Steps, Epochs int
	// Batch is the number of rows that a step averages; 0 means 1.
	Batch    int
	Sampling Sampling
	// Radius is B. If it is not 0, w and b together stay in that ball, and the
	// default is no penalty.
	Radius float64
	// Step, if not zero, overrides the choice of steps.
	Step    convex.Step
	Average convex.Average
}

// Sampling says how SGD draws its rows.
type Sampling int

const (
	// WithReplacement draws each batch afresh, as the guarantees require.
	WithReplacement Sampling = iota
	// Shuffled goes through the rows in a new order each epoch. It has no guarantee.
	Shuffled
	// Once uses each row at most once, in random order, which makes the guarantee
	// one about the true risk.
	Once
)

// ASGD is SGD as practitioners tune it: shuffled epochs, a first step calibrated
// on a sample, steps that fall to 0, and the mean of the last tenth of the iterates.
type ASGD struct {
	// Steps or Epochs says how long to run; by default, 20 epochs.
	Steps, Epochs int
}
