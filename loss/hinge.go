package loss

// Hinge is max(0, 1 − y·p): the support vector machine's loss.
type Hinge struct{}

func (Hinge) Name() string { return "hinge" }

func (Hinge) Profile() Profile { return Profile{} }

func (Hinge) Traits() Traits { return Traits{Classes: true, MaxSlope: 1} }

func (Hinge) Value(y, p float64) float64 { return max(0, 1-y*p) }

func (Hinge) Dual(y, a float64) float64 { return y * a }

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

func (Hinge) sealed() {}
