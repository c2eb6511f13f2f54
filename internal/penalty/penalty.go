// Package penalty defines what large weights cost a model.
//
// Every penalty is a sum over the weights of a parabola and a kink at 0:
//
//	g(w) = Σⱼ λ/2·wⱼ² + max(lowⱼ·wⱼ, highⱼ·wⱼ).
package penalty

import "math"

// A Penalty is a convex function g of the weights, without the intercepts.
type Penalty interface {
	// Value returns g(w).
	Value(w []float64) float64
	// Ridge returns λ, the curvature in every weight.
	Ridge() float64
	// Height returns λ₁, the least slope on either side of a kink.
	Height() float64
	// IsSmooth reports whether no weight has a kink.
	IsSmooth() bool
	// Kink returns the kink of weight j.
	Kink(j int) Kink
	// Subset returns the penalty whose weight k is this one's weights[k].
	Subset(weights []int) Penalty

	// Conjugate returns the greatest that g*(v) = max over w of v·w − g(w) can be.
	// It may be +Inf.
	Conjugate(v Estimate) float64
	// Shrinkage returns the largest s ≤ 1 for which g*(s·v) is surely 0.
	Shrinkage(v Estimate) float64
}

// New returns the penalty l2/2·‖w‖² + l1·‖w‖₁.
func New(l2, l1 float64) Penalty {
	if l1 == 0 {
		return ridge(l2)
	}
	return elasticNet{l2: l2, l1: l1}
}

// IsNone reports whether a penalty is 0 everywhere.
func IsNone(p Penalty) bool { return p.IsSmooth() && p.Ridge() == 0 }

// GivesBound reports whether a penalty grows in every direction. Otherwise its conjugate is +Inf
// after the least error in v, and no dual point proves anything.
func GivesBound(p Penalty) bool { return p.Ridge() > 0 || p.Height() > 0 }

// A Kink has the slopes of a penalty just below and just above 0. An infinite one forbids that side.
type Kink struct{ Low, High float64 }

// IsFlat reports whether there is no kink after all.
func (k Kink) IsFlat() bool { return k.Low == k.High }

// Project returns the allowed weight that is nearest to w.
func (k Kink) Project(w float64) float64 {
	if math.IsInf(k.Slope(w), 0) {
		return 0
	}
	return w
}

// Value returns the kink's part of the penalty on one weight.
func (k Kink) Value(w float64) float64 { return k.Slope(w) * w }

// Slope returns the kink's slope on w's side of 0, and 0 at 0.
func (k Kink) Slope(w float64) float64 {
	switch {
	case w > 0:
		return k.High
	case w < 0:
		return k.Low
	}
	return 0
}

// Excess returns how far a pull on a weight is beyond what the kink can hold at 0.
// This is soft thresholding: the w that minimises h/2·w² − pull·w plus the kink, which is
// the proximal step, is Excess(pull)/h.
func (k Kink) Excess(pull float64) float64 {
	switch {
	case pull > k.High:
		return pull - k.High
	case pull < k.Low:
		return pull - k.Low
	}
	return 0
}

// Strain returns a pull as a share of what the kink can hold.
func (k Kink) Strain(pull float64) float64 {
	switch {
	case pull > 0:
		return pull / k.High
	case pull < 0:
		return pull / k.Low
	}
	return 0
}

// An Estimate is a vector that is known only roughly. The true one is within Errors of V,
// element by element, and within a further Radius of that in length.
type Estimate struct {
	V      []float64
	Errors []float64 // nil if all are 0
	Radius float64
	// If W is not nil, the product of that further error with W is at most Along.
	W     []float64
	Along float64
}

// size returns the most that element j can be from 0, but for the radius.
func (e Estimate) size(j int) float64 { return math.Abs(e.V[j]) + e.errorOf(j) }

func (e Estimate) errorOf(j int) float64 {
	if e.Errors == nil {
		return 0
	}
	return e.Errors[j]
}
