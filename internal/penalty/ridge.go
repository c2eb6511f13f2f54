package penalty

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// ridge is λ/2·‖w‖². Its conjugate is ‖v‖²/2λ.
type ridge float64

func (r ridge) Value(w []float64) float64 { return float64(r) / 2 * floats.Dot(w, w) }
func (r ridge) Ridge() float64            { return float64(r) }
func (ridge) Height() float64             { return 0 }
func (ridge) IsSmooth() bool              { return true }
func (ridge) Kink(int) Kink               { return Kink{} }
func (r ridge) Subset([]int) Penalty      { return r }
func (ridge) Shrinkage(Estimate) float64  { return 0 }

func (r ridge) Conjugate(v Estimate) float64 {
	square := floats.Dot(v.V, v.V)
	for j, err := range v.Errors {
		square += err * (2*math.Abs(v.V[j]) + err)
	}
	lambda, length := float64(r), math.Sqrt(square)
	conjugate := conjugateOfParabola(lambda, length+v.Radius)
	if v.W == nil || v.Errors != nil || lambda == 0 {
		return conjugate
	}
	// Near the optimum v is about λw, so for an error e, v·e = λ·w·e + (v − λw)·e is far less than ‖v‖·‖e‖.
	apart := 0.0
	for j, w := range v.W {
		apart += (v.V[j] - lambda*w) * (v.V[j] - lambda*w)
	}
	product := lambda*v.Along + math.Sqrt(apart)*v.Radius
	return min(conjugate, (square+2*product+v.Radius*v.Radius)/(2*lambda))
}

// conjugateOfParabola returns that of λ/2·‖w‖² at a vector of a given length.
func conjugateOfParabola(lambda, length float64) float64 {
	if length == 0 {
		return 0
	}
	return length * length / (2 * lambda)
}
