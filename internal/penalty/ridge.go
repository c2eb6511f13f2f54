package penalty

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// ridge is λ/2·‖w‖². Its conjugate is ‖v‖²/2λ.
type ridge float64

func (r ridge) Value(w []float64) float64 { return float64(r) / 2 * floats.Dot(w, w) }
func (r ridge) Ridge() float64            { return float64(r) }
func (ridge) IsSmooth() bool              { return true }
func (ridge) Kink(int) Kink               { return Kink{} }
func (r ridge) Subset([]int) Penalty      { return r }
func (ridge) Shrinkage(Estimate) float64  { return 0 }

func (r ridge) Conjugate(v Estimate) float64 {
	square := floats.Dot(v.V, v.V)
	for j, err := range v.Errors {
		square += err * (2*math.Abs(v.V[j]) + err)
	}
	return conjugateOfParabola(float64(r), math.Sqrt(square)+v.Radius)
}

// conjugateOfParabola returns that of λ/2·‖w‖² at a vector of a given length.
func conjugateOfParabola(lambda, length float64) float64 {
	if length == 0 {
		return 0
	}
	return length * length / (2 * lambda)
}
