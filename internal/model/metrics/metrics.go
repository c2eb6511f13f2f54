// Package metrics measures a model against labelled rows.
package metrics

import (
	"slices"
	"strings"

	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
)

// Metrics say how well a model predicts some rows. Rows count by their weights.
type Metrics struct {
	Rows int
	// AreTrainingRows says that most seem to be those that the model learned from.
	AreTrainingRows bool
	// Values holds each metric under its name in the manual, such as "accuracy"
	// or "auc". One that the model or the rows leave undefined is NaN.
	Values map[string]float64
	// Baseline is what always guessing the commonest class, or the mean, would score.
	Baseline Baseline
	// MeasuredClass is the one of two that precision, recall and f1 are of.
	MeasuredClass string
	// Classes has an entry for each of the model's classes, in their order.
	Classes []ClassMetrics
	// UnknownRows counts the rows whose label is none of the model's classes,
	// and UnknownLabels lists the first few of those labels. The rows count as
	// wrong in the accuracy, and not at all in log_loss and auc.
	UnknownRows   int
	UnknownLabels []string
}

// ClassMetrics say how well one class is predicted.
type ClassMetrics struct {
	Class string
	// Rows counts those that are of the class.
	Rows int
	// Precision is the share of the predictions of the class that are right; NaN if there are none.
	Precision float64
	// Recall is the share of its rows that are predicted to be of it; NaN if there are none.
	Recall float64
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
	// training is nil while tuning.
	training *model.Recogniser
}

// NewMeter returns a meter that has seen no rows.
func NewMeter(m *model.Model) *Meter {
	meter := &Meter{model: m, tally: newNumberTally(m), training: model.NewRecogniser(m)}
	if m.Classes() != nil {
		meter.tally = newClassTally(m)
	}
	return meter
}

// NewTuningMeter returns a meter that includes the given metric, but perhaps not auc. Only such a meter
// reports macro_auc, which costs a ranking for every class. If classWeights is not nil
// it has one for each of the model's classes, and they multiply the weights of the rows.
func NewTuningMeter(m *model.Model, metric string, classWeights []float64) *Meter {
	if m.Classes() == nil {
		return &Meter{model: m, tally: newNumberTally(m)}
	}
	t := newClassTally(m)
	t.classWeights = classWeights
	t.skipsAUC = !strings.HasSuffix(metric, "auc")
	if k := m.Scores(); metric == "macro_auc" && k > 1 {
		t.againstRest = slices.Repeat([]Ranking{{limit: max(fewestLevels, mostLevels/k)}}, k)
	}
	return &Meter{model: m, tally: t}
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
		for i := 0; m.training != nil && i < b.Len(); i++ {
			m.training.Add(scores[i*m.model.Scores()])
		}
	}
	return nil
}

// MeanLoss returns the mean of the loss that the model was fitted with.
func (m *Meter) MeanLoss() float64 { return m.tally.meanLoss() }

// Metrics returns the metrics of the rows so far.
func (m *Meter) Metrics() (Metrics, error) {
	result := Metrics{Rows: m.rows, AreTrainingRows: m.training != nil && m.training.AreTrainingRows()}
	err := m.tally.report(&result)
	return result, err
}
