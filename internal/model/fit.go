package model

import (
	"maps"
	"math"
	"slices"

	"github.com/descent/descent/loss"
)

// A Fit says what problem a model was fitted to, and how well. descent.Fit is its public
// twin, and a test keeps their fields alike.
type Fit struct {
	// Rows counts the rows trained on, and Features the features that they use.
	Rows     int `json:"rows"`
	Features int `json:"features"`
	// Classes is nil for a regression. Of two, the second is the positive one.
	Classes []string `json:"classes"`

	// MeasuredClass is the one of two whose precision, recall and F1 are meant.
	MeasuredClass string `json:"measured_class,omitempty"`
	// PositiveIsNamed says that the options chose the positive class.
	PositiveIsNamed bool `json:"positive_is_named,omitempty"`
	// ClassWeights and Balanced are as the options had them.
	ClassWeights map[string]float64 `json:"class_weights,omitempty"`
	Balanced     bool               `json:"balanced,omitempty"`

	Loss string `json:"loss"`
	// Quantile, Delta and Tube are the parameters of the losses that have them.
	Quantile float64 `json:"quantile,omitempty"`
	Delta    float64 `json:"delta,omitempty"`
	Tube     float64 `json:"tube,omitempty"`
	// Power is that of the Tweedie loss.
	Power float64 `json:"power,omitempty"`
	// Parameter is that of any other loss.
	Parameter float64 `json:"loss_parameter,omitempty"`
	// HardMargin is set for an SVM that allows no slack. Its objective is ½‖w‖².
	HardMargin bool `json:"hard_margin,omitempty"`
	// L2 is λ, which is +Inf for C = 0, and L1 is λ₁.
	L2           float64 `json:"-"`
	L1           float64 `json:"l1"`
	HasIntercept bool    `json:"has_intercept"`
	// HasOffset is set if each row adds a number of its own to its score.
	HasOffset bool `json:"has_offset,omitempty"`
	// Increasing and Decreasing name the columns that may move the score only that way.
	Increasing []string `json:"increasing,omitempty"`
	Decreasing []string `json:"decreasing,omitempty"`
	// NonNegative is set if no weight could be below 0.
	NonNegative bool    `json:"nonnegative,omitempty"`
	Tolerance   float64 `json:"tol"`

	// Solver names the methods that ran, and Passes is their work, in passes
	// over the data.
	Solver string  `json:"solver"`
	Passes float64 `json:"passes"`

	// Run is set by the solvers that take a set number of gradient steps.
	Run *Run `json:"-"`

	// Objective is the mean loss plus the penalty, summed over the classes if
	// each was fitted against the rest. A stream's is NaN.
	Objective float64 `json:"-"`
	// ProgressiveLoss is a stream's mean loss, with each row scored before it was learned.
	ProgressiveLoss *float64 `json:"progressive_loss,omitempty"`
	// LowerBound, if not nil, is proven not to exceed the best possible objective.
	LowerBound *float64 `json:"lower_bound"`
	// Converged reports whether the objective is proven to be within Tolerance
	// of the optimum or, with no penalty, whether it is stationary.
	Converged bool `json:"converged"`
	// Receding is set if there is no penalty and some features separate some of
	// the rows. Their weights are then merely large enough, since no finite
	// value is best.
	Receding bool `json:"receding,omitempty"`

	// DoublePrecision is set if rounding the features to float32 could have mattered.
	// The model was then fitted in float64, and scores rows in it too.
	DoublePrecision bool `json:"double_precision,omitempty"`
	// Collinear names features that so nearly depend on each other that rounding kept
	// the fit from converging.
	Collinear []string `json:"collinear,omitempty"`

	// Leaks names the columns that give the target away, and may not be known when it is to be predicted.
	Leaks []string `json:"likely_leaks,omitempty"`
	// Tuning is set if the penalty was chosen, and Calibration if a hinge loss gives probabilities.
	Tuning      *Tuning      `json:"tuning,omitempty"`
	Calibration *Calibration `json:"calibration,omitempty"`

	// Threshold, if not nil, is the probability, or else the score, above which the positive class is predicted.
	Threshold *float64 `json:"threshold,omitempty"`

	// SupportVectors is set for the hinge loss.
	SupportVectors *SupportVectors `json:"support_vectors,omitempty"`
}

// SetLoss records a loss and its parameter in a fit.
func SetLoss(f *Fit, l loss.Loss) {
	f.Loss = l.Name()
	if parameter := l.Profile().Parameter; parameter != nil {
		*f.parameter(parameter.Name) = parameter.Value
	}
}

