package loss

import (
	"cmp"
	"math"
)

// Poisson is e^p − y·p, for counts and rates y ≥ 0. It predicts e^p.
type Poisson struct{}

func (Poisson) Name() string { return "poisson" }

func (Poisson) Profile() Profile {
	return Profile{
		Domain:  NonNegative,
		Measure: Measure{Name: "poisson_deviance", Deviance: true},
		Family:  &Family{Power: 1},
		// The loss is proportional to the target's unit, and the weights are free of it.
		Penalty: func(t Target) float64 { return cmp.Or(t.Mean(), 1) },
	}
}

func (Poisson) Traits() Traits { return Traits{Link: Log, MaxSlope: infinity, MaxCurvature: infinity} }

func (Poisson) Value(y, p float64) float64 { return exp(p) - y*p }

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
	mean := y - a
	goal := exp(p)
	return min(y, a+(mean-goal)/(1+q*max(mean, goal)))
}

func (Poisson) sealed() {}
