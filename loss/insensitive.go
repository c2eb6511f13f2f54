package loss

import "math"

// EpsilonInsensitive is max(0, |y − p| − Tube): support vector regression.
type EpsilonInsensitive struct {
	// Tube is in the target's units. Training takes 0 to mean a tenth of the
	// target's robust scale, as for Huber; for no tube, use Absolute.
	Tube float64
}

func (EpsilonInsensitive) Name() string { return "epsilon-insensitive" }

// defaultTube is in standard deviations. It is LIBSVM's default for a standardised target.
const defaultTube = 0.1

func (l EpsilonInsensitive) Profile() Profile {
	return Profile{
		Measure: Measure{Name: "mean_loss"},
		Parameter: &Parameter{
			Name:    "tube",
			Help:    "the epsilon-insensitive loss's `ε` (default 0.1σ)",
			Value:   l.Tube,
			Above:   0,
			Below:   infinity,
			Default: func(t Target) float64 { return defaultTube * t.NoiseShare() * t.Scale() },
			With:    func(tube float64) Loss { return EpsilonInsensitive{Tube: tube} },
			AtZero:  Absolute{},
		},
		Penalty: inverseScale,
	}
}

func (EpsilonInsensitive) Traits() Traits { return Traits{MaxSlope: 1} }

func (l EpsilonInsensitive) Value(y, p float64) float64 { return max(0, math.Abs(y-p)-l.Tube) }

func (l EpsilonInsensitive) Dual(y, a float64) float64 { return a*y - l.Tube*math.Abs(a) }

func (EpsilonInsensitive) DualRange(float64) (low, high float64) { return -1, 1 }

func (EpsilonInsensitive) Kinks() int { return 2 }

func (l EpsilonInsensitive) Derivatives(y, p float64) (slope, curvature float64) {
	return vee(y-p-clamp(y-p, -l.Tube, l.Tube), -1, 1)
}

func (l EpsilonInsensitive) DualStep(y, a, p, q float64) float64 {
	unclamped := q*a + y - p
	return clamp((unclamped-clamp(unclamped, -l.Tube, l.Tube))/q, -1, 1)
}

func (l EpsilonInsensitive) Kink(y float64, k int) (at, low, high float64) {
	if k == 0 {
		return y - l.Tube, 0, 1
	}
	return y + l.Tube, -1, 0
}

func (EpsilonInsensitive) sealed() {}
