package descent

import (
	"cmp"
	"reflect"

	"github.com/descent/descent/internal/fitting"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/problem"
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
	// units: C(1) for classes. Weights that add up to less than the number of rows do not strengthen it.
	Penalty Penalty
	// NoIntercept fixes b at 0.
	NoIntercept bool
	// Positive names the class that scores above 0 stand for. By default it is
	// the second of the two, sorted. Naming it also makes it the [Fit.MeasuredClass].
	Positive string
	// ClassWeights multiplies the weights of the rows of the classes it names.
	ClassWeights map[string]float64
	// Balanced gives every class the same total weight, and keeps the sum.
	Balanced bool

	// Increasing and Decreasing name columns of numbers or dates that may move the prediction, or the
	// positive class's score, only that way. That holds under any expansion. For a matrix or
	// LIBSVM data the names are indices, so column j is j+1.
	Increasing, Decreasing []string
	// NonNegative keeps every weight at 0 or above. The intercept is free.
	NonNegative bool

	// Threshold, if not nil, is stored in a model of two classes. It predicts the positive one
	// above this probability or, if it gives none, above this score.
	Threshold *float64

	// Calibrate gives a hinge loss probabilities, fitted to the scores of held-out rows.
	Calibrate bool

	// Errors says which standard errors a fit with no penalty gets. By default they are [Robust].
	Errors Errors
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

// A Penalty says how large weights are held against a model. Make one with [L2], [C] or [L1].
type Penalty struct{ given problem.Penalty }

// L2 is the penalty λ/2·‖w‖². L2(0) is no penalty.
func L2(lambda float64) Penalty { return Penalty{problem.Penalty{Named: true, L2: lambda}} }

// C is the L2 penalty as LIBLINEAR and scikit-learn spell it: λ = 1/(c·Σs).
// C(0) leaves only the intercept. With a hinge loss C(+Inf) is the hard margin.
func C(c float64) Penalty {
	c += 0 // which turns −0 into 0
	return Penalty{problem.Penalty{Named: true, PerRow: true, L2: 1 / c}}
}

// L1 is the penalty λ₁·‖w‖₁, which makes many weights exactly 0.
func L1(lambda float64) Penalty { return Penalty{}.WithL1(lambda) }

// WithL1 adds λ₁·‖w‖₁ to a penalty, which makes the elastic net.
func (p Penalty) WithL1(lambda float64) Penalty {
	p.given.Named = true
	p.given.L1 = lambda
	return p
}

// ErrOptions matches every error that options are to blame for, whatever the data.
var ErrOptions = errOptions

var errOptions = problem.ErrOptions

// Check returns the error that Train would return for these options on any data.
func (o Options) Check() error {
	opts := o.internal()
	if err := opts.Check(); err != nil {
		return err
	}
	return checkPlan(opts)
}

func init() {
	fitting.OptionsOf = func(public any) fitting.Options { return public.(Options).internal() }
}

// internal returns the options in the terms of the internal packages.
func (o Options) internal() fitting.Options {
	opts := fitting.Options{
		Options: problem.Options{
			Task: problem.Task(o.Task), Loss: dereference(o.Loss), Penalty: o.Penalty.given, NoIntercept: o.NoIntercept,
			Positive: o.Positive, ClassWeights: o.ClassWeights, Balanced: o.Balanced,
			Increasing: o.Increasing, Decreasing: o.Decreasing, NonNegative: o.NonNegative,
		},
		Calibrate: o.Calibrate, Errors: string(o.Errors), Tolerance: cmp.Or(o.Tolerance, DefaultTolerance), Start: model.Of(o.Start),
		Checkpoint: o.Checkpoint, Seed: o.Seed, Threads: o.Threads,
	}
	if o.Threshold != nil {
		opts.Threshold = new(*o.Threshold)
	}
	if steps := dereference(o.Solver); steps != nil {
		opts.Plan = new(steps.plan())
		opts.Plan.Pegasos = opts.Penalty.Named
		opts.Constrained = opts.Plan.Radius > 0
	}
	if o.Progress != nil {
		opts.Progress = func(p fitting.Progress) { o.Progress(Progress(p)) }
	}
	return opts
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
