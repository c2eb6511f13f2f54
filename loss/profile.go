package loss

import (
	"fmt"
	"math"
)

// A Profile is what training and evaluation need to know of a loss, beyond its
// mathematics. The zero value suits a loss for classes that has no parameter.
type Profile struct {
	// Domain is the targets that a loss for numbers accepts.
	Domain Domain
	// Measure is the metric that goes with the loss.
	Measure Measure
	// Family is nil unless the loss is that of a generalised linear model.
	Family *Family
	// Parameter is nil if the loss has none.
	Parameter *Parameter
	// Penalty returns the default L2 penalty times the total weight of the rows, λ·Σs.
	// It is such that rescaling the target rescales the predictions. Nil stands for 1.
	Penalty func(Target) float64
}

// A Family is an exponential family, whose negative log-likelihood is the loss. A fit with no
// penalty then has standard errors.
type Family struct {
	// Power is that of the mean to which a number's variance is proportional.
	Power float64
	// HasDispersion says that the variance has a further factor, which must be estimated.
	HasDispersion bool
}

// A Target summarises the training labels, for the defaults that depend on them.
// Each figure is computed only if it is asked for.
type Target interface {
	// Mean returns their weighted mean.
	Mean() float64
	// Scale returns a standard deviation that outliers do not move. It is above 0.
	Scale() float64
	// NoiseShare returns the share of Scale on which to base a width, such as Huber's δ.
	// It is 1 unless the features explain nearly all of the target.
	NoiseShare() float64
}

// A Domain is a set of targets.
type Domain int

const (
	// AnyNumber is every finite number.
	AnyNumber Domain = iota
	// NonNegative is 0 and above.
	NonNegative
	// Positive is above 0.
	Positive
)

// Contains reports whether y is in the domain.
func (d Domain) Contains(y float64) bool {
	return d == AnyNumber || y > 0 || y == 0 && d == NonNegative
}

// CheckTarget returns an error if y is outside the domain of a loss for numbers.
func CheckTarget(l Loss, y float64) error {
	switch domain := l.Profile().Domain; {
	case domain.Contains(y):
		return nil
	case domain == NonNegative:
		return fmt.Errorf("the target %v is negative, but the %s loss is for counts, rates and amounts", y, l.Name())
	}
	return fmt.Errorf("the target %v is not above 0, which the %s loss needs", y, l.Name())
}

// A Measure is the metric that evaluation reports for a loss, and that tuning minimises.
type Measure struct {
	// Name is one of the metrics that every model of its task has, such as "rmse". Any
	// other name stands for the mean of ℓ(y, p) less its least value in p. It is empty
	// if the loss is a poor guide to the penalty, and tuning then goes by the AUC.
	Name string
	// Deviance doubles that mean, as for a generalised linear model.
	Deviance bool
	// Coverage asks also for the share of the targets that are at most their predictions.
	Coverage bool
}

// A Parameter is a number that shapes a loss.
type Parameter struct {
	// Name is also its flag, and Help describes that flag.
	Name, Help string
	// Value is 0 if it is left to the default.
	Value float64
	// A valid value lies strictly between Above and Below.
	Above, Below float64
	// Default returns the value that 0 stands for.
	Default func(Target) float64
	// With returns the same loss with another value.
	With func(value float64) Loss
	// AtZero, if not nil, is the loss that this one becomes at a true value of 0.
	AtZero Loss
}

// Check returns an error unless the parameter may have this value.
func (p *Parameter) Check(value float64) error {
	switch {
	case p.Above < value && value < p.Below:
		return nil
	case math.IsInf(p.Below, 1):
		return fmt.Errorf("the %s must be a finite number above %v", p.Name, p.Above)
	}
	return fmt.Errorf("the %s must lie between %v and %v", p.Name, p.Above, p.Below)
}
