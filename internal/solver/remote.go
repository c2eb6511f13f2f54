package solver

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/kernel/linalg"
)

// A Remote is a smooth problem, with λ above 0, whose rows can be reached only in
// rounds that are dear. Its most used features come first.
//
// It is solved by L-BFGS (Nocedal 1980) about a preconditioner that is renewed now
// and then: the whole Hessian among the first features, which are the ones that
// correlate, and the diagonal about their means for the rest. With few features
// that is Newton's method.
type Remote struct {
	Ask
	L2, Tolerance float64
	// Intercepts are those of the best constant model.
	Intercepts []float64
	// Round sums an answer over every shard.
	Round   func(Ask) (*Sums, error)
	Observe func(rounds int, gap float64)
}

// A point is some weights, with what a round found there.
type point struct {
	*Sums
	weights, gradient []float64
	objective         float64
}

// A secant is a step and the change in the gradient over it.
type secant struct {
	step, change []float64
	product      float64
}

type remoteRun struct {
	*Remote
	shape  *task // for its layout and units; it has no rows
	result Result

	collinear []int
	factors   []kernel.Matrix
	curved    *Sums
	secants   []secant
	// needsDouble is set if rounding kept the last certificate from the tolerance.
	needsDouble bool
	meanRow     float64 // the square of its length
}

const (
	mostRounds  = 1000
	mostSecants = 30
	denseBudget = 1500 // features, for one score
)

// Solve minimises the problem until the gap is within the tolerance, or no step lowers it.
func (p *Remote) Solve() (Result, error) {
	p.Dense = min(p.Features, int(denseBudget/math.Pow(float64(p.Scores), 0.25)/max(1, math.Sqrt(float64(p.Scores))/4)))
	r := &remoteRun{Remote: p, shape: &task{Problem: Problem{Scores: p.Scores, L2: p.L2, Intercept: p.Intercept}, features: p.Features}}
	here, err := r.visit(append(make([]float64, p.Features*p.Scores), p.Intercepts...), true)
	if err != nil {
		return Result{}, err
	}
	r.shape.baseline = here.objective
	for steps, renewAt, checkBelow, stuck := 1, 1, 1.0, false; ; steps++ {
		if steps > renewAt {
			renewAt *= 3
		}
		// With a = −ℓ′ the gap is ‖∇P‖²/2λ. Balancing a for the intercept moves v by
		// about its slope times a mean row.
		g, b := r.shape.penalised(here.gradient), r.shape.intercepts(here.gradient)
		gap := min((floats.Dot(g, g)+r.meanRow*floats.Dot(b, b))/(2*p.L2), here.objective)
		last := stuck || r.result.Passes >= mostRounds
		if last || gap <= checkBelow*p.Tolerance*r.shape.scale(here.objective-gap) {
			if gap, err = r.certify(here); err != nil {
				return Result{}, err
			}
			checkBelow /= 4
		}
		relative := gap / r.shape.scale(here.objective)
		if r.result.History.Add(r.result.Passes, relative); p.Observe != nil {
			p.Observe(int(r.result.Passes), relative)
		}
		if r.needsDouble {
			r.Double, r.result.Double, r.needsDouble, r.secants = true, true, false, nil
			stuck, checkBelow = false, 1
			if here, err = r.visit(here.weights, true); err != nil {
				return Result{}, err
			}
		} else if r.result.Converged || last {
			if !r.result.Converged {
				r.result.Collinear = r.collinear
			}
			return r.result, nil
		}
		next, err := r.advance(here, r.isNewton() || steps == renewAt)
		if err != nil {
			return Result{}, err
		}
		if stuck = next == nil; !stuck {
			here = next
		}
	}
}

func (r *remoteRun) isNewton() bool { return r.Dense == r.Features }

func (r *remoteRun) visit(weights []float64, curvature bool) (*point, error) {
	ask := r.Ask
	ask.Weights, ask.Curvature = weights, curvature
	r.result.Passes++
	sums, err := r.Round(ask)
	if err != nil {
		return nil, err
	}
	p := &point{sums, weights, sums.Combination, sums.Loss + r.shape.penalty(weights)}
	floats.Scale(-1, p.gradient)
	floats.AddScaled(r.shape.penalised(p.gradient), r.L2, r.shape.penalised(weights))
	if r.shape.fixIntercepts(p.gradient); r.result.Passes == 1 && !(p.objective < math.Inf(1)) {
		return nil, errors.New("the loss is too large to compute; rescale the target")
	}
	return p, nil
}

// certify spends a round on the dual's value at a point's own a = −ℓ′, balanced.
func (r *remoteRun) certify(p *point) (gap float64, err error) {
	ask := r.Ask
	ask.Weights, ask.Imbalance = p.weights, p.Imbalance
	r.result.Passes++
	sums, err := r.Round(ask)
	if err != nil {
		return 0, err
	}
	v, result := r.shape.penalised(sums.Combination), &r.result
	storedGap := p.objective - sums.Dual + floats.Dot(v, v)/(2*r.L2)
	for j := range v {
		v[j] = math.Abs(v[j]) + sums.Moved[j]
	}
	bound := sums.Dual - floats.Dot(v, v)/(2*r.L2)
	if bound > result.Bound {
		result.Bound = bound
	}
	result.Weights, result.Objective, result.Bound = p.weights, p.objective, min(result.Bound, p.objective)
	gap = p.objective + sums.Slack - result.Bound
	goal := r.Tolerance * r.shape.scale(result.Bound)
	result.Converged = gap <= goal
	r.needsDouble = !result.Converged && !r.Double && p.objective+sums.Slack-bound-storedGap > goal/2
	return gap, nil
}

