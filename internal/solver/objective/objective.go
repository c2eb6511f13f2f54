// Package objective is the function that a fit minimises: rows × loss × penalty.
//
// With cᵢ the share of row i in the total weight, it is
//
//	P(w, b) = Σ cᵢ·ℓ(yᵢ, w·xᵢ + b + oᵢ) + g(w),
//
// where the offsets oᵢ are usually 0.
package objective

import (
	"cmp"
	"math"
	"slices"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/penalty"
	"github.com/descent/descent/internal/solver/datafit"
	"github.com/descent/descent/loss"
)

// An Objective is P.
type Objective struct {
	X       *matrix.Matrix
	Loss    datafit.Loss
	Penalty penalty.Penalty
	// Intercept says that b is free. Otherwise it is 0.
	Intercept bool
	Units
}

// Units are the sizes of things in an objective. Methods set their constants by
// them, and so behave alike whatever the target is measured in.
type Units struct {
	// Centre is the intercept to start from, and Baseline the objective there, with w = 0.
	Centre, Baseline float64
	// Least is the objective of a perfect fit with no penalty.
	Least float64
	// Curvature is a typical ℓ″ or, for a loss with kinks, a typical slope over a typical residual.
	Curvature float64
}

// Tiny keeps a divisor from being 0, and is too small to matter otherwise.
const Tiny = 1e-300

// Scale returns what a gap is measured against near a given objective.
func (u Units) Scale(objective float64) float64 {
	const (
		// floor is a share of the baseline. Without it the gap of a perfect fit could never close.
		floor = 1e-8
		// rounding is the share of Least that is lost when it is subtracted.
		rounding = 1e-10
	)
	return max(objective-u.Least, floor*(u.Baseline-u.Least), rounding*math.Abs(u.Least))
}

// New returns an objective, with its units measured.
func New(x *matrix.Matrix, l datafit.Loss, g penalty.Penalty, intercept bool) *Objective {
	o := &Objective{X: x, Loss: l, Penalty: g, Intercept: intercept}
	traits := l.Traits()
	o.Curvature = traits.MaxCurvature
	switch {
	case !traits.Classes:
		o.measureTarget()
	case x.HasOffsets():
		if intercept {
			o.Centre = -o.meanOverRows(func(_, offset float64) float64 { return offset })
		}
		o.measureBaseline()
		o.Curvature = cmp.Or(o.Curvature, 1) // a margin is 1 wide, however well the offsets do by themselves
	default:
		zeros := make([]float64, l.Scores())
		o.Baseline = l.Value(1, zeros, zeros) // every class has the same loss there
	}
	if o.Curvature == 0 {
		o.Curvature = 1 / max(o.Baseline, Tiny)
	}
	return o
}

func (o *Objective) measureTarget() {
	l, link := o.Loss.Scalar(), o.Loss.Traits().Link
	mean := o.X.Sum(func(_ int, p *matrix.Part) float64 { return RowsOf(p).Sum(p.Y) })
	if link == loss.Log {
		const leastMean = 1e-100 // with no counts at all, as near to 0 as a score should come
		mean = max(mean, leastMean)
		_, o.Curvature = l.Derivatives(mean, link.Score(mean))
		o.Least = o.meanOverRows(func(y, _ float64) float64 { return o.Loss.Least(y) })
	}
	if o.Intercept {
		o.Centre = link.Score(mean)
	}
	if o.Intercept && o.X.HasOffsets() { // so that the predictions have the targets' mean
		o.Centre -= link.Score(o.meanOverRows(func(_, offset float64) float64 { return link.Mean(offset) }))
	}
	o.measureBaseline()
}

func (o *Objective) measureBaseline() {
	o.Baseline = o.X.Sum(func(_ int, p *matrix.Part) (sum float64) {
		scores := slices.Repeat([]float64{o.Centre}, kernel.BatchRows)
		for from := 0; from < p.Len(); from += len(scores) {
			rows := RowsOf(p).Slice(from, min(from+len(scores), p.Len()))
			for i := 0; p.Offset != nil && i < len(rows.Y); i++ {
				scores[i] = o.Centre + p.Offset[from+i]
			}
			sum += o.Loss.SumValues(rows, scores)
		}
		return sum
	})
}

func (o *Objective) meanOverRows(f func(y, offset float64) float64) float64 {
	return o.X.Sum(func(_ int, p *matrix.Part) (sum float64) {
		for i, y := range p.Y {
			sum += p.WeightOf(i) * f(y, p.OffsetOf(i))
		}
		return sum * p.PerWeight
	})
}

// Select returns the objective in which only some features may have weights. The
// arguments and the second result are those of Matrix.Select.
func (o *Objective) Select(features []uint32, vectors int) (narrow *Objective, free func()) {
	var weights []int
	for _, j := range features {
		for score := range o.X.Scores {
			weights = append(weights, int(j)*o.X.Scores+score)
		}
	}
	narrow = new(*o)
	narrow.Penalty = o.Penalty.Subset(weights)
	narrow.X, free = o.X.Select(features, vectors)
	return narrow, free
}

