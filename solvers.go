package descent

import (
	"context"
	"math"

	"github.com/descent/descent/convex"
	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/solver"
)

// A Solver takes a set number of gradient steps: [GD], [SGD] or [ASGD].
// Fit.Run gives the account of them.
type Solver interface{ plan() solver.Plan }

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
type Sampling = solver.Sampling

const (
	// WithReplacement draws each batch afresh, as the guarantees require.
	WithReplacement = solver.WithReplacement
	// Shuffled goes through the rows in a new order each epoch. It has no guarantee.
	Shuffled = solver.Shuffled
	// Once uses each row at most once, in random order, which makes the guarantee
	// one about the true risk.
	Once = solver.Once
)

// ASGD is SGD as practitioners tune it: shuffled epochs, a first step calibrated
// on a sample, and steps that cool to 0, and the mean of the last tenth of the iterates.
type ASGD struct {
	// Steps or Epochs says how long to run; by default, 20 epochs.
	Steps, Epochs int
}

func (s GD) plan() solver.Plan {
	return solver.Plan{Kind: solver.GD, Steps: s.Steps, Radius: s.Radius, Step: s.Step, Average: s.Average}
}

func (s SGD) plan() solver.Plan {
	return solver.Plan{
		Kind: solver.SGD, Steps: s.Steps, Epochs: s.Epochs, Batch: s.Batch, Sampling: s.Sampling,
		Radius: s.Radius, Step: s.Step, Average: s.Average,
	}
}

func (s ASGD) plan() solver.Plan {
	return solver.Plan{Kind: solver.ASGD, Steps: s.Steps, Epochs: s.Epochs}
}

func (o Options) checkSolver() error {
	if o.Solver == nil {
		return nil
	}
	switch p := o.Solver.plan(); {
	case o.Penalty.l1 > 0:
		return invalid("%s cannot take an L1 penalty, since averaging destroys its zeros; use the default solver", p.Kind)
	case o.isHardMargin() || o.isConstant():
		return invalid("%s needs a C above 0 and below infinity; use the default solver", p.Kind)
	case o.Start != nil:
		return invalid("%s starts at 0, not from a model", p.Kind)
	case p.Steps < 0 || p.Epochs < 0 || p.Batch < 0:
		return invalid("the steps, the epochs and the batch must be at least 1")
	case p.Steps > 0 && p.Epochs > 0:
		return invalid("give the steps or the epochs, not both")
	case p.Sampling == Once && p.Epochs > 1:
		return invalid("using each row once is one epoch, not %d", p.Epochs)
	case !isSize(p.Radius):
		return invalid("the radius must be a finite number above 0")
	case p.Step != convex.Step{}:
		if err := (&convex.Options{Steps: 1, Step: p.Step}).Check(); err != nil {
			return invalid("%v", err)
		}
	}
	return nil
}

// A Plan is what the theory asks of [GD] or [SGD] to come within ε of the best
// model in a ball.
type Plan struct {
	// Steps is T, and also the number of samples that one pass needs.
	Steps int `json:"steps"`
	// Step is η and Lipschitz is ρ.
	Step      float64 `json:"step"`
	Lipschitz float64 `json:"lipschitz"`
	// Batch is the gradient noise scale at w = 0: one row's variance over ‖∇f‖².
	// Up to that size a larger batch cuts the noise in proportion; past it, little.
	Batch int `json:"batch,omitempty"`
}

// PlanSteps measures ρ and the gradient noise for the problem that opts describe,
// and returns the plan that reaches ε within a radius.
func PlanSteps(ctx context.Context, data *dataset.Dataset, opts Options, radius, epsilon float64) (Plan, error) {
	if _, err := convex.StepsFor(radius, 1, max(radius, epsilon)); err != nil || !(epsilon > 0) {
		return Plan{}, invalid("the radius and ε must be finite numbers above 0")
	}
	opts.Solver = SGD{Radius: radius}
	j, err := newJob(data, opts)
	if err != nil {
		return Plan{}, err
	}
	plan := Plan{Batch: 1}
	for _, p := range j.problems {
		lipschitz, noise, err := solver.Measure(ctx, p, radius, parallel.Threads(opts.Threads))
		if err != nil {
			return Plan{}, err
		}
		plan.Lipschitz = max(plan.Lipschitz, lipschitz)
		plan.Batch = max(plan.Batch, int(min(math.Round(noise), float64(p.Data.Rows()))))
	}
	// The excesses of several classes' problems add up.
	if plan.Steps, err = convex.StepsFor(radius, plan.Lipschitz, epsilon/float64(len(j.problems))); err != nil {
		return Plan{}, err
	}
	plan.Step = convex.BestStep(radius, plan.Lipschitz, plan.Steps)
	return plan, nil
}
