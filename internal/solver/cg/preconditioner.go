package cg

import (
	"slices"

	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/kernel/linalg"
	"github.com/descent/descent/internal/matrix"
)

const (
	// cancellation is the share of a second moment that is left when a variance rounds to 0.
	cancellation = 1e-14
	// jitter is added to a Hessian's diagonal, as a share of it, to keep the factor finite.
	jitter = 1e-13
)

// A Preconditioner stands in for a Hessian. It has a whole matrix for the intercept and the first Dense
// features, which are the most used and the ones that correlate, and a diagonal for the rest. The softmax
// has one for each class, as if the other classes' scores were fixed.
type Preconditioner struct {
	matrix.Shape
	Dense, Threads int
	// SolveBlock multiplies a score's dense weights, with the intercept last, by the inverse of their matrix.
	SolveBlock func(score int, v []float64)
	// Diagonal is taken about the columns' Means, which the intercept absorbs, unless those are nil.
	Diagonal, Means []float64
}

// SetDiagonal takes over Σ hᵢxᵢⱼ² and Σ hᵢxᵢⱼ for each weight. The second is nil if there is no intercept.
// The function entry turns the rows' part of a diagonal entry into the whole.
func (p *Preconditioner) SetDiagonal(squares, sums []float64, entry func(ofRows float64, weight int) float64) {
	p.Diagonal, p.Means = squares, sums
	totals := slices.Clone(p.Intercepts(squares))
	for feature := p.Dense; feature <= p.Features; feature++ {
		for score, total := range totals {
			j := feature*p.Scores + score
			variance := squares[j]
			if sums != nil && feature < p.Features && total > 0 {
				sums[j] /= total
				variance = max(variance-total*sums[j]*sums[j], cancellation*variance)
			}
			squares[j] = entry(variance, j)
		}
	}
}

// Weight returns the weight that stands at some place in a score's block.
func (p *Preconditioner) Weight(place, score int) int {
	if place == p.Dense {
		place = p.Features
	}
	return place*p.Scores + score
}

// Gather returns a score's block of a vector of all the weights, or nil for nil.
func (p *Preconditioner) Gather(all []float64, score int) (block []float64) {
	for place := 0; all != nil && place <= p.Dense; place++ {
		block = append(block, all[p.Weight(place, score)])
	}
	return block
}

// Factor completes the rows' part of a score's block, with entry as in SetDiagonal, and factors it in place.
func (p *Preconditioner) Factor(h kernel.Matrix, score int, intercept bool, entry func(ofRows float64, weight int) float64, threads int) {
	for place := range h.Rows {
		row := h.Row(place)
		row[place] = entry((1+jitter)*row[place], p.Weight(place, score))
		if !intercept && place < p.Dense {
			row[p.Dense] = 0
		}
	}
	linalg.Factor(h, threads)
}

// UseFactors sets SolveBlock, given the Data of each score's factor.
func (p *Preconditioner) UseFactors(factors [][]float64) {
	p.SolveBlock = func(score int, v []float64) { linalg.Solve(kernel.PaddedMatrix(factors[score], len(v), len(v)), v) }
}

// Solve multiplies v by the preconditioner's inverse.
func (p *Preconditioner) Solve(v []float64) {
	intercepts, shifts := p.Intercepts(v), make([]float64, p.Scores)
	for j, score := p.Dense*p.Scores, 0; j < p.Features*p.Scores; j++ {
		if p.Means == nil {
			v[j] /= p.Diagonal[j]
			continue
		}
		v[j] = (v[j] - intercepts[score]*p.Means[j]) / p.Diagonal[j]
		shifts[score] += p.Means[j] * v[j]
		if score++; score == p.Scores {
			score = 0
		}
	}
	parallel.For(max(1, p.Threads), p.Scores, func(_, score int) {
		block := p.Gather(v, score)
		p.SolveBlock(score, block)
		block[p.Dense] -= shifts[score]
		for place, value := range block {
			v[p.Weight(place, score)] = value
		}
	})
}
