package loss

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// Softmax is what the logistic loss becomes with a score for each of several
// classes: ln Σ e^pₖ − p_y, for the row's class y. Its dual values are
// aₖ = [k = y] − πₖ, for probabilities π. Train with [Logistic] to get it.
type Softmax struct{}

// Name returns "softmax".
func (Softmax) Name() string { return "softmax" }

// Traits bounds the Euclidean norm of the gradient in the scores, and the
// largest eigenvalue of the Hessian (Böhning 1992).
func (Softmax) Traits() Traits {
	return Traits{Classes: true, Link: Logit, MaxSlope: math.Sqrt2, MaxCurvature: 0.5}
}

// Probabilities sets pi to the probabilities that scores p stand for, and returns
// the loss for class y. Both stay finite at any finite scores.
func (Softmax) Probabilities(pi []float64, y int, p []float64) (value float64) {
	top := floats.MaxIdx(p)
	most := p[top]
	own := p[y] // read now, since pi may be p
	others := 0.0
	for k, score := range p {
		pi[k] = exp(score - most)
		if k != top {
			others += pi[k]
		}
	}
	scale := 1 / (1 + others)
	for k := range pi {
		pi[k] *= scale
	}
	return most - own + log1p(others)
}

// DualAt sets a to the dual values that go with probabilities pi.
func (Softmax) DualAt(a []float64, y int, pi []float64) {
	wrong := 0.0 // summed, since 1 − π_y would round a small one away
	for k, chance := range pi {
		a[k] = -chance
		if k != y {
			wrong += chance
		}
	}
	a[y] = wrong
}

// Dual returns the entropy of the probabilities that a stands for.
func (Softmax) Dual(y int, a []float64) (entropy float64) {
	for k, x := range a {
		if k == y && x < 1 {
			entropy -= (1 - x) * log1p(-x)
		} else if k != y && x < 0 {
			entropy += x * math.Log(-x)
		}
	}
	return entropy
}

// DualStep sets change to a move of a towards the maximiser of
// Dual(y, x) − (x−a)·p − q/2·‖x−a‖². It goes along the line to the dual values of
// p, as far as the entropy's least curvature there shows to be uphill.
func (l Softmax) DualStep(change []float64, y int, a, p []float64, q float64) {
	l.Probabilities(change, y, p)
	l.DualAt(change, y, change)
	var entropy, square float64
	for k, goal := range change {
		d := goal - a[k]
		chance := -min(goal, a[k]) // the class's greatest probability along the line
		if k == y {
			chance++
		}
		change[k] = d
		square += d * d
		if chance > 0 {
			entropy += d * d / chance
		}
	}
	if entropy > 0 {
		floats.Scale(entropy/(entropy+0.8*q*square), change) // overshooting as Logistic does
	}
}
