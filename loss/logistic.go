package loss

import "math"

// Logistic is ln(1 + e^−m), for the margin m = y·p. Its dual variable is a = y·α,
// with α between 0 and 1.
type Logistic struct{}

func (Logistic) Name() string { return "logistic" }

func (Logistic) Profile() Profile {
	return Profile{Measure: Measure{Name: "log_loss"}, Family: &Family{}}
}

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
	alpha := y * a
	goal := 1 / (1 + exp(y*p))
	const farMargin, longMove = 6, 8
	if math.Abs(p) > farMargin && q*math.Abs(goal-alpha) > longMove { // a line would move the margin only a few units at a time
		return y * exactLogisticStep(alpha, goal, y*p, q)
	}
	// σ's slope at height ½ + u is ¼ − u². Between two heights the least |u| is
	// half of this: 0 if they straddle ½, else the nearer one's.
	twice := math.Abs(alpha-0.5) + math.Abs(goal-0.5) - math.Abs(goal-alpha)
	return y * (alpha + (goal-alpha)/(1+q/5*math.Abs(1-twice*twice)))
}

// exactLogisticStep finds the new margin t = m + q·(σ(−t) − α₀), by Newton's method inside a bracket, and returns σ(−t).
func exactLogisticStep(alpha, goal, margin, q float64) float64 {
	const widest, shortStep, mostSteps = 500, 1e-9, 60
	other := margin + q*(goal-alpha)
	low, high := clamp(min(margin, other), -widest, widest), clamp(max(margin, other), -widest, widest)
	t := clamp(math.Log(q/(1+math.Abs(margin))), low, high)
	for range mostSteps {
		wrong := 1 / (1 + exp(t))
		excess := t - margin - q*(wrong-alpha)
		if excess > 0 {
			high = t
		} else {
			low = t
		}
		step := excess / (1 + q*wrong*(1-wrong))
		if t -= step; math.Abs(step) < shortStep {
			break
		}
		if !(low < t && t < high) {
			t = (low + high) / 2
		}
	}
	return 1 / (1 + exp(clamp(t, low, high)))
}

func (Logistic) sealed() {}
