package tune

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/model/metrics"
)

// try fits every fold with a penalty. It returns how their held-out rows judge them.
func (t *tuner) try(ctx context.Context, lambda, tolerance float64) (model.Trial, []outcome, error) {
	t.poseFolds(lambda, tolerance)
	outcomes := make([]outcome, len(t.folds))
	err := fitFolds(ctx, t.job, t.folds, func(k int) (err error) {
		outcomes[k], err = t.measure(t.folds[k], t.folds[k].heldOut)
		return err
	})
	if err != nil {
		return model.Trial{}, nil, err
	}
	var values []float64
	for _, fold := range outcomes {
		if !math.IsNaN(fold.metric) { // groups may leave a fold without one of the classes
			values = append(values, fold.metric)
		}
	}
	trial := model.Trial{Lambda: lambda, Mean: stat.Mean(values, nil)}
	if !isFinite(trial.Mean) {
		metric := t.curve.metric
		return model.Trial{}, nil, fmt.Errorf("the held-out rows give no %s, which needs %s; choose another metric", metric, metrics.Needs(metric))
	}
	if t.search.Validation != nil {
		values = t.measureInParts(t.folds[0])
	}
	if len(values) > 1 {
		trial.Error = stat.StdErr(stat.StdDev(values, nil), float64(len(values)))
	}
	return trial, outcomes, nil
}

// measure judges a fold's model on some rows.
func (t *tuner) measure(f *fold, rows *block.Set) (outcome, error) {
	// The default metric weighs the classes as training does. A named one is as evaluation reports it.
	var classWeights []float64
	if t.search.Metric == "" {
		classWeights = f.job.Problem.ClassWeights
	}
	meter := metrics.NewTuningMeter(f.model, t.curve.metric, classWeights)
	if err := meter.Add(rows); err != nil {
		return outcome{}, err
	}
	result, err := meter.Metrics()
	metric, known := result.Values[t.curve.metric]
	switch {
	case !known:
		metric = math.NaN()
	case t.curve.metric == "precision" && math.IsNaN(metric): // no row is predicted positive
		metric = 0
	}
	return outcome{metric: metric, loss: meter.MeanLoss()}, err
}

// measureInParts returns the metric on interleaved parts of the validation rows, which
// stand in for folds in its standard error.
func (t *tuner) measureInParts(f *fold) (values []float64) {
	const parts = 5
	for part := range parts {
		rows := f.heldOut.Filter(func(_ *block.Block, _, row int) bool { return row%parts == part })
		if own, err := t.measure(f, rows); err == nil && isFinite(own.metric) {
			values = append(values, own.metric)
		}
	}
	return values
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
