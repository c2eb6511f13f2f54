// Package tune does what needs held-out rows: choosing a penalty, and calibrating scores.
//
// It assigns the rows to folds, and fits each fold along a path of falling penalties, every
// fit starting from the last one's solution (Friedman, Hastie and Tibshirani 2010). It stops
// once the held-out rows no longer gain, and fits all the rows with the best penalty.
package tune

import (
	"context"
	"slices"
	"strings"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/fitting"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/model/metrics"
	"github.com/descent/descent/internal/problem"
)

// A Search is descent.Search in the terms of the internal packages. Folds has its default filled in.
type Search struct {
	L1         bool
	Folds      int
	Validation *block.Set
	Metric     string
	Progress   func(model.Trial)
}

// Check returns the error that the search would give with these options on any data.
func (s Search) Check(opts fitting.Options) error {
	switch {
	case s.Folds < 2:
		return problem.Invalid("there must be at least 2 folds")
	case s.Metric != "" && !slices.Contains(metrics.Tunable, s.Metric):
		return problem.Invalid("the metric must be one of %s", strings.Join(metrics.Tunable, ", "))
	case opts.Plan != nil || opts.Checkpoint != "" || opts.Start != nil:
		return problem.Invalid("tuning uses the default solver, from its own starts and with no checkpoint")
	case opts.IsHardMargin() && s.L1:
		return problem.Invalid("a hard margin has no penalty to tune; give a finite %s, or use %s", option.Name("C"), option.Name("Train"))
	case opts.IsConstant() || s.tunes(opts.Penalty):
		return problem.Invalid("the penalty that is being tuned cannot also be named")
	}
	return nil
}

// tunes reports whether a penalty names the part that the search is to choose.
func (s Search) tunes(named problem.Penalty) bool {
	if s.L1 {
		return named.L1 > 0
	}
	onlyL1 := named.L1 > 0 && named.L2 == 0
	return named.Named && !onlyL1
}

// A tuner is one run of a search.
type tuner struct {
	search Search
	job    *fitting.Job
	folds  []*fold
	curve  curve
}

// Run chooses a job's penalty, and returns the model of all its rows.
func (s Search) Run(ctx context.Context, job *fitting.Job) (*model.Model, error) {
	t := &tuner{search: s, job: job, curve: newCurve(s.Metric, job.Problem)}
	if err := t.holdOut(ctx); err != nil {
		return nil, err
	}
	if err := t.followPath(ctx); err != nil {
		return nil, err
	}
	return t.fitBest(ctx)
}

// crossValidationFolds returns 0 if there are validation rows instead.
func (s Search) crossValidationFolds() int {
	if s.Validation != nil {
		return 0
	}
	return s.Folds
}

func (t *tuner) holdOut(ctx context.Context) (err error) {
	switch validation := t.search.Validation; {
	case validation == nil:
		t.folds, err = split(ctx, t.job, t.search.crossValidationFolds())
	case isGrouped(t.job.Rows):
		err = problem.Invalid("groups are for folds, which validation rows take the place of; give only one of the two")
	default:
		t.folds, err = validationFold(ctx, t.job, validation)
	}
	if err != nil {
		return err
	}
	for _, f := range t.folds {
		f.job.FollowPaths()
	}
	return nil
}

// followPath tries the penalties in turn, until the curve shows that the rest are not worth it.
func (t *tuner) followPath(ctx context.Context) error {
	p, err := newPath(ctx, t.job, t.search.L1)
	if err != nil {
		return err
	}
	for _, lambda := range p.penalties {
		trial, outcomes, err := t.try(ctx, lambda, t.curve.tolerance())
		if err != nil {
			return err
		}
		t.curve.add(trial, outcomes)
		if t.search.L1 && t.curve.bestTrial() == trial {
			t.job.Options.Start = meanModel(t.folds)
		}
		if t.search.Progress != nil {
			t.search.Progress(trial)
		}
		if t.curve.isUnbeatable() || t.curve.isWorsening() || t.curve.isFlat() && lambda <= p.worthReaching {
			break
		}
	}
	return nil
}

// setPenalty sets the penalty that is being tuned. The other is as it was named, or else 0.
func (t *tuner) setPenalty(job *fitting.Job, lambda float64) {
	if !t.search.L1 {
		job.Problem.L2 = lambda
		return
	}
	job.Problem.L1 = lambda
	if !job.Options.Penalty.Named {
		job.Problem.L2 = 0
	}
}

// poseFolds sets the folds' penalty, and their tolerance unless the user's is coarser.
func (t *tuner) poseFolds(lambda, tolerance float64) {
	for _, f := range t.folds {
		t.setPenalty(f.job, lambda)
		f.job.Options.Tolerance = max(t.job.Options.Tolerance, tolerance)
	}
}

func (t *tuner) fitBest(ctx context.Context) (_ *model.Model, err error) {
	lambda := t.curve.bestTrial().Lambda
	var calibration *model.Calibration
	if t.job.Options.Calibrate {
		t.poseFolds(lambda, finestTolerance)
		if calibration, err = calibrateOn(ctx, t.job, t.folds); err != nil {
			return nil, err
		}
	}
	t.folds = nil // which frees their memory for the last fit
	t.setPenalty(t.job, lambda)
	m, err := t.job.Fit(ctx)
	if err != nil {
		return nil, err
	}
	m.Fit.Calibration = calibration
	m.Fit.Tuning = &model.Tuning{
		Penalty: "l2", Metric: t.curve.metric, Folds: t.search.crossValidationFolds(), Curve: t.curve.trials, Best: t.curve.best,
	}
	if t.search.L1 {
		m.Fit.Tuning.Penalty = "l1"
	}
	return m, nil
}
