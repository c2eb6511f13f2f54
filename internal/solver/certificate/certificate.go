// Package certificate proves how close a fit is to the optimum. It trusts no method: it
// computes both sides from nothing but the weights w and a dual point a.
//
// Each loss is a maximum of lines, ℓ(y, p) = max over a of Dual(y, a) − a·p. Fixing one aᵢ
// for each row gives a function under the objective P, whose minimum is
//
//	D(a) = Σ cᵢ·Dual(yᵢ, aᵢ) − g*(v),  for v = Σ cᵢaᵢxᵢ,
//
// provided that vⱼ = 0 for the intercept and any other free weight. Here g* is the penalty's conjugate.
// So D(a) ≤ the optimum ≤ P(w, b), for any a, w and b.
//
// That is made true of the rows as they were read, and not just as they are stored. If a
// stored value is within ρ·|x| of the true one, then
//
//	a score is within  ρ·Σⱼ |wⱼxᵢⱼ|  ≤  ρ·‖w‖·‖xᵢ‖,  and
//	vⱼ is within       ρ·Σᵢ |cᵢaᵢxᵢⱼ|,  so v is within  ρ·Σᵢ ‖cᵢaᵢxᵢ‖.
package certificate

import (
	"math"

	"github.com/descent/descent/internal/penalty"
)

// A Certificate brackets the optimum.
type Certificate struct {
	// Objective is P on the rows as they are stored. On the rows as they were read, P is at
	// most Objective + Slack.
	Objective, Slack float64
	// Bound is at most the optimum. It is −Inf if there is no penalty.
	Bound float64
	// StoredGap is what the gap would be if nothing had been rounded.
	StoredGap float64
	// Combination is v. It is valid until the matrix's Scratch is next used, as by another certificate.
	Combination []float64
}

// Gap returns the most that the weights can be above the optimum.
func (c Certificate) Gap() float64 { return c.Objective + c.Slack - c.Bound }

// RoundingCost returns how much of the gap is owed to rounding.
func (c Certificate) RoundingCost() float64 {
	if math.IsInf(c.StoredGap, 1) {
		return c.Slack
	}
	return c.Gap() - c.StoredGap
}

// Rows give the sums over all the rows, wherever those are, at one w and one balanced a.
type Rows interface {
	// Sum makes the main pass.
	Sum() Sums
	// Dual returns Σ cᵢ·Dual(yᵢ, shrink·aᵢ).
	Dual(shrink float64) float64
	// RoughSlack returns a Slack that costs no pass. One below negligible is good enough.
	RoughSlack(negligible float64) float64
	// Tighten bounds the effects of rounding entry by entry, at the cost of a pass.
	Tighten() (slack float64, v penalty.Estimate)
}

// Sums are what the main pass finds.
type Sums struct {
	// Loss is Σ cᵢ·ℓᵢ.
	Loss float64
	// V is v, without the intercepts.
	V penalty.Estimate
}

// negligibleShare is the share of the goal below which rounding is not worth bounding more tightly.
const negligibleShare = 0.05

// Certify returns the certificate of some weights, which are without their intercepts. It
// tightens its allowance for rounding if only that keeps the gap from a goal, which may
// depend on the objective.
func Certify(rows Rows, g penalty.Penalty, w []float64, goalNear func(objective float64) float64) Certificate {
	sums := rows.Sum()
	c := Certificate{Objective: sums.Loss + g.Value(w), Bound: math.Inf(-1), StoredGap: math.Inf(1), Combination: sums.V.V}
	goal := goalNear(c.Objective)
	c.Slack = rows.RoughSlack(negligibleShare * goal)
	if !g.GivesBound() {
		if c.Slack > negligibleShare*goal {
			c.Slack, _ = rows.Tighten()
		}
		return c
	}
	dual := dualFunction{rows: rows, penalty: g, known: map[float64]float64{}}
	c.StoredGap = c.Objective - dual.value(penalty.Estimate{V: sums.V.V})
	c.Bound = dual.value(sums.V)
	if c.StoredGap <= goal && c.RoundingCost() > negligibleShare*goal && !(c.Gap() <= goalNear(c.Bound)) {
		var v penalty.Estimate
		c.Slack, v = rows.Tighten()
		c.Bound = max(c.Bound, dual.value(v))
	}
	return c
}

// A dualFunction is D along the ray through one dual point.
type dualFunction struct {
	rows    Rows
	penalty penalty.Penalty
	known   map[float64]float64 // the rows' part, by shrinkage
}

func (d dualFunction) rowsPart(shrink float64) float64 {
	if _, known := d.known[shrink]; !known {
		d.known[shrink] = d.rows.Dual(shrink)
	}
	return d.known[shrink]
}

// value returns the least that D can be at the dual point or, if that is better, at the
// point shrunk until g* is 0. Under the lasso only the second is finite.
func (d dualFunction) value(v penalty.Estimate) float64 {
	value := math.Inf(-1)
	if conjugate := d.penalty.Conjugate(v); conjugate < math.Inf(1) {
		value = d.rowsPart(1) - conjugate
	}
	if shrink := d.penalty.Shrinkage(v); 0 < shrink && shrink < 1 {
		value = max(value, d.rowsPart(shrink))
	}
	return value
}
