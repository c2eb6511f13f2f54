package loss

import "math"

// Absolute is |y − p|, which fits the median.
type Absolute struct{}

func (Absolute) Name() string { return "absolute" }

func (Absolute) Profile() Profile {
	return Profile{Measure: Measure{Name: "mae"}, Penalty: inverseScale}
}

func (Absolute) Traits() Traits { return Traits{MaxSlope: 1} }

func (Absolute) Value(y, p float64) float64 { return math.Abs(y - p) }

func (Absolute) Derivatives(y, p float64) (slope, curvature float64) { return vee(y-p, -1, 1) }

func (Absolute) Dual(y, a float64) float64 { return a * y }

func (Absolute) DualRange(float64) (low, high float64) { return -1, 1 }

func (Absolute) DualStep(y, a, p, q float64) float64 { return clamp(a+(y-p)/q, -1, 1) }

func (Absolute) Kinks() int { return 1 }

func (Absolute) Kink(y float64, _ int) (at, low, high float64) { return y, -1, 1 }

func (Absolute) sealed() {}
