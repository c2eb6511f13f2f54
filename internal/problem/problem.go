// Package problem decides what is to be minimised. From the user's options and
// statistics of the labels it settles the task, the classes, the loss, the penalty and
// the class weights. Train, Tune, Learner and Spark all decide these here.
package problem

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/loss"
	"github.com/descent/descent/spec"
)

// ErrNoRows says that there is no row, or none whose weight is above 0.
var ErrNoRows = errors.New("there are no rows to train on")

// The losses of a problem that names none.
var (
	defaultForClasses = firstLoss(func(t loss.Traits) bool { return t.Classes })
	defaultForNumbers = firstLoss(func(t loss.Traits) bool { return !t.Classes })
	defaultForRates   = firstLoss(func(t loss.Traits) bool { return t.Link == loss.Log })
)

func firstLoss(suits func(loss.Traits) bool) loss.Loss {
	all := loss.All()
	return all[slices.IndexFunc(all, func(l loss.Loss) bool { return suits(l.Traits()) })]
}

// A Source is what is known of the training rows.
type Source struct {
	Labels *Labels
	// Coding says how they were read.
	Coding *feature.Coding
	// Rows, which have no weight of 0, are nil if they are on other machines. A default
	// that needs the target's robust scale is then an error.
	Rows *block.Set
	// Whole, if not nil, is the problem that the rows are a fold of. It decides the kind of model.
	Whole *Problem
	// Pilot, if not nil, finds the NoiseShare of a [loss.Target], given the target's
	// median and robust scale. Without it the share is 1.
	Pilot func(median, scale float64) (noiseShare float64, err error)
}

// SourceOf returns the source of rows that are at hand, none of which has weight 0.
func SourceOf(rows *block.Set, opts Options) Source {
	var labels Labels
	labels.Add(rows, opts)
	return Source{Labels: &labels, Coding: rows.Schema().Coding(), Rows: rows}
}

// A Problem is an objective, with every default filled in:
//
//	Σ sᵢ·ℓ(yᵢ, w·xᵢ + b)/Σs + L2/2·‖w‖² + L1·‖w‖₁
type Problem struct {
	// Classes is nil for a regression. Of two, the second is the positive one.
	Classes []string
	// MultiLabel, ByLabel, Kernel and Gamma are as in a spec.Fit.
	MultiLabel, ByLabel bool
	Kernel              spec.Kernel
	Gamma               float64
	// MeasuredClass is the one of two whose precision, recall and F1 are meant.
	MeasuredClass string
	// ClassWeights multiply the weights of each class's rows. They are nil if all are 1.
	ClassWeights []float64
	// TotalWeight is Σs, after the class weights.
	TotalWeight float64

	Loss      loss.Loss
	L2, L1    float64
	Intercept bool
	HasOffset bool
	Signs     Signs
	Factors   Factors
	// HardMargin replaces the loss by the constraint that every margin is at least 1.
	HardMargin bool
	// Threshold is only passed on to the model.
	Threshold *float64
	// DefaultL2 is what L2 would be if no penalty were named.
	DefaultL2 float64

	options       Options
	hasManyLabels bool
	shrinkage     float64   // λ₁/λ, where λ₁ is a default
	classTotals   []float64 // Σs of each class
	mean          float64   // of a regression's target
}

// New returns the problem that valid options pose for some rows.
func New(opts Options, source Source) (*Problem, error) {
	labels := source.Labels
	if labels.Rows == 0 {
		return nil, ErrNoRows
	}
	target := &target{Source: source}
	l, err := target.chooseLoss(opts, source.hasManyLabels(opts))
	if err != nil {
		return nil, err
	}
	p := &Problem{options: opts, Loss: l, TotalWeight: labels.Weight, Intercept: !opts.NoIntercept, HardMargin: opts.IsHardMargin(), Threshold: opts.Threshold, mean: target.Mean()}
	if l.Traits().Classes {
		if err := p.setClasses(opts, source); err != nil {
			return nil, err
		}
	}
	if err := cmp.Or(opts.CheckThreshold(len(p.Classes) == 2 && !p.ByLabel || p.MultiLabel, l.Traits().Link == loss.Logit), p.setKernel(opts, source)); err != nil {
		return nil, err
	}
	p.HasOffset = source.Rows != nil && source.Rows.HasOffsets()
	if err := p.CheckOffset(source.Coding); err != nil {
		return nil, err
	}
	if err := cmp.Or(p.setSigns(opts, source.Coding), p.setFactors(opts.PenaltyFactors, source.Coding)); err != nil {
		return nil, err
	}
	if !IsSize(p.TotalWeight) || !IsSize(1/p.TotalWeight) {
		return nil, errors.New("the weights of the rows are too large or too small to add up; rescale them")
	}
	p.setPenalty(opts, target)
	if target.err != nil {
		return nil, target.err
	}
	return p, nil
}

// ChooseLoss returns the loss that New would, which also tells the task. It is for
// a stream, whose classes and total weight are not known until it ends.
func ChooseLoss(opts Options, source Source) (loss.Loss, error) {
	return (&target{Source: source}).chooseLoss(opts, false)
}

