package solver

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/loss"
)

// This file has the two ends of the range of penalties.

// Constant solves the problem in the limit of an infinite penalty, where w = 0.
func Constant(ctx context.Context, p Problem, s Settings) (Result, error) {
	features := p.Data.Schema().Len()
	p = p.on(p.Data.Columns(nil, p.spare(), s.Threads))
	p.L2, p.L1, s.Start = 1, 0, nil
	result, err := Solve(ctx, p, s)
	result.Weights = append(make([]float64, features*p.Scores), result.Weights...)
	return result, err
}

// countSupport counts support vectors from the dual point, in which |a| is α/C.
func (r *run) countSupport() (count model.SupportVectors) {
	const rounding = 1e-9
	for at := range r.all() {
		for _, a := range r.Alpha[at] {
			if a = math.Abs(a); a >= 1-rounding {
				count.Inside++
			} else if a > rounding {
				count.OnMargin++
			}
		}
	}
	return count
}

// ErrOverlap says that there is no hard margin.
var ErrOverlap = errors.New("the classes overlap: they cannot be separated by a hyperplane")

// HardMargin minimises ½‖w‖² subject to every margin being at least 1.
//
// For any λ the soft margin's optimum over λ is a lower bound, and its weights, if
// they separate the classes, can be scaled to give an upper one. The two meet
// once λ is so small that no row is inside the margin.
func HardMargin(ctx context.Context, p Problem, s Settings) (Result, error) {
	c := centre(p, s)
	result, err := hardMargin(ctx, c.Problem, s)
	if err == nil {
		c.restore(&result)
	}
	return result, err
}

func hardMargin(ctx context.Context, p Problem, s Settings) (Result, error) {
	tolerance := s.Tolerance
	best := Result{Objective: math.Inf(1)}
	passes, err := checkSeparable(ctx, p, s)
	if err != nil {
		return Result{}, err
	}
	p.Loss, s.Start, s.Tolerance = loss.Hinge{}, nil, tolerance/4
	t := newTask(ctx, p, s.Threads, new(float64))
	p.L2 = t.meanNorm / (100 * float64(t.rows))
	for range 40 {
		r := newRun(ctx, p, s)
		soft, err := r.solve()
		if err != nil {
			return Result{}, err
		}
		passes += soft.Passes + 1
		best.Double, s.double = soft.Double, soft.Double
		best.Bound = max(best.Bound, soft.Bound/p.L2)
		best.Methods = slices.Compact(slices.Sorted(slices.Values(append(best.Methods, soft.Methods...))))
		if w := r.harden(soft.Weights); w != nil {
			if objective := r.penalty(w) / p.L2; objective < best.Objective {
				best.Objective, best.Weights, best.Support = objective, w, soft.Support
			}
		}
		if best.Converged = best.Objective-best.Bound <= tolerance*best.Bound; best.Converged || s.Tolerance < 1e-13 {
			break
		}
		s.Start = &Start{soft.Weights, r.newPerRow(1), r.space}
		// A row is inside the margin only if its dual value is at its limit.
		shrink := 1.0
		if r.sum(func(at int, _ *part) float64 { return max(0, floats.Norm(soft.Alpha[at], math.Inf(1))-0.99) }) > 0 {
			shrink = 0.1
		} else {
			s.Tolerance /= 30
		}
		p.L2 *= shrink
		r.each(func(at int, _ *part) { floats.ScaleTo(s.Start.Alpha[at], shrink, soft.Alpha[at]) })
	}
	if best.Weights == nil {
		return Result{}, errors.New("the classes can be separated, but by a margin too thin to compute; use a finite C")
	}
	best.Bound, best.Passes = min(best.Bound, best.Objective), passes
	return best, nil
}

// checkSeparable fits the logistic loss with no penalty, which has a stationary
// point exactly if the classes overlap.
func checkSeparable(ctx context.Context, p Problem, s Settings) (passes float64, err error) {
	p.Loss, p.L2, s.Start = loss.Logistic{}, 0, nil
	switch result, err := Solve(ctx, p, s); {
	case errors.Is(err, ErrSeparable):
		return result.Passes, nil
	case err != nil:
		return 0, err
	}
	return 0, ErrOverlap
}

// harden returns w scaled, and its intercept moved, so that each class's least
// margin is 1. It returns nil if w does not separate the classes.
func (r *run) harden(w []float64) []float64 {
	r.score(r.scores, w)
	positive, negative := math.Inf(1), math.Inf(1)
	for at, p := range r.all() {
		for i, score := range r.scores[at] {
			if p.y[i] > 0 {
				positive = min(positive, score)
			} else {
				negative = min(negative, -score)
			}
		}
	}
	w, margin := slices.Clone(w), min(positive, negative)
	if r.Intercept {
		margin = (positive + negative) / 2
		w[r.features] += margin - positive
	}
	if !(margin > 0) {
		return nil
	}
	floats.Scale(1/margin, w)
	return w
}
