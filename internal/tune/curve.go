package tune

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/descent/descent/internal/model/metrics"
	"github.com/descent/descent/internal/problem"
	"github.com/descent/descent/spec"
)

const (
	// patience is how many trials in a row must fail to gain before a search may stop.
	patience = 2
	// One is enough if at least fewestDecisiveFolds all agree, and the loss rises by the share decisiveRise.
	fewestDecisiveFolds, decisiveRise = 4, 0.01
	// A model has learned once its loss is learnedShare of the first trial's.
	learnedShare = 0.5
	// A metric gains if it betters the best by gainInErrors of its standard error.
	gainInErrors = 0.1
	// A held-out loss has clearly changed if it moves by the share clearChange,
	// which is the finest tolerance that the folds are fitted to.
	clearChange = finestTolerance
	// The folds' tolerance is the share toleratedChange of the last relative change in the held-out
	// loss, or toleratedError of its standard error, within these limits. The finest is finer than
	// any metric can tell.
	toleratedChange, toleratedError    = 0.1, 0.25
	finestTolerance, coarsestTolerance = 1e-3, 1e-2
	// Metrics within the share tieShare of each other differ only by rounding.
	tieShare = 1e-9
	// guardShare is how far a guarded choice's loss may be above the least, as a share
	// of the loss of the first trial, whose model is nearly constant.
	guardShare = 0.01
)

// A curve is the trials so far, from the strongest penalty down. It knows which is
// best, and whether weaker penalties look worth trying.
type curve struct {
	metric string
	// picksThreshold says that the metric is measured at the best threshold.
	picksThreshold bool
	// guarded is set for such a metric, and for an AUC that the user did not ask for. These are blind
	// to the size of the scores, so they can favour a penalty that shrinks them all to nearly
	// nothing. The strongest penalties are then ruled out if their loss is poor.
	guarded bool
	// isForward says that the folds go forward in time.
	isForward bool

	trials []spec.Trial
	losses []float64 // the held-out loss of each trial
	best   int

	// These count the latest trials in a row that gained nothing, and of those, the
	// latest whose loss clearly rose.
	withoutGain, withRisingLoss int
	// latest has the latest trial's folds, and overfits says that they leave no doubt of the trend.
	latest   []outcome
	overfits bool
}

func newCurve(namedMetric string, p *problem.Problem) curve {
	metric := cmp.Or(namedMetric, metrics.Default(p.Describe()))
	picks := metrics.HasBestCutoff(metric) && (len(p.Classes) == 2 && !p.ByLabel || p.MultiLabel && metric == "micro_f1") && p.Threshold == nil
	return curve{metric: metric, picksThreshold: picks, guarded: picks || namedMetric == "" && strings.HasSuffix(metric, "auc")}
}

// An outcome is how the held-out rows judge one fold's model. The metric is NaN if they leave it undefined.
// It leaves out what no penalty could change, which the reported one has.
type outcome struct{ metric, reported, loss, baseline float64 }

// add takes in a trial, with the outcome of each fold.
func (c *curve) add(trial spec.Trial, folds []outcome) {
	meanLoss := c.meanError(lossesOf(folds))
	if len(c.trials) > 0 {
		c.noteTrend(trial, meanLoss)
		c.overfits = c.withRisingLoss > 0 && c.isDecisivelyWorse(folds, meanLoss)
	}
	c.latest = folds
	c.trials = append(c.trials, trial)
	c.losses = append(c.losses, meanLoss)
	c.best = c.choose()
}

func lossesOf(folds []outcome) (losses []float64) {
	for _, fold := range folds {
		losses = append(losses, fold.loss)
	}
	return losses
}

// meanError averages the folds' errors. Going forward in time, one fold may meet a change that nothing could
// foresee, and its error would then choose the penalty for them all. So those take the geometric mean.
func (c *curve) meanError(errors []float64) float64 {
	if c.isForward && len(errors) > 0 && slices.Min(errors) > 0 {
		return stat.GeometricMean(errors, nil)
	}
	return stat.Mean(errors, nil)
}

// noteTrend compares a new trial with the earlier ones.
func (c *curve) noteTrend(trial spec.Trial, meanLoss float64) {
	best := c.bestTrial()
	metricGains := c.gain(trial, best) > gainInErrors*best.Error
	lossGains := meanLoss < (1-clearChange)*slices.Min(c.losses)
	if metricGains || lossGains {
		c.withoutGain, c.withRisingLoss = 0, 0
		return
	}
	c.withoutGain++
	if previous := c.losses[len(c.losses)-1]; meanLoss < (1+clearChange)*previous {
		c.withRisingLoss = 0
	} else {
		c.withRisingLoss++
	}
}

