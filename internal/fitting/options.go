package fitting

import (
	"cmp"
	"reflect"

	"github.com/descent/descent/convex"
	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/problem"
	"github.com/descent/descent/internal/solver/sgd"
	"github.com/descent/descent/loss"
	"github.com/descent/descent/spec"
)

// Options are the user's, with their defaults filled in and their handles opened.
type Options struct {
	problem.Options
	// Plan is the Solver's, or nil for the default.
	Plan *Plan
	// Initial is the model of Start.
	Initial *model.Model
	// Whole is as in a problem.Source.
	Whole *problem.Problem
}

// Resolve returns the options that public ones stand for.
func Resolve(public spec.Options) Options {
	o := Options{Options: problem.Options(public), Initial: model.Behind(public.Start)}
	o.Loss, o.Solver, o.Start = dereference(o.Loss), dereference(o.Solver), nil
	o.Tolerance = cmp.Or(o.Tolerance, spec.DefaultTolerance)
	o.Penalty.Named = o.Penalty != spec.Penalty{}
	if o.Threshold != nil {
		o.Threshold = new(*o.Threshold)
	}
	switch s := o.Solver.(type) {
	case spec.GD:
		o.Plan = &Plan{Kind: sgd.GD, SGD: spec.SGD{Steps: s.Steps, Radius: s.Radius, Step: s.Step, Average: s.Average}}
	case spec.SGD:
		o.Plan = &Plan{Kind: sgd.SGD, SGD: s}
	case spec.ASGD:
		o.Plan = &Plan{Kind: sgd.ASGD, SGD: spec.SGD{Steps: s.Steps, Epochs: s.Epochs}}
	default:
		return o
	}
	o.Plan.Pegasos = o.Penalty.Named
	o.Penalty.Named = o.Penalty.Named || o.Plan.Radius > 0 // in a ball, the default is no penalty
	return o
}

// dereference returns the value that an interface points to, if it holds a pointer. A pointer
// to a loss or a solver has the same methods as the value, and must mean the same.
// A nil pointer stands for the default, as a nil interface does.
func dereference[Interface any](held Interface) Interface {
	pointer := reflect.ValueOf(held)
	if pointer.Kind() != reflect.Pointer {
		return held
	}
	if pointer.IsNil() {
		var none Interface
		return none
	}
	if value, ok := reflect.TypeAssert[Interface](pointer.Elem()); ok {
		return value
	}
	return held
}

// Check returns the error that these options would give to a fit of all the rows, on any data.
func (o Options) Check() error { return o.CheckFor(o.Way()) }

// CheckFor is Check for some way of training.
func (o Options) CheckFor(way Way) error {
	if err := way.Check(o.has); err != nil {
		return err
	}
	if err := Kernel.Check(o.has); err != nil && o.Kernel != "" {
		return err
	}
	switch {
	case !problem.IsSize(o.Tolerance):
		return option.Invalid("the tolerance must be a number above 0, such as 1e-4")
	case o.Errors != "" && o.Errors != spec.Robust && o.Errors != spec.Classical && o.Errors != spec.NoErrors:
		return option.Invalid("%s must be %s, %s or %s; not %q", option.Name("Errors"), spec.Robust, spec.Classical, spec.NoErrors, o.Errors)
	case o.Threads < 0:
		return option.Invalid("the number of threads must not be negative")
	case (o.IsHardMargin() || o.IsConstant()) && way&(Steps|Stream|Spark|Path) != 0:
		return option.Invalid("%s must be above 0 and below infinity %s", option.Name("C"), way.where())
	case o.IsHardMargin() && (o.Checkpoint != "" || o.HasSigns() || o.PenaltyFactors != nil):
		return option.Invalid("a hard margin cannot take a %s, signs or a %s; use a large %s", option.Name("Checkpoint"), option.Name("PenaltyFactors"), option.Name("C"))
	case o.Calibrate && (o.Loss == nil && o.Kernel == "" || o.Loss != nil && !o.Loss.Traits().HasMargin()):
		return option.Invalid("calibration is for an SVM, named by %s or %s. The logistic loss gives probabilities already, also for many labels", option.Name("Loss"), option.Name("Kernel"))
	}
	// Two classes are assumed until the rows are known. Those may also decide the loss.
	hasProbabilities := o.Calibrate || o.Loss == nil && way&(Batch|Search) == 0 || o.Loss != nil && o.Loss.Traits().Link == loss.Logit
	return cmp.Or(o.CheckThreshold(true, hasProbabilities), o.Options.Check(), checkPlan(o.Plan))
}

func checkPlan(p *Plan) error {
	switch {
	case p == nil:
	case p.Steps < 0 || p.Epochs < 0 || p.Batch < 0:
		return option.Invalid("the steps, the epochs and the batch must be at least 1")
	case p.Steps > 0 && p.Epochs > 0:
		return option.Invalid("give the steps or the epochs, not both")
	case p.Sampling == spec.Once && p.Epochs > 1:
		return option.Invalid("using each row once is one epoch, not %d", p.Epochs)
	case !problem.IsSize(p.Radius):
		return option.Invalid("the radius must be a finite number above 0")
	case p.Step != convex.Step{}:
		if err := (&convex.Options{Steps: 1, Step: p.Step}).Check(); err != nil {
			return option.Invalid("%v", err)
		}
	}
	return nil
}
