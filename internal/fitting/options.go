package fitting

import (
	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/problem"
	"github.com/descent/descent/loss"
)

// Options are descent.Options in the terms of the internal packages.
type Options struct {
	problem.Options
	Calibrate bool
	// Errors is "", model.RobustErrors or model.ClassicalErrors.
	Errors string
	// Plan, if not nil, asks for a set number of gradient steps.
	Plan *Plan
	// Tolerance has its default filled in.
	Tolerance  float64
	Start      *model.Model
	Checkpoint string
	Seed       uint64
	Threads    int
	Progress   func(Progress)
}

// OptionsOf converts a descent.Options. Package descent sets it, since only that package
// can see inside a Penalty. It is for the internal packages that are given public options.
var OptionsOf func(public any) Options

// Progress is descent.Progress, which documents its fields.
type Progress struct {
	Problem, Problems int

	Solver    string
	Passes    float64
	Gap       float64
	Certified bool
	Done      float64
	Guarantee float64
	Objective func() float64
}

// Check returns the error that these options would give on any data. It does not check the Plan.
func (o Options) Check() error {
	switch {
	case !problem.IsSize(o.Tolerance):
		return problem.Invalid("the tolerance must be a number above 0, such as 1e-4")
	case o.Errors != "" && o.Errors != model.RobustErrors && o.Errors != model.ClassicalErrors:
		return problem.Invalid("%s must be %s or %s; not %q", option.Name("Errors"), model.RobustErrors, model.ClassicalErrors, o.Errors)
	case o.Threads < 0:
		return problem.Invalid("the number of threads must not be negative")
	case o.Checkpoint != "" && o.IsHardMargin():
		return problem.Invalid("a hard margin is a series of fits, and cannot be checkpointed; use a large C")
	case o.Calibrate && (o.Loss == nil || !o.Loss.Traits().HasMargin()):
		return problem.Invalid("calibration is for the hinge and squared-hinge losses; the logistic loss gives probabilities already")
	}
	// Two classes are assumed until the rows are known.
	if err := o.CheckThreshold(2, o.Calibrate || o.Loss == nil || o.Loss.Traits().Link == loss.Logit); err != nil {
		return err
	}
	return o.Options.Check()
}
