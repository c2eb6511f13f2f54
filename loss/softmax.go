package loss

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/kernel"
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
	pi = pi[:len(p)]
	top, most := 0, p[0]
	for k, score := range p {
		if score > most {
			top, most = k, score
		}
	}
	own := p[y] // read now, since pi may be p
	for k, score := range p {
		pi[k] = score - most
	}
	kernel.Exp(pi)
	one := pi[top] // unless it is NaN
	pi[top] = 0
	others := kernel.Sum(pi)
	pi[top] = one
	kernel.ScaleTo(pi, 1/(1+others), pi)
	return most - own + log1p(others)
}

// DualAt sets a to the dual values that go with probabilities pi.
func (Softmax) DualAt(a []float64, y int, pi []float64) {
	kernel.ScaleTo(a[:len(pi)], -1, pi)
	a[y] = 0
	a[y] -= kernel.Sum(a[:len(pi)]) // summed, since 1 − π_y would round a small one away
}

// Dual returns the entropy of the probabilities that a stands for.
func (Softmax) Dual(y int, a []float64) (entropy float64) {
	if a[y] < 1 {
		entropy = -(1 - a[y]) * log1p(-a[y])
	}
	var logs [64]float64
	for _, others := range [...][]float64{a[:y], a[y+1:]} {
		for len(others) > 0 {
			n := min(len(others), len(logs))
			kernel.Log(kernel.ScaleTo(logs[:n], -1, others[:n]))
			entropy += kernel.Inner(logs[:n], others[:n])
			others = others[n:]
		}
	}
	return entropy
}

// greater is max for numbers that are at least 0, and a few times as fast, since their bits are in order.
func greater(a, b float64) float64 {
	return math.Float64frombits(uint64(max(int64(math.Float64bits(a)), int64(math.Float64bits(b)))))
}

// DualStep sets change to a move of a towards the maximiser of
// Dual(y, x) − (x−a)·p − q/2·‖x−a‖².
//
// There each probability has gone a share 1/(1 + q·mₖ) of the way to t·πₖ, where π is that of p,
// t keeps the sum at 1, and mₖ lies between the two ends. So rare classes go nearly all the way,
// however large q is. The move takes the greater end of the way to πₖ for mₖ, and is cut short
// where the entropy's least curvature along it no longer shows it to be uphill.
func (l Softmax) DualStep(change []float64, y int, a, p []float64, q float64) {
	const (
		overshoot = 0.8 // as Logistic does
		tiny      = 1e-300
	)
	pi := change[:len(a)]
	l.Probabilities(pi, y, p)
	chanceOf := func(k int) float64 {
		if k == y {
			return 1 - a[k]
		}
		return -a[k]
	}
	q *= overshoot
	var from, to float64
	for k, goal := range pi {
		chance := chanceOf(k)
		share := 1 / (1 + q*greater(chance, goal))
		from += share * chance
		to += share * goal
	}
	t := from / to
	var slope, curvature, others float64
	for k, goal := range pi {
		chance := chanceOf(k)
		way := t*goal - chance
		move := way / (1 + q*greater(chance, goal))
		relative := move / (greater(chance, t*goal) + tiny)
		slope += relative * way
		curvature += (relative + q*move) * move
		change[k] = -move
		if k != y {
			others += move
		}
	}
	change[y] = others // summed, since 1 − a_y would round a small move away
	if slope < curvature {
		floats.Scale(slope/curvature, change)
	}
}
