package tune

import (
	"context"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/spec"
)

// A contender is one choice of features, with the outcome of its path of penalties.
type contender struct {
	// expansions has each fold's, or is nil for the features as they were read.
	expansions []feature.Expansion
	curve      curve
	// shown is the curve as it is reported.
	shown []spec.Trial

	// The rest is of the chosen trial, whose place in the curve is at.
	at     int
	models []*model.Model
	verdict
	// merits are for comparing contenders: see measureMerits.
	merits []float64
}

// bestShown returns the best trial as it is reported.
func (c *contender) bestShown() spec.Trial { return c.shown[c.curve.best] }

// add takes in a trial. If that is the best, it keeps each fold's model.
func (c *contender) add(v verdict, modelOf func(fold int) *model.Model) {
	c.curve.add(v.trial, v.outcomes)
	c.shown = append(c.shown, spec.Trial{Lambda: v.trial.Lambda, Mean: v.reported, Error: v.trial.Error})
	if c.curve.best == len(c.curve.trials)-1 {
		c.at, c.verdict, c.models = c.curve.best, v, make([]*model.Model, len(v.outcomes))
		for k := range c.models {
			c.models[k] = modelOf(k)
		}
	}
}

// weakPenalty is a multiple of the default, below which fits take tens of passes.
const weakPenalty = 10

// More features seldom want a far stronger penalty. After its first trial, an expansion skips those above both strongPenalty times
// the default, and nearBest times the best so far.
const strongPenalty, nearBest = 100, 10

// contend tries the penalties in turn, until the curve shows that the rest are not worth it.
func (t *tuner) contend(ctx context.Context, expansions []feature.Expansion) (*contender, error) {
	folds, free, err := t.split.open(expansions)
	if err != nil {
		return nil, err
	}
	defer free()
	t.split.useMoments(ctx, folds)
	measured := t.job
	if folds[0].job.Rows.Schema() != measured.Rows.Schema() {
		measured = folds[0].job
	}
	p, err := newPath(ctx, measured, t.search.l1Ratio())
	if err != nil {
		return nil, err
	}
	for _, f := range folds {
		f.job.FollowPaths()
	}
	isExpanded := !t.search.L1 && folds[0].job.Rows.Schema().Coding().IsExpanded()
	c := &contender{expansions: expansions, curve: newCurve(t.search.Metric, t.job.Problem)}
	c.curve.isForward = t.split.time != nil
	fitted := c.curve // of the penalties that the folds were fitted at, whose steps are long enough to show a trend
	var earlier []*model.Model
	for at := 0; at < len(p.penalties); at += p.stride {
		lambda := p.penalties[at]
		if at > 0 && isExpanded && t.best != nil && t.best.curve.hasGained() && lambda > max(strongPenalty*t.job.Problem.DefaultL2, nearBest*t.best.curve.bestTrial().Lambda) {
			continue
		}
		v, err := t.try(ctx, folds, &c.curve, lambda, fitted.tolerance())
		if err == nil && at > 0 && p.stride > 1 {
			err = t.judgeBetween(c, folds, earlier, p.penalties[at-p.stride:at+1])
		}
		if err != nil {
			return nil, err
		}
		fitted.add(v.trial, v.outcomes)
		c.add(v, func(k int) *model.Model { return modelsOf(folds[k : k+1])[0] })
		if p.stride > 1 {
			earlier = modelsOf(folds)
		}
		if t.search.Progress != nil {
			t.search.Progress(c.shown[len(c.shown)-1])
		}
		isWeak := lambda <= weakPenalty*t.job.Problem.DefaultL2
		// The columns' own features come in first. If they are noise, the loss rises before an expansion can lower it.
		isPremature := isExpanded && !isWeak && !fitted.hasGained()
		if fitted.isUnbeatable() || fitted.isWorsening() && !isPremature || fitted.isFlat() && lambda <= p.worthReaching {
			break
		}
		// Under weak penalties an expansion is dear to fit, and its features, being of like size, have no flat stretches.
		if isExpanded && isWeak && fitted.hasBottomedOut() && fitted.hasGained() {
			break
		}
	}
	if chosen := c.curve.chooseBy(t.search.Rule); c.at != chosen { // the rule, or a later trial, has gone back to an earlier one
		c.at = chosen
		if c.verdict, err = t.try(ctx, folds, &c.curve, c.curve.trials[chosen].Lambda, finestTolerance); err != nil {
			return nil, err
		}
		c.models = modelsOf(folds)
	}
	if t.menu != nil && t.menu.Optional {
		c.merits = t.measureMerits(folds, c.models)
	}
	return c, nil
}
