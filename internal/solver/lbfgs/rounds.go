package lbfgs

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/matrix/hessian"
	"github.com/descent/descent/internal/penalty"
	"github.com/descent/descent/internal/solver/cg"
	"github.com/descent/descent/internal/solver/method"
	"github.com/descent/descent/internal/solver/objective"
	"github.com/descent/descent/internal/solver/round"
)

// denseBudget is how many features have their whole Hessian, for one score. Its matrix
// is then about as quick to send as a round is to start.
const denseBudget = 1500

// DenseFeatures returns a good round.Ask.Dense. Each score has a matrix, so more scores get fewer.
func DenseFeatures(shape matrix.Shape) int {
	const manyScores = 16 // from here on the matrices' total size stays about the same
	scores := float64(shape.Scores)
	return min(shape.Features, int(denseBudget/math.Pow(scores, 0.25)/math.Sqrt(max(1, scores/manyScores))))
}

// Rounds are the Function of rows on a cluster.
type Rounds struct {
	round.Ask
	Penalty penalty.Penalty
	// Make makes a round, unless the last has the answer. The method does not change what it returns.
	Make func(w []float64, curvature bool) (*round.Sums, error)
}

// Start returns the method, at some weights that it changes in place. With few features it renews the whole
// Hessian at every step, and is Newton's method.
func (r Rounds) Start(w []float64, goal func(objective float64) float64) (method.Method, error) {
	p := Problem{Shape: r.Shape, Penalty: r.Penalty, Intercept: r.Intercept, Weights: w, Function: r, Goal: goal, FirstRenewal: 1}
	p.AlwaysRenews = r.Dense == r.Features
	p.IsExact = p.AlwaysRenews && r.Scores == 1 && !r.Double // which features too nearly collinear for that need
	return start(p)
}

// Evaluate implements Function.
func (r Rounds) Evaluate(w []float64, curvature bool) (loss float64, gradient []float64, err error) {
	sums, err := r.Make(w, curvature)
	if err != nil {
		return 0, nil, err
	}
	return sums.Loss, floats.ScaleTo(make([]float64, len(w)), -1, sums.Combination), nil
}

// Factor implements Function.
func (r Rounds) Factor(w []float64) (Preconditioner, error) {
	sums, err := r.Make(w, true)
	if err != nil {
		return Preconditioner{}, err
	}
	p, entry := &cg.Preconditioner{Shape: r.Shape, Dense: r.Dense}, withRidge(r.Shape, r.Penalty)
	var factors [][]float64
	for score, ofRows := range sums.Hessians {
		h := kernel.PaddedMatrix(slices.Clone(ofRows), r.Dense+1, r.Dense+1)
		hessian.CoverDiagonal(h, p.Gather(sums.Diagonal, score))
		p.Factor(h, score, r.Intercept, entry, parallel.Threads(0))
		factors = append(factors, h.Data)
	}
	p.UseFactors(factors)
	var means []float64
	if r.Intercept {
		means = slices.Clone(sums.Means)
	}
	p.SetDiagonal(slices.Clone(sums.Diagonal), means, entry)
	ofFeatures, totals := r.Penalised(sums.Means), r.Intercepts(sums.Means)
	return Preconditioner{Solve: p.Solve, MeanNorm: floats.Dot(ofFeatures, ofFeatures) / (floats.Dot(totals, totals) + objective.Tiny)}, nil
}
