package cg

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/matrix"
)

// flatShare is the share of the preconditioner's curvature below which a direction counts as flat.
const flatShare = 1e-12

// An Iteration is the method of conjugate gradients, for any symmetric matrix A and preconditioner M.
type Iteration struct {
	// Solution is x, and Residual is r = right − A·x. The caller sets both before Run.
	Solution, Residual []float64
	// Preconditioned is M⁻¹r, once Run has returned.
	Preconditioned []float64
	// Decreases has how far each iteration of the last Run lowered xᵀAx/2 − right·x.
	Decreases       []float64
	search, product []float64
}

// NewIteration returns an iteration that improves a vector of a matrix's weights.
func NewIteration(x *matrix.Matrix, solution []float64) Iteration {
	return Iteration{Solution: solution, Residual: x.NewWeights(), Preconditioned: x.NewWeights(), search: x.NewWeights(), product: x.NewWeights()}
}

// Run iterates while goesOn says so, given rᵀM⁻¹r and the iterations so far. It also stops at
// a direction that is flat. The function precondition multiplies a vector by M⁻¹ in place.
func (it *Iteration) Run(multiply func(out, v []float64), precondition func(v []float64), goesOn func(size float64, used int) bool) (used int, isFlat bool) {
	r, z, d, product := it.Residual, it.Preconditioned, it.search, it.product
	it.Decreases = it.Decreases[:0]
	for last := 0.0; ; used++ {
		copy(z, r)
		precondition(z)
		size := floats.Dot(r, z)
		if !goesOn(size, used) {
			return used, false
		}
		if used == 0 {
			copy(d, z)
		} else {
			floats.AddScaledTo(d, z, size/last, d)
		}
		multiply(product, d)
		curvature := floats.Dot(d, product)
		if !(curvature > flatShare*size) {
			return used, true
		}
		kernel.AddScaled(it.Solution, size/curvature, d)
		kernel.AddScaled(r, -size/curvature, product)
		last, it.Decreases = size, append(it.Decreases, size*size/curvature/2)
	}
}

// Remaining estimates how much further the iterations would lower that. The decrease over the latest half of them is a little less
// than what remained before those (Strakoš and Tichý 2002).
func (it *Iteration) Remaining() float64 {
	const fewest = 10
	if len(it.Decreases) < fewest {
		return math.Inf(1)
	}
	return floats.Sum(it.Decreases[len(it.Decreases)/2:])
}
