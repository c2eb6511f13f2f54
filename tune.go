package descent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/model/metrics"
	"github.com/descent/descent/internal/solver"
)

// A Search says how Tune chooses a penalty. The zero value is a good choice.
type Search struct {
	// L1 chooses λ₁ instead of λ. The options may fix the other.
	L1 bool
	// Folds is by default DefaultFolds. Copies of a row share a fold, as do the rows
	// of a group: see [dataset.Dataset.Grouped]. Validation, read with the data's schema,
	// takes the place of folds, as data in time order needs.
	Folds      int
	Validation *dataset.Dataset
	// Metric is one of those in Metrics, or "macro_auc". By default it is the held-out
	// loss, with any class weights. For a hinge it is the AUC, among the penalties that
	// are not so strong as to spoil that loss. A tie goes to the stronger penalty.
	Metric string
	// Progress, if not nil, is told of each penalty tried.
	Progress func(Trial)
}

// A Trial is a penalty, with the metric's mean and standard error on held-out rows.
type Trial = model.Trial

// Check returns the error that Tune would return for these options on any data.
func (s Search) Check(opts Options) error {
	switch p := opts.Penalty; {
	case s.Folds < 0 || s.Folds == 1:
		return invalid("there must be at least 2 folds")
	case s.Metric != "" && !slices.Contains(metrics.Tunable, s.Metric):
		return invalid("the metric must be one of %s", strings.Join(metrics.Tunable, ", "))
	case opts.Solver != nil || opts.Checkpoint != "" || opts.Start != nil:
		return invalid("tuning uses the default solver, from its own starts and with no checkpoint")
	case s.L1 && p.l1 > 0 || !s.L1 && p.named && (p.l2 > 0 || p.l1 == 0), opts.isConstant():
		return invalid("the penalty that is being tuned cannot also be named")
	case opts.isHardMargin():
		return invalid("a hard margin has no penalty to tune; leave out -C inf, or use train")
	}
	return opts.Check()
}

// Tune tries a falling series of penalties, each from the last one's solution,
// until held-out rows stop gaining. It then fits all the data with the best, as
// Train does. Fit.Tuning has the curve.
func Tune(ctx context.Context, data *dataset.Dataset, opts Options, s Search) (*Model, Fit, error) {
	if err := s.Check(opts); err != nil {
		return nil, Fit{}, err
	}
	j, err := newJob(data, opts)
	if err != nil {
		return nil, Fit{}, err
	}
	t := &tuner{job: j, search: s, Tuning: model.Tuning{Penalty: "l2", Metric: cmp.Or(s.Metric, metrics.Default(j.problems[0].Loss, len(j.classes)))}}
	if s.L1 {
		t.Penalty = "l1"
	}
	if err := t.holdOut(); err != nil {
		return nil, Fit{}, err
	}
	if err := t.walk(ctx); err != nil {
		return nil, Fit{}, err
	}
	return t.finish(ctx)
}

type tuner struct {
	model.Tuning
	job    *job
	search Search
	folds  []*fold
	losses []float64 // the held-out loss of each trial
}

// foldTolerance is finer than any metric can tell.
const foldTolerance = 1e-3

func (t *tuner) holdOut() (err error) {
	if v := block.Of(t.search.Validation); v != nil {
		if isGrouped(t.job.data) {
			return invalid("groups are for folds, which validation rows take the place of; give only one of the two")
		}
		t.folds = make([]*fold, 1)
		t.folds[0], err = t.job.newFold(t.job.data, v, 1)
	} else {
		t.Folds = cmp.Or(t.search.Folds, DefaultFolds)
		t.folds, err = t.job.split(t.Folds)
	}
	for k := 0; err == nil && k < len(t.folds); k++ {
		f := t.folds[k]
		f.Tolerance, f.warm = max(f.Tolerance, foldTolerance), make([]solver.Start, len(f.problems))
	}
	return err
}

