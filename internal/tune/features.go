package tune

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/descent/descent/internal/expand"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/fitting"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/model/metrics"
)

// This file chooses a table's expansions, one kind at a time. Each fold picks its own curves and pairs
// from its own training rows, so the held-out rows judge the picking as well as the fit.

const (
	// An expansion is kept if it gains so many standard errors. Chance gives that once in 160 tries.
	leastEvidence = 2.5
	// The gains on parts of the held-out rows are clipped at so many times their median size, or else
	// one wild row would hide the evidence of all the others.
	clippedGain = 3
)

// chooseFeatures sets the best contender.
func (t *tuner) chooseFeatures(ctx context.Context) (err error) {
	if t.menu == nil {
		t.best, err = t.contend(ctx, nil)
		return err
	}
	kinds := t.menu.Kinds
	for ; len(kinds) > 0 && !t.menu.Optional && !t.menu.NeedsResiduals(kinds[0]); kinds = kinds[1:] {
		t.steps = append(t.steps, step{kind: kinds[0]})
	}
	named, _, err := grow(ctx, t.job, t.menu, t.steps)
	if err != nil {
		return err
	}
	if t.best, err = t.contend(ctx, slices.Repeat([]feature.Expansion{named}, len(t.split.folds))); err != nil {
		return err
	}
	for _, kind := range kinds {
		if err := t.tryExpansion(ctx, kind); err != nil {
			return err
		}
	}
	return nil
}

// tryExpansion adds one kind to the best contender's features, and keeps the result if it is better.
func (t *tuner) tryExpansion(ctx context.Context, kind string) error {
	before := t.best.curve.bestTrial()
	trial := model.ExpansionTrial{Expansion: kind, Before: before.Mean, After: before.Mean}
	expansions, foundInMost, err := t.growFolds(kind)
	if err != nil {
		return err
	}
	if foundInMost {
		challenger, err := t.contend(ctx, expansions)
		if err != nil {
			return err
		}
		trial.After = challenger.curve.bestTrial().Mean
		if trial.Kept = !t.menu.Optional || challenger.beats(t.best); trial.Kept {
			l2, l1 := t.penalties(t.job, before.Lambda)
			t.best, t.steps = challenger, append(t.steps, step{kind, l2, l1})
		}
	}
	t.tried = append(t.tried, trial)
	return nil
}

// growFolds returns each fold's expansion with more of one kind.
func (t *tuner) growFolds(kind string) (expansions []feature.Expansion, foundInMost bool, err error) {
	count := len(t.split.folds)
	expansions = make([]feature.Expansion, count)
	found := make([]bool, count)
	err = eachFold(t.job, count, func(k int) (err error) {
		residuals := expand.Residuals{Model: t.best.models[k], Rows: t.split.folds[k].job.Rows, Sharers: count}
		expansions[k], found[k], err = t.menu.Add(t.best.expansions[k], kind, residuals)
		return err
	})
	finders := len(slices.DeleteFunc(found, func(found bool) bool { return !found }))
	return expansions, 2*finders > count, err
}

// beats reports whether the held-out rows show a contender to be better than another, by a paired test.
func (c *contender) beats(other *contender) bool {
	if c.curve.gain(c.curve.bestTrial(), other.curve.bestTrial()) <= 0 {
		return false
	}
	var gains, sizes []float64
	for part, merit := range c.merits {
		if gain := merit - other.merits[part]; isFinite(gain) && gain != 0 {
			gains, sizes = append(gains, gain), append(sizes, math.Abs(gain))
		}
	}
	if len(gains) < 2 {
		return false
	}
	slices.Sort(sizes)
	limit := clippedGain * sizes[len(sizes)/2]
	for k := range gains {
		gains[k] = min(max(gains[k], -limit), limit)
	}
	mean, deviation := stat.MeanStdDev(gains, nil)
	return mean > leastEvidence*stat.StdErr(deviation, float64(len(gains)))
}

// measureMerits returns the default metric on each of some parts of the held-out rows, signed so that more is better.
func (t *tuner) measureMerits(folds []*fold, models []*model.Model) []float64 {
	const allParts = 40 // which make the test's distribution nearly normal
	metric := metrics.Default(t.job.Problem.Loss, len(t.job.Problem.Classes))
	merits := make([][]float64, len(folds))
	_ = eachFold(t.job, len(folds), func(k int) error {
		judge := judge{model: models[k], metric: metric, classWeights: folds[k].job.Problem.ClassWeights}
		merits[k] = judge.measureParts(folds[k].heldOut, max(1, allParts/len(folds)))
		floats.Scale(metrics.Direction(metric), merits[k])
		return nil
	})
	return slices.Concat(merits...)
}

// expandWhole returns the job of all the rows, with the expansions that were kept.
func (t *tuner) expandWhole(ctx context.Context) (*fitting.Job, error) {
	switch {
	case t.menu == nil:
		return t.job, nil
	case t.search.Validation != nil:
		return t.job.Expanded(t.best.expansions[0])
	}
	x, has, err := grow(ctx, t.job, t.menu, t.steps)
	if err != nil {
		return nil, err
	}
	for k := range t.tried {
		t.tried[k].Kept = has[t.tried[k].Expansion]
	}
	return t.job.Expanded(x)
}
