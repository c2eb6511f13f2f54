package loss

// Squared is ½(y − p)²: least squares, or with a penalty ridge regression and the lasso.
type Squared struct{}

func (Squared) Name() string { return "squared" }

func (Squared) Profile() Profile {
	return Profile{Measure: Measure{Name: "rmse"}, Family: &Family{HasDispersion: true}}
}

func (Squared) Traits() Traits { return Traits{MaxSlope: infinity, MaxCurvature: 1} }

func (Squared) Value(y, p float64) float64 { return (y - p) * (y - p) / 2 }

func (Squared) Derivatives(y, p float64) (slope, curvature float64) { return p - y, 1 }

func (Squared) Dual(y, a float64) float64 { return a * (y - a/2) }

func (Squared) DualRange(float64) (low, high float64) { return -infinity, infinity }

func (Squared) DualStep(y, a, p, q float64) float64 { return a + (y-p-a)/(1+q) }

func (Squared) sealed() {}
