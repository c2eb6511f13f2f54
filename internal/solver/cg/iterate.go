package cg

import (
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
	Preconditioned  []float64
	search, product []float64
}

// NewIteration returns an iteration that improves a vector of a matrix's weights.
func NewIteration(x *matrix.Matrix, solution []float64) Iteration {
	return Iteration{solution, x.NewWeights(), x.NewWeights(), x.NewWeights(), x.NewWeights()}
}

// Run iterates while goesOn says so, given rᵀM⁻¹r and the iterations so far. It also stops at
// a direction that is flat. The function precondition multiplies a vector by M⁻¹ in place.
func (it *Iteration) Run(multiply func(out, v []float64), precondition func(v []float64), goesOn func(size float64, used int) bool) (used int, isFlat bool) {
	r, z, d, product := it.Residual, it.Preconditioned, it.search, it.product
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
		last = size
	}
}
