package loss

import "math"

// Gamma is y·e^−p + p, for amounts y > 0 whose spread is in proportion to their mean, such as
// the sizes of claims. It predicts e^p.
type Gamma struct{}

func (Gamma) Name() string { return "gamma" }

// Profile has the usual penalty, since rescaling the target only adds a constant to the loss.
func (Gamma) Profile() Profile {
	return Profile{Domain: Positive, Measure: Measure{Name: "gamma_deviance", Deviance: true}, Family: &Family{Power: 2, HasDispersion: true}}
}

func (Gamma) Traits() Traits { return Traits{Link: Log, MaxSlope: infinity, MaxCurvature: infinity} }

func (Gamma) Value(y, p float64) float64 { return y*exp(-p) + p }

func (Gamma) DualRange(float64) (low, high float64) { return -1, infinity }

func (Gamma) Derivatives(y, p float64) (slope, curvature float64) {
	ratio := y * exp(-p)
	return 1 - ratio, ratio
}

func (Gamma) Dual(y, a float64) float64 {
	if ratio := 1 + a; ratio > 0 {
		return ratio + ratio*math.Log(y/ratio)
	}
	return 0
}

// DualStep is Poisson's, in the ratio 1 + a of the target to the prediction.
func (Gamma) DualStep(y, a, p, q float64) float64 {
	ratio, goal := 1+a, y*exp(-p)
	return max(-1, a+(goal-ratio)/(1+q*max(ratio, goal)))
}

func (Gamma) sealed() {}
