// Package datafit gives the solver one view of every loss, whether a row has one score
// or, as with the softmax, several. Package loss has the formulas.
//
// A row has a target y, K scores p and K dual values a, which at the optimum are −ℓ′(p).
// The numbers of several rows follow each other.
package datafit

import (
	"iter"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/loss"
)

// A Loss is a convex function ℓ(y, p) of a row's scores.
type Loss interface {
	// Scores returns K.
	Scores() int
	// Traits has the length of the steepest gradient, and the largest curvature in any direction.
	Traits() loss.Traits
	// Scalar returns the loss of a single score, or nil if K is above 1. The
	// innermost loops call it directly.
	Scalar() loss.Loss

	// Value returns ℓ(y, p). It may overwrite scratch, which may be p itself.
	Value(y float64, p, scratch []float64) float64
	// Least returns the loss of a perfect fit.
	Least(y float64) float64
	// WorstRise returns the most that the loss can rise if each score moves by up to a distance.
	WorstRise(y float64, p, scratch []float64, distance float64) float64
	// Margin returns how far the scores favour the row's own class.
	Margin(y float64, p []float64) float64
	// Dual returns −ℓ*(−a), the row's term of the dual objective.
	Dual(y float64, a []float64) float64
	// DualAt sets a to −ℓ′(p). The two may be one slice.
	DualAt(a []float64, y float64, p []float64)
	// DualStep sets change to a move of a towards the maximiser of Dual(y, x) − (x−a)·p − q/2·‖x−a‖².
	DualStep(change []float64, y float64, a, p []float64, q float64)

	// SumValues returns Σ cᵢ·ℓ(yᵢ, pᵢ), and SumDuals returns Σ cᵢ·Dual(yᵢ, aᵢ).
	SumValues(rows Rows, p []float64) float64
	SumDuals(rows Rows, a []float64) float64
	// Differentiate returns SumValues, and sets the rows' derivatives. The slopes may take the place of p.
	Differentiate(rows Rows, p []float64, out Derivatives) float64
	// Along returns the first two derivatives of SumValues at p + step·u, in the step.
	Along(rows Rows, p, u []float64, step float64) (slope, curvature float64)

	// Confine moves any dual values that are outside the domain of Dual into it.
	Confine(y, a []float64)
	// Room sets a Curvature such that taking Hessian·z/cᵢ from a row's dual values keeps them
	// in that domain, for any small z.
	Room(rows Rows, a, curvature []float64)
	// Imbalance returns the sums over some rows that Balancer depends on. Those of
	// several sets of rows add up.
	Imbalance(rows Rows, a []float64) []float64
	// Balancer returns the change to a dual point that makes Σ cᵢaᵢ = 0.
	Balancer(imbalance []float64) Balancer
}

// Rows are the targets and weights of some rows.
type Rows struct {
	Y []float64
	// Weights is nil if all are 1. PerWeight turns a weight into a share of all the rows' total.
	Weights   []float64
	PerWeight float64
}

// Share returns cᵢ, a row's share of the total weight.
func (r Rows) Share(i int) float64 {
	if r.Weights == nil {
		return r.PerWeight
	}
	return r.Weights[i] * r.PerWeight
}

// Slice returns the rows in [from, to).
func (r Rows) Slice(from, to int) Rows {
	r.Y = r.Y[from:to]
	if r.Weights != nil {
		r.Weights = r.Weights[from:to]
	}
	return r
}

// batches yields the rows a few at a time, with the place of the first.
func (r Rows) batches() iter.Seq2[int, Rows] {
	return func(yield func(int, Rows) bool) {
		for from := 0; from < len(r.Y) && yield(from, r.Slice(from, min(from+kernel.BatchRows, len(r.Y)))); from += kernel.BatchRows {
		}
	}
}

// Sum returns Σ cᵢ·termsᵢ.
func (r Rows) Sum(terms []float64) float64 {
	if r.Weights == nil {
		return r.PerWeight * kernel.Sum(terms[:len(r.Y)])
	}
	return r.PerWeight * kernel.Inner(r.Weights, terms[:len(r.Y)])
}

// weigh sets each dstᵢ to cᵢ·termsᵢ.
func (r Rows) weigh(dst, terms []float64) {
	kernel.ScaleTo(dst[:len(r.Y)], r.PerWeight, terms[:len(r.Y)])
	for i, weight := range r.Weights {
		dst[i] *= weight
	}
}

// Derivatives hold K numbers of each kind for each row.
type Derivatives struct {
	// Alpha is −ℓ′, and Slope is cᵢ·ℓ′.
	Alpha, Slope []float64
	// Curvature is the h that gives the Hessian of cᵢ·ℓ in the row's scores. With one
	// score that is h itself. With several it is diag h − hhᵀ/cᵢ. It is nil if it is not wanted.
	Curvature []float64
}

// MultiplyHessian multiplies z by a row's Hessian, given its curvature and its share.
func MultiplyHessian(z, h []float64, share float64) {
	if len(z) == 1 {
		z[0] *= h[0]
		return
	}
	mean := 0.0
	for k := range z {
		mean += h[k] * z[k]
	}
	mean /= share
	for k := range z {
		z[k] = h[k] * (z[k] - mean)
	}
}

// DiagonalOfHessian returns a row's second derivative in one of a given number of scores, given that score's h.
func DiagonalOfHessian(h, share float64, scores int) float64 {
	if scores == 1 {
		return h
	}
	const rounding = 1e-16 // of 1 − π, for a probability that has been rounded to 1
	return h * max(rounding, 1-h/share)
}

// A Balancer sets out to the balanced dual values of some rows.
type Balancer func(out, y, a []float64)

// Unchanged is the Balancer of a problem with no intercept.
func Unchanged(out, _, a []float64) { copy(out, a) }

// IsKinked reports whether a loss is piecewise linear.
func IsKinked(l Loss) bool {
	_, kinked := l.Scalar().(loss.PiecewiseLinear)
	return kinked
}
