package solver

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// knowledge is what a method already has of the two products in a certificate.
type knowledge int

const (
	nothing knowledge = iota
	// scored means that the scores of w are up to date.
	scored
	// linked means that λw is the float64 sum v = Σ cᵢaᵢxᵢ, so only the changes
	// that balancing makes need adding to it.
	linked
)

func (t *task) isPenalised() bool { return t.L2 > 0 || t.L1 > 0 }

// certify computes, in one pass, the objective at w and a lower bound on the
// optimum from the dual point alpha. The bound is −Inf if there is no penalty.
// It leaves w's scores in scores.
func (t *task) certify(w []float64, alpha, scores perRow, known knowledge) (objective, bound float64) {
	if !t.isPenalised() {
		if known != scored {
			t.score(scores, w)
		}
		return t.meanLoss(scores), math.Inf(-1)
	}
	balance, pass := t.balance(alpha), sweep{}
	if known != scored {
		pass.in = w
	}
	if known != linked || t.Intercept {
		if t.combination == nil {
			t.combination = t.newWeights()
		}
		pass.out = t.combination
	}
	pass.visit = func(at int, p *part, rows []int32, z []float64) {
		first := int(rows[0])
		if known != scored {
			copy(scores[at][first*t.Scores:], z)
		}
		a := alpha[at][first*t.Scores:][:len(z)]
		if balance(z, p.y[first:], a); known == linked {
			floats.Sub(z, a)
		}
		t.weigh(p, rows, z, 1)
	}
	t.sweep(pass)

	objective = t.meanLoss(scores) + t.penalty(w)
	if pass.out == nil {
		return objective, t.meanDual(alpha, balance, 1) - t.penalty(w) // ‖v‖²/2λ, for v = λw
	}
	v := t.penalised(t.combination)
	if known == linked {
		floats.AddScaled(v, t.L2, t.penalised(w))
	}
	return objective, t.dualValue(alpha, balance, v)
}

// dualValue returns D at a balanced dual point, given its v. With an L1 penalty
// it also tries the point shrunk until ‖v‖∞ ≤ λ₁, where the last term of D is 0
// even if λ is.
func (t *task) dualValue(alpha perRow, balance balancer, v []float64) float64 {
	if t.L1 == 0 {
		return t.meanDual(alpha, balance, 1) - floats.Dot(v, v)/(2*t.L2)
	}
	largest, excess := t.L1, 0.0
	for _, x := range v {
		if x = math.Abs(x); !(x <= t.L1) {
			largest, excess = max(largest, x), excess+(x-t.L1)*(x-t.L1)
		}
	}
	value := t.meanDual(alpha, balance, t.L1/largest)
	if t.L2 > 0 && excess > 0 {
		value = max(value, t.meanDual(alpha, balance, 1)-excess/(2*t.L2))
	}
	return value
}

// meanDual returns Σ cᵢ·Dual(yᵢ, shrink·aᵢ), with a balanced.
func (t *task) meanDual(alpha perRow, balance balancer, shrink float64) float64 {
	const rowsAtOnce = 64
	k := t.Scores
	return t.sum(func(at int, p *part) (sum float64) {
		scratch := make([]float64, rowsAtOnce*k)
		for first := 0; first < len(p.y); first += rowsAtOnce {
			y := p.y[first:min(first+rowsAtOnce, len(p.y))]
			a := scratch[:len(y)*k]
			balance(a, y, alpha[at][first*k:][:len(a)])
			floats.Scale(shrink, a)
			for i := range y {
				sum += t.share(p, first+i) * t.rowDual(y[i], a[i*k:][:k])
			}
		}
		return sum
	})
}
