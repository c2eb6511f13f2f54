package loss

// SquaredHinge is max(0, 1 − y·p)².
type SquaredHinge struct{}

func (SquaredHinge) Name() string { return "squared-hinge" }

func (SquaredHinge) Profile() Profile { return Profile{} }

func (SquaredHinge) Traits() Traits {
	return Traits{Classes: true, MaxSlope: infinity, MaxCurvature: 2}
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

func (SquaredHinge) Dual(y, a float64) float64 { return y*a - a*a/4 }

func (SquaredHinge) DualRange(y float64) (low, high float64) { return marginRange(y, infinity) }

func (SquaredHinge) DualStep(y, a, p, q float64) float64 {
	alpha := y * a
	return y * max(0, alpha+(1-y*p-alpha/2)/(q+0.5))
}

func (SquaredHinge) sealed() {}
