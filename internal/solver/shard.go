package solver

import (
	"context"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/loss"
)

// This file is one shard's part in a problem whose rows lie on many machines.

// An Ask is what a round wants to know of a smooth loss at some weights.
type Ask struct {
	Loss             string
	Features, Scores int
	Intercept        bool
	TotalWeight      float64

	Weights []float64
	// Double asks for the rows as they were read.
	Double bool
	// Curvature asks for the Hessian's diagonal, and for all of it among the first
	// Dense features and the intercept.
	Curvature bool
	Dense     int
	// Imbalance, if not nil, is what an earlier round found at these weights. It asks
	// for the dual point to be balanced, and valued.
	Imbalance []float64
}

// AnswerBytes returns about the size of the Sums.
func (a Ask) AnswerBytes() int {
	if a.Curvature {
		return 8 * a.Scores * (3*a.Features + a.Dense*a.Dense/2)
	}
	return 8 * a.Scores * a.Features
}

// Sums are over some rows, with a = −ℓ′ and h = ℓ″.
type Sums struct {
	Loss, Dual float64
	// Combination is Σ cᵢaᵢxᵢ, and Imbalance what balancing a depends on.
	Combination, Imbalance []float64
	// Slack and Moved, which come with Dual, bound what rounding did to Loss and to Combination.
	Slack float64
	Moved []float64
	// Means is Σ cᵢhᵢxᵢ, Diagonal the same of squares, and Hessians has a matrix for each score.
	Means, Diagonal []float64
	Hessians        [][]float64
}

// Add adds the sums of other rows, for the same Ask.
func (s *Sums) Add(o *Sums) {
	s.Loss, s.Dual = s.Loss+o.Loss, s.Dual+o.Dual
	floats.Add(s.Combination, o.Combination)
	s.Slack += o.Slack
	floats.Add(s.Moved, o.Moved)
	floats.Add(s.Imbalance, o.Imbalance)
	floats.Add(s.Means, o.Means)
	floats.Add(s.Diagonal, o.Diagonal)
	for score, h := range s.Hessians {
		floats.Add(h, o.Hessians[score])
	}
}

// Answer returns the sums of some rows, whose labels are their y. It depends on nothing else.
func Answer(ctx context.Context, rows *block.Set, ask Ask) (*Sums, error) {
	l, err := loss.Parse(ask.Loss)
	if err != nil {
		return nil, err
	}
	p := Problem{Data: rows, Target: func(y float64) float64 { return y }, Scores: ask.Scores, Loss: l, Intercept: ask.Intercept}
	t := newTask(ctx, p, 1, new(float64))
	if ask.Double {
		t.useDouble()
	}
	share := 1 / (t.perWeight * ask.TotalWeight)
	t.perWeight = 1 / ask.TotalWeight

	sums, scores, alpha, curvature := &Sums{Combination: t.newWeights()}, make([]float64, kernel.BatchRows*t.Scores), t.newPerRow(t.Scores), t.newPerRow(t.Scores)
	terms, balance := t.smoothTerms(), t.balancer(ask.Imbalance)
	t.sweep(sweep{in: ask.Weights, out: sums.Combination, visit: func(at int, p *part, rows []int32, z []float64) {
		first := int(rows[0])
		a := alpha[at][first*t.Scores:][:len(z)]
		value, _ := terms.differentiate(at, first, append(scores[:0], z...), a, curvature[at][first*t.Scores:][:len(z)], z)
		sums.Loss += value
		balance(z, p.y[first:], a)
		t.weigh(p, rows, z, 1)
	}})
	if sums.Imbalance = t.imbalance(alpha); ask.Imbalance != nil {
		sums.Dual = t.meanDual(alpha, balance, 1)
		all := t.newPerRow(t.Scores)
		t.score(all, ask.Weights)
		sums.Slack, sums.Moved = t.tightRounding(ask.Weights, alpha, all, balance, false)
	}
	if ask.Curvature {
		s := &system{task: t, SystemState: &SystemState{Curvature: curvature}}
		sums.Means, sums.Diagonal = t.columnSums(nil, false, s.curvatureOf), t.columnSums(nil, true, s.curvatureOf)
		sums.Hessians = t.denseHessians(ask, curvature, share)
	}
	return sums, context.Cause(ctx)
}

// denseHessians estimates them from a sample of a shard that has some share of all the rows.
func (t *task) denseHessians(ask Ask, curvature perRow, share float64) (hessians [][]float64) {
	features := make([]uint32, ask.Dense)
	for j := range features {
		features[j] = uint32(j)
	}
	narrow := newTask(t.ctx, t.on(t.Data.Columns(features, t.spare(), 1)), 1, new(float64))
	narrow.perWeight = t.perWeight
	s := newSystem(narrow, &SystemState{Random: *rand.NewPCG(0, 4), Curvature: curvature})
	s.reset()
	// A round costs a pass or two in any case, so the sample may cost as much.
	length := float64(narrow.entries)/float64(t.rows) + 1
	size := max(20*float64(ask.Dense+10)*share, max(2e7, t.passCost())/narrow.outerCost(length)/float64(t.Scores))
	for score := range t.Scores {
		h := kernel.NewMatrix(ask.Dense+1, ask.Dense+1)
		narrow.addOuterProducts(h, s.sampleRows(min(size, float64(t.rows)), score), 1)
		for j := range h.Rows {
			clear(h.Row(j)[:j]) // zeros are cheap to send
		}
		hessians = append(hessians, h.Data)
	}
	return hessians
}
