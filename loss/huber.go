package loss

import "math"

// Huber is ½r² where the residual r = y − p is within ±Delta, and continues in
// straight lines beyond.
type Huber struct {
	// Delta is in the target's units. Training takes 0 to mean 1.345 of the
	// target's robust scale: the σ of docs/training.md.
	Delta float64
}

func (Huber) Name() string { return "huber" }

// huberDelta is the δ, in standard deviations, at which the fit is 95% as efficient
// as least squares under normal noise (Huber 1981).
const huberDelta = 1.345

func (l Huber) Profile() Profile {
	return Profile{
		Measure: Measure{Name: "mean_loss"},
		Parameter: &Parameter{
			Name:    "delta",
			Help:    "where the huber loss turns straight, `δ` (default 1.345σ, where σ\nis a spread of the target that outliers do not move)",
			Value:   l.Delta,
			Above:   0,
			Below:   infinity,
			Default: func(t Target) float64 { return huberDelta * t.NoiseShare() * t.Scale() },
			With:    func(delta float64) Loss { return Huber{Delta: delta} },
		},
		Penalty: func(t Target) float64 {
			if l.Delta != 0 {
				return 1
			}
			return t.NoiseShare() // the loss shrinks with the default δ, and so must the penalty
		},
	}
}

func (l Huber) Traits() Traits { return Traits{MaxSlope: l.Delta, MaxCurvature: 1} }

func (Huber) Dual(y, a float64) float64 { return a * (y - a/2) }

func (l Huber) DualRange(float64) (low, high float64) { return -l.Delta, l.Delta }

func (l Huber) DualStep(y, a, p, q float64) float64 { return clamp(a+(y-p-a)/(1+q), -l.Delta, l.Delta) }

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

func (Huber) sealed() {}
