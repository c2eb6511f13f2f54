// Package tune does what needs more than one fit: choosing a penalty, a table's expansions and a
// threshold, and calibrating scores.
//
// It assigns the rows to folds, and fits each fold along a path of falling penalties, every
// fit starting from the last one's solution (Friedman, Hastie and Tibshirani 2010). It stops
// once the held-out rows no longer gain. It does that again for each expansion that it tries, and
// then fits all the rows with the best features and penalty.
package tune

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/expand"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/fitting"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/model/metrics"
	"github.com/descent/descent/loss"
	"github.com/descent/descent/spec"
)

// A Search is descent.Search in the terms of the internal packages. Folds has its default filled in.
type Search spec.Search

// Check returns the error that the search would give with these options on any data.
func (s Search) Check(opts fitting.Options) error {
	switch {
	case s.Folds < 2 && s.Folds != 0:
		return option.Invalid("there must be at least 2 folds")
	case s.Metric != "" && !slices.Contains(metrics.Tunable, s.Metric):
		return option.Invalid("the metric must be one of %s", strings.Join(metrics.Tunable, ", "))

	case s.Rule != "" && s.Rule != spec.BestRule && s.Rule != spec.OneErrorRule:
		return option.Invalid("%s must be %s or %s; not %q", option.Name("Rule"), spec.BestRule, spec.OneErrorRule, s.Rule)
	case s.Splits != nil && (len(s.Splits) == 0 || s.Validation != nil || s.namesTime()):
		return option.Invalid("%s must have a fold, and cannot go with %s or %s", option.Name("Splits"), option.Name("Time"), option.Name("Validation"))
	case s.Validation != nil && s.namesTime():
		return option.Invalid("%s is for folds, which %s takes the place of; give only one of the two", option.Name("Time"), option.Name("Validation"))

	case opts.IsHardMargin() && s.l1Ratio() > 0:
		return option.Invalid("a hard margin has no penalty to tune; give a finite %s, or use %s", option.Name("C"), option.Name("Train"))
	case opts.Kernel != "" && s.l1Ratio() > 0:
		return fitting.Kernel.Refuse("L1")
	case opts.IsConstant() || s.tunes(opts.Penalty):
		return option.Invalid("the penalty that is being tuned cannot also be named")
	}
	return cmp.Or(fitting.CheckL1Ratio(s.L1Ratio, opts.Penalty), opts.CheckFor(fitting.Search))
}

// l1Ratio returns the share of each penalty that is λ₁.
func (s Search) l1Ratio() float64 {
	switch {
	case s.L1Ratio != nil:
		return *s.L1Ratio
	case s.L1:
		return 1
	}
	return 0
}

func (s Search) namesTime() bool { return s.Time != "" && s.Time != spec.NoTime }

// tunes reports whether a penalty names the part that the search is to choose.
func (s Search) tunes(named spec.Penalty) bool {
	if s.l1Ratio() > 0 {
		return named.L1 > 0
	}
	onlyL1 := named.L1 > 0 && named.L2 == 0
	return named.Named && !onlyL1
}

// A tuner is one run of a search.
type tuner struct {
	search Search
	job    *fitting.Job
	split  *split
	// menu is nil unless the rows are a table's that may be expanded.
	menu *expand.Menu
	// foldMenus has each fold's version of it.
	foldMenus []*expand.Menu

	best *contender
	// steps are those that gave the best contender its features, and tried tells of every kind of expansion.
	steps  []step
	tried  []spec.ExpansionTrial
	gammas []spec.GammaTrial
}

// Run chooses a job's penalty and expansions, and returns the model of all its rows.
func (s Search) Run(ctx context.Context, job *fitting.Job) (_ *model.Model, err error) {
	if s.L1 = s.l1Ratio() > 0; s.L1 && job.Problem.ByLabel {
		return nil, fitting.Labels.Refuse("Search.Penalty")
	}
	t := &tuner{search: s, job: job}
	if table := job.Rows.Schema().Coding().Table; job.Problem.IsDense() {
		t.menu = expand.NewMenu(job.Rows, &job.Problem.Signs, !s.L1)
	} else if table != nil && table.Request.Optional {
		if t.job, err = job.Expanded(feature.Expansion{}); err != nil {
			return nil, err
		}
	}
	if err := t.holdOut(ctx); err != nil {
		return nil, err
	}
	if t.menu != nil && t.split.time != nil {
		t.menu.SetTime(t.split.time.place)
	}
	if err := t.chooseFeatures(ctx); err != nil {
		return nil, err
	}
	return t.fitBest(ctx)
}

func (t *tuner) holdOut(ctx context.Context) (err error) {
	switch s, isGrouped := t.search, t.job.Rows.HasGroups(); {
	case s.Splits != nil:
		t.split, err = givenSplit(ctx, t.job, s.Splits)
	case isGrouped && s.Validation != nil:
		err = option.Invalid("groups are for folds, which validation rows take the place of; give only one of the two")
	case isGrouped && s.namesTime():
		err = option.Invalid("folds either keep to %s or go forward in %s; give only one of the two", option.Name("Group"), option.Name("Time"))
	case s.Validation != nil:
		t.split, err = validatedBy(ctx, t.job, block.Of(s.Validation))
	default:
		t.split, err = crossValidation(ctx, t.job, cmp.Or(s.Folds, spec.DefaultFolds), s.Time)
	}
	return err
}

