package solver

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/loss"
)

// This file is a row's loss for any number of scores, for the code that need
// not be fast enough to care which.

// scoreRow sets z to a row's scores.
func (t *task) scoreRow(z []float64, x kernel.Row, w []float64) {
	kernel.DotWide(z, x, w)
	for k, b := range t.intercepts(w) {
		z[k] += b
	}
}

// rowLoss returns the loss at some scores. It may overwrite scratch, which may be
// the scores themselves.
func (t *task) rowLoss(y float64, scores, scratch []float64) float64 {
	if t.Scores > 1 {
		return loss.Softmax{}.Probabilities(scratch, int(y), scores)
	}
	return t.Loss.Value(y, scores[0])
}

func (t *task) rowDual(y float64, a []float64) float64 {
	if t.Scores > 1 {
		return loss.Softmax{}.Dual(int(y), a)
	}
	return t.Loss.Dual(y, a[0])
}

// rowAlpha sets a to −ℓ′ at some scores, which may be a itself.
func (t *task) rowAlpha(a []float64, y float64, scores []float64) {
	if t.Scores > 1 {
		loss.Softmax{}.Probabilities(a, int(y), scores)
		loss.Softmax{}.DualAt(a, int(y), a)
		return
	}
	slope, _ := t.Loss.Derivatives(y, scores[0])
	a[0] = -slope
}

// margin returns how far a row's scores favour its own class.
func (t *task) margin(y float64, scores []float64) float64 {
	if t.Scores == 1 {
		return y * scores[0]
	}
	least := math.Inf(1)
	for class, score := range scores {
		if class != int(y) {
			least = min(least, scores[int(y)]-score)
		}
	}
	return least
}

func (t *task) marginRange(scores perRow) (least, most float64) {
	least, most = math.Inf(1), math.Inf(-1)
	for at, p := range t.all() {
		for i, y := range p.y {
			margin := t.margin(y, scores[at][i*t.Scores:][:t.Scores])
			least, most = min(least, margin), max(most, margin)
		}
	}
	return least, most
}

// leastLoss returns a row's loss under a perfect fit. It is 0 but for Poisson.
func (t *task) leastLoss(y float64) float64 { return t.Loss.Dual(y, 0) }

func (t *task) meanLoss(scores perRow) float64 {
	return t.sum(func(at int, p *part) (sum float64) {
		scratch := make([]float64, t.Scores)
		for i, y := range p.y {
			sum += t.share(p, i) * t.rowLoss(y, scores[at][i*t.Scores:][:t.Scores], scratch)
		}
		return sum
	})
}

// setAlpha sets each row's dual value to −ℓ′ at its scores.
func (t *task) setAlpha(alpha, scores perRow) {
	k := t.Scores
	t.each(func(at int, p *part) {
		for i, y := range p.y {
			t.rowAlpha(alpha[at][i*k:][:k], y, scores[at][i*k:][:k])
		}
	})
}

func (t *task) penalty(w []float64) float64 {
	w = t.penalised(w)
	penalty := t.L2 / 2 * floats.Dot(w, w)
	if t.L1 > 0 {
		penalty += t.L1 * floats.Norm(w, 1)
	}
	return penalty
}
