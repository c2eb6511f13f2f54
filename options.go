package descent

import (
	"errors"
	"math"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/loss"
)

// DefaultTolerance is the tolerance of an Options that names none.
const DefaultTolerance = 1e-4

// Options say what to fit. The zero value is a good choice.
type Options struct {
	// Task says what the labels are. By default the loss or the labels decide.
	Task Task
	// Loss is by default logistic for classes and squared for numbers.
	Loss loss.Loss
	// Penalty is by default an L2 penalty that does not depend on the target's
	// units: C(1) for classes.
	Penalty Penalty
	// NoIntercept fixes b at 0.
	NoIntercept bool
	// Positive names the class that scores above 0 stand for. By default it is
	// the second of the two, sorted.
	Positive string
	// ClassWeights multiplies the weights of the rows of the classes it names.
	ClassWeights map[string]float64
	// Balanced gives every class the same total weight, and keeps the sum.
	Balanced bool

	// Calibrate gives a hinge loss probabilities, fitted to the scores of held-out rows.
	Calibrate bool

	// Solver, if not nil, takes a set number of gradient steps. By default
	// training picks its own methods and stops at Tolerance.
	Solver Solver
	// Tolerance bounds (objective − lower bound)/lower bound.
	Tolerance float64
	// Start is a model of the same schema and classes for the default solver to
	// start from. It changes how soon the optimum is found, not what it is. For a
	// [Learner] it is a streamed model to go on from.
	Start *Model

	// Checkpoint names a file in which Train saves its state after the first epoch and
	// then at intervals. If the file is there, Train resumes from it, and ends with the
	// bytes that an unbroken run would. Remove it once the model is saved.
	Checkpoint string

	// The same data, options and processor give the same model, byte for byte.
	Seed uint64
	// Threads limits the threads to use; 0 means one for each processor.
	Threads int
	// Progress, if not nil, is called after every epoch, one call at a time.
	Progress func(Progress)
}

// A Task says whether labels are classes or numbers.
type Task string

// The tasks.
const (
	Classify Task = "classify"
	Regress  Task = "regress"
)

// Progress is where a fit stands.
type Progress struct {
	// Problem counts from 0 to Problems, which is 1 unless each class is being
	// fitted against the rest. The other fields are of that problem alone.
	Problem, Problems int

	Solver string
	Passes float64
	// Gap is the relative duality gap: proven if Certified, else an estimate.
	// Under a Solver it is NaN, and Done is the share of the steps taken.
	Gap       float64
	Certified bool
	Done      float64
	// Guarantee is the theory's bound on the present excess, or +Inf.
	Guarantee float64
	// Objective computes the present objective, at the cost of a pass. It may be
	// called only until the function that was given it returns.
	Objective func() float64
}

// A Penalty says how large weights are held against a model.
type Penalty struct {
	named, perRow bool
	l2            float64 // λ, or λ·Σs if perRow
	l1            float64
}

// L2 is the penalty λ/2·‖w‖². L2(0) is no penalty.
func L2(lambda float64) Penalty { return Penalty{named: true, l2: lambda} }

// C is the L2 penalty as LIBLINEAR and scikit-learn spell it: λ = 1/(c·Σs).
// C(0) leaves only the intercept. With a hinge loss C(+Inf) is the hard margin.
func C(c float64) Penalty { return Penalty{named: true, perRow: true, l2: 1 / (c + 0)} }

// L1 is the penalty λ₁·‖w‖₁, which makes many weights exactly 0.
func L1(lambda float64) Penalty { return Penalty{}.WithL1(lambda) }

// WithL1 adds λ₁·‖w‖₁ to a penalty, which makes the elastic net.
func (p Penalty) WithL1(lambda float64) Penalty {
	p.named, p.l1 = true, lambda
	return p
}

func (o Options) isHardMargin() bool {
	return o.Penalty == C(math.Inf(1)) && (o.Loss == loss.Hinge{} || o.Loss == loss.SquaredHinge{})
}

func (o Options) isConstant() bool { return math.IsInf(o.Penalty.l2, 1) }

// ErrOptions matches every error that options are to blame for, whatever the data.
var ErrOptions = errors.New("invalid options")

type optionsError struct{ error }

func (e optionsError) Unwrap() error      { return e.error }
func (optionsError) Is(target error) bool { return target == ErrOptions }

func invalid(format string, args ...any) error { return optionsError{option.Errorf(format, args...)} }

func isSize(x float64) bool { return x >= 0 && !math.IsInf(x, 1) }

// Check returns the error that Train would return for these options on any data.
func (o Options) Check() error {
	switch {
	case !(o.Penalty.l2 >= 0) || !isSize(o.Penalty.l1):
		return invalid("a penalty must be a number, not below 0")
	case !isSize(o.Tolerance):
		return invalid("the tolerance must be a number above 0, such as 1e-4")
	case o.Checkpoint != "" && o.isHardMargin():
		return invalid("a hard margin is a series of fits, and cannot be checkpointed; use a large C")
	case o.Calibrate && o.Loss != loss.Hinge{} && o.Loss != loss.SquaredHinge{}:
		return invalid("calibration is for the hinge and squared-hinge losses; the logistic loss gives probabilities already")
	case o.Threads < 0:
		return invalid("the number of threads must not be negative")
	case o.Task != "" && o.Task != Classify && o.Task != Regress:
		return invalid("the task must be %s or %s", Classify, Regress)
	case o.Task != "" && o.Loss != nil && o.Task != o.namedTask():
		return invalid("the %s loss is not for the task %s", o.Loss.Name(), o.Task)
	case o.namedTask() == Regress && o.namesClasses():
		return invalid("a regression has no classes to weigh or to make positive")
	}
	for class, weight := range o.ClassWeights {
		if weight == 0 || !isSize(weight) {
			return invalid("the weight of class %q must be a finite number above 0", class)
		}
	}
	if err := checkParameter(o.Loss); err != nil {
		return err
	}
	return o.checkSolver()
}

// namedTask returns the task that the options insist on, if any.
func (o Options) namedTask() Task {
	switch {
	case o.Loss == nil:
		return o.Task
	case o.Loss.Traits().Classes:
		return Classify
	}
	return Regress
}

func (o Options) namesClasses() bool {
	return o.Positive != "" || len(o.ClassWeights) > 0 || o.Balanced
}

func checkParameter(l loss.Loss) error {
	valid := true
	switch l := l.(type) {
	case loss.Quantile:
		if !(0 <= l.Tau && l.Tau < 1) {
			return invalid("the quantile must lie between 0 and 1")
		}
	case loss.Huber:
		valid = isSize(l.Delta)
	case loss.EpsilonInsensitive:
		valid = isSize(l.Tube)
	}
	if !valid {
		return invalid("the width of the %s loss must be a finite number above 0", l.Name())
	}
	return nil
}