// setPenalty gives a job the one that is being tuned. The other is as it was named, or else 0.
func (t *tuner) setPenalty(job *fitting.Job, lambda float64) {
	if t.search.L1 {
		job.SetPenalty(lambda, t.search.l1Ratio())
	} else {
		job.Problem.SetL2(lambda)
	}
}

func (t *tuner) fitBest(ctx context.Context) (_ *model.Model, err error) {
	best := t.best
	var calibration *spec.Calibration
	if t.job.Options.Calibrate {
		if calibration, err = t.split.calibrate(best.models); err != nil {
			return nil, err
		}
	}
	var intervals *model.Intervals
	if t.job.Problem.Classes == nil {
		if intervals, err = t.split.intervals(ctx, best.models); err != nil {
			return nil, err
		}
	}
	if t.search.L1 {
		t.job.Options.Initial = meanModel(best.models)
	}
	tuning := t.describe()
	t.split, best.models = nil, nil // which frees their memory for the last fit
	job, err := t.expandWhole(ctx)
	if err != nil {
		return nil, err
	}
	t.setPenalty(job, tuning.Curve[tuning.Best].Lambda)
	m, err := job.Fit(ctx)
	if err != nil {
		return nil, err
	}
	if err := t.countFeatures(ctx, job, m, tuning); err != nil {
		return nil, err
	}
	m.Fit.Calibration, m.Fit.Tuning, m.Intervals = calibration, tuning, intervals
	moveOpenIndices(intervals, t.job.Rows.Schema().Coding().Table, m.Schema.Coding().Table)
	if best.curve.picksThreshold {
		m.Fit.Threshold = new(m.Decision(best.cutoff))
	}
	if err := t.checkRanks(m, job); err != nil {
		return nil, err
	}
	return m, summarise(m, job)
}

// countFeatures notes how many each rule keeps in an L1 search, given the model of the one that was chosen.
func (t *tuner) countFeatures(ctx context.Context, job *fitting.Job, chosen *model.Model, tuning *spec.Tuning) (err error) {
	for rule, choice := range tuning.Choices {
		m := chosen
		if !t.search.L1 {
			return nil
		} else if choice.Trial != tuning.Best {
			job.Options.Initial, job.Options.Progress = chosen, nil
			t.setPenalty(job, tuning.Curve[choice.Trial].Lambda)
			if m, err = job.Fit(ctx); err != nil {
				return err
			}
		}
		tuning.Choices[rule] = spec.Choice{Trial: choice.Trial, Features: new(m.WithoutZeros(false).Schema.Len())}
	}
	return nil
}

// describe returns the account of the search.
func (t *tuner) describe() *spec.Tuning {
	best := t.best
	tuning := &spec.Tuning{
		Penalty: "l2", Metric: best.curve.metric, Split: t.split.kind, Curve: best.shown, Best: best.at,
		Baseline: best.baseline, Expansions: t.tried, Gammas: t.gammas, Rule: cmp.Or(t.search.Rule, spec.BestRule), L1Ratio: t.search.L1Ratio,
		Choices: map[spec.Rule]spec.Choice{spec.BestRule: {Trial: best.curve.best}, spec.OneErrorRule: {Trial: best.curve.chooseBy(spec.OneErrorRule)}},
	}
	if t.search.L1 {
		tuning.Penalty = "l1"
	}
	if t.split.kind != spec.FileSplit {
		tuning.Folds = len(t.split.folds)
	}
	if tuning.Time = t.search.Time; t.split.time != nil {
		tuning.Time = t.split.time.name
	}
	if table := t.job.Rows.Schema().Coding().Table; table != nil && table.Request.IsNamed() {
		tuning.Expand = table.Request.Kinds
	} else if table != nil && t.menu == nil && !t.search.L1 && t.job.Problem.IsDense() {
		tuning.Expand = []string{"none"}
	}
	return tuning
}

// checkRanks refuses a hinge's model that lacks what the folds showed. When a rare class lies among the
// other, the optimum is w = 0 at every penalty. The folds' rough fits stop just short of it, and still
// rank the rows well, but the last fit does not.
func (t *tuner) checkRanks(m *model.Model, job *fitting.Job) error {
	c, baseline := &t.best.curve, t.best.baseline
	if _, hasKinks := m.Loss.(loss.PiecewiseLinear); !hasKinks || !c.guarded || baseline == nil {
		return nil
	}
	own, err := judge{model: m, metric: c.metric}.measure(job.Rows)
	const clearErrors = 4 // a model should do at least as well on its own rows as on others
	best := c.bestTrial()
	if shortfall := best.Mean - own.metric; err != nil || !(shortfall > clearErrors*best.Error && shortfall > (best.Mean-*baseline)/5) {
		return err
	}
	return option.Errorf("one class is so rare that the hinge's optimum gives every row the same score; balance the classes with %s, or use the logistic loss",
		option.Name("ClassWeights"))
}
