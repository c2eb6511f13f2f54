// Package round is one exchange with a problem whose rows lie on many machines. The driver
// sends an Ask to every shard of the rows, and adds up their Sums.
package round

import (
	"context"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/matrix/hessian"
	"github.com/descent/descent/internal/penalty"
	"github.com/descent/descent/internal/solver/certificate"
	"github.com/descent/descent/internal/solver/datafit"
	"github.com/descent/descent/internal/solver/objective"
	"github.com/descent/descent/loss"
)

// An Ask is what a round wants to know of a smooth loss at some weights.
type Ask struct {
	// Loss names a loss with no parameter. With several scores it is the softmax.
	Loss string
	matrix.Shape
	Intercept   bool
	TotalWeight float64

	Weights []float64
	// Double asks for the rows as they were read.
	Double bool
	// Curvature asks for the Hessian's diagonal, and for all of it among the first
	// Dense features and the intercept.
	Curvature bool
	Dense     int
	// Shrink, if not 0, asks instead for the sums of a certificate, at that multiple of the
	// dual point. Imbalance is then what an earlier round found at these weights.
	Shrink    float64
	Imbalance []float64
}

// AnswerBytes returns about the size of the Sums.
func (a Ask) AnswerBytes() int {
	switch {
	case a.Curvature:
		return 8 * a.Scores * (3*a.Features + a.Dense*a.Dense/2)
	case a.Shrink != 0:
		return 8 * a.Scores * 2 * a.Features
	}
	return 8 * a.Scores * a.Features
}

// Sums are over some rows, with a = −ℓ′ and h = ℓ″.
type Sums struct {
	Loss float64
	// Combination is Σ cᵢaᵢxᵢ, and Imbalance what balancing a depends on.
	Combination, Imbalance []float64

	// Means is Σ cᵢhᵢxᵢ, Diagonal the same of squares, and Hessians has a matrix for each score.
	Means, Diagonal []float64
	Hessians        [][]float64

	// For a certificate, Dual is the rows' part of D. Slack and Errors bound what rounding
	// did to Loss and to Combination, which then lacks the intercepts.
	Dual, Slack float64
	Errors      []float64
}

// Add adds the sums of other rows, for the same Ask.
func (s *Sums) Add(other *Sums) {
	s.Loss += other.Loss
	s.Dual += other.Dual
	s.Slack += other.Slack
	floats.Add(s.Combination, other.Combination)
	floats.Add(s.Imbalance, other.Imbalance)
	floats.Add(s.Means, other.Means)
	floats.Add(s.Diagonal, other.Diagonal)
	floats.Add(s.Errors, other.Errors)
	for score, h := range s.Hessians {
		floats.Add(h, other.Hessians[score])
	}
}

// Answer returns the sums of some rows, whose labels are their y. It depends on nothing else.
func Answer(ctx context.Context, rows *block.Set, ask Ask) (*Sums, error) {
	scalar, err := loss.Parse(ask.Loss)
	if err != nil {
		return nil, err
	}
	l := datafit.Of(scalar)
	if ask.Scores > 1 {
		l = datafit.Softmax(ask.Scores)
	}
	x := matrix.New(ctx, matrix.Source{Data: rows, Target: func(y float64) float64 { return y }, TotalWeight: ask.TotalWeight}, ask.Scores, 1)
	defer x.Close()
	if ask.Double {
		x.UseDouble()
	}
	// A shard's sums depend on there being a penalty, but not on its size.
	o := &objective.Objective{X: x, Loss: l, Penalty: penalty.New(1, 0), Intercept: ask.Intercept}
	if ask.Shrink != 0 {
		return sumCertificate(o, ask), x.Err()
	}
	return sumDerivatives(o, ask), x.Err()
}

func sumCertificate(o *objective.Objective, ask Ask) *Sums {
	scores, alpha := o.X.NewPerRow(ask.Scores), o.X.NewPerRow(ask.Scores)
	o.X.Score(scores, ask.Weights)
	o.SetAlpha(alpha, scores)
	rows := certificate.NewLocal(o, scores)
	rows.MoveTo(ask.Weights, alpha, ask.Imbalance)
	sums := &Sums{Loss: rows.Sum().Loss, Dual: rows.Dual(ask.Shrink)}
	slack, v := rows.Tighten() // a pass costs far less than the round that it may save
	sums.Slack, sums.Combination, sums.Errors = slack, v.V, v.Errors
	return sums
}

func sumDerivatives(o *objective.Objective, ask Ask) *Sums {
	x := o.X
	sums := &Sums{Combination: x.NewWeights()}
	alpha, curvature := x.NewPerRow(x.Scores), x.NewPerRow(x.Scores)
	scores := make([]float64, 0, kernel.BatchRows*x.Scores)
	x.Sweep(matrix.Pass{In: ask.Weights, Out: sums.Combination, Visit: func(b matrix.Batch) {
		out := datafit.Derivatives{Alpha: b.Of(alpha), Slope: b.Z, Curvature: b.Of(curvature)}
		sums.Loss += o.Loss.Differentiate(objective.RowsIn(b), append(scores, b.Z...), out)
		floats.Scale(-1, b.Z)
	}})
	sums.Imbalance = certificate.Imbalance(o, alpha)
	if ask.Curvature {
		h := func(at, i, score int) float64 {
			return datafit.DiagonalOfHessian(curvature[at][i*x.Scores+score], x.Parts[at].Share(i), x.Scores)
		}
		sums.Means, sums.Diagonal = x.ColumnSums(nil, false, h), x.ColumnSums(nil, true, h)
		sums.Hessians = denseHessians(x, ask.Dense, h)
	}
	return sums
}

const (
	// rowsPerFeature is the least that all the shards together sample for a Hessian.
	rowsPerFeature = 20
	// roundCost is the work that is not worth saving beside the delay of a round.
	roundCost = 2e7
)

// denseHessians estimates each score's Hessian among the first features.
func denseHessians(x *matrix.Matrix, features int, h func(at, i, score int) float64) (hessians [][]float64) {
	narrow, free := x.Select(matrix.First(features), 0)
	defer free()
	share := x.Sum(func(_ int, p *matrix.Part) (sum float64) {
		for i := range p.Len() {
			sum += p.Share(i)
		}
		return sum
	})
	// A round costs a pass or two in any case, so the sample may cost as much.
	affordable := max(roundCost, x.PassCost()) / hessian.TermCost(narrow) / float64(x.Scores)
	size := min(float64(x.Rows), max(rowsPerFeature*float64(features+1)*share, affordable))
	rows, random := narrow.NewRowLists(), rand.NewPCG(0, 4)
	for score := range x.Scores {
		sum := hessian.Sum(narrow, hessian.Sample(narrow, rows, size, func(at, i int) float64 { return h(at, i, score) }, random), 1)
		for j := range sum.Rows {
			clear(sum.Row(j)[:j]) // zeros are cheap to send
		}
		hessians = append(hessians, sum.Data)
	}
	return hessians
}
