package problem

import (
	"cmp"
	"math"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/spec"
)

// Options are the user's.
type Options spec.Options

// IsSize reports whether x is finite and not negative.
func IsSize(x float64) bool { return x >= 0 && !math.IsInf(x, 1) }

// Check returns the error that New would return for these options on any labels.
func (o Options) Check() error {
	switch {
	case !(o.Penalty.L2 >= 0) || !IsSize(o.Penalty.L1):
		return option.Invalid("a penalty must be a number, not below 0")
	case !(o.HalfLife >= 1) && o.HalfLife != 0:
		return option.Invalid("%s must be a number of rows from 1 up, or inf", option.Name("HalfLife"))
	case o.Task != "" && o.Task != spec.Classify && o.Task != spec.Regress:
		return option.Invalid("the task must be %s or %s", spec.Classify, spec.Regress)
	case o.Task != "" && o.Task != o.NamedTask():
		return option.Invalid("the %s loss is not for the task %s", o.Loss.Name(), o.Task)
	case o.NamedTask() == spec.Regress && o.mentionsClasses():
		return option.Invalid("a regression has no classes to weigh or to make positive")

	case o.NamedTask() == spec.Regress && o.Threshold != nil:
		return o.CheckThreshold(false, false)
	}
	for class, weight := range o.ClassWeights {
		if weight == 0 || !IsSize(weight) {
			return option.Invalid("the weight of class %q must be a finite number above 0", class)
		}
	}
	return cmp.Or(o.checkParameter(), o.checkKernel(), checkFactors(o.PenaltyFactors))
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
		return option.Invalid("%w", err)
	}
	return nil
}

// CheckThreshold is [model.CheckThreshold] for any that the options have.
func (o Options) CheckThreshold(saysYesOrNo, hasProbabilities bool) error {
	if o.Threshold == nil {
		return nil
	}
	if err := model.CheckThreshold(*o.Threshold, saysYesOrNo, hasProbabilities); err != nil {
		return option.Invalid("%w", err)
	}
	return nil
}

// NamedTask returns the task that the Task or the Loss states, or "" if neither is set.
func (o Options) NamedTask() spec.Task {
	switch {
	case o.Loss == nil:
		return o.Task
	case o.Loss.Traits().Classes:
		return spec.Classify
	}
	return spec.Regress
}

// NeedClasses reports whether the options make sense only if the labels are classes.
func (o Options) NeedClasses() bool { return o.NamedTask() == spec.Classify || o.mentionsClasses() }

func (o Options) mentionsClasses() bool {
	return o.Positive != "" || len(o.ClassWeights) > 0 || o.Balanced
}

// IsHardMargin reports whether the options ask for a support vector machine with C = ∞.
func (o Options) IsHardMargin() bool {
	infiniteC := spec.Penalty{Named: true, PerRow: true}
	return o.Penalty == infiniteC && o.Loss != nil && o.Loss.Traits().HasMargin()
}

// IsConstant reports whether the penalty is infinite, which leaves only the intercept.
func (o Options) IsConstant() bool { return math.IsInf(o.Penalty.L2, 1) }