func (t *target) chooseLoss(opts Options, hasManyLabels bool) (loss.Loss, error) {
	labels := t.Labels
	if labels.FirstNumber != "" && labels.FirstWord != "" {
		return nil, fmt.Errorf("some labels are numbers, such as %s, and some are words, such as %s", labels.FirstNumber, text.Quote(labels.FirstWord))
	}
	task, err := t.task(opts)
	if err != nil {
		return nil, err
	}
	if task == spec.Regress && labels.Misfit != nil {
		return nil, labels.Misfit
	}
	l := opts.Loss
	switch {
	case l != nil:
	case task == spec.Regress && opts.Kernel != "":
		l = loss.EpsilonInsensitive{}
	case task == spec.Regress:
		l = defaultForNumbers
	case opts.Kernel != "":
		l = loss.Hinge{}
	case hasManyLabels:
		l = loss.SquaredHinge{}
	default:
		l = defaultForClasses
	}
	if parameter := l.Profile().Parameter; parameter != nil && parameter.Value == 0 {
		l = parameter.With(parameter.Default(t))
	}
	return l, t.err
}

// CheckOffset refuses an offset that the loss or the classes cannot take.
func (p *Problem) CheckOffset(c *feature.Coding) error {
	switch {
	case !p.HasOffset:
		return nil
	case len(p.Classes) > 2 || p.HardMargin || p.ByLabel:
		return option.Invalid("an offset or an exposure is for a regression, or for two classes with a finite %s", option.Name("C"))
	case hasExposure(c) && p.Loss.Traits().Link == loss.Identity:
		return option.Invalid("%s multiplies the prediction, which needs a loss such as poisson, gamma or tweedie; the %s loss takes %s",
			option.Name("Exposure"), p.Loss.Name(), option.Name("Offset"))
	}
	return nil
}

func hasExposure(c *feature.Coding) bool { return c.Table != nil && c.Table.Exposure != nil }

// For returns the options with the loss that an exposure implies, if they leave the choice open.
func (o Options) For(c *feature.Coding) Options {
	if o.Loss == nil && o.Kernel == "" && !o.NeedClasses() && hasExposure(c) && c.Table.Columns[c.Table.Target].Categories == nil {
		o.Loss = defaultForRates
	}
	return o
}

func (p *Problem) setClasses(opts Options, source Source) (err error) {
	if p.Classes, p.classTotals, err = source.classes(opts.Positive); err != nil {
		return err
	}
	if err := checkNotQuantities(p.Classes, opts); err != nil {
		return err
	}
	p.hasManyLabels = source.hasManyLabels(opts)
	if err := p.setLabels(opts, source); err != nil {
		return err
	}
	if !p.ByLabel {
		p.MeasuredClass = MeasuredClass(p.Classes, p.classTotals, opts.Positive)
	}
	if p.ClassWeights, err = classWeights(p.Classes, p.classTotals, opts); err != nil {
		return err
	}
	if p.ClassWeights != nil {
		floats.Mul(p.classTotals, p.ClassWeights)
		p.TotalWeight = floats.Sum(p.classTotals)
	}
	return nil
}

func (p *Problem) setPenalty(opts Options, target *target) {
	strength := 1.0
	// The loss as it was named knows whether its parameter is the default.
	if penaltyFor := cmp.Or(opts.Loss, p.Loss).Profile().Penalty; penaltyFor != nil {
		strength = penaltyFor(target)
	}
	// Weights that add up to less than the rows, as shares do, say how much each counts but not how many there are.
	p.DefaultL2 = strength / max(p.TotalWeight, target.rowCount())
	p.L1 = opts.Penalty.L1
	switch named := opts.Penalty; {
	case named.PerRow:
		p.L2 = named.L2 / p.TotalWeight
	case named.Named:
		p.L2 = named.L2
	default:
		if p.hasManyLabels {
			p.shrinkage = target.shrinkage()
		}
		p.SetL2(p.DefaultL2)
	}
}

// IsSoftmax reports whether there are more than two classes, fitted jointly.
func (p *Problem) IsSoftmax() bool {
	return len(p.Classes) > 2 && p.IsDense() && p.Loss.Traits().Link == loss.Logit
}

// IsDense reports whether the model will have a weight for every feature and score.
func (p *Problem) IsDense() bool { return !p.ByLabel && p.Kernel == "" }

// DenseScores returns how many scores are fitted at once, or are kept densely.
func (p *Problem) DenseScores() int {
	if !p.IsDense() {
		return 1
	}
	return model.ScoresFor(len(p.Classes))
}

// IsOneAgainstRest reports whether each class is fitted against the rest.
func (p *Problem) IsOneAgainstRest() bool {
	return p.ByLabel || len(p.Classes) > 2 && p.IsDense() && !p.IsSoftmax()
}

// Describe returns the fields of a model's Fit that state the problem.
func (p *Problem) Describe() spec.Fit {
	fit := spec.Fit{Classes: p.Classes, HardMargin: p.HardMargin, L2: p.L2, L1: p.L1, HasIntercept: p.Intercept, Threshold: p.Threshold}
	fit.HasOffset, fit.Increasing, fit.Decreasing, fit.NonNegative = p.HasOffset, p.Signs.increasing, p.Signs.decreasing, p.Signs.all
	fit.MeasuredClass, fit.PositiveIsNamed, fit.Balanced = p.MeasuredClass, p.options.Positive != "", p.options.Balanced
	if fit.MultiLabel, fit.ByLabel, fit.Kernel, fit.Gamma = p.MultiLabel, p.ByLabel, p.Kernel, p.Gamma; p.Kernel == spec.Polynomial {
		fit.Degree, fit.Coef0 = cmp.Or(p.options.Degree, defaultDegree), p.options.Coef0
	}
	if len(p.options.ClassWeights) > 0 {
		fit.ClassWeights = maps.Clone(p.options.ClassWeights)
	}
	if len(p.Factors) > 0 {
		fit.PenaltyFactors = maps.Clone(p.options.PenaltyFactors)
	}
	model.SetLoss(&fit, p.Loss)
	return fit
}
