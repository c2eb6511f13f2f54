package cg

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/kernel/linalg"
	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/matrix/hessian"
	"github.com/descent/descent/internal/solver/objective"
)

// With far fewer rows than features, the equations are better solved in the space of the rows, by
// Woodbury's identity. For E = λI + diag Extra, H = diag h and t = H·(X·z + b), they become
//
//	(H⁻¹ + X·E⁻¹·Xᵀ)·t = X·E⁻¹·r + b,  Σ tᵢ = r_b,  z = E⁻¹·(r − Xᵀt).
//
// That needs every hᵢ above 0, as in an interior point method, and λ above 0 to keep E⁻¹ in bounds.

// mostRows bounds the order of that matrix, as for one of the features.
const mostRows = 4096

// SuitsRowSpace reports whether a system with Extra would be solved in the space of its rows.
func SuitsRowSpace(o *objective.Objective) bool {
	x := o.X
	if o.Penalty.L2 == 0 || o.MayBeSingular() || x.Rows > mostRows || x.Rows >= x.Features || x.IsPaged() || !x.HasRoomForHessians(x.Rows) {
		return false
	}
	return !x.CanHoldHessians() || rowSpaceCost(x) < hessian.FactoredCost(x, float64(x.Rows))
}

func rowSpaceCost(x *matrix.Matrix) float64 {
	return float64(x.Rows)*x.PassCost()/2 + matrix.CholeskyCost(x.Rows)
}

// A rowSpace is a preconditioner that is exact but for rounding.
type rowSpace struct {
	rows []kernel.Row
	// inverse is E⁻¹, with 0 for the intercept.
	inverse []float64
	factor  kernel.Matrix
	// ofOnes is the matrix's inverse times a vector of ones.
	ofOnes []float64
}

func (s *System) buildRowSpace() {
	x := s.x
	x.AddWork(rowSpaceCost(x))
	r := &rowSpace{inverse: x.NewWeights(), factor: kernel.NewMatrix(x.Rows, x.Rows), ofOnes: slices.Repeat([]float64{1}, x.Rows)}
	for j := range x.Features {
		r.inverse[j] = 1 / s.ownCurvature(j)
	}
	for at, p := range x.All() {
		for i := range p.Len() {
			r.factor.Row(len(r.rows))[len(r.rows)] = 1 / s.Curvature[at][i]
			r.rows = append(r.rows, p.Row(i))
		}
	}
	scratch := make([][]float64, x.Threads)
	parallel.For(x.Threads, x.Rows, func(worker, i int) {
		if scratch[worker] == nil {
			scratch[worker] = make([]float64, x.Features)
		}
		scaled, own := scratch[worker], r.rows[i]
		for k := range own.Len() {
			j, value := own.Entry(k)
			scaled[j] = value * r.inverse[j]
		}
		for other := i; other < x.Rows; other++ {
			r.factor.Row(i)[other] += kernel.Dot(r.rows[other], scaled)
		}
		for k := range own.Len() {
			j, _ := own.Entry(k)
			scaled[j] = 0
		}
	})
	linalg.Factor(r.factor, x.Threads)
	linalg.Solve(r.factor, r.ofOnes)
	s.rowSpace, s.factorsAreCurrent = r, true
}

func (s *System) solveInRowSpace(z []float64) {
	residual := slices.Clone(z)
	r, last := s.rowSpace, s.x.Features
	s.x.AddWork(2*s.x.PassCost() + float64(len(r.rows)*len(r.rows)))
	floats.MulTo(z, r.inverse, residual)
	t := make([]float64, len(r.rows))
	for i, row := range r.rows {
		t[i] = kernel.Dot(row, z)
	}
	linalg.Solve(r.factor, t)
	intercept := 0.0
	if s.o.Intercept {
		intercept = (residual[last] - floats.Sum(t)) / floats.Sum(r.ofOnes)
		floats.AddScaled(t, intercept, r.ofOnes)
	}
	copy(z, residual)
	for i, row := range r.rows {
		kernel.Axpy(-t[i], row, z)
	}
	floats.Mul(z, r.inverse)
	z[last] = intercept
}
