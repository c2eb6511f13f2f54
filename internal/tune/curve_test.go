package tune

import (
	"testing"

	"github.com/descent/descent/spec"
)

func curveOf(c curve, values, losses []float64) *curve {
	for k, value := range values {
		c.add(spec.Trial{Mean: value, Error: 0.01}, []outcome{{metric: value, loss: losses[k]}})
	}
	return &c
}

func TestTheCurveSaysWhenToStop(t *testing.T) {
	for name, c := range map[string]struct {
		losses          []float64
		best            int
		flat, worsening bool
	}{
		"falling":          {[]float64{9, 8, 7}, 2, false, false},
		"one rise":         {[]float64{9, 7, 8}, 1, false, false},
		"two rises":        {[]float64{9, 7, 8, 9}, 1, true, true},
		"level":            {[]float64{9, 7, 7, 7}, 1, true, false},
		"level, then gain": {[]float64{7, 7, 7, 6}, 3, false, false},
	} {
		got := curveOf(curve{metric: "log_loss"}, c.losses, c.losses)
		if got.best != c.best || got.isFlat() != c.flat || got.isWorsening() != c.worsening {
			t.Errorf("%s: best %d, flat %v, worsening %v", name, got.best, got.isFlat(), got.isWorsening())
		}
	}
}

func TestAnUnaskedAUCCannotChooseAPoorLoss(t *testing.T) {
	aucs, losses := []float64{1, 0.99, 0.98}, []float64{1, 0.3, 0.3}
	if named := curveOf(curve{metric: "auc"}, aucs, losses); named.best != 0 || !named.isUnbeatable() {
		t.Errorf("by a named AUC the best is trial %d", named.best)
	}
	if guarded := curveOf(curve{metric: "auc", guarded: true}, aucs, losses); guarded.best != 1 || guarded.isUnbeatable() {
		t.Errorf("by a guarded AUC the best is trial %d", guarded.best)
	}
}

func TestTheOneErrorRuleTakesTheStrongestPenaltyNearTheBest(t *testing.T) {
	c := curve{metric: "rmse"}
	for k, mean := range []float64{1.30, 1.08, 1.00, 1.09} {
		c.add(spec.Trial{Lambda: []float64{1, 0.5, 0.25, 0.1}[k], Mean: mean, Error: 0.1}, foldsWith(mean))
	}
	if best, near := c.trials[c.chooseBy(spec.BestRule)].Lambda, c.trials[c.chooseBy(spec.OneErrorRule)].Lambda; best != 0.25 || near != 0.5 {
		t.Errorf("the rules take %v and %v", best, near)
	}
}

func foldsWith(losses ...float64) (folds []outcome) {
	for _, loss := range losses {
		folds = append(folds, outcome{metric: loss, loss: loss})
	}
	return folds
}

func TestOneTrialEndsASearchOnlyIfItLeavesNoDoubt(t *testing.T) {
	for name, c := range map[string]struct {
		first     float64
		last      []outcome
		worsening bool
	}{
		"worse in every fold": {9, foldsWith(2.1, 2.1, 2.1, 2.1), true},
		"better in one fold":  {9, foldsWith(2.3, 2.3, 2.3, 1.99), false},
		"barely worse":        {9, foldsWith(2.01, 2.01, 2.01, 2.01), false},
		"little learned yet":  {2.5, foldsWith(2.1, 2.1, 2.1, 2.1), false},
	} {
		got := curve{metric: "log_loss"}
		for _, folds := range [][]outcome{foldsWith(c.first, c.first, c.first, c.first), foldsWith(2, 2, 2, 2), c.last} {
			got.add(spec.Trial{Mean: folds[0].metric}, folds)
		}
		if got.isWorsening() != c.worsening {
			t.Errorf("%s: worsening is %v", name, got.isWorsening())
		}
	}
}

func TestFoldsAreFittedFinelyWhereTheCurveIsFlat(t *testing.T) {
	steep, flat := []float64{9, 6, 3}, []float64{9, 3, 3}
	if got := curveOf(curve{metric: "log_loss"}, steep, steep).tolerance(); got != coarsestTolerance {
		t.Errorf("on a steep curve the tolerance is %g", got)
	}
	if got := curveOf(curve{metric: "log_loss"}, flat, flat).tolerance(); got != finestTolerance {
		t.Errorf("on a flat curve the tolerance is %g", got)
	}
}

func TestEveryRoundOfFoldsUsesTheThreads(t *testing.T) {
	for threads, want := range map[int][]int{1: {1, 1, 1, 1, 1}, 2: {1, 1, 1, 1, 2}, 4: {1, 1, 1, 1, 4}, 16: {3, 3, 3, 3, 3}} {
		for k := range want {
			if got := threadsOfFold(k, len(want), threads); got != want[k] {
				t.Errorf("fold %d gets %d of %d threads, want %d", k, got, threads, want[k])
			}
		}
	}
}
