// Package metrics measures a model against labelled rows.
package metrics

import (
	"slices"

	"github.com/descent/descent/internal/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/loss"
)

// Metrics say how well a model predicts some rows. Rows count by their weights.
type Metrics struct {
	Rows int
	// Values holds each metric under its name in the manual, such as "accuracy"
	// or "auc". One that the model or the rows leave undefined is NaN.
	Values map[string]float64
	// UnknownRows counts the rows whose label is none of the model's classes,
	// and UnknownLabels lists the first few of those labels. The rows count as
	// wrong in the accuracy, and not at all in log_loss and auc.
	UnknownRows   int
	UnknownLabels []string
}

// Names lists every metric, in the order to show them.
var Names = []string{
	"accuracy", "balanced_accuracy", "log_loss", "auc", "precision", "recall", "f1", "macro_f1",
	"rmse", "mae", "r2", "poisson_deviance", "mean_loss", "coverage",
}

// Tunable lists the metrics that a penalty can be chosen by: all but coverage.
var Tunable = Names[:len(Names)-1]

// Direction returns 1 if more of a metric is better, and else −1.
func Direction(metric string) float64 {
	if slices.Contains([]string{"log_loss", "rmse", "mae", "poisson_deviance", "mean_loss"}, metric) {
		return -1
	}
	return 1
}

// Needs says when a metric is defined.
func Needs(metric string) string {
	switch metric {
	case "accuracy", "balanced_accuracy":
		return "classes"
	case "log_loss":
		return "the logistic loss (calibration comes after tuning)"
	case "auc", "precision", "recall", "f1":
		return "exactly two classes, with rows of both"
	case "macro_f1":
		return "more than two classes"
	case "poisson_deviance":
		return "the poisson loss"
	case "mean_loss":
		return "the quantile, huber or epsilon-insensitive loss"
	}
	return "a numeric target that varies"
}

// Default returns the metric that goes with a loss.
func Default(l loss.Loss) string {
	switch {
	case l.Traits().Classes:
		return "accuracy"
	case l == loss.Squared{}:
		return "rmse"
	case l == loss.Absolute{}:
		return "mae"
	case l == loss.Poisson{}:
		return "poisson_deviance"
	}
	return "mean_loss"
}

// A tally takes in rows of one kind of model.
type tally interface {
	add(data *block.Set, b *block.Block, scores []float64) error
	report(*Metrics) error
	meanLoss() float64
}

// A Meter measures rows as they come.
type Meter struct {
	model *model.Model
	rows  int
	tally tally
}

// NewMeter returns a meter that has seen no rows.
func NewMeter(m *model.Model) *Meter {
	if m.Classes() == nil {
		return &Meter{model: m, tally: &numberTally{model: m}}
	}
	return &Meter{model: m, tally: newClassTally(m)}
}

// Add measures some more rows.
func (m *Meter) Add(data *block.Set) error {
	scored, err := m.model.Score(data)
	if err != nil {
		return err
	}
	for b, scores := range scored {
		if err := m.tally.add(data, b, scores); err != nil {
			return err
		}
		m.rows += b.Len()
	}
	return nil
}

// MeanLoss returns the mean of the loss that the model was fitted with.
func (m *Meter) MeanLoss() float64 { return m.tally.meanLoss() }

// Metrics returns the metrics of the rows so far.
func (m *Meter) Metrics() (Metrics, error) {
	result := Metrics{Rows: m.rows}
	err := m.tally.report(&result)
	return result, err
}
