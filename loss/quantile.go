package loss

// Quantile is max(τ·r, (τ − 1)·r), for the residual r = y − p. It fits the τ-quantile.
type Quantile struct {
	// Tau is between 0 and 1. Training takes 0 to mean ½.
	Tau float64
}

func (Quantile) Name() string { return "quantile" }

func (l Quantile) Profile() Profile {
	return Profile{
		Measure: Measure{Name: "mean_loss", Coverage: true},
		Parameter: &Parameter{
			Name:    "quantile",
			Help:    "the quantile loss's `τ` (default 0.5)",
			Value:   l.Tau,
			Above:   0,
			Below:   1,
			Default: func(Target) float64 { return 0.5 },
			With:    func(tau float64) Loss { return Quantile{Tau: tau} },
		},
		Penalty: inverseScale,
	}
}

func (l Quantile) Traits() Traits { return Traits{MaxSlope: max(l.Tau, 1-l.Tau)} }

func (l Quantile) Value(y, p float64) float64 { return max(l.Tau*(y-p), (l.Tau-1)*(y-p)) }

func (l Quantile) Derivatives(y, p float64) (slope, curvature float64) {
	return vee(y-p, l.Tau-1, l.Tau)
}

func (Quantile) Dual(y, a float64) float64 { return a * y }

func (l Quantile) DualRange(float64) (low, high float64) { return l.Tau - 1, l.Tau }

func (l Quantile) DualStep(y, a, p, q float64) float64 { return clamp(a+(y-p)/q, l.Tau-1, l.Tau) }

func (Quantile) Kinks() int { return 1 }

func (l Quantile) Kink(y float64, _ int) (at, low, high float64) { return y, l.Tau - 1, l.Tau }

func (Quantile) sealed() {}
