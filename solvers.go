package descent

import (
	"fmt"

	"github.com/descent/descent/convex"
	"github.com/descent/descent/internal/fitting"
	"github.com/descent/descent/internal/problem"
	"github.com/descent/descent/internal/solver/sgd"
)

// A Solver takes a set number of gradient steps: [GD], [SGD] or [ASGD].
// Fit.Run gives the account of them.
type Solver interface{ plan() sgd.Plan }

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

func (s Sampling) internal() sgd.Sampling {
	switch s {
	case Shuffled:
		return sgd.Shuffled
	case Once:
		return sgd.Once
	}
	return sgd.WithReplacement
}

// ASGD is SGD as practitioners tune it: shuffled epochs, a first step calibrated
// on a sample, steps that fall to 0, and the mean of the last tenth of the iterates.
type ASGD struct {
	// Steps or Epochs says how long to run; by default, 20 epochs.
	Steps, Epochs int
}

func (s GD) plan() sgd.Plan {
	return sgd.Plan{Kind: sgd.GD, Steps: s.Steps, Radius: s.Radius, Step: s.Step, Average: s.Average}
}

func (s SGD) plan() sgd.Plan {
	return sgd.Plan{
		Kind: sgd.SGD, Steps: s.Steps, Epochs: s.Epochs, Batch: s.Batch, Sampling: s.Sampling.internal(),
		Radius: s.Radius, Step: s.Step, Average: s.Average,
	}
}

func (s ASGD) plan() sgd.Plan {
	return sgd.Plan{Kind: sgd.ASGD, Steps: s.Steps, Epochs: s.Epochs}
}

func checkPlan(o fitting.Options) error {
	if o.Plan == nil {
		return nil
	}
	switch p := o.Plan; {
	case o.Penalty.L1 > 0:
		return problem.Invalid("%s cannot take an L1 penalty, since averaging destroys its zeros; use the default solver", p.Kind)
	case o.HasSigns():
		return problem.RefuseSigns(fmt.Sprint(p.Kind))
	case o.IsHardMargin() || o.IsConstant():
		return problem.Invalid("%s needs a C above 0 and below infinity; use the default solver", p.Kind)
	case o.Start != nil:
		return problem.Invalid("%s starts at 0, not from a model", p.Kind)
	case p.Steps < 0 || p.Epochs < 0 || p.Batch < 0:
		return problem.Invalid("the steps, the epochs and the batch must be at least 1")
	case p.Steps > 0 && p.Epochs > 0:
		return problem.Invalid("give the steps or the epochs, not both")
	case p.Sampling == sgd.Once && p.Epochs > 1:
		return problem.Invalid("using each row once is one epoch, not %d", p.Epochs)
	case !problem.IsSize(p.Radius):
		return problem.Invalid("the radius must be a finite number above 0")
	case p.Step != convex.Step{}:
		if err := (&convex.Options{Steps: 1, Step: p.Step}).Check(); err != nil {
			return problem.Invalid("%v", err)
		}
	}
	return nil
}
