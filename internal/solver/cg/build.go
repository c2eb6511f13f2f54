package cg

import (
	"slices"

	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/matrix/hessian"
	"github.com/descent/descent/internal/solver/datafit"
	"github.com/descent/descent/internal/solver/objective"
)

// This file builds a System's preconditioner. With few features it is the Cholesky factor of the Hessian
// of a sample of rows, which undoes any scaling and correlation of the columns. With many it is the diagonal.

const (
	// diagonalShare is how much of the rows' diagonal is used. The whole would scatter the
	// many eigenvalues that sit at λ (Hsia, Chiang and Lin 2018).
	diagonalShare = 0.01

	// flatCurvature is assumed of the rows where they have none, and neither has the penalty.
	flatCurvature = 1e-6
)

// factors has one for each score, laid out by kernel.NewMatrix. It is empty while the diagonal serves.
type factors [][]float64

func (f factors) solveCost() float64 {
	if len(f) == 0 {
		return 0
	}
	return float64(len(f[0]) / 2)
}

func (s *System) sampleSize() float64 {
	return hessian.SampleSize(s.x, s.curved.Count(), s.state.Growth)
}
func (s *System) factorsCost() float64 { return hessian.FactoredCost(s.x, s.sampleSize()) }

// curvatureOf returns a row's second derivative in one score.
func (s *System) curvatureOf(at, i, score int) float64 {
	return datafit.DiagonalOfHessian(s.Curvature[at][i*s.x.Scores+score], s.x.Parts[at].Share(i), s.x.Scores)
}

// ownCurvature returns the matrix's diagonal entry for a weight, without the rows' part.
func (s *System) ownCurvature(weight int) float64 {
	switch {
	case weight >= s.x.Features*s.x.Scores:
		return 0
	case s.Extra != nil:
		return s.o.Penalty.Ridge(weight) + s.Extra[weight]
	}
	return s.o.Penalty.Ridge(weight)
}

// entry returns a diagonal entry, given the rows' part, or what stands in for it if it is 0.
func (s *System) entry(ofRows float64, weight int) float64 {
	if entry := ofRows + s.ownCurvature(weight); entry != 0 {
		return entry
	}
	return flatCurvature*s.x.Moments()[weight] + objective.Tiny
}

func (s *System) buildDiagonal() {
	d := &s.diagonal
	*d, s.diagonalIsCurrent = Preconditioner{Shape: s.x.Shape}, true
	var sums []float64
	if s.o.Intercept {
		sums = s.x.ColumnSums(s.curved, false, s.curvatureOf)
	}
	d.SetDiagonal(s.x.ColumnSums(s.curved, true, s.curvatureOf), sums, func(ofRows float64, weight int) float64 {
		if s.Extra == nil { // which would leave no eigenvalues at λ
			ofRows *= diagonalShare
		}
		return s.entry(ofRows, weight)
	})
	d.SolveBlock = func(score int, intercept []float64) { intercept[0] /= s.x.Intercepts(d.Diagonal)[score] }
}

// whole returns the preconditioner that has a matrix for all the features.
func (s *System) whole() *Preconditioner {
	p := &Preconditioner{Shape: s.x.Shape, Dense: s.x.Features, Threads: s.x.Threads}
	p.UseFactors(s.factors)
	return p
}

func (s *System) buildFactors() {
	x, size := s.x, s.sampleSize()
	x.AddWork(hessian.FactoredCost(x, size))
	s.factors = nil
	s.enough = 0 // it was in another measure
	s.state.Spent, s.state.FreshIterations = 0, 0

	isWhole := int(size) >= s.curved.Count()
	var trueDiagonal []float64
	sum := hessian.Sum
	if !isWhole && s.Extra == nil && s.state.Growth <= sampleGrowth && !datafit.IsKinked(s.o.Loss) {
		sum = hessian.RoughSum
	}
	if !isWhole {
		trueDiagonal = x.ColumnSums(s.curved, true, s.curvatureOf)
	}
	distinct := x.Scores
	if s.classesAreAlike() {
		distinct = 1
	}
	samples := make([][]hessian.Term, distinct)
	for score := range samples {
		samples[score] = hessian.Sample(x, s.curved, size, func(at, i int) float64 { return s.curvatureOf(at, i, score) }, &s.state.Random)
	}
	if distinct > 1 && s.o.MayBeSingular() {
		x.Moments() // now, since the threads below may need them
	}
	built, threads := make(factors, distinct), max(1, x.Threads/distinct)
	parallel.For(x.Threads, distinct, func(_, score int) {
		h := sum(x, samples[score], threads)
		hessian.CoverDiagonal(h, s.whole().Gather(trueDiagonal, score))
		s.whole().Factor(h, score, s.o.Intercept, s.entry, threads)
		built[score] = h.Data
	})
	s.factors = slices.Repeat(built, x.Scores/distinct)
	s.factorsAreCurrent = true
	// Forming the matrix loses half of the digits, which iterations get back where they are wanted.
	s.factorsAreExact = isWhole && x.Scores == 1 && !x.IsDouble() && s.Extra == nil
}

// classesAreAlike reports whether every class has the same Hessian, as at w = 0.
func (s *System) classesAreAlike() bool {
	for at := range s.x.All() {
		for row := range slices.Chunk(s.Curvature[at], s.x.Scores) {
			if slices.Min(row) != slices.Max(row) {
				return false
			}
		}
	}
	return true
}

// precondition multiplies v by M⁻¹.
func (s *System) precondition(v []float64) {
	switch {
	case s.rowSpace != nil:
		s.solveInRowSpace(v)
	case len(s.factors) > 0:
		s.x.AddWork(s.factors.solveCost())
		s.whole().Solve(v)
	default:
		s.diagonal.Solve(v)
	}
	s.restrict(v)
}