// isDecisivelyWorse reports whether a new trial does worse than the last in every fold, by both
// measures, and by much.
func (c *curve) isDecisivelyWorse(folds []outcome, meanLoss float64) bool {
	previous := c.losses[len(c.losses)-1]
	if len(folds) < fewestDecisiveFolds || meanLoss < (1+decisiveRise)*previous || !c.hasLearned() {
		return false
	}
	for k, fold := range folds {
		before := c.latest[k]
		isWorse := fold.loss > before.loss && metrics.Direction(c.metric)*(fold.metric-before.metric) < 0
		if !isWorse {
			return false
		}
	}
	return true
}

// tolerance returns how finely the next trial must be fitted. While the held-out loss changes fast,
// a rough fit shows that as well as a fine one.
func (c *curve) tolerance() float64 {
	n := len(c.losses)
	if n < 2 || !(c.losses[n-2] > 0) {
		return finestTolerance
	}
	change := math.Abs(c.losses[n-1]/c.losses[n-2] - 1)
	tolerance := max(finestTolerance, toleratedChange*change)
	if c.hasLearned() {
		tolerance = max(tolerance, toleratedError*c.relativeError())
	}
	return min(coarsestTolerance, tolerance)
}

// hasLearned reports whether the latest model has most of what there is to learn. Until then a
// small change may be a flat stretch, or a bump from large features that are noise, with more to come.
func (c *curve) hasLearned() bool { return c.losses[len(c.losses)-1] <= learnedShare*c.losses[0] }

// hasGained reports whether any model so far has done better than the first, which is nearly constant.
func (c *curve) hasGained() bool { return slices.Min(c.losses) < (1-guardShare)*c.losses[0] }

// relativeError returns the standard error of the latest held-out loss, as a share of it.
func (c *curve) relativeError() float64 {
	losses := lossesOf(c.latest)
	mean, deviation := stat.MeanStdDev(losses, nil)
	if len(losses) < 2 || !(mean > 0) {
		return 0
	}
	return stat.StdErr(deviation, float64(len(losses))) / mean
}

// gain returns by how much a trial's metric is better than another's.
func (c *curve) gain(trial, other spec.Trial) float64 {
	return metrics.Direction(c.metric) * (trial.Mean - other.Mean)
}

// choose returns the position of the best trial. A tie goes to the stronger penalty.
func (c *curve) choose() int {
	tolerated := slices.Min(c.losses) + c.lossSlack()
	best := slices.IndexFunc(c.losses, func(meanLoss float64) bool { return !(meanLoss > tolerated) })
	// If no penalty betters the loss of a constant, the weights are all but 0 and their
	// AUC is mostly noise. Trials whose standard errors overlap are then tied.
	noisy := c.guarded && best == 0
	for k := best + 1; k < len(c.trials); k++ {
		tie := tieShare * math.Abs(c.trials[best].Mean)
		if noisy {
			tie += c.trials[best].Error + c.trials[k].Error
		}
		if c.gain(c.trials[k], c.trials[best]) > tie {
			best = k
		}
	}
	return best
}

// chooseBy returns the position of the trial that a rule takes.
func (c *curve) chooseBy(rule spec.Rule) int {
	if rule != spec.OneErrorRule {
		return c.best
	}
	best, tolerated := c.bestTrial(), slices.Min(c.losses)+c.lossSlack()
	for k, trial := range c.trials[:c.best] {
		if c.gain(best, trial) <= best.Error && !(c.losses[k] > tolerated) {
			return k
		}
	}
	return c.best
}

// lossSlack returns how far above the least held-out loss that of the strongest candidate may be.
func (c *curve) lossSlack() float64 {
	if c.guarded {
		return guardShare * c.losses[0]
	}
	return math.Inf(1)
}

func (c *curve) bestTrial() spec.Trial { return c.trials[c.best] }

// isUnbeatable reports whether no weaker penalty could be chosen, however well it did.
func (c *curve) isUnbeatable() bool {
	return metrics.IsPerfect(c.metric, c.bestTrial().Mean) && c.losses[c.best] <= c.lossSlack()
}

// isFlat reports whether the latest trials have gained nothing.
func (c *curve) isFlat() bool { return c.withoutGain >= patience }

// isWorsening reports whether the latest trials overfit more and more.
func (c *curve) isWorsening() bool { return c.overfits || c.withRisingLoss >= patience }

// hasBottomedOut reports whether the loss has nearly stopped falling, so fast that a parabola through
// the last three trials gains nothing at the next.
func (c *curve) hasBottomedOut() bool {
	const littleGain = 0.01
	n := len(c.losses)
	if n < 3 {
		return false
	}
	last, previous := c.losses[n-2]-c.losses[n-1], c.losses[n-3]-c.losses[n-2]
	return last < littleGain*c.losses[n-1] && 2*last <= previous
}
