package metrics

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// A Baseline is what the best guess that ignores the features scores on the same rows.
// A model that does no better has learned nothing.
type Baseline struct {
	// Class is the commonest class of the rows, for a classifier.
	Class string
	// Mean is the mean of their targets, for a regression.
	Mean float64
	// Values holds the guess's metrics by name. For log_loss, the guess gives each
	// class its share of the rows.
	Values map[string]float64
}

func (t *classTally) baseline() Baseline {
	commonest := floats.MaxIdx(t.actual)
	known := floats.Sum(t.actual)
	var present, entropy float64
	for _, actual := range t.actual {
		if actual > 0 {
			present++
			entropy += actual / known * math.Log(known/actual)
		}
	}
	values := map[string]float64{
		"accuracy":          t.actual[commonest] / floats.Sum(t.predicted),
		"balanced_accuracy": 1 / present,
		"log_loss":          entropy,
	}
	if len(t.actual) == 2 && present == 2 {
		values["auc"] = 0.5
	}
	return Baseline{Class: t.model.Classes()[commonest], Values: values}
}

func (t *numberTally) baseline() Baseline {
	var absolute float64
	for _, key := range t.targets.keys() {
		weight, sum := t.targets.levels[key][0], t.targets.levels[key][1]
		absolute += math.Abs(sum - weight*t.mean) // exact, unless the level's targets lie on both sides of the mean
	}
	values := map[string]float64{"rmse": math.Sqrt(t.spread / t.weight), "mae": absolute / t.weight}
	if t.spread > 0 {
		values["r2"] = 0
	}
	l := t.model.Loss
	score := l.Traits().Link.Score(t.mean)
	if measure := l.Profile().Measure; measure.Deviance && !math.IsInf(score, 0) {
		// Such a loss is linear in the target, so its mean is its value at the mean target.
		values[measure.Name] = 2 * (l.Value(t.mean, score) - t.leastLoss/t.weight)
	}
	return Baseline{Mean: t.mean, Values: values}
}
