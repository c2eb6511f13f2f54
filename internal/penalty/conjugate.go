package penalty

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// The conjugate of the penalty is g*(v) = max over w of v·w − g(w) = Σ max(0, |vⱼ| − λ₁fⱼ)²/2λfⱼ.
// It is finite only if vⱼ = 0 for every free weight. This file takes that for granted, and the certificate sees to it.

// An Estimate is a vector that is known only roughly. The true one is within Errors of V,
// element by element, and within a further Radius of that in length.
type Estimate struct {
	V      []float64
	Errors []float64 // nil if all are 0
	Radius float64
	// If W is not nil, the product of that further error with W is at most Along.
	W     []float64
	Along float64
}

// size returns the most that vⱼ can be from 0 on a side that weight j may take, but for the radius.
// Clipping the other side moves no two vectors further apart, so the radius still holds.
func (g *Penalty) size(v *Estimate, j int) float64 {
	size := math.Abs(v.V[j])
	if g.signs != nil && float64(g.signs[j])*v.V[j] < 0 {
		size = -size
	}
	if v.Errors != nil {
		size += v.Errors[j]
	}
	return size
}

// Conjugate returns the greatest that g*(v) can be. It may be +Inf.
func (g Penalty) Conjugate(v Estimate) float64 {
	switch {
	case g.Shrinkage(v) == 1:
		return 0
	case g.L2 == 0:
		return math.Inf(1)
	case g.IsSmooth() && g.factors == nil && v.Errors == nil:
		return g.conjugateOfRidge(v)
	}
	square := 0.0
	for j := range v.V {
		if f := g.Factor(j); f > 0 {
			if excess := g.size(&v, j) - g.L1*f; !(excess <= 0) { // so that a NaN is kept
				square += excess * excess / f
			}
		}
	}
	length := math.Sqrt(square) + v.Radius/math.Sqrt(g.leastFactor)
	return length * length / (2 * g.L2)
}

// conjugateOfRidge bounds ‖v‖²/2λ. Near the optimum v is about λw, so for an error e,
// v·e = λ·w·e + (v − λw)·e is far less than ‖v‖·‖e‖.
func (g Penalty) conjugateOfRidge(v Estimate) float64 {
	square := floats.Dot(v.V, v.V)
	product := math.Sqrt(square) * v.Radius
	if v.W != nil {
		apart := 0.0
		for j, w := range v.W {
			apart += (v.V[j] - g.L2*w) * (v.V[j] - g.L2*w)
		}
		product = min(product, g.L2*v.Along+math.Sqrt(apart)*v.Radius)
	}
	return (square + 2*product + v.Radius*v.Radius) / (2 * g.L2)
}

// Shrinkage returns the largest s ≤ 1 for which g*(s·v) is surely 0.
func (g Penalty) Shrinkage(v Estimate) float64 {
	if g.L1 == 0 {
		return 0
	}
	largest := g.L1
	for j := range v.V {
		if size, f := g.size(&v, j)+v.Radius, g.Factor(j); !(size <= largest*f) && f > 0 {
			largest = max(largest, size/f)
		}
	}
	return g.L1 / largest
}
