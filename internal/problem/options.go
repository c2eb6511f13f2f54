package problem

import (
	"errors"
	"math"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/loss"
)

// Options are the user's choices that bear on what the model is. The fields are those
// of descent.Options, and their zero values stand for the same defaults.
type Options struct {
	Task                   Task
	Loss                   loss.Loss
	Penalty                Penalty
	NoIntercept            bool
	Positive               string
	ClassWeights           map[string]float64
	Balanced               bool
	Threshold              *float64
	Increasing, Decreasing []string
	NonNegative            bool
	// Constrained says that the weights stay in a ball, so the default is no penalty.
	Constrained bool
}

// A Task says whether labels are classes or numbers.
type Task string

// The tasks.
const (
	Classify Task = "classify"
	Regress  Task = "regress"
)

// A Penalty is as the user gave it.
type Penalty struct {
	// Named is false for the loss's default penalty.
	Named bool
	// L2 is λ or, if PerRow, λ times the total weight of the rows, which is 1/C.
	L2     float64
	PerRow bool
	L1     float64
}

// ErrOptions matches every error that options are to blame for.
var ErrOptions = errors.New("invalid options")

type optionsError struct{ error }

func (e optionsError) Unwrap() error      { return e.error }
func (optionsError) Is(target error) bool { return target == ErrOptions }

// Invalid returns an error that matches ErrOptions. Its arguments are as for [option.Errorf].
func Invalid(format string, args ...any) error { return optionsError{option.Errorf(format, args...)} }

// IsSize reports whether x is finite and not negative.
func IsSize(x float64) bool { return x >= 0 && !math.IsInf(x, 1) }

// Check returns the error that New would return for these options on any labels.
func (o Options) Check() error {
	switch {
	case !(o.Penalty.L2 >= 0) || !IsSize(o.Penalty.L1):
		return Invalid("a penalty must be a number, not below 0")
	case o.Task != "" && o.Task != Classify && o.Task != Regress:
		return Invalid("the task must be %s or %s", Classify, Regress)
	case o.Task != "" && o.Task != o.NamedTask():
		return Invalid("the %s loss is not for the task %s", o.Loss.Name(), o.Task)
	case o.NamedTask() == Regress && o.mentionsClasses():
		return Invalid("a regression has no classes to weigh or to make positive")
	case o.HasSigns() && o.IsHardMargin():
		return RefuseSigns("a hard margin")
	case o.NamedTask() == Regress && o.Threshold != nil:
		return o.CheckThreshold(0, false)
	}
	for class, weight := range o.ClassWeights {
		if weight == 0 || !IsSize(weight) {
			return Invalid("the weight of class %q must be a finite number above 0", class)
		}
	}
	return o.checkParameter()
}

func (o Options) checkParameter() error {
	if o.Loss == nil {
		return nil
	}
	parameter := o.Loss.Profile().Parameter
	if parameter == nil || parameter.Value == 0 {
		return nil
	}
	if err := parameter.Check(parameter.Value); err != nil {
		return Invalid("%w", err)
	}
	return nil
}

// CheckThreshold refuses a threshold that a model of so many classes cannot have.
func (o Options) CheckThreshold(classes int, hasProbabilities bool) error {
	if o.Threshold == nil {
		return nil
	}
	if err := model.CheckThreshold(*o.Threshold, classes, hasProbabilities); err != nil {
		return Invalid("%w", err)
	}
	return nil
}

// NamedTask returns the task that the Task or the Loss states, or "" if neither is set.
func (o Options) NamedTask() Task {
	switch {
	case o.Loss == nil:
		return o.Task
	case o.Loss.Traits().Classes:
		return Classify
	}
	return Regress
}

// NeedClasses reports whether the options make sense only if the labels are classes.
func (o Options) NeedClasses() bool { return o.NamedTask() == Classify || o.mentionsClasses() }

func (o Options) mentionsClasses() bool {
	return o.Positive != "" || len(o.ClassWeights) > 0 || o.Balanced
}

// IsHardMargin reports whether the options ask for a support vector machine with C = ∞.
func (o Options) IsHardMargin() bool {
	infiniteC := Penalty{Named: true, PerRow: true}
	return o.Penalty == infiniteC && o.Loss != nil && o.Loss.Traits().HasMargin()
}

// IsConstant reports whether the penalty is infinite, which leaves only the intercept.
func (o Options) IsConstant() bool { return math.IsInf(o.Penalty.L2, 1) }
