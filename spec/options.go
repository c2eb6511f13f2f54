// Package spec has the types that say what to read and to fit, and what came of it. Packages descent and
// datafile give them their usual names, so a program has no need to import it.
package spec

import (
	"github.com/descent/descent/dataset"
	"github.com/descent/descent/loss"
)

// DefaultTolerance is the tolerance of an Options that names none.
const DefaultTolerance = 1e-4

// Options say what to fit. The zero value is a good choice.
type Options struct {
	// Task says what the labels are. By default the loss or the labels decide.
	Task Task
	// Loss is by default logistic for classes and squared for numbers. For several labels a row, a fastText file or over 1,500
	// classes it is the squared hinge, and the default penalty has a small L1 term.
	Loss loss.Loss
	// Kernel, if not empty, makes the model a support vector machine, whose loss is the hinge or the epsilon-insensitive.
	Kernel Kernel
	// Gamma is the kernel's γ, by default 1/(features × their variance). Degree, by default 3, and Coef0 are a polynomial's.
	Gamma  float64
	Degree int
	Coef0  float64
	// Penalty is by default an L2 penalty that does not depend on the target's
	// units: C(1) for classes. Weights that add up to less than the number of rows do not strengthen it.
	Penalty Penalty
	// PenaltyFactors multiply the penalty on the weights of some columns, or indices. A factor of 0 leaves
	// them free, and the others have a factor of 1.
	PenaltyFactors map[string]float64
	// NoIntercept fixes b at 0.
	NoIntercept bool
	// Positive names the class that scores above 0 stand for. By default it is
	// the second of the two, sorted. Naming it also makes it the [Fit.MeasuredClass].
	Positive string
	// ClassWeights multiplies the weights of the rows of the classes it names.
	ClassWeights map[string]float64
	// Classes, for a Learner, are all that its rows will have. It then has a model from the first row on.
	Classes []string
	// HalfLife, for a Learner, is how many rows later a row counts half, or +Inf for never. By default it
	// forgets only when the rows show that they have changed.
	HalfLife float64
	// Balanced gives every class the same total weight, and keeps the sum.
	Balanced bool

	// Increasing and Decreasing name columns of numbers or dates that may move the prediction, or the
	// positive class's score, only that way. That holds under any expansion. For a matrix or
	// LIBSVM data the names are indices, so column j is j+1.
	Increasing, Decreasing []string
	// NonNegative keeps every weight at 0 or above. The intercept is free.
	NonNegative bool

	// Threshold, if not nil, is stored in a model of two classes or of several labels a row. It predicts the positive class or a label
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
	// Start is any model. The default solver starts from it, which changes how soon the optimum is found, not what
	// it is. A Learner goes on from it. A class that only it has stays in the model.
	Start Model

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

// A Model is a *descent.Model.
type Model interface {
	Schema() dataset.Schema
	Classes() []string
	Fit() Fit
}

// A Task says whether labels are classes or numbers.
type Task string

// The tasks.
const (
	Classify Task = "classify"
	Regress  Task = "regress"
)

// A Kernel says how alike two rows x and z are.
type Kernel string

// The kernels are exp(−γ‖x − z‖²), (γ·x·z + Coef0)^Degree and x·z.
const (
	RBF        Kernel = "rbf"
	Polynomial Kernel = "poly"
	Linear     Kernel = "linear"
)

// Errors are a kind of standard error.
type Errors string

const (
	// Robust errors hold whatever the variance of the noise. They are HC3 or, if the rows
	// have groups, they allow for any dependence within a group. Unless they are asked for by name, they
	// do the same for stretches of a table's dates, if rows near in time are alike.
	Robust Errors = "robust"
	// Classical errors are those of R's glm. They assume independent rows, with the variance that the loss expects.
	Classical Errors = "classical"
	// NoErrors spares their cost, which for hundreds of features is many times the fit's.
	NoErrors Errors = "none"
)

// Progress is where a fit stands.
type Progress struct {
	// Problem counts from 0 to Problems, which is 1 unless each class is being
	// fitted against the rest. The other fields are of that problem alone.
	Problem, Problems int

	Solver string
	Passes float64
	// Gap is the relative duality gap: proven if Certified, else an estimate.
	// Under a Solver or a Kernel, and for many labels, it is NaN, and Done is the share of the work that is behind.
	Gap       float64
	Certified bool
	Done      float64
	// Guarantee is the theory's bound on the present excess, or +Inf.
	Guarantee float64
	// Objective computes the present objective, at the cost of a pass. It may be
	// called only until the function that was given it returns.
	Objective func() float64
}

// A Penalty says how large weights are held against a model. Make one with descent.L2, descent.C or descent.L1.
type Penalty struct {
	// Named is false for the loss's default penalty.
	Named bool
	// L2 is λ or, if PerRow, λ times the total weight of the rows, which is 1/C.
	L2     float64
	PerRow bool
	// L1 is λ₁.
	L1 float64
}

// WithL1 adds λ₁·‖w‖₁ to a penalty, which makes the elastic net.
func (p Penalty) WithL1(lambda float64) Penalty {
	p.Named, p.L1 = true, lambda
	return p
}
