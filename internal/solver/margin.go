package solver

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/penalty"
	"github.com/descent/descent/internal/solver/basis"
	"github.com/descent/descent/internal/solver/datafit"
	"github.com/descent/descent/internal/solver/method"
	"github.com/descent/descent/loss"
)

// This file has the two ends of the range of penalties.

// Constant solves the problem in the limit of an infinite penalty, where only the free weights are not 0.
func Constant(ctx context.Context, p Problem, s Settings) (Result, error) {
	shape := matrix.Shape{Features: p.Data.Schema().Len(), Scores: p.Loss.Scores()}
	free := p.Penalty.Free()
	p.Source = p.WithCopy(p.Data.Columns(shape.FeaturesOf(free), true, p.Spare(), s.Threads))
	p.Penalty, s.Start = p.Penalty.Subset(free).Unpenalised(), nil
	if free == nil {
		p.Penalty = penalty.New(1, 0) // with no features any will do, and this gives a bound
	}
	result, err := Solve(ctx, p, s)
	if err != nil {
		return result, err
	}
	w := make([]float64, shape.Size())
	for place, j := range free {
		w[j] = result.Weights[place]
	}
	copy(shape.Intercepts(w), result.Weights[len(free):])
	result.Weights, result.Collinear = w, nil
	return result, nil
}

// ErrOverlap says that there is no hard margin.
var ErrOverlap = errors.New("the classes overlap: they cannot be separated by a hyperplane")

const (
	// firstCost is the C of the first soft margin, for rows of length 1.
	firstCost = 100
	// softShare is the share of the tolerance that a soft margin is solved to, at first.
	softShare = 0.25
	// While a row is inside the margin, λ is multiplied by weakening. After that the
	// tolerance is divided by tightening, down to finest.
	weakening, tightening, finest = 0.1, 30, 1e-13
	// A dual value above atLimit may be that of a row inside the margin.
	atLimit = 0.99
	// mostSoftMargins covers the whole range of λ that a float64 can tell from 0.
	mostSoftMargins = 40
)

// HardMargin minimises ½‖w‖² subject to every margin being at least 1.
//
// For any λ the soft margin's optimum over λ is a lower bound, and its weights, if
// they separate the classes, can be scaled to give an upper one. The two meet
// once λ is so small that no row is inside the margin.
func HardMargin(ctx context.Context, p Problem, s Settings) (Result, error) {
	s.Start = nil
	passes, err := checkSeparable(ctx, p, s)
	if err != nil {
		return Result{}, err
	}
	centring := basis.Centre(p.Source, p.Loss, p.Intercept, s.Threads)
	p.Source, p.Loss = centring.Source, datafit.Of(loss.Hinge{})
	x := matrix.New(ctx, p.Source, 1, s.Threads)
	lambda := x.MeanNorm / (firstCost * float64(x.Rows))
	x.Close()

	best, tolerance := Result{Objective: math.Inf(1), Passes: passes}, s.Tolerance
	s.Tolerance *= softShare
	for range mostSoftMargins {
		p.Penalty = penalty.New(lambda, 0)
		site := newLocal(ctx, p, s)
		soft, err := site.solve()
		if err != nil {
			return Result{}, err
		}
		best.takeSoftMargin(soft, harden(site.setup, soft.Weights), lambda)
		best.Converged = best.Objective-best.Bound <= tolerance*best.Bound
		if best.Converged || s.Tolerance < finest {
			break
		}
		s.Start, s.double = &soft.Start, soft.Double
		x := site.setup.X
		if x.Sum(func(at int, _ *matrix.Part) float64 { return max(0, floats.Norm(soft.Alpha[at], math.Inf(1))-atLimit) }) > 0 {
			lambda *= weakening
			x.Each(func(at int, _ *matrix.Part) { floats.Scale(weakening, soft.Alpha[at]) })
		} else {
			s.Tolerance /= tightening
		}
	}
	if best.Weights == nil {
		return Result{}, errors.New("the classes can be separated, but by a margin too thin to compute; use a finite C")
	}
	best.Bound = min(best.Bound, best.Objective)
	best.Weights = centring.Leave(best.Weights)
	best.Double = best.Double || centring.NeedsDouble
	return best, nil
}

// takeSoftMargin improves both sides of a hard margin from a soft one, and its hardened weights if it has any.
func (r *Result) takeSoftMargin(soft Result, hardened []float64, lambda float64) {
	r.Passes += soft.Passes + 1
	r.Double = soft.Double
	r.Bound = max(r.Bound, soft.Bound/lambda)
	r.Methods = slices.Compact(slices.Sorted(slices.Values(append(r.Methods, soft.Methods...))))
	if hardened == nil {
		return
	}
	w := hardened[:len(hardened)-1]
	if objective := floats.Dot(w, w) / 2; objective < r.Objective {
		r.Objective, r.Weights, r.Support = objective, hardened, soft.Support
	}
}

// checkSeparable fits the logistic loss with no penalty, which has a stationary
// point exactly if the classes overlap.
func checkSeparable(ctx context.Context, p Problem, s Settings) (passes float64, err error) {
	p.Loss, p.Penalty = datafit.Of(loss.Logistic{}), penalty.New(0, 0)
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
func harden(s method.Setup, w []float64) []float64 {
	s.X.Score(s.Scores, w)
	positive, negative := math.Inf(1), math.Inf(1)
	for at, p := range s.X.All() {
		for i, score := range s.Scores[at] {
			if p.Y[i] > 0 {
				positive = min(positive, score)
			} else {
				negative = min(negative, -score)
			}
		}
	}
	w = slices.Clone(w)
	margin := min(positive, negative)
	if s.Intercept {
		margin = (positive + negative) / 2
		w[s.X.Features] += margin - positive
	}
	if !(margin > 0) {
		return nil
	}
	floats.Scale(1/margin, w)
	return w
}
