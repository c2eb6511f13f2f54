package loss

import (
	"cmp"
	"math"
)

// Tweedie is e^(βp)/β + y·e^(−αp)/α, for α = Power − 1 and β = 2 − Power. It is for amounts
// y ≥ 0 that are often exactly 0, such as the total of a policy's claims. It predicts e^p.
type Tweedie struct {
	// Power lies between 1, which is the Poisson loss, and 2, which is the Gamma. By default it is 1.5.
	Power float64
}

const usualPower = 1.5

func (Tweedie) Name() string { return "tweedie" }

func (l Tweedie) Profile() Profile {
	alpha, beta := l.Exponents()
	return Profile{
		Domain:  NonNegative,
		Measure: Measure{Name: "tweedie_deviance", Deviance: true},
		Family:  &Family{Power: 1 + alpha, HasDispersion: true},
		Parameter: &Parameter{
			Name: "power", Help: "tweedie: the variance grows as the mean to the power `p`, between 1 and 2 (default 1.5)",
			Value: l.Power, Above: 1, Below: 2,
			Default: func(Target) float64 { return usualPower },
			With:    func(power float64) Loss { return Tweedie{power} },
		},
		// The loss is proportional to the target's unit to the power β.
		Penalty: func(t Target) float64 { return math.Pow(cmp.Or(t.Mean(), 1), beta) },
	}
}

func (Tweedie) Traits() Traits { return Traits{Link: Log, MaxSlope: infinity, MaxCurvature: infinity} }

// Exponents returns α and β.
func (l Tweedie) Exponents() (alpha, beta float64) {
	if l.Power == 0 {
		l.Power = usualPower
	}
	return l.Power - 1, 2 - l.Power
}

// terms returns e^(βp) and y·e^(−αp), whose difference is the slope.
func (l Tweedie) terms(y, p float64) (rising, falling float64) {
	alpha, beta := l.Exponents()
	if y > 0 { // as it seldom is
		falling = y * exp(-alpha*p)
	}
	return exp(beta * p), falling
}

func (l Tweedie) Value(y, p float64) float64 {
	alpha, beta := l.Exponents()
	rising, falling := l.terms(y, p)
	return rising/beta + falling/alpha
}

func (l Tweedie) Derivatives(y, p float64) (slope, curvature float64) {
	alpha, beta := l.Exponents()
	rising, falling := l.terms(y, p)
	return rising - falling, beta*rising + alpha*falling
}

func (Tweedie) DualRange(y float64) (low, high float64) {
	if y == 0 {
		return -infinity, 0
	}
	return -infinity, infinity
}

func (l Tweedie) Dual(y, a float64) float64 {
	if _, beta := l.Exponents(); y == 0 {
		return Poisson{}.Dual(0, a) / beta
	}
	p := l.scoreOf(y, a)
	return l.Value(y, p) + a*p
}

// scoreOf returns the p at which the slope is −a, for y > 0. With a on whichever side keeps both
// positive, that is e^(βp) + a = y·e^(−αp). The logarithms of the sides differ by a function that is
// monotone, nearly straight, and convex or concave, so Newton's method converges from anywhere.
func (l Tweedie) scoreOf(y, a float64) float64 {
	const (
		// A step this short leaves an error of about its square, and Dual feels only the square of that.
		shortStep = 1e-5
		mostSteps = 100
	)
	alpha, beta := l.Exponents()
	p := math.Log(y)
	switch {
	case a == 0:
		return p
	case a > 0:
		p = min(p, math.Log(y/a)/alpha)
	default:
		p = max(p, math.Log(-a)/beta)
	}
	for range mostSteps {
		rising, falling := l.terms(y, p)
		left, right := rising+max(0, a), falling-min(0, a)
		step := math.Log(left/right) / (beta*rising/left + alpha*falling/right)
		if p -= step; !(math.Abs(step) > shortStep) {
			break
		}
	}
	return p
}

// DualStep takes the loss's curvature to be the most that it can be between p and the score of a.
// There one term has risen and the other fallen, and they differ by a.
func (l Tweedie) DualStep(y, a, p, q float64) float64 {
	alpha, beta := l.Exponents()
	rising, falling := l.terms(y, p)
	curvature := beta * max(rising, falling-a)
	if y > 0 {
		curvature += alpha * max(falling, rising+a)
	}
	_, high := l.DualRange(y)
	return min(high, a+(falling-rising-a)/(1+q*curvature))
}

func (Tweedie) sealed() {}
