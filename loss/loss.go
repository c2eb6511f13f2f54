// Package loss defines the losses that a linear model can be fitted with, each
// in one file: its value, derivatives, conjugate and dual step, and its link,
// domain and defaults.
//
// Throughout, p is a row's score and y its target: a number, or ±1 for two
// classes. The row's dual variable a equals −∂ℓ/∂p at the optimum.
package loss

import (
	"fmt"
	"slices"
	"strings"
)

// A Loss is a function ℓ(y, p) that is convex in p. The types of this package
// are the only ones, since a stored model must be able to name its loss.
type Loss interface {
	// Name returns the loss as the command line spells it.
	Name() string
	// Traits returns what solvers need to know of its shape.
	Traits() Traits
	// Profile returns its domain, its defaults and how a fit is measured.
	Profile() Profile
	// Value returns ℓ(y, p).
	Value(y, p float64) float64
	// Derivatives returns the first and second derivatives in p. At a kink the
	// slope is a subgradient.
	Derivatives(y, p float64) (slope, curvature float64)
	// Dual returns −ℓ*(−a), the least value of ℓ(y, p) + a·p, for a in DualRange.
	Dual(y, a float64) float64
	// DualRange returns the interval on which Dual is finite. It contains 0.
	DualRange(y float64) (low, high float64)
	// DualStep moves a towards the maximiser of Dual(y, x) − (x−a)·p − q/2·(x−a)²,
	// where q > 0. It never descends, and lands on the maximiser if Dual is
	// piecewise quadratic.
	DualStep(y, a, p, q float64) float64

	sealed()
}

// Traits describes the shape of a loss.
type Traits struct {
	// Classes is set if the loss is for classification.
	Classes bool
	// Link relates the score to the prediction.
	Link Link
	// MaxSlope bounds |∂ℓ/∂p|. It is +Inf if the loss is not Lipschitz.
	MaxSlope float64
	// MaxCurvature bounds ∂²ℓ/∂p² away from kinks, and may be +Inf. It is 0
	// exactly if the loss is piecewise linear.
	MaxCurvature float64
}

// HasMargin reports whether the loss is that of a support vector machine: it is for
// classes, and 0 beyond the margin. Its scores are then not probabilities.
func (t Traits) HasMargin() bool { return t.Classes && t.Link != Logit }

// A PiecewiseLinear loss is a sum over its kinks of the greatest value of
// a·(at − p), for a from low to high.
type PiecewiseLinear interface {
	Loss
	// Kinks returns how many there are.
	Kinks() int
	// Kink returns the k-th, counting from 0.
	Kink(y float64, k int) (at, low, high float64)
}

// all lists the losses, in the order that help shows them. The first for each task is its default.
var all = []Loss{
	Logistic{},
	Hinge{},
	SquaredHinge{},
	Squared{},
	Absolute{},
	Quantile{},
	Huber{},
	EpsilonInsensitive{},
	Poisson{},
	Gamma{},
	Tweedie{},
}

// All returns every loss, with any parameter left to its default.
func All() []Loss { return slices.Clone(all) }

// Parse returns the loss of a given name, with any parameter at its default.
func Parse(name string) (Loss, error) {
	names := make([]string, len(all))
	for k, l := range all {
		if l.Name() == name {
			return l, nil
		}
		names[k] = l.Name()
	}
	return nil, fmt.Errorf("there is no loss %q; choose from %s", name, strings.Join(names, ", "))
}
