package penalty

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// elasticNet is λ/2·‖w‖² + λ₁‖w‖₁, which for λ = 0 is the lasso. Its conjugate is
// Σ max(0, |vⱼ| − λ₁)²/2λ.
type elasticNet struct{ l2, l1 float64 }

func (e elasticNet) Value(w []float64) float64 {
	return ridge(e.l2).Value(w) + e.l1*floats.Norm(w, 1)
}

func (e elasticNet) Ridge() float64       { return e.l2 }
func (e elasticNet) Height() float64      { return e.l1 }
func (elasticNet) IsSmooth() bool         { return false }
func (e elasticNet) Kink(int) Kink        { return Kink{-e.l1, e.l1} }
func (e elasticNet) Subset([]int) Penalty { return e }

func (e elasticNet) Conjugate(v Estimate) float64 {
	if e.Shrinkage(v) == 1 {
		return 0
	}
	if e.l2 == 0 {
		return math.Inf(1)
	}
	square := 0.0
	for j := range v.V {
		if excess := v.size(j) - e.l1; !(excess <= 0) {
			square += excess * excess
		}
	}
	return conjugateOfParabola(e.l2, math.Sqrt(square)+v.Radius)
}

func (e elasticNet) Shrinkage(v Estimate) float64 {
	largest := 0.0
	for j := range v.V {
		if size := v.size(j); !(size <= largest) { // so that a NaN is kept
			largest = max(largest, size)
		}
	}
	return e.l1 / max(e.l1, largest+v.Radius)
}
