package loss

import "math"

// The losses for numbers, but for Poisson, depend on the residual r = y − p alone.

var infinity = math.Inf(1)

// Squared is ½(y − p)²: least squares, or with a penalty ridge regression and the lasso.
type Squared struct{}

func (Squared) sealed()                                             {}
func (Squared) Name() string                                        { return "squared" }
func (Squared) Traits() Traits                                      { return Traits{MaxSlope: infinity, MaxCurvature: 1} }
func (Squared) Value(y, p float64) float64                          { return (y - p) * (y - p) / 2 }
func (Squared) Derivatives(y, p float64) (slope, curvature float64) { return p - y, 1 }
func (Squared) Dual(y, a float64) float64                           { return a * (y - a/2) }
func (Squared) DualRange(float64) (low, high float64)               { return -infinity, infinity }
func (Squared) DualStep(y, a, p, q float64) float64                 { return a + (y-p-a)/(1+q) }

// Huber is ½r² where |r| ≤ Delta, and goes on in straight lines beyond.
type Huber struct {
	// Delta is in the target's units. Training takes 0 to mean 1.345 of the
	// target's robust scale: the σ of docs/reference.md.
	Delta float64
}

func (Huber) sealed()                                 {}
func (Huber) Name() string                            { return "huber" }
func (l Huber) Traits() Traits                        { return Traits{MaxSlope: l.Delta, MaxCurvature: 1} }
func (Huber) Dual(y, a float64) float64               { return a * (y - a/2) }
func (l Huber) DualRange(float64) (low, high float64) { return -l.Delta, l.Delta }
func (l Huber) DualStep(y, a, p, q float64) float64   { return clamp(a+(y-p-a)/(1+q), -l.Delta, l.Delta) }

func (l Huber) Value(y, p float64) float64 {
	a := clamp(y-p, -l.Delta, l.Delta)
	return a * (y - p - a/2)
}

func (l Huber) Derivatives(y, p float64) (slope, curvature float64) {
	if math.Abs(p-y) <= l.Delta {
		return p - y, 1
	}
	return math.Copysign(l.Delta, p-y), 0
}

// vee returns the derivatives of the greatest a·r, for a from low to high.
func vee(r, low, high float64) (slope, curvature float64) {
	switch {
	case r > 0:
		return -high, 0
	case r < 0:
		return -low, 0
	}
	return 0, 0
}

// Absolute is |y − p|, which fits the median.
type Absolute struct{}

func (Absolute) sealed()                                             {}
func (Absolute) Name() string                                        { return "absolute" }
func (Absolute) Traits() Traits                                      { return Traits{MaxSlope: 1} }
func (Absolute) Value(y, p float64) float64                          { return math.Abs(y - p) }
func (Absolute) Derivatives(y, p float64) (slope, curvature float64) { return vee(y-p, -1, 1) }
func (Absolute) Dual(y, a float64) float64                           { return a * y }
func (Absolute) DualRange(float64) (low, high float64)               { return -1, 1 }
func (Absolute) DualStep(y, a, p, q float64) float64                 { return clamp(a+(y-p)/q, -1, 1) }
func (Absolute) Kinks() int                                          { return 1 }
func (Absolute) Kink(y float64, _ int) (at, low, high float64)       { return y, -1, 1 }

// Quantile is max(τ·r, (τ − 1)·r), which fits the τ-quantile.
type Quantile struct {
	// Tau is between 0 and 1. Training takes 0 to mean ½.
	Tau float64
}

func (Quantile) sealed()                      {}
func (Quantile) Name() string                 { return "quantile" }
func (l Quantile) Traits() Traits             { return Traits{MaxSlope: max(l.Tau, 1-l.Tau)} }
func (l Quantile) Value(y, p float64) float64 { return max(l.Tau*(y-p), (l.Tau-1)*(y-p)) }
func (l Quantile) Derivatives(y, p float64) (slope, curvature float64) {
	return vee(y-p, l.Tau-1, l.Tau)
}
func (Quantile) Dual(y, a float64) float64                       { return a * y }
func (l Quantile) DualRange(float64) (low, high float64)         { return l.Tau - 1, l.Tau }
func (l Quantile) DualStep(y, a, p, q float64) float64           { return clamp(a+(y-p)/q, l.Tau-1, l.Tau) }
func (Quantile) Kinks() int                                      { return 1 }
func (l Quantile) Kink(y float64, _ int) (at, low, high float64) { return y, l.Tau - 1, l.Tau }

// EpsilonInsensitive is max(0, |r| − Tube): support vector regression.
type EpsilonInsensitive struct {
	// Tube is in the target's units. Training takes 0 to mean a tenth of the
	// target's robust scale, as for Huber; for no tube, use Absolute.
	Tube float64
}

func (EpsilonInsensitive) sealed()                               {}
func (EpsilonInsensitive) Name() string                          { return "epsilon-insensitive" }
func (EpsilonInsensitive) Traits() Traits                        { return Traits{MaxSlope: 1} }
func (l EpsilonInsensitive) Value(y, p float64) float64          { return max(0, math.Abs(y-p)-l.Tube) }
func (l EpsilonInsensitive) Dual(y, a float64) float64           { return a*y - l.Tube*math.Abs(a) }
func (EpsilonInsensitive) DualRange(float64) (low, high float64) { return -1, 1 }
func (EpsilonInsensitive) Kinks() int                            { return 2 }

func (l EpsilonInsensitive) Derivatives(y, p float64) (slope, curvature float64) {
	return vee(y-p-clamp(y-p, -l.Tube, l.Tube), -1, 1)
}

func (l EpsilonInsensitive) DualStep(y, a, p, q float64) float64 {
	pull := q*a + y - p
	return clamp((pull-clamp(pull, -l.Tube, l.Tube))/q, -1, 1)
}

func (l EpsilonInsensitive) Kink(y float64, k int) (at, low, high float64) {
	if k == 0 {
		return y - l.Tube, 0, 1
	}
	return y + l.Tube, -1, 0
}

// Poisson is e^p − y·p, for counts and rates y ≥ 0. It predicts e^p.
type Poisson struct{}

func (Poisson) sealed()                                 {}
func (Poisson) Name() string                            { return "poisson" }
func (Poisson) Traits() Traits                          { return Traits{Link: Log, MaxSlope: infinity, MaxCurvature: infinity} }
func (Poisson) Value(y, p float64) float64              { return exp(p) - y*p }
func (Poisson) DualRange(y float64) (low, high float64) { return -infinity, y }

func (Poisson) Derivatives(y, p float64) (slope, curvature float64) {
	mean := exp(p)
	return mean - y, mean
}

func (Poisson) Dual(y, a float64) float64 {
	if mean := y - a; mean > 0 {
		return mean - mean*math.Log(mean)
	}
	return 0
}

// DualStep solves μ = exp(p + q·(μ₀ − μ)) for μ = y − a, with the exponential
// replaced by a line of its steepest slope between μ₀ and e^p.
func (Poisson) DualStep(y, a, p, q float64) float64 {
	mean, goal := y-a, exp(p)
	return min(y, a+(mean-goal)/(1+q*max(mean, goal)))
}
