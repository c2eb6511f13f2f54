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
	"github.com/descent/descent/spec"
)

// This file chooses a table's expansions, one kind at a time. Each fold picks its own curves and pairs
// from its own training rows, so the held-out rows judge the picking as well as the fit.

const (
	// An expansion is kept if it gains leastEvidence standard errors. Chance gives that once in 160 tries.
	leastEvidence = 2.5
	// The gains on parts of the held-out rows are clipped at clippedGain times their median size, or else one wild row would
	// hide the evidence of all the others.
	clippedGain = 3
)

// chooseFeatures sets the best contender.
func (t *tuner) chooseFeatures(ctx context.Context) (err error) {
	if t.job.Problem.Kernel == spec.RBF && t.job.Options.Gamma == 0 {
		return t.chooseGamma(ctx)
	}
	if t.menu == nil {
		t.best, err = t.contend(ctx, nil)
		return err
	}
	kinds := t.menu.Kinds
	for ; len(kinds) > 0 && !t.menu.Optional && !t.menu.NeedsResiduals(kinds[0]); kinds = kinds[1:] {
		t.steps = append(t.steps, step{kind: kinds[0]})
	}
	named := make([]feature.Expansion, len(t.split.folds))
	for k, f := range t.split.folds {
		menu := t.menu
		if t.split.time != nil {
			menu = menu.Within(f.job.Rows)
		}
		t.foldMenus = append(t.foldMenus, menu)
		if named[k], err = grow(ctx, t.job, menu, t.steps); err != nil {
			return err
		}
	}
	if t.best, err = t.contend(ctx, named); err != nil {
		return err
	}
	for _, kind := range kinds {
		trial := spec.ExpansionTrial{Expansion: kind, Before: t.best.bestShown().Mean}
		if kind == feature.Curves && t.menu.Optional && t.split.time != nil {
			if err := t.tryExpansion(ctx, expand.Trend, &trial); err != nil {
				return err
			}
		}
		if err := t.tryExpansion(ctx, kind, &trial); err != nil {
			return err
		}
		t.tried = append(t.tried, trial)
	}
	return nil
}

// tryExpansion adds one kind to the best contender's features, and keeps the result if it is better.
//
// The trend is kept unless it is clearly worse. A turn in the latest rows is what matters most to a forecast, and
// no fold can have learned from those.
func (t *tuner) tryExpansion(ctx context.Context, kind string, trial *spec.ExpansionTrial) error {
	expansions, finders, err := t.growFolds(kind)
	if err != nil {
		return err
	}
	challenger, isKept := t.best, kind == expand.Trend
	if 2*finders > len(expansions) || isKept && finders > 0 {
		if challenger, err = t.contend(ctx, expansions); err != nil {
			return err
		}
		if isKept {
			isKept = !t.best.beats(challenger)
		} else {
			isKept = !t.menu.Optional || challenger.beats(t.best)
		}
	}
	if isKept || !trial.Kept {
		trial.After = challenger.bestShown().Mean
	}
	if isKept {
		t.setPenalty(t.job, t.best.curve.bestTrial().Lambda)
		t.best, t.steps, trial.Kept = challenger, append(t.steps, step{kind, t.job.Problem.L2, t.job.Problem.L1}), true
	}
	return nil
}

// growFolds returns each fold's expansion with more of one kind, and how many found any.
func (t *tuner) growFolds(kind string) (expansions []feature.Expansion, finders int, err error) {
	count := len(t.split.folds)
	expansions = make([]feature.Expansion, count)
	found := make([]bool, count)
	err = eachFold(t.job, count, func(k int) (err error) {
		residuals := expand.Residuals{Model: t.best.models[k], Rows: t.split.folds[k].job.Rows, Sharers: count}
		expansions[k], found[k], err = t.foldMenus[k].Add(t.best.expansions[k], kind, residuals)
		return err
	})
	return expansions, len(slices.DeleteFunc(found, func(found bool) bool { return !found })), err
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
	metric := metrics.Default(t.job.Problem.Describe())
	merits := make([][]float64, len(folds))
	_ = eachFold(t.job, len(folds), func(k int) error {
		judge := judge{model: models[k], metric: metric, classWeights: folds[k].job.Problem.ClassWeights}
		merits[k] = judge.measureParts(folds[k].job.WithoutWildTargets(folds[k].heldOut), max(1, allParts/len(folds)))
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
	x, err := grow(ctx, t.job, t.menu, t.steps)
	if err != nil {
		return nil, err
	}
	for k := range t.tried {
		t.tried[k].Kept = slices.Contains(x.Kinds(), t.tried[k].Expansion)
	}
	return t.job.Expanded(x)
}