// path returns the penalties to try: from one that leaves the model nearly constant
// down to one that is as good as none. It also returns one that is worth reaching
// even across a flat stretch of the curve, which features of unlike sizes cause.
func (t *tuner) path(ctx context.Context) (penalties []float64, worthReaching float64, err error) {
	var l2, l1 float64
	for _, p := range t.job.problems {
		strongL2, strongL1 := solver.Strongest(ctx, p, parallel.Threads(t.job.Threads))
		l2, l1 = max(l2, strongL2), max(l1, strongL1)
	}
	usual := t.job.defaultPenalty(t.job.problems[0].Loss) / t.job.problems[0].Data.TotalWeight()
	first, step, worthReaching, last := l2/3, math.Sqrt(10), min(usual, l2/float64(t.job.rows))/3, 1e-5
	if t.search.L1 {
		first, step, worthReaching, last = l1, math.Pow(10, 0.25), l1/100, 1e-3
	}
	if !(worthReaching > 0) || math.IsInf(first, 1) {
		return nil, 0, cmp.Or(context.Cause(ctx), errors.New("no feature bears on the target, so there is no penalty to tune"))
	}
	const most = 80
	for lambda := first; lambda > last*worthReaching && len(penalties) < most; lambda /= step {
		penalties = append(penalties, lambda)
	}
	return penalties, worthReaching, nil
}

func (t *tuner) walk(ctx context.Context) error {
	penalties, worthReaching, err := t.path(ctx)
	idle, rising := 0, 0 // trials in a row with no gain, and with a clearly worse loss
	for k := 0; err == nil && k < len(penalties) && rising < 2 && (idle < 2 || penalties[k-1] > worthReaching); k++ {
		if err = t.try(ctx, penalties[k]); err != nil {
			return err
		}
		best := t.Curve[t.Best]
		t.Best = t.choose()
		if t.isSettled() {
			return nil
		}
		if k == 0 {
			continue
		}
		least := slices.Min(t.losses[:k])
		gain := metrics.Direction(t.Metric) * (t.Curve[k].Mean - best.Mean)
		const clearly = 1e-3
		if idle, rising = idle+1, rising+1; gain > best.Error/10 || t.losses[k] < (1-clearly)*least {
			idle = 0
		}
		if idle == 0 || t.losses[k] < (1+clearly)*t.losses[k-1] {
			rising = 0
		}
	}
	return err
}

// choose returns the place of the best trial so far. A tie goes to the stronger penalty.
func (t *tuner) choose() int {
	const rounding = 1e-9
	tolerated := slices.Min(t.losses) + t.lossSlack()
	best := slices.IndexFunc(t.losses, func(loss float64) bool { return !(loss > tolerated) })
	// If no penalty betters the hinge loss of a constant, the weights are all but 0 and
	// their AUC is mostly noise. Trials whose standard errors overlap are then tied.
	noisy := t.guardsAUC() && best == 0
	for k := best + 1; k < len(t.Curve); k++ {
		tie := rounding * math.Abs(t.Curve[best].Mean)
		if noisy {
			tie += t.Curve[best].Error + t.Curve[k].Error
		}
		if gain := metrics.Direction(t.Metric) * (t.Curve[k].Mean - t.Curve[best].Mean); gain > tie {
			best = k
		}
	}
	return best
}

// guardsAUC reports whether a hinge goes by AUC unasked.
func (t *tuner) guardsAUC() bool { return t.search.Metric == "" && strings.HasSuffix(t.Metric, "auc") }

// lossSlack returns how far above the least held-out loss the strongest candidate's
// may be. AUC is blind to the size
// of the scores, so it can favour a penalty that shrinks them until every row is
// given the commonest class; the loss rules those out.
func (t *tuner) lossSlack() float64 {
	const share = 0.01 // of the loss of the first trial, which is nearly constant
	if t.guardsAUC() {
		return share * t.losses[0]
	}
	return math.Inf(1)
}

