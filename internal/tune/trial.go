package tune

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/descent/descent/internal/kernel/sample"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/model/metrics"
	"github.com/descent/descent/spec"
)

// A verdict is how the held-out rows judge one penalty.
type verdict struct {
	trial    spec.Trial
	outcomes []outcome // by fold
	// baseline is the metric of a guess that ignores the features, if that is defined.
	baseline *float64
	// cutoff is the best score to put a threshold at, if the search picks one.
	cutoff float64
	// reported is the metric's plain mean over the folds. The trial's own is what penalties are compared by. That
	// differs if there are wild targets, or if the folds go forward in time.
	reported float64
}

// validationParts stand in for folds in a standard error, where there is only one.
const validationParts = 5

// try fits every fold with a penalty, to a tolerance unless the user's is coarser.
func (t *tuner) try(ctx context.Context, folds []*fold, c *curve, lambda, tolerance float64) (v verdict, err error) {
	for _, f := range folds {
		t.setPenalty(f.job, lambda)
		f.job.Options.Tolerance = max(t.job.Options.Tolerance, tolerance)
	}
	if err := fitFolds(ctx, t.job, folds); err != nil {
		return v, err
	}
	return t.judge(folds, c, lambda)
}

// judge measures the folds' latest models.
func (t *tuner) judge(folds []*fold, c *curve, lambda float64) (v verdict, err error) {
	if c.picksThreshold {
		if v.cutoff, err = t.setThresholds(folds, c.metric); err != nil {
			return v, err
		}
	}
	v.outcomes = make([]outcome, len(folds))
	err = eachFold(t.job, len(folds), func(k int) (err error) {
		v.outcomes[k], err = t.measureFold(folds[k], c.metric)
		return err
	})
	if err != nil {
		return v, err
	}
	var values, reported, baselines []float64
	for _, fold := range v.outcomes {
		if !math.IsNaN(fold.metric) { // groups may leave a fold without one of the classes
			values, reported, baselines = append(values, fold.metric), append(reported, fold.reported), append(baselines, fold.baseline)
		}
	}
	v.trial, v.baseline = spec.Trial{Lambda: lambda, Mean: stat.Mean(values, nil)}, model.Finite(stat.Mean(baselines, nil))
	v.reported = stat.Mean(reported, nil)
	if metrics.Direction(c.metric) < 0 {
		v.trial.Mean = c.meanError(values)
	}
	if !isFinite(v.trial.Mean) {
		return v, fmt.Errorf("the held-out rows give no %s, which needs %s; choose another metric", c.metric, metrics.Needs(c.metric))
	}
	if len(folds) == 1 {
		values = t.judgeOf(folds[0], c.metric).measureParts(folds[0].heldOut, validationParts)
		values = slices.DeleteFunc(values, func(value float64) bool { return !isFinite(value) })
	}
	if len(values) > 1 {
		v.trial.Error = stat.StdErr(stat.StdDev(values, nil), float64(len(values)))
	}
	return v, nil
}

// measureFold judges a fold's latest model. A wild target would drown the differences between penalties in the mean of
// a robust loss, so that is measured as the fit measures it, with such targets clipped.
func (t *tuner) measureFold(f *fold, metric string) (outcome, error) {
	j := t.judgeOf(f, metric)
	if rows := f.rowsFor(metric); rows != f.heldOut {
		return j.measure(rows)
	}
	whole, err := j.measure(f.heldOut)
	tamed := f.job.WithoutWildTargets(f.heldOut)
	if err != nil || tamed == f.heldOut || metric != metrics.Default(f.model.Fit) {
		return whole, err
	}
	o, err := j.measure(tamed)
	o.baseline, o.reported = whole.baseline, whole.reported
	return o, err
}

// rowsFor returns the fewest rows that give a metric of the held-out ones.
func (f *fold) rowsFor(metric string) *block.Set {
	if f.standIns != nil && (metric == "rmse" || metric == "r2") {
		return f.standIns
	}
	return f.heldOut
}

// A judge measures a model by one metric.
type judge struct {
	model        *model.Model
	metric       string
	classWeights []float64
}

// judgeOf returns the judge of a fold's latest model. The default metric weighs the classes as
// training does. A named one is as evaluation reports it.
func (t *tuner) judgeOf(f *fold, metric string) judge {
	j := judge{model: f.model, metric: metric}
	if t.search.Metric == "" {
		j.classWeights = f.job.Problem.ClassWeights
	}
	return j
}

func (j judge) measure(rows *block.Set) (outcome, error) {
	meter := metrics.NewTuningMeter(j.model, j.metric, j.classWeights)
	if err := meter.Add(rows); err != nil {
		return outcome{}, err
	}
	result, err := meter.Metrics()
	o := outcome{metric: valueOrNaN(result.Values, j.metric), baseline: valueOrNaN(result.Baseline.Values, j.metric), loss: meter.MeanLoss()}
	if _, known := result.Values[j.metric]; known && j.metric == "precision" && math.IsNaN(o.metric) { // no row is predicted positive
		o.metric = 0
	}
	o.reported = o.metric
	return o, err
}

func valueOrNaN(values map[string]float64, name string) float64 {
	if value, known := values[name]; known {
		return value
	}
	return math.NaN()
}

// measureParts returns the metric, or NaN, on each of a given number of interleaved parts of some rows. A group stays in one.
func (j judge) measureParts(rows *block.Set, parts int) []float64 {
	values := make([]float64, parts)
	for part := range values {
		own, err := j.measure(rows.Filter(func(b *block.Block, i, row int) bool {
			if b.Group != nil && b.Group[i] != 0 {
				return sample.Mix(^b.Group[i])%uint64(parts) == uint64(part)
			}
			return row%parts == part
		}))
		if values[part] = own.metric; err != nil {
			values[part] = math.NaN()
		}
	}
	return values
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
