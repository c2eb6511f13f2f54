package tune

import (
	"cmp"
	"context"
	"slices"

	"github.com/descent/descent/spec"
)

// chooseGamma tries a path of penalties at each of some widths of a radial kernel, and leaves the job with the best. It goes up from
// the default by factors of 4, for which the kernel's values are only squared twice. If that gains nothing, it goes down.
func (t *tuner) chooseGamma(ctx context.Context) error {
	const factor, mostSteps = 4, 5
	first := t.job.Problem.Gamma
	for _, step := range []float64{factor, 1.0 / factor} {
		gamma := first * min(1, step)
		for range mostSteps {
			for _, f := range t.split.folds {
				f.job.Problem.Gamma = gamma
			}
			c, err := t.contend(ctx, nil)
			if err != nil {
				return err
			}
			t.gammas = append(t.gammas, spec.GammaTrial{Gamma: gamma, Trial: c.bestShown()})
			if t.best != nil && !c.isAhead(t.best) {
				break
			}
			t.best, t.job.Problem.Gamma, gamma = c, gamma, gamma*step
		}
		if t.job.Problem.Gamma != first {
			break
		}
	}
	slices.SortFunc(t.gammas, func(a, b spec.GammaTrial) int { return cmp.Compare(a.Gamma, b.Gamma) })
	return nil
}

// isAhead reports whether a contender's best trial is better than another's, if only by a little.
func (c *contender) isAhead(other *contender) bool {
	return c.curve.gain(c.curve.bestTrial(), other.curve.bestTrial()) > 0
}
