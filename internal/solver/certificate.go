package solver

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// certify computes, in one pass, the objective at w and a lower bound on the
// optimum from the dual point alpha. The bound is −Inf if there is no penalty.
// It leaves w's scores in scores.
//
// If linked, λw is already the float64 sum Σ cᵢaᵢxᵢ that the bound needs, so
// only the rows whose dual values are trimmed need adding to it.
func (t *task) certify(w []float64, alpha, scores perRow, linked bool) (objective, bound float64) {
	if t.L2 == 0 {
		t.score(scores, w)
		return t.meanLoss(scores), math.Inf(-1)
	}
	trim := t.balance(alpha)
	var v []float64
	if !linked || trim.sign != 0 {
		if t.combination == nil {
			t.combination = t.newWeights()
		}
		v = t.combination
	}
	duals := make([]float64, len(t.parts))
	t.sweep(sweep{in: w, out: v, visit: func(at int, p *part, rows []int32, z []float64) {
		copy(scores[at][rows[0]:], z)
		dual := 0.0
		for k, i := range rows {
			a, c := trim.apply(p.y[i], alpha[at][i]), t.share(p, int(i))
			if dual += c * t.Loss.Dual(p.y[i], a); linked {
				a -= alpha[at][i]
			}
			z[k] = c * a
		}
		duals[at] += dual
	}})
	penalty := t.penalty(w)
	conjugate := penalty // ‖v‖²/2λ, if v = λw
	if v != nil {
		if v = t.penalised(v); linked {
			floats.AddScaled(v, t.L2, t.penalised(w))
		}
		conjugate = floats.Dot(v, v) / (2 * t.L2)
	}
	return t.meanLoss(scores) + penalty, floats.Sum(duals) - conjugate
}

func (t *task) penalty(w []float64) float64 {
	w = t.penalised(w)
	return t.L2 / 2 * floats.Dot(w, w)
}

func (t *task) meanLoss(scores perRow) float64 {
	return t.sum(func(at int, p *part) (sum float64) {
		for i, score := range scores[at] {
			sum += t.share(p, i) * t.Loss.Value(p.y[i], score)
		}
		return sum
	})
}

// rowGap returns a row's part of the duality gap. It is never negative, and 0
// exactly if −a is a slope of the loss at p.
func (t *task) rowGap(y, a, p float64) float64 {
	return t.Loss.Value(y, p) - t.Loss.Dual(y, a) + a*p
}

// A trim restores Σ cᵢaᵢ = 0, which a free intercept demands of a dual point,
// by moving the values of the heavier sign towards 0. Values inside their range
// go first, since the dual is nearly flat in them.
type trim struct {
	dualRange func(y float64) (low, high float64)
	sign      float64 // the heavier one; 0 if nothing needs trimming
	ofRoom    float64 // the fraction of its room that each value gives up
	ofRest    float64 // the fraction of what then remains
}

// room returns how far a is from both 0 and the end of its range.
func (tr *trim) room(y, a float64) float64 {
	low, high := tr.dualRange(y)
	return max(0, min(math.Abs(a), a-low, high-a))
}

func (tr *trim) apply(y, a float64) float64 {
	if a*tr.sign <= 0 {
		return a
	}
	return (a - tr.sign*tr.ofRoom*tr.room(y, a)) * (1 - tr.ofRest)
}

func (t *task) balance(alpha perRow) *trim {
	tr := &trim{dualRange: t.Loss.DualRange}
	if !t.Intercept {
		return tr
	}
	sums := t.sums(func(at int, p *part) (sums [4]float64) {
		for i, a := range alpha[at] {
			side, c := 2*(math.Float64bits(a)>>63), t.share(p, i)
			sums[side] += c * math.Abs(a)
			sums[side+1] += c * tr.room(p.y[i], a)
		}
		return sums
	})
	excess, mass, room := sums[0]-sums[2], sums[0], sums[1]
	if tr.sign = 1; excess < 0 {
		tr.sign, excess, mass, room = -1, -excess, sums[2], sums[3]
	}
	switch {
	case excess == 0:
	case excess <= room:
		tr.ofRoom = excess / room
	default:
		tr.ofRoom, tr.ofRest = 1, min(1, (excess-room)/(mass-room))
	}
	return tr
}