// isSettled reports whether no weaker penalty could be chosen, however well it did.
func (t *tuner) isSettled() bool {
	return metrics.IsPerfect(t.Metric, t.Curve[t.Best].Mean) && t.losses[t.Best] <= t.lossSlack()
}

func (t *tuner) setPenalty(j *job, lambda float64) {
	for at := range j.problems {
		p := &j.problems[at]
		if p.L2, p.L1 = lambda, j.Penalty.l1; t.search.L1 {
			p.L2, p.L1 = 0, lambda
		}
		if t.search.L1 && j.Penalty.named {
			p.L2 = j.lambda(p.Loss, p.Data.TotalWeight())
		}
	}
}

func (t *tuner) try(ctx context.Context, lambda float64) error {
	for _, f := range t.folds {
		t.setPenalty(f.job, lambda)
	}
	values, losses := make([]float64, len(t.folds)), make([]float64, len(t.folds))
	err := t.job.fitFolds(ctx, t.folds, func(f int) (err error) {
		values[f], losses[f], err = t.measure(t.folds[f], t.folds[f].heldOut)
		return err
	})
	if err != nil {
		return err
	}
	values = slices.DeleteFunc(values, math.IsNaN) // groups may leave a fold without one of the classes
	trial := Trial{Lambda: lambda, Mean: stat.Mean(values, nil)}
	if math.IsNaN(trial.Mean) || math.IsInf(trial.Mean, 0) {
		return fmt.Errorf("the held-out rows give no %s, which needs %s; choose another metric", t.Metric, metrics.Needs(t.Metric))
	}
	if t.Folds == 0 {
		values = t.byFifths(t.folds[0])
	}
	if len(values) > 1 {
		trial.Error = stat.StdErr(stat.StdDev(values, nil), float64(len(values)))
	}
	if t.Curve, t.losses = append(t.Curve, trial), append(t.losses, stat.Mean(losses, nil)); t.search.Progress != nil {
		t.search.Progress(trial)
	}
	return nil
}

func (t *tuner) measure(f *fold, rows *block.Set) (metric, meanLoss float64, err error) {
	var classWeights []float64
	if t.search.Metric == "" { // the loss is held out as it is fitted; a named metric is as eval has it
		classWeights = f.classWeights
	}
	meter := metrics.NewTuningMeter(f.model, t.Metric, classWeights)
	if err := meter.Add(rows); err != nil {
		return 0, 0, err
	}
	result, err := meter.Metrics()
	metric, known := result.Values[t.Metric]
	switch {
	case !known:
		metric = math.NaN()
	case t.Metric == "precision" && math.IsNaN(metric): // no row is predicted positive
		metric = 0
	}
	return metric, meter.MeanLoss(), err
}

// byFifths measures every fifth validation row at a time, for a standard error.
func (t *tuner) byFifths(f *fold) (values []float64) {
	for part := range 5 {
		value, _, err := t.measure(f, f.heldOut.Filter(func(_ *block.Block, _, row int) bool { return row%5 == part }))
		if err == nil && !math.IsNaN(value) && !math.IsInf(value, 0) {
			values = append(values, value)
		}
	}
	return values
}

func (t *tuner) finish(ctx context.Context) (*Model, Fit, error) {
	j, lambda := t.job, t.Curve[t.Best].Lambda
	var calibration *model.Calibration
	if j.Calibrate {
		for _, f := range t.folds {
			t.setPenalty(f.job, lambda)
		}
		var err error
		if calibration, err = j.calibrate(ctx, t.folds); err != nil {
			return nil, Fit{}, err
		}
	}
	t.folds = nil
	t.setPenalty(j, lambda)
	m, err := j.fit(ctx)
	if err != nil {
		return nil, Fit{}, err
	}
	m.Fit.Tuning, m.Fit.Calibration = &t.Tuning, calibration
	return model.Wrap[Model](m), m.Fit.Clone(), nil
}
