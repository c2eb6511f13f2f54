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
)

// A Race is every solver's progress on one problem.
type Race struct {
	// Optimum is the fit that distances are measured from.
	Optimum descent.Fit
	// Radius is that of the ball for gd and sgd, or 0. If the optimum is beyond it,
	// Outside is the excess of a point within.
	Radius, Outside float64
	Traces          []Trace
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
	// Bound is what is proven of Excess, or +Inf.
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
	defaultEpochs      = 30
	referenceTolerance = 1e-9
)

// Run solves the problem in opts by each method. The gradient methods take what
// they can of their settings from steps.
func Run(ctx context.Context, data *dataset.Dataset, opts descent.Options, steps descent.SGD) (*Race, error) {
	if opts.Solver = nil; steps.Radius > 0 && opts.Penalty == (descent.Penalty{}) {
		opts.Penalty = descent.L2(0)
	}
	exact := opts
	exact.Tolerance = min(opts.Tolerance, referenceTolerance)
	best, optimum, err := descent.Train(ctx, data, exact)
	if err != nil {
		return nil, err
	}
	if len(optimum.Classes) > 2 && optimum.Loss != "logistic" {
		return nil, errors.New("each class against the rest is several problems, and compare plots one; use the logistic loss")
	}
	r := &Race{Optimum: optimum, Radius: steps.Radius}
	pegasos := opts.Penalty != descent.Penalty{} && optimum.L2 > 0 && opts.NoIntercept &&
		(opts.Loss == nil && optimum.Classes != nil || opts.Loss != nil && !math.IsInf(opts.Loss.Traits().MaxSlope, 1))
	opts.Penalty = descent.L2(optimum.L2)

	// The objective is convex, so on the way from 0 to the optimum it is under the chord.
	switch norm := normOf(best); {
	case r.Radius == 0 && !pegasos:
		r.Radius = norm
	case r.Radius > 0 && r.Radius < norm:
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
		if trace.Name = c.name; ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		r.Traces = append(r.Traces, trace)
	}
	return r, nil
}

// normOf returns the length of a model's weights and intercepts together, as the solvers see them.
func normOf(m *descent.Model) float64 { return floats.Norm(model.Of(m).Weights, 2) }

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
	for _, s.Batch = range batches {
		if s.Batch < rows {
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
		t.Points = append(t.Points, Point{p.Passes, spent.Seconds(), max(0, p.Objective()-r.Optimum.Objective), p.Guarantee + r.Outside})
		resumed = time.Now()
	}
	_, fit, err := descent.Train(ctx, data, opts)
	if t.Failure = err; err == nil && opts.Solver == nil && fit.LowerBound != nil {
		end := &t.Points[len(t.Points)-1]
		end.Excess, end.Bound = max(0, fit.Objective-r.Optimum.Objective), fit.Objective-*fit.LowerBound
	}
	return t
}
