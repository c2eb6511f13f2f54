package tune

import (
	"slices"

	"github.com/descent/descent/internal/model/metrics"
)

// setThresholds gives each fold's model the threshold that is best on the other folds' held-out rows,
// so that no row helps to pick the threshold that it is scored by. A single fold has only its own.
// It returns the score that is best on them all.
func (t *tuner) setThresholds(folds []*fold, metric string) (cutoff float64, err error) {
	rankings := make([]*metrics.Ranking, len(folds))
	err = eachFold(t.job, len(folds), func(k int) (err error) {
		rankings[k], err = metrics.RankScores(folds[k].model, folds[k].heldOut)
		return err
	})
	if err != nil {
		return 0, err
	}
	sign := folds[0].model.MeasuredSign()
	cutoff = sign * metrics.BestCutoff(metric, rankings)
	_ = eachFold(t.job, len(folds), func(k int) error {
		own := cutoff
		if len(folds) > 1 {
			own = sign * metrics.BestCutoff(metric, slices.Delete(slices.Clone(rankings), k, k+1))
		}
		folds[k].model.Fit.Threshold = new(folds[k].model.Decision(own))
		return nil
	})
	return cutoff, nil
}
