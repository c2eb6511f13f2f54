package solver

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// A certificate brackets the optimum of the rows as they were read.
type certificate struct {
	// objective is P at some weights, computed from the rows as they are stored.
	// On the rows as they were read, P is at most objective + slack.
	objective, slack float64
	// bound is at most the optimum, or −Inf if there is no penalty.
	bound float64
	// storedGap is what the gap would be if nothing had been rounded.
	storedGap float64
}

// roundingCost returns how much of the gap is owed to rounding.
func (c certificate) roundingCost() float64 {
	if math.IsInf(c.storedGap, 1) {
		return c.slack
	}
	return c.objective + c.slack - c.bound - c.storedGap
}

func (t *task) isPenalised() bool { return t.L2 > 0 || t.L1 > 0 }

// certify computes both sides in one pass, from nothing but w and the dual point
// alpha. It leaves w's scores in scores, and v in t.combination.
//
// It first allows for rounding by a rough bound that costs no pass. If only that
// stands between the gap and the tolerance, it spends a pass on a tight one.
func (t *task) certify(w []float64, alpha, scores perRow, tolerance float64) certificate {
	balance := unchanged
	pass := sweep{in: w}
	if t.isPenalised() {
		if t.combination == nil {
			t.combination = t.newWeights()
		}
		balance, pass.out = t.balance(alpha), t.combination
	}
	termLengths := make([]float64, len(t.parts)) // Σ ‖cᵢaᵢxᵢ‖
	pass.visit = func(at int, p *part, rows []int32, z []float64) {
		first := int(rows[0])
		copy(scores[at][first*t.Scores:], z)
		if pass.out != nil {
			balance(z, p.y[first:], alpha[at][first*t.Scores:][:len(z)])
			t.weigh(p, rows, z, 1)
			termLengths[at] += t.sumOfLengths(p, rows, z)
		}
	}
	t.sweep(pass)

	c := certificate{objective: t.meanLoss(scores) + t.penalty(w), bound: math.Inf(-1), storedGap: math.Inf(1)}
	goal := tolerance * t.scale(c.objective)
	dual := t.newDualFunction(alpha, balance)
	if t.isPenalised() {
		v, spread := t.penalised(t.combination), 0.0
		for at, length := range termLengths {
			spread += t.sumRounding(&t.parts[at], false) * length
		}
		c.storedGap, c.bound = c.objective-dual.value(v, 0), dual.value(v, spread)
	}
	c.slack = t.roughSlack(w, scores, goal)

	closeEnough := c.storedGap <= goal || !t.isPenalised()
	if closeEnough && c.roundingCost() > goal/100 && !(c.objective+c.slack-c.bound <= goal*(1-tolerance)) {
		var worst []float64
		c.slack, worst = t.tightRounding(w, alpha, scores, balance, t.double)
		if t.isPenalised() {
			if t.double {
				t.combination = t.compensatedCombination(alpha, balance)
			}
			for j, v := range t.combination {
				worst[j] += math.Abs(v)
			}
			c.bound = max(c.bound, dual.value(t.penalised(worst), 0))
		}
	}
	return c
}

// A dualFunction is D at one balanced dual point.
type dualFunction struct {
	*task
	alpha   perRow
	balance balancer
	whole   float64 // the rows' part of D, or NaN until it is needed
}

func (t *task) newDualFunction(alpha perRow, balance balancer) *dualFunction {
	return &dualFunction{t, alpha, balance, math.NaN()}
}

// value returns the least that D can be if its v is within some distance of the
// one given. With an L1 penalty it also tries the point shrunk until ‖v‖∞ ≤ λ₁,
// where the last term of D is 0 even if λ is.
func (d *dualFunction) value(v []float64, distance float64) float64 {
	if d.L1 == 0 {
		return d.unshrunk(math.Sqrt(floats.Dot(v, v)) + distance)
	}
	largest, excess := 0.0, 0.0
	for _, x := range v {
		x = math.Abs(x)
		if !(x <= largest) {
			largest = max(largest, x)
		}
		if x > d.L1 {
			excess += (x - d.L1) * (x - d.L1)
		}
	}
	largest += distance
	value := d.meanDual(d.alpha, d.balance, d.L1/max(d.L1, largest))
	if d.L2 > 0 && largest > d.L1 {
		value = max(value, d.unshrunk(math.Sqrt(excess)+distance))
	}
	return value
}

// unshrunk returns D, given the length of the part of v that exceeds λ₁.
func (d *dualFunction) unshrunk(excess float64) float64 {
	if math.IsNaN(d.whole) {
		d.whole = d.meanDual(d.alpha, d.balance, 1)
	}
	return d.whole - excess*excess/(2*d.L2)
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