// advance returns a lower point, or nil if it finds none. A step is nearly always
// taken whole, so it costs one round.
func (r *remoteRun) advance(here *point, renew bool) (*point, error) {
	if here.Hessians != nil {
		r.factor(here.Sums)
	}
	direction := r.direction(here.gradient)
	slope, length := floats.Dot(here.gradient, direction), 1.0
	for try := 0; try < 12 && slope < 0; try++ {
		there, err := r.visit(floats.AddScaledTo(make([]float64, len(direction)), here.weights, length, direction), renew)
		if err != nil {
			return nil, err
		}
		// Near the optimum values differ by less than their rounding, but slopes still tell.
		rise, endSlope := there.objective-here.objective, floats.Dot(there.gradient, direction)
		if rise <= 1e-4*length*slope || rise <= 1e-14*here.objective && math.Abs(endSlope) < -0.9*slope {
			floats.Scale(length, direction)
			r.remember(secant{direction, floats.SubTo(here.gradient, there.gradient, here.gradient), length * (endSlope - slope)})
			return there, nil
		}
		shorter := -slope * length / (2 * (rise - slope*length)) // to the foot of the parabola
		if !(shorter > 0.01) {
			shorter = 0.01
		}
		length *= min(shorter, 0.5)
	}
	return nil, nil
}

func (r *remoteRun) remember(s secant) {
	if s.product > 0 && (!r.isNewton() || r.Scores > 1 || r.Double) {
		r.secants = append(r.secants[max(0, len(r.secants)+1-mostSecants):], s)
	}
}

// direction is L-BFGS's two loops.
func (r *remoteRun) direction(gradient []float64) []float64 {
	d, shares := floats.ScaleTo(make([]float64, len(gradient)), -1, gradient), make([]float64, len(r.secants))
	for k, s := range slices.Backward(r.secants) {
		shares[k] = floats.Dot(s.step, d) / s.product
		floats.AddScaled(d, -shares[k], s.change)
	}
	if r.precondition(d); len(r.secants) > 0 {
		last := r.secants[len(r.secants)-1]
		scaled := slices.Clone(last.change)
		r.precondition(scaled)
		floats.Scale(last.product/floats.Dot(last.change, scaled), d)
	}
	for k, s := range r.secants {
		floats.AddScaled(d, shares[k]-floats.Dot(s.change, d)/s.product, s.step)
	}
	return d
}

// place returns the weight that stands at some place in a score's dense block.
func (r *remoteRun) place(a, score int) int {
	if a == r.Dense {
		a = r.Features
	}
	return a*r.Scores + score
}

func (r *remoteRun) factor(s *Sums) {
	r.curved, r.factors = s, nil
	means, totals := r.shape.penalised(s.Means), r.shape.intercepts(s.Means)
	r.meanRow = floats.Dot(means, means) / (floats.Dot(totals, totals) + minDivisor)
	if r.Double {
		r.collinear = collinearFeatures(kernel.PaddedMatrix(s.Hessians[0], r.Dense+1, r.Dense+1), r.Intercept)
	}
	for score, data := range s.Hessians {
		h, total := kernel.PaddedMatrix(data, r.Dense+1, r.Dense+1), s.Diagonal[r.place(r.Dense, score)]
		for a := range h.Rows {
			entry, exact := &h.Row(a)[a], s.Diagonal[r.place(a, score)]
			if *entry < exact/2 { // a rare feature escaped the sample
				*entry = exact
			}
			if *entry += 1e-12**entry + r.L2; !r.Intercept && a < r.Dense {
				h.Row(a)[r.Dense] = 0
			}
		}
		h.Row(r.Dense)[r.Dense] -= r.L2 * (1 - flat) // the intercept has no penalty
		linalg.Factor(h, parallel.Threads(0))
		r.factors = append(r.factors, h)
		for j := r.Dense*r.Scores + score; j < r.Features*r.Scores; j += r.Scores {
			if s.Means[j] /= total; !r.Intercept || total == 0 {
				s.Means[j] = 0
			}
			s.Diagonal[j] = r.L2 + max(0, s.Diagonal[j]-total*s.Means[j]*s.Means[j])
		}
	}
	s.Hessians = nil
}

// precondition multiplies v by the preconditioner's inverse.
func (r *remoteRun) precondition(v []float64) {
	x := make([]float64, r.Dense+1)
	for score, factor := range r.factors {
		intercept, shift := v[r.place(r.Dense, score)], 0.0
		for j := r.Dense*r.Scores + score; j < r.Features*r.Scores; j += r.Scores {
			v[j] = (v[j] - intercept*r.curved.Means[j]) / r.curved.Diagonal[j]
			shift += r.curved.Means[j] * v[j]
		}
		for a := range x {
			x[a] = v[r.place(a, score)]
		}
		linalg.Solve(factor, x)
		x[r.Dense] -= shift
		for a := range x {
			v[r.place(a, score)] = x[a]
		}
	}
	// Adding one number to all of a feature's softmax weights changes only the penalty.
	for j := 0; r.Scores > 1 && j < len(v); j += r.Scores {
		floats.AddConst(-floats.Sum(v[j:][:r.Scores])/float64(r.Scores), v[j:][:r.Scores])
	}
	r.shape.fixIntercepts(v)
}
