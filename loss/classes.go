package loss

import "math"

// The losses for classes depend on the margin m = y·p alone, and their duals on
// α = y·a alone.

// marginRange returns the values of a for which α lies in [0, most].
func marginRange(y, most float64) (low, high float64) {
	if y < 0 {
		return -most, 0
	}
	return 0, most
}

// Logistic is ln(1 + e^−m), for the margin m = y·p.
type Logistic struct{}

func (Logistic) sealed()      {}
func (Logistic) Name() string { return "logistic" }
func (Logistic) Traits() Traits {
	return Traits{Classes: true, Link: Logit, MaxSlope: 1, MaxCurvature: 0.25}
}

func (Logistic) Value(y, p float64) float64 {
	m := y * p
	return log1p(exp(-math.Abs(m))) + (math.Abs(m)-m)/2
}

func (Logistic) Derivatives(y, p float64) (slope, curvature float64) {
	odds := exp(y * p)
	wrong := 1 / (1 + odds)
	return -y * wrong, odds * wrong * wrong
}

// Dual returns the entropy of a coin that shows heads with probability α.
func (Logistic) Dual(y, a float64) float64 {
	alpha := y * a
	if alpha <= 0 || alpha >= 1 {
		return 0
	}
	return -alpha*math.Log(alpha) - (1-alpha)*log1p(-alpha)
}

func (Logistic) DualRange(y float64) (low, high float64) { return marginRange(y, 1) }

// DualStep solves α = σ(−m − q·(α − α₀)) with σ replaced by a line through the
// goal σ(−m). With σ's steepest slope between α₀ and the goal, the line would
// always stop short; it has four fifths of that, which overshoots by at most a
// quarter and saves about one epoch in ten. The step costs one exponential and
// no logarithm.
func (Logistic) DualStep(y, a, p, q float64) float64 {
	alpha, goal := y*a, 1/(1+exp(y*p))
	// σ's slope at height ½ + u is ¼ − u². Between two heights the least |u| is
	// half of this: 0 if they straddle ½, else the nearer one's.
	twice := math.Abs(alpha-0.5) + math.Abs(goal-0.5) - math.Abs(goal-alpha)
	return y * (alpha + (goal-alpha)/(1+q/5*math.Abs(1-twice*twice)))
}

// Hinge is max(0, 1 − m): the support vector machine's loss.
type Hinge struct{}

func (Hinge) sealed()                                 {}
func (Hinge) Name() string                            { return "hinge" }
func (Hinge) Traits() Traits                          { return Traits{Classes: true, MaxSlope: 1} }
func (Hinge) Value(y, p float64) float64              { return max(0, 1-y*p) }
func (Hinge) Dual(y, a float64) float64               { return y * a }
func (Hinge) DualRange(y float64) (low, high float64) { return marginRange(y, 1) }

func (Hinge) Derivatives(y, p float64) (slope, curvature float64) {
	if y*p < 1 {
		return -y, 0
	}
	return 0, 0
}

func (Hinge) DualStep(y, a, p, q float64) float64 { return y * clamp(y*a+(1-y*p)/q, 0, 1) }

func (Hinge) Kinks() int { return 1 }

func (Hinge) Kink(y float64, _ int) (at, low, high float64) {
	low, high = marginRange(y, 1)
	return y, low, high
}

// SquaredHinge is max(0, 1 − m)².
type SquaredHinge struct{}

func (SquaredHinge) sealed()      {}
func (SquaredHinge) Name() string { return "squared-hinge" }

func (SquaredHinge) Traits() Traits {
	return Traits{Classes: true, MaxSlope: math.Inf(1), MaxCurvature: 2}
}

func (SquaredHinge) Value(y, p float64) float64 {
	slack := max(0, 1-y*p)
	return slack * slack
}

func (SquaredHinge) Derivatives(y, p float64) (slope, curvature float64) {
	if y*p < 1 {
		return 2 * (p - y), 2
	}
	return 0, 0
}

func (SquaredHinge) Dual(y, a float64) float64               { return y*a - a*a/4 }
func (SquaredHinge) DualRange(y float64) (low, high float64) { return marginRange(y, math.Inf(1)) }

func (SquaredHinge) DualStep(y, a, p, q float64) float64 {
	alpha := y * a
	return y * max(0, alpha+(1-y*p-alpha/2)/(q+0.5))
}
