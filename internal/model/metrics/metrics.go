// Package metrics measures a model against labelled rows.
package metrics

import (
	"slices"
	"strings"

	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/spec"
)

// A tally takes in rows of one kind of model.
type tally interface {
	add(data *block.Set, b *block.Block, scores []float64) error
	report(*spec.Metrics) error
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
	if m.Fit.ByLabel {
		meter.tally = &labelTally{classTally: *newClassTally(m)}
	} else if m.Classes() != nil {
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
	if m.Fit.ByLabel {
		return &Meter{model: m, tally: &labelTally{classTally: *t, withLoss: true}}
	}
	t.classWeights = classWeights
	t.skipsAUC = !strings.HasSuffix(metric, "auc") && metric != "average_precision"
	t.skipsChances = metric != "brier"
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
func (m *Meter) Metrics() (spec.Metrics, error) {
	result := spec.Metrics{Rows: m.rows, AreTrainingRows: m.training != nil && m.training.AreTrainingRows()}
	err := m.tally.report(&result)
	return result, err
}
