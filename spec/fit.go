package spec

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"
)

// A Fit says what problem a model was fitted to, and how well: above all its
// Objective, the LowerBound on the optimum, and whether it Converged.
type Fit struct {
	// Rows counts the rows trained on. For a stream that is since it began, as is its ProgressiveLoss.
	Rows int `json:"rows"`
	// Features counts the features that those rows use.
	Features int `json:"features"`
	// Classes is nil for a regression. Of two, the second is the positive one.
	Classes []string `json:"classes"`

	// MultiLabel says that a row may have any number of them.
	MultiLabel bool `json:"multi_label,omitempty"`
	// ByLabel says that each was fitted against the rest, whatever the loss, and that only the nonzero weights are kept.
	ByLabel bool `json:"by_label,omitempty"`
	// AbsentClasses are those that only [Options.Start] had. They are never predicted, and the objective is that of the others.
	AbsentClasses []string `json:"absent_classes,omitempty"`
	// MeasuredClass is the one of two whose precision, recall and F1 are meant. It is [Options.Positive]
	// if that was given, or a label such as 1, true or yes, or else the rarer.
	MeasuredClass string `json:"measured_class,omitempty"`
	// PositiveIsNamed says that the options chose the positive class.
	PositiveIsNamed bool `json:"positive_is_named,omitempty"`
	// ClassWeights and Balanced are as the options had them.
	ClassWeights map[string]float64 `json:"class_weights,omitempty"`
	Balanced     bool               `json:"balanced,omitempty"`
	// Loss is the name of the loss, such as "logistic".
	Loss string `json:"loss"`
	// Quantile is τ of the quantile loss.
	Quantile float64 `json:"quantile,omitempty"`
	// Delta is δ of the Huber loss.
	Delta float64 `json:"delta,omitempty"`
	// Tube is ε of the epsilon-insensitive loss.
	Tube float64 `json:"tube,omitempty"`
	// Power is that of the Tweedie loss.
	Power float64 `json:"power,omitempty"`
	// Parameter is that of any other loss.
	Parameter float64 `json:"loss_parameter,omitempty"`
	// Kernel, Gamma, Degree and Coef0 are as in the options, with their defaults filled in.
	Kernel Kernel  `json:"kernel,omitempty"`
	Gamma  float64 `json:"gamma,omitempty"`
	Degree int     `json:"degree,omitempty"`
	Coef0  float64 `json:"coef0,omitempty"`
	// HardMargin is set for an SVM that allows no slack. Its objective is ½‖w‖².
	HardMargin bool `json:"hard_margin,omitempty"`
	// L2 is λ, the strength of the L2 penalty. It is +Inf for C = 0.
	L2 float64 `json:"-"`
	// L1 is λ₁, the strength of the L1 penalty.
	L1 float64 `json:"l1"`
	// HasIntercept is false if b was fixed at 0.
	HasIntercept bool `json:"has_intercept"`
	// HasOffset is set if each row adds a number of its own to its score.
	HasOffset bool `json:"has_offset,omitempty"`
	// Increasing and Decreasing name the columns that may move the score only that way.
	Increasing []string `json:"increasing,omitempty"`
	Decreasing []string `json:"decreasing,omitempty"`
	// NonNegative is set if no weight could be below 0.
	NonNegative bool `json:"nonnegative,omitempty"`
	// PenaltyFactors are as the options had them.
	PenaltyFactors map[string]float64 `json:"penalty_factors,omitempty"`

	// Tolerance is the relative duality gap that was asked for.
	Tolerance float64 `json:"tol"`

	// Solver names the methods that ran.
	Solver string `json:"solver"`
	// Passes is their work, in passes over the data.
	Passes float64 `json:"passes"`

	// Run is set by the solvers that take a set number of gradient steps.
	Run *Run `json:"-"`

	// Objective is the mean loss plus the penalty, summed over the classes if
	// each was fitted against the rest, and under a kernel over their pairs. A stream's is NaN.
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
	// Tuning is set if the penalty was chosen by [Tune].
	Tuning *Tuning `json:"tuning,omitempty"`
	// Calibration is set if a hinge loss was given probabilities.
	Calibration *Calibration `json:"calibration,omitempty"`

	// Threshold, if not nil, is the probability, or else the score, above which the positive class is predicted.
	Threshold *float64 `json:"threshold,omitempty"`

	// SupportVectors is set for a kernel, and for the hinge loss if the default solver fitted it.
	SupportVectors *SupportVectors `json:"support_vectors,omitempty"`
}

