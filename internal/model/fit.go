package model

import (
	"math"
	"slices"
)

// A Fit says what problem a model was fitted to, and how well.
type Fit struct {
	// Rows counts the rows trained on, and Features the features that they use.
	Rows     int `json:"rows"`
	Features int `json:"features"`
	// Classes is nil for a regression. Of two, the second is the positive one.
	Classes []string `json:"classes"`

	Loss string `json:"loss"`
	// L2 is λ and L1 is λ₁.
	L2           float64 `json:"-"`
	L1           float64 `json:"l1"`
	HasIntercept bool    `json:"has_intercept"`
	Tolerance    float64 `json:"tol"`

	// Solver names the methods that ran, and Passes is their work, in passes
	// over the data.
	Solver string  `json:"solver"`
	Passes float64 `json:"passes"`

	// Objective is the mean loss plus the penalty.
	Objective float64 `json:"objective"`
	// LowerBound, if not nil, is proven not to exceed the best possible objective.
	LowerBound *float64 `json:"lower_bound"`
	// Converged reports whether the objective is proven to be within Tolerance
	// of the optimum or, with no penalty, whether it is stationary.
	Converged bool `json:"converged"`
	// Receding is set if there is no penalty and some features separate some of
	// the rows. Their weights are then merely large enough, since no finite
	// value is best.
	Receding bool `json:"receding,omitempty"`

	// SupportVectors is set for the hinge loss.
	SupportVectors *SupportVectors `json:"support_vectors,omitempty"`
}

// Clone returns a copy that shares nothing with f.
func (f Fit) Clone() Fit {
	f.Classes, f.LowerBound, f.SupportVectors = slices.Clone(f.Classes), clone(f.LowerBound), clone(f.SupportVectors)
	return f
}

func clone[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}

// SupportVectors counts the rows that hold an SVM in place, by their dual
// values: 0 < α < C is on the margin, and α = C inside it.
type SupportVectors struct {
	OnMargin int `json:"on_margin"`
	Inside   int `json:"inside"`
}

// A Record is a Fit in the form that JSON can hold, with null for an infinite λ.
type Record struct {
	Fit
	FiniteL2 *float64 `json:"l2"`
}

// NewRecord returns the record of a fit.
func NewRecord(f Fit) Record { return Record{f, Finite(f.L2)} }

// Restore returns the fit that the record is of.
func (r Record) Restore() Fit {
	if r.L2 = math.Inf(1); r.FiniteL2 != nil {
		r.L2 = *r.FiniteL2
	}
	return r.Fit
}

// Finite returns &x, or nil if x is infinite or not a number.
func Finite(x float64) *float64 {
	if math.IsInf(x, 0) || math.IsNaN(x) {
		return nil
	}
	return &x
}