// SetToStart sets w to 0, with the intercept at the centre.
func (u Units) SetToStart(w []float64) {
	clear(w)
	w[len(w)-1] = u.Centre
}

// FixIntercepts zeroes a vector's part along intercepts that the objective lacks.
func (o *Objective) FixIntercepts(v []float64) {
	if !o.Intercept {
		clear(o.X.Intercepts(v))
	}
}

// FreeSlopes returns a gradient's elements for the intercepts and the other free weights, in the intercepts' units.
func (o *Objective) FreeSlopes(w, gradient []float64) []float64 {
	slopes := slices.Clone(o.X.Intercepts(gradient))
	for _, j := range o.Penalty.Free() {
		slopes = append(slopes, o.Penalty.Kink(j).Violation(w[j], gradient[j])/o.X.TypicalValue())
	}
	return slopes
}

// MayBeSingular reports whether the Hessian may be, since some features have no penalty.
func (o *Objective) MayBeSingular() bool { return !o.Penalty.GivesBound() || o.Penalty.Free() != nil }

// RowsOf returns a part's targets and weights.
func RowsOf(p *matrix.Part) datafit.Rows {
	return datafit.Rows{Y: p.Y, Weights: p.Weight, PerWeight: p.PerWeight}
}

// RowsIn returns those of a batch of consecutive rows.
func RowsIn(b matrix.Batch) datafit.Rows {
	first := int(b.Rows[0])
	return RowsOf(b.Part).Slice(first, first+len(b.Rows))
}

// MeanLoss returns the first term of P, given the rows' scores.
func (o *Objective) MeanLoss(scores matrix.PerRow) float64 {
	return o.X.Sum(func(at int, p *matrix.Part) float64 { return o.Loss.SumValues(RowsOf(p), scores[at]) })
}

// PenaltyAt returns the second term of P.
func (o *Objective) PenaltyAt(w []float64) float64 { return o.Penalty.Value(o.X.Penalised(w)) }

// Value returns P, and leaves the scores of w in scores.
func (o *Objective) Value(w []float64, scores matrix.PerRow) float64 {
	o.X.Score(scores, w)
	return o.MeanLoss(scores) + o.PenaltyAt(w)
}

// SetAlpha sets each row's dual values to −ℓ′ at its scores.
func (o *Objective) SetAlpha(alpha, scores matrix.PerRow) {
	k := o.X.Scores
	o.X.Each(func(at int, p *matrix.Part) {
		for i, y := range p.Y {
			o.Loss.DualAt(alpha[at][i*k:][:k], y, scores[at][i*k:][:k])
		}
	})
}

// MarginRange returns the least and the greatest change that a step makes to the rows' margins. It passes over any row that is
// so far on its own side that it has no loss to lose.
func (o *Objective) MarginRange(scores, step matrix.PerRow) (least, most float64) {
	const saturated = 200
	least, most = math.Inf(1), math.Inf(-1)
	k := o.X.Scores
	for at, p := range o.X.All() {
		for i, y := range p.Y {
			if o.Loss.Margin(y, scores[at][i*k:][:k]) < saturated {
				change := o.Loss.Margin(y, step[at][i*k:][:k])
				least, most = min(least, change), max(most, change)
			}
		}
	}
	return least, most
}

// Separates reports whether the weights that give some scores put every row on its own class's side,
// with no help from the offsets. Scaling them up would then lower the loss for ever.
func (o *Objective) Separates(scores matrix.PerRow) bool {
	k := o.X.Scores
	for at, p := range o.X.All() {
		for i, y := range p.Y {
			if !(o.Loss.Margin(y, scores[at][i*k:][:k]) > y*p.OffsetOf(i)) {
				return false
			}
		}
	}
	return true
}

// InterceptNorm returns the square of a feature that a stochastic method can use for the
// intercept, given as a share of a typical row's square. A longer feature slows every step and
// shakes every score; a shorter one slows the intercept. Under a strong penalty the rows
// move w so little that it can be far longer than they are.
func (o *Objective) InterceptNorm(share, typicalNorm float64) float64 {
	if !o.Intercept {
		return 0
	}
	return max(share*typicalNorm, o.Penalty.L2*math.Sqrt(float64(o.X.Rows))/o.Curvature)
}

// HarmonicNorm returns the typical ‖x‖² of the rows that hold the intercept in place. Those are the short ones, which cannot fit
// themselves by their own features: with w free, row i resists a change of its score in proportion to 1/(‖xᵢ‖² + λ/cᵢℓ″).
func (o *Objective) HarmonicNorm() float64 {
	floor := o.Penalty.L2 * float64(o.X.Rows) / o.Curvature
	return min(o.X.MeanNorm, 1/o.X.Sum(func(_ int, p *matrix.Part) (sum float64) {
		const stride = 8 // a sample is close enough
		for i := 0; i < p.Len(); i += stride {
			sum += float64(min(stride, p.Len()-i)) * p.Share(i) / (p.Norm(i) + floor)
		}
		return sum
	}))
}
