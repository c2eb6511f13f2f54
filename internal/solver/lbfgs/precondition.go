package lbfgs

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/matrix/hessian"
	"github.com/descent/descent/internal/solver/cg"
	"github.com/descent/descent/internal/solver/objective"
)

const (
	// denseBudget is how many features have their whole Hessian, for one score. Its matrix
	// is then about as quick to send as a round is to start.
	denseBudget = 1500

	// interceptRidge is the share of λ that the intercept gets, in case the rows give it no curvature.
	interceptRidge = 1e-6
)

// DenseFeatures returns a good Problem.Dense. Each score has a matrix, so more scores get fewer.
func DenseFeatures(shape matrix.Shape) int {
	const manyScores = 16 // from here on the matrices' total size stays about the same
	scores := float64(shape.Scores)
	return min(shape.Features, int(denseBudget/math.Pow(scores, 0.25)/math.Sqrt(max(1, scores/manyScores))))
}

// renewPreconditioner makes one from the present round's curvature.
func (m *lbfgs) renewPreconditioner() {
	sums, p := m.here.sums, &m.preconditioner
	*p = cg.Preconditioner{Shape: m.Shape, Dense: m.Dense}
	entry := func(ofRows float64, weight int) float64 {
		if weight >= m.Features*m.Scores {
			return ofRows + interceptRidge*m.Ridge
		}
		return ofRows + m.Ridge
	}
	var factors [][]float64
	for score, ofRows := range sums.Hessians {
		h := kernel.PaddedMatrix(slices.Clone(ofRows), m.Dense+1, m.Dense+1)
		hessian.CoverDiagonal(h, p.Gather(sums.Diagonal, score))
		p.Factor(h, score, m.Intercept, entry, parallel.Threads(0))
		factors = append(factors, h.Data)
	}
	p.UseFactors(factors)
	var means []float64
	if m.Intercept {
		means = slices.Clone(sums.Means)
	}
	p.SetDiagonal(slices.Clone(sums.Diagonal), means, entry)
	ofFeatures, totals := m.Penalised(sums.Means), m.Intercepts(sums.Means)
	m.meanNorm = floats.Dot(ofFeatures, ofFeatures) / (floats.Dot(totals, totals) + objective.Tiny)
}

// precondition multiplies v by the preconditioner's inverse.
func (m *lbfgs) precondition(v []float64) {
	m.preconditioner.Solve(v)
	m.RemoveLevels(v)
	if !m.Intercept {
		clear(m.Intercepts(v))
	}
}
