package cg

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/kernel/linalg"
	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/solver/datafit"
	"github.com/descent/descent/internal/solver/objective"
)

// A preconditioner stands in for the matrix. With few features it is the Cholesky factor
// of the Hessian of a sample of rows, which undoes any scaling and correlation of the
// columns. With many it is the diagonal. The softmax has one for each class, as if the
// other classes' scores were fixed.

const (
	// diagonalShare is how much of the rows' diagonal is used. The whole would scatter the
	// many eigenvalues that sit at λ (Hsia, Chiang and Lin 2018).
	diagonalShare = 0.01
	// cancellation is the share of a second moment that is left when a variance rounds to 0.
	cancellation = 1e-14
	// jitter is added to a Hessian's diagonal, as a share of it, to keep the factor finite.
	jitter = 1e-13
	// flatCurvature is assumed of the rows where they have none, and neither has the penalty.
	flatCurvature = 1e-6
)

// A diagonal is taken about the columns' means, if there is an intercept to absorb those.
type diagonal struct{ entries, means []float64 }

// factors has one for each score, laid out by kernel.NewMatrix. It is empty while the diagonal serves.
type factors [][]float64

func (f factors) solveCost() float64 {
	if len(f) == 0 {
		return 0
	}
	return float64(len(f[0]) / 2)
}

func (s *System) sampleSize() float64  { return s.x.SampleSize(s.curved.Count(), s.state.Growth) }
func (s *System) factorsCost() float64 { return s.x.FactoredHessiansCost(s.sampleSize()) }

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
		return s.o.Penalty.Ridge() + s.Extra[weight]
	}
	return s.o.Penalty.Ridge()
}

// orFlat returns a diagonal entry, or what stands in for it if it is 0.
func (s *System) orFlat(entry float64, weight int) float64 {
	if entry == 0 {
		return flatCurvature*s.x.Moments()[weight] + objective.Tiny
	}
	return entry
}

func (s *System) buildDiagonal() {
	d, k := &s.diagonal, s.x.Scores
	s.diagonalIsCurrent = true
	d.entries = s.x.ColumnSums(s.curved, true, s.curvatureOf)
	if s.o.Intercept {
		d.means = s.x.ColumnSums(s.curved, false, s.curvatureOf)
	} else if d.means == nil {
		d.means = s.x.NewWeights()
	}
	share := diagonalShare
	if s.Extra != nil { // no eigenvalues are left at λ
		share = 1
	}
	totals := slices.Clone(s.x.Intercepts(d.entries))
	for feature := range s.x.Features + 1 {
		for score, total := range totals {
			j := feature*k + score
			if total == 0 || feature == s.x.Features {
				d.means[j] = 0
			} else {
				d.means[j] /= total
			}
			variance := max(d.entries[j]-total*d.means[j]*d.means[j], cancellation*d.entries[j])
			d.entries[j] = s.orFlat(s.ownCurvature(j)+share*variance, j)
		}
	}
}

func (s *System) buildFactors() {
	x, size := s.x, s.sampleSize()
	x.AddWork(x.FactoredHessiansCost(size))
	s.factors = nil
	s.enough = 0 // it was in another measure
	s.state.Spent, s.state.FreshIterations = 0, 0

	isWhole := int(size) >= s.curved.Count()
	var trueDiagonal []float64
	if !isWhole {
		trueDiagonal = x.ColumnSums(s.curved, true, s.curvatureOf)
	}
	distinct := x.Scores
	if s.classesAreAlike() {
		distinct = 1
	}
	samples := make([][]matrix.Term, distinct)
	for score := range samples {
		samples[score] = x.Sample(s.curved, size, func(at, i int) float64 { return s.curvatureOf(at, i, score) }, &s.state.Random)
	}
	if distinct > 1 && s.o.Penalty.Ridge() == 0 {
		x.Moments() // now, since the threads below may need them
	}
	built, threads := make(factors, distinct), max(1, x.Threads/distinct)
	parallel.For(x.Threads, distinct, func(_, score int) {
		h := x.Hessian(samples[score], threads)
		x.CoverDiagonal(h, trueDiagonal, score)
		s.completeHessian(h, score)
		linalg.Factor(h, threads)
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

// completeHessian adds to the rows' part of one score's Hessian all the rest.
func (s *System) completeHessian(h kernel.Matrix, score int) {
	for j := range h.Rows {
		row, weight := h.Row(j), j*s.x.Scores+score
		row[j] = s.orFlat((1+jitter)*row[j]+s.ownCurvature(weight), weight)
		if !s.o.Intercept && j < s.x.Features {
			row[s.x.Features] = 0
		}
	}
}

// precondition sets z to M⁻¹·r.
func (s *System) precondition(z, r []float64) {
	switch {
	case s.rowSpace != nil:
		s.solveInRowSpace(z, r)
	case len(s.factors) > 0:
		s.solveByFactors(z, r)
	default:
		s.divideByDiagonal(z, r)
	}
	s.restrict(z)
}

// divideByDiagonal goes through the weights in their order in memory, with all the scores at once.
func (s *System) divideByDiagonal(z, r []float64) {
	means, entries := s.diagonal.means[:len(z)], s.diagonal.entries[:len(z)]
	intercepts := s.x.Intercepts(r)
	shifts := make([]float64, len(intercepts))
	score := 0
	for j := range z {
		z[j] = (r[j] - intercepts[score]*means[j]) / entries[j]
		shifts[score] += means[j] * z[j]
		score++
		if score == len(shifts) {
			score = 0
		}
	}
	floats.Sub(s.x.Intercepts(z), shifts)
}

func (s *System) solveByFactors(z, r []float64) {
	s.x.AddWork(s.factors.solveCost())
	k, n := s.x.Scores, s.x.Features+1
	parallel.For(s.x.Threads, k, func(_, score int) {
		own := make([]float64, n)
		for j := range own {
			own[j] = r[j*k+score]
		}
		linalg.Solve(kernel.PaddedMatrix(s.factors[score], n, n), own)
		for j := range own {
			z[j*k+score] = own[j]
		}
	})
}
