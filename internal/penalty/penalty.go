// Package penalty defines what large weights cost a model:
//
//	g(w) = Σⱼ fⱼ·(λ/2·wⱼ² + λ₁·|wⱼ|),
//
// plus +Inf wherever a weight has a forbidden sign. The factors fⱼ are usually 1. A weight
// whose factor is 0 is free, as an intercept is.
package penalty

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A Penalty is a convex function g of the weights, without the intercepts.
type Penalty struct {
	// L2 is λ, and L1 is λ₁.
	L2, L1 float64

	// factors and signs have one for each weight, or are nil.
	factors []float64
	signs   []int8
	// free lists the weights whose factor is 0, and leastFactor is that of the others.
	free        []int
	leastFactor float64
}

// New returns the penalty l2/2·‖w‖² + l1·‖w‖₁.
func New(l2, l1 float64) Penalty { return Penalty{L2: l2, L1: l1, leastFactor: 1} }

// WithSigns also keeps each weight to the side of 0 that its sign has. A sign of 0 allows both.
func (g Penalty) WithSigns(signs []int8) Penalty {
	if len(signs) > 0 {
		g.signs = signs
	}
	return g
}

// WithFactors gives each weight its factor.
func (g Penalty) WithFactors(factors []float64) Penalty {
	if !g.GivesBound() || !slices.ContainsFunc(factors, func(f float64) bool { return f != 1 }) {
		return g
	}
	if slices.Max(factors) == 0 {
		return g.Unpenalised()
	}
	g.factors, g.leastFactor = factors, math.Inf(1)
	for j, f := range factors {
		if f == 0 {
			g.free = append(g.free, j)
		} else {
			g.leastFactor = min(g.leastFactor, f)
		}
	}
	return g
}

// Unpenalised returns the penalty that has only g's signs.
func (g Penalty) Unpenalised() Penalty { return New(0, 0).WithSigns(g.signs) }

// Subset returns the penalty whose weight k is this one's weights[k].
func (g Penalty) Subset(weights []int) Penalty {
	subset := Penalty{L2: g.L2, L1: g.L1, leastFactor: g.leastFactor}
	for k, j := range weights {
		if g.signs != nil {
			subset.signs = append(subset.signs, g.signs[j])
		}
		if g.factors != nil {
			subset.factors = append(subset.factors, g.factors[j])
		}
		if g.Factor(j) == 0 {
			subset.free = append(subset.free, k)
		}
	}
	return subset
}

// Factor returns fⱼ.
func (g *Penalty) Factor(j int) float64 {
	if g.factors == nil {
		return 1
	}
	return g.factors[j]
}

// HasFactors reports whether any is not 1.
func (g Penalty) HasFactors() bool { return g.factors != nil }

// Free lists the weights whose factor is 0.
func (g Penalty) Free() []int { return g.free }

// LeastL1 returns the least λ₁fⱼ of a weight that is not free.
func (g Penalty) LeastL1() float64 { return g.L1 * g.leastFactor }

// IsSmooth reports whether no weight has a kink.
func (g Penalty) IsSmooth() bool { return g.L1 == 0 && g.signs == nil }

// IsNone reports whether the penalty is 0 everywhere.
func (g Penalty) IsNone() bool { return g.IsSmooth() && g.L2 == 0 }

// GivesBound reports whether a dual point can prove anything. With no penalty at all, the
// conjugate is +Inf after the least error in v.
func (g Penalty) GivesBound() bool { return g.L2 > 0 || g.L1 > 0 }

// Value returns g(w).
func (g Penalty) Value(w []float64) float64 { return g.RidgeProduct(w, w)/2 + g.KinksValue(w) }

// KinksValue returns the part of g(w) that is not smooth.
func (g Penalty) KinksValue(w []float64) (sum float64) {
	if g.IsSmooth() {
		return 0
	}
	if g.factors == nil && g.signs == nil {
		return g.L1 * floats.Norm(w, 1)
	}
	for j, weight := range w {
		if weight != 0 {
			sum += g.Kink(j).Value(weight)
		}
	}
	return sum
}

// Ridge returns λfⱼ, the curvature in weight j.
func (g *Penalty) Ridge(j int) float64 { return g.L2 * g.Factor(j) }

// RidgeProduct returns Σ λfⱼ·aⱼbⱼ.
func (g Penalty) RidgeProduct(a, b []float64) (sum float64) {
	if g.factors == nil {
		return g.L2 * floats.Dot(a, b)
	}
	for j, f := range g.factors {
		sum += f * a[j] * b[j]
	}
	return g.L2 * sum
}

// AddRidge adds multiple·λfⱼ·vⱼ to each outⱼ. The vector v may go on to its intercepts.
func (g Penalty) AddRidge(out []float64, multiple float64, v []float64) {
	if g.factors == nil {
		floats.AddScaled(out, multiple*g.L2, v[:len(out)])
	}
	for j, f := range g.factors {
		out[j] += multiple * g.L2 * f * v[j]
	}
}

// Kink returns the kink of weight j.
func (g *Penalty) Kink(j int) Kink {
	slope := g.L1 * g.Factor(j)
	switch {
	case g.signs == nil || g.signs[j] == 0:
		return Kink{-slope, slope}
	case g.signs[j] > 0:
		return Kink{math.Inf(-1), slope}
	}
	return Kink{-slope, math.Inf(1)}
}