// LossOf undoes SetLoss.
func LossOf(f Fit) (loss.Loss, error) {
	l, err := loss.Parse(f.Loss)
	if err != nil {
		return nil, err
	}
	if parameter := l.Profile().Parameter; parameter != nil {
		return parameter.With(*f.parameter(parameter.Name)), nil
	}
	return l, nil
}

// parameter returns the field that holds the loss's parameter of some name.
func (f *Fit) parameter(name string) *float64 {
	switch name {
	case "quantile":
		return &f.Quantile
	case "delta":
		return &f.Delta
	case "tube":
		return &f.Tube
	case "power":
		return &f.Power
	}
	return &f.Parameter
}

// Measured returns the position of the MeasuredClass. A model that names none means the second.
func (f *Fit) Measured() int {
	if f.MeasuredClass != "" && f.MeasuredClass == f.Classes[0] {
		return 0
	}
	return 1
}

// MeasuredSign returns the sign of a score that favours the MeasuredClass.
func (f *Fit) MeasuredSign() float64 { return float64(2*f.Measured() - 1) }

// HasSigns reports whether some weights were kept to one side of 0.
func (f *Fit) HasSigns() bool { return f.NonNegative || f.Increasing != nil || f.Decreasing != nil }

// Clone returns a copy that shares nothing with f.
func (f Fit) Clone() Fit {
	f.Classes = slices.Clone(f.Classes)
	f.Increasing, f.Decreasing = slices.Clone(f.Increasing), slices.Clone(f.Decreasing)
	f.Collinear, f.Leaks, f.ClassWeights = slices.Clone(f.Collinear), slices.Clone(f.Leaks), maps.Clone(f.ClassWeights)
	f.LowerBound = clone(f.LowerBound)
	f.ProgressiveLoss = clone(f.ProgressiveLoss)
	f.SupportVectors = clone(f.SupportVectors)
	f.Threshold = clone(f.Threshold)
	if f.Tuning != nil {
		f.Tuning = clone(f.Tuning)
		f.Tuning.Curve = slices.Clone(f.Tuning.Curve)
		f.Tuning.Baseline = clone(f.Tuning.Baseline)
		f.Tuning.Expand, f.Tuning.Expansions = slices.Clone(f.Tuning.Expand), slices.Clone(f.Tuning.Expansions)
	}
	if f.Calibration != nil {
		f.Calibration = clone(f.Calibration)
		f.Calibration.Offsets = slices.Clone(f.Calibration.Offsets)
	}
	if f.Run != nil {
		f.Run = clone(f.Run)
		f.Run.Guarantee = clone(f.Run.Guarantee)
	}
	return f
}

// A Run is the account of a set number of gradient steps.
type Run struct {
	Steps int `json:"steps"`
	Batch int `json:"batch"`
	// FirstStep and LastStep are η₁ and η_T.
	FirstStep float64 `json:"first_step"`
	LastStep  float64 `json:"last_step"`
	// Radius is B and Lipschitz is ρ, or 0 if the steps did not depend on them.
	Radius    float64 `json:"radius,omitempty"`
	Lipschitz float64 `json:"lipschitz,omitempty"`

	// Guarantee bounds how far the objective is above the optimum, or above the
	// best in the ball: in expectation, if the rows were drawn at random. It is
	// nil if no theorem applies, and Void then says why.
	Guarantee *float64 `json:"guarantee"`
	Void      string   `json:"no_guarantee_because,omitempty"`
	// OfRisk is set if the guarantee is about the true risk instead, for rows
	// drawn independently from a distribution that has none longer than these.
	OfRisk bool `json:"guarantee_is_of_risk,omitempty"`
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

// A Record is a Fit in the form that JSON can hold, with null for what is not finite.
type Record struct {
	Fit
	*Run
	FiniteL2       *float64 `json:"l2"`
	KnownObjective *float64 `json:"objective"`
}

// NewRecord returns the record of a fit.
func NewRecord(f Fit) Record { return Record{f, f.Run, Finite(f.L2), Finite(f.Objective)} }

// Restore returns the fit that the record is of.
func (r Record) Restore() Fit {
	r.L2 = math.Inf(1)
	if r.FiniteL2 != nil {
		r.L2 = *r.FiniteL2
	}
	r.Objective = math.NaN()
	if r.KnownObjective != nil {
		r.Objective = *r.KnownObjective
	}
	r.Fit.Run = r.Run
	return r.Fit
}

// Finite returns &x, or nil if x is infinite or not a number.
func Finite(x float64) *float64 {
	if math.IsInf(x, 0) || math.IsNaN(x) {
		return nil
	}
	return &x
}
