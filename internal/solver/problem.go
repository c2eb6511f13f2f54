// Package solver minimises a penalised mean loss over a data set, and proves how
// close to the optimum it came.
//
// With cᵢ the share of row i in the total weight, the problem and its dual are
//
//	P(w, b) = Σ cᵢ·ℓ(yᵢ, w·xᵢ + b) + λ/2·‖w‖² + λ₁‖w‖₁
//	D(a)    = Σ cᵢ·Dual(yᵢ, aᵢ) − Σ max(0, |vⱼ| − λ₁)²/2λ,
//
// where v = Σ cᵢaᵢxᵢ, and Σ cᵢaᵢ = 0 if b is free.
//
// D(a) ≤ P(w, b) for every a, w and b. One driver (Solve) decides when to stop
// and computes both sides; a method only supplies epochs that improve w, b and a.
package solver

import (
	"context"
	"slices"

	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/loss"
)

// A Problem is an objective to minimise. Its weights are laid out as
// kernel.Batch describes.
type Problem struct {
	// Data has at least one row, and none of weight 0.
	Data *block.Set
	// Target turns a label into the loss's y.
	Target func(label float64) float64
	// Scores is K, for each row. Above 1 the loss is the softmax, and y a class from 0.
	Scores    int
	Loss      loss.Loss
	L2, L1    float64
	Intercept bool
	Budget    Budget
}

// A part is a block with what the problem makes of its rows.
type part struct {
	*block.Block
	y     []float64
	norms []float64 // ‖xᵢ‖²; nil if every value is 1
}

// norm returns ‖x‖² for row i, which is x.
func (p *part) norm(i int, x kernel.Row) float64 {
	if p.norms == nil {
		return float64(x.Len())
	}
	return p.norms[i]
}

// A task is a problem made ready for passes over its rows.
type task struct {
	Problem
	ctx     context.Context // a task lives for one call
	threads int

	units
	memory
	parts          []part
	rows, features int
	entries        int
	double         bool      // the rows give the values as they were read
	perWeight      float64   // 1/Σs
	meanNorm       float64   // Σ cᵢ‖xᵢ‖²
	combination    []float64 // the certificate's v
	sweepers       []*sweeper
	work           *float64 // entries visited so far
}

func newTask(ctx context.Context, p Problem, threads int, work *float64) *task {
	t := &task{Problem: p, ctx: ctx, threads: threads, features: p.Data.Schema().Len(), work: work}
	for _, whole := range p.Data.All() {
		for b := range whole.Pieces(p.mostRowsInAPart()) {
			t.parts = append(t.parts, part{Block: b, y: b.Label})
			t.rows, t.entries = t.rows+b.Len(), t.entries+b.Entries()
		}
	}
	t.shareMemory()
	t.setTargets()
	var norms perRow
	if slices.ContainsFunc(t.parts, func(p part) bool { return !p.Binary() }) {
		norms = t.newPerRow(1)
	}
	sums := t.sums(func(at int, part *part) (sums [4]float64) {
		if !part.Binary() {
			part.norms = norms[at]
		}
		for i := range part.Len() {
			norm, weight := kernel.SquaredNorm(part.Row(i)), part.WeightOf(i)
			if part.norms != nil {
				part.norms[i] = norm
			}
			sums[0] += weight
			sums[1] += weight * norm
		}
		return sums
	})
	t.perWeight, t.meanNorm = 1/sums[0], sums[1]/sums[0]
	t.measureUnits()
	return t
}

// setTargets maps labels to y, sharing their memory if that changes nothing.
func (t *task) setTargets() {
	changed := t.sum(func(_ int, p *part) float64 {
		if slices.ContainsFunc(p.Label, func(label float64) bool { return t.Target(label) != label }) {
			return 1
		}
		return 0
	})
	if changed == 0 {
		return
	}
	y := t.newPerRow(1)
	t.each(func(at int, p *part) {
		for i, label := range p.Label {
			y[at][i] = t.Target(label)
		}
		p.y = y[at]
	})
}

// share returns cᵢ.
func (t *task) share(p *part, i int) float64 { return p.WeightOf(i) * t.perWeight }

// size returns the number of weights, intercepts included.
func (t *task) size() int { return (t.features + 1) * t.Scores }

// penalised returns the weights without the intercepts.
func (t *task) penalised(w []float64) []float64 { return w[:t.features*t.Scores] }

func (t *task) intercepts(w []float64) []float64 { return w[t.features*t.Scores:] }

// each calls do for every part, in parallel. Like every pass it does nothing
// once the context is done, and the driver then discards the epoch.
func (t *task) each(do func(at int, p *part)) {
	lanes := min(t.threads, len(t.parts))
	parallel.Each(lanes, func(lane int) { // the lanes of a sweep, whose caches hold the rows
		for at := lane; at < len(t.parts) && t.ctx.Err() == nil; at += lanes {
			t.touch(at)
			do(at, &t.parts[at])
		}
	})
}

// sums adds up a few terms from each part. It adds them in the parts' order, so
// the result does not depend on timing.
func (t *task) sums(terms func(at int, p *part) [4]float64) (total [4]float64) {
	partial := make([][4]float64, len(t.parts))
	t.each(func(at int, p *part) { partial[at] = terms(at, p) })
	for _, terms := range partial {
		for k, term := range terms {
			total[k] += term
		}
	}
	return total
}

func (t *task) sum(term func(at int, p *part) float64) float64 {
	return t.sums(func(at int, p *part) [4]float64 { return [4]float64{term(at, p)} })[0]
}
