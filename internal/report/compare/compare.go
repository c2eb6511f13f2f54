// Package compare runs every solver on one problem, and plots their progress.
package compare

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent"
	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/loss"
)

// A Race is every solver's progress on one problem.
type Race struct {
	// Optimum is the fit that distances are measured from.
	Optimum descent.Fit
	// Radius is that of the ball in which gd and sgd ran, or 0.
	Radius float64
	// Outside is 0 unless the optimum lies outside the ball. It then bounds the
	// excess of the best point inside, and is added to the proven bounds.
	Outside float64
	Traces  []Trace
}

// A Trace is one solver's progress.
type Trace struct {
	Name    string
	Points  []Point
	Failure error
}

// A Point is where a solver stood after an epoch.
type Point struct {
	// Seconds leaves out the time taken to measure Excess.
	Passes, Seconds float64
	// Excess is the objective less the optimum, and Bound a proven bound on it, or +Inf.
	Excess, Bound float64
}

// End returns the last point.
func (t Trace) End() Point {
	if len(t.Points) == 0 {
		return Point{Excess: math.NaN(), Bound: math.Inf(1)}
	}
	return t.Points[len(t.Points)-1]
}

const (
	// defaultEpochs shows each method's slope over more than a power of ten.
	defaultEpochs = 30
	// referenceTolerance puts the reference fit far closer than the gradient methods come.
	referenceTolerance = 1e-9
)

// Run solves the problem in opts by each method. The gradient methods take from
// steps those settings that apply to them.
func Run(ctx context.Context, data *dataset.Dataset, opts descent.Options, steps descent.SGD) (*Race, error) {
	opts.Solver = nil
	if steps.Radius > 0 && opts.Penalty == (descent.Penalty{}) {
		opts.Penalty = descent.L2(0) // the ball takes the place of the default penalty
	}
	exact := opts
	exact.Tolerance = referenceTolerance
	if opts.Tolerance > 0 {
		exact.Tolerance = min(opts.Tolerance, referenceTolerance)
	}
	best, optimum, err := descent.Train(ctx, data, exact)
	if err != nil {
		return nil, err
	}
	reference := model.Of(best)
	traits := reference.Loss.Traits()
	if len(optimum.Classes) > 2 && traits.Link != loss.Logit {
		return nil, errors.New("each class against the rest is several problems, and compare plots one; use the logistic loss")
	}
	// Steps of 1/(λt), as in Pegasos, have a bound without any ball.
	pegasos := opts.Penalty != descent.Penalty{} && optimum.L2 > 0 && opts.NoIntercept && !math.IsInf(traits.MaxSlope, 1)
	opts.Penalty = descent.L2(optimum.L2)

	r := &Race{Optimum: optimum, Radius: steps.Radius}
	norm := floats.Norm(reference.Weights, 2) // with the intercepts, as the solvers see them
	switch {
	case r.Radius == 0 && !pegasos:
		r.Radius = norm
	case r.Radius > 0 && r.Radius < norm:
		// The segment from 0 to the optimum leaves the ball at the share Radius/norm of
		// its length. By convexity, the objective there is below the chord.
		opts.Solver = descent.GD{Steps: 1} // whose result is its start, 0
		_, atZero, err := descent.Train(ctx, data, opts)
		if err != nil {
			return nil, err
		}
		r.Outside = (1 - r.Radius/norm) * (atZero.Objective - optimum.Objective)
	}
	steps.Radius = r.Radius
	for _, c := range contenders(steps, data.Rows()) {
		opts.Solver = c.solver
		trace := r.trace(ctx, data, opts)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		trace.Name = c.name
		r.Traces = append(r.Traces, trace)
	}
	return r, nil
}

type contender struct {
	name   string
	solver descent.Solver
}

func contenders(s descent.SGD, rows int) []contender {
	if s.Steps == 0 && s.Epochs == 0 && s.Sampling != descent.Once {
		s.Epochs = defaultEpochs
	}
	all := []contender{{"gd", descent.GD{Steps: max(1, s.Steps+s.Epochs), Radius: s.Radius, Step: s.Step, Average: s.Average}}}
	batches := []int{1, 16, 256}
	if s.Batch > 0 {
		batches = slices.Compact([]int{1, s.Batch})
	}
	for _, batch := range batches {
		if batch < rows {
			s.Batch = batch
			all = append(all, contender{fmt.Sprintf("sgd, batch %d", s.Batch), s})
		}
	}
	return append(all, contender{"asgd", descent.ASGD{Steps: s.Steps, Epochs: s.Epochs}}, contender{"auto", nil})
}

func (r *Race) trace(ctx context.Context, data *dataset.Dataset, opts descent.Options) (t Trace) {
	var spent time.Duration
	resumed := time.Now()
	opts.Progress = func(p descent.Progress) {
		spent += time.Since(resumed)
		t.Points = append(t.Points, Point{
			Passes:  p.Passes,
			Seconds: spent.Seconds(),
			Excess:  max(0, p.Objective()-r.Optimum.Objective),
			Bound:   p.Guarantee + r.Outside,
		})
		resumed = time.Now()
	}
	_, fit, err := descent.Train(ctx, data, opts)
	t.Failure = err
	// The default solver proves its bound only at the end, by its certificate.
	if err == nil && opts.Solver == nil && fit.LowerBound != nil && len(t.Points) > 0 {
		end := &t.Points[len(t.Points)-1]
		end.Excess = max(0, fit.Objective-r.Optimum.Objective)
		end.Bound = fit.Objective - *fit.LowerBound
	}
	return t
}
