package lbfgs

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/kernel/linalg"
	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/solver/objective"
	"github.com/descent/descent/internal/solver/round"
)

const (
	// denseBudget is how many features have their whole Hessian, for one score. Its matrix
	// is then about as quick to send as a round is to start.
	denseBudget = 1500
	// escaped is the share of its true diagonal below which a rare feature escaped the shards' samples.
	escaped = 0.5
	// jitter is added to the diagonal, as a share of it, to keep the factor finite.
	jitter = 1e-12
	// interceptRidge is the share of λ that the intercept gets, in case the rows give it no curvature.
	interceptRidge = 1e-6
)

// DenseFeatures returns a good Problem.Dense. Each score has a matrix, so more scores get fewer.
func DenseFeatures(shape matrix.Shape) int {
	const manyScores = 16 // from here on the matrices' total size stays about the same
	scores := float64(shape.Scores)
	return min(shape.Features, int(denseBudget/math.Pow(scores, 0.25)/math.Sqrt(max(1, scores/manyScores))))
}

// A preconditioner has the whole Hessian among the first features, which are the most used
// and the ones that correlate. For the rest it has the diagonal about their means.
type preconditioner struct {
	Problem
	factors         []kernel.Matrix // for each score
	means, diagonal []float64
	// meanNorm is the square of the mean row's length.
	meanNorm float64
}

func newPreconditioner(problem Problem, sums *round.Sums) *preconditioner {
	p := &preconditioner{Problem: problem, means: slices.Clone(sums.Means), diagonal: slices.Clone(sums.Diagonal)}
	means, totals := p.Penalised(p.means), p.Intercepts(p.means)
	p.meanNorm = floats.Dot(means, means) / (floats.Dot(totals, totals) + objective.Tiny)
	for score, hessian := range sums.Hessians {
		p.factors = append(p.factors, p.factor(slices.Clone(hessian), score))
		p.centreDiagonal(score)
	}
	return p
}

// weight returns the weight that stands at some place in a score's dense block.
func (p *preconditioner) weight(place, score int) int {
	if place == p.Dense {
		place = p.Features
	}
	return place*p.Scores + score
}

func (p *preconditioner) factor(hessian []float64, score int) kernel.Matrix {
	h := kernel.PaddedMatrix(hessian, p.Dense+1, p.Dense+1)
	for place := range h.Rows {
		row, ridge := h.Row(place), p.Ridge
		if due := p.diagonal[p.weight(place, score)]; row[place] < escaped*due {
			row[place] = due
		}
		if place == p.Dense {
			ridge *= interceptRidge
		} else if !p.Intercept {
			row[p.Dense] = 0
		}
		row[place] += jitter*row[place] + ridge
	}
	linalg.Factor(h, parallel.Threads(0))
	return h
}

func (p *preconditioner) centreDiagonal(score int) {
	total := p.Intercepts(p.diagonal)[score]
	for j := p.Dense*p.Scores + score; j < p.Features*p.Scores; j += p.Scores {
		if p.Intercept && total > 0 {
			p.means[j] /= total
		} else {
			p.means[j] = 0
		}
		p.diagonal[j] = p.Ridge + max(0, p.diagonal[j]-total*p.means[j]*p.means[j])
	}
}

// solve multiplies v by the preconditioner's inverse.
func (p *preconditioner) solve(v []float64) {
	block := make([]float64, p.Dense+1)
	for score, factor := range p.factors {
		intercept, shift := p.Intercepts(v)[score], 0.0
		for j := p.Dense*p.Scores + score; j < p.Features*p.Scores; j += p.Scores {
			v[j] = (v[j] - intercept*p.means[j]) / p.diagonal[j]
			shift += p.means[j] * v[j]
		}
		for place := range block {
			block[place] = v[p.weight(place, score)]
		}
		linalg.Solve(factor, block)
		block[p.Dense] -= shift
		for place, x := range block {
			v[p.weight(place, score)] = x
		}
	}
	p.RemoveLevels(v)
	if !p.Intercept {
		clear(p.Intercepts(v))
	}
}