// A Run describes a fit that took a set number of gradient steps.
type Run struct {
	// Steps is T, the number of steps taken.
	Steps int `json:"steps"`
	// Batch is the number of rows that each step averaged.
	Batch int `json:"batch"`
	// FirstStep is the size of the first step, η₁.
	FirstStep float64 `json:"first_step"`
	// LastStep is the size of the last, η_T.
	LastStep float64 `json:"last_step"`
	// Radius is B, the radius of the ball that the weights stayed in, or 0 if there was none.
	Radius float64 `json:"radius,omitempty"`
	// Lipschitz is ρ, the bound on the length of a gradient, or 0 if the steps did not use one.
	Lipschitz float64 `json:"lipschitz,omitempty"`

	// Guarantee bounds how far the objective is above the optimum, or above the
	// best in the ball: in expectation, if the rows were drawn at random. It is
	// nil if no theorem applies.
	Guarantee *float64 `json:"guarantee"`
	// Void says why there is no Guarantee.
	Void string `json:"no_guarantee_because,omitempty"`
	// OfRisk is set if the guarantee is about the true risk instead, for rows
	// drawn independently from a distribution that has none longer than these.
	OfRisk bool `json:"guarantee_is_of_risk,omitempty"`
}

// SupportVectors counts the rows that hold an SVM in place, by their dual values α.
type SupportVectors struct {
	// OnMargin counts those with 0 < α < C.
	OnMargin int `json:"on_margin"`
	// Inside counts those with α = C, which are inside the margin or misclassified.
	Inside int `json:"inside"`
}

// Clone returns a copy that shares nothing with f.
func (f Fit) Clone() Fit {
	f.Classes, f.AbsentClasses = slices.Clone(f.Classes), slices.Clone(f.AbsentClasses)
	f.Increasing, f.Decreasing = slices.Clone(f.Increasing), slices.Clone(f.Decreasing)
	f.Collinear, f.Leaks, f.ClassWeights = slices.Clone(f.Collinear), slices.Clone(f.Leaks), maps.Clone(f.ClassWeights)
	f.PenaltyFactors = maps.Clone(f.PenaltyFactors)
	f.LowerBound = clone(f.LowerBound)
	f.ProgressiveLoss = clone(f.ProgressiveLoss)
	f.SupportVectors = clone(f.SupportVectors)
	f.Threshold = clone(f.Threshold)
	if f.Tuning != nil {
		f.Tuning = clone(f.Tuning)
		f.Tuning.Curve, f.Tuning.Gammas = slices.Clone(f.Tuning.Curve), slices.Clone(f.Tuning.Gammas)
		f.Tuning.Baseline, f.Tuning.L1Ratio = clone(f.Tuning.Baseline), clone(f.Tuning.L1Ratio)
		f.Tuning.Choices = maps.Clone(f.Tuning.Choices)
		for rule, choice := range f.Tuning.Choices {
			f.Tuning.Choices[rule] = Choice{choice.Trial, clone(choice.Features)}
		}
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

func clone[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}

// A record is a Fit as JSON has it, with null for what is not finite.
type record struct {
	fields
	*Run
	FiniteL2       *float64 `json:"l2"`
	KnownObjective *float64 `json:"objective"`
}

// fields is a Fit without its methods.
type fields Fit

// MarshalJSON writes the whole fit, with the keys of descent train --json.
func (f Fit) MarshalJSON() ([]byte, error) {
	r := record{fields: fields(f), Run: f.Run}
	if !math.IsInf(f.L2, 0) {
		r.FiniteL2 = &f.L2
	}
	if math.Abs(f.Objective) <= math.MaxFloat64 {
		r.KnownObjective = &f.Objective
	}
	return json.Marshal(r)
}

// UnmarshalJSON undoes MarshalJSON.
func (f *Fit) UnmarshalJSON(data []byte) error {
	var r record
	err := json.Unmarshal(data, &r)
	*f = Fit(r.fields)
	f.Run, f.L2, f.Objective = r.Run, *cmp.Or(r.FiniteL2, new(math.Inf(1))), *cmp.Or(r.KnownObjective, new(math.NaN()))
	return err
}
