package descent

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// A Prediction is what a model makes of one row.
type Prediction struct {
	// Class is a classifier's prediction.
	Class string
	// Value is a regression's prediction.
	Value float64
	// Scores holds w·x + b for each score, plus any offset.
	Scores []float64
	// Probabilities holds one for each class, or is nil if the model gives none.
	Probabilities []float64
	// Unseen is set by [Model.PredictRecord]. It names the columns whose category training never saw, or
	// the keys that a model of VW data does not know. They added nothing to the scores. A hashed table cannot tell.
	Unseen []string
	// Far is set with it, and names the columns whose number is far outside the training data's range.
	Far []string

	spreadSum float64 // for IntervalOf
}

// PredictSparse sets p to the prediction for a row in which feature indices[k] has
// values[k], for a model of LIBSVM data or of a matrix, whose column j has index j+1.
// It reuses p's slices, and once they are there it allocates nothing.
func (m *Model) PredictSparse(p *Prediction, indices []uint32, values []float64) error {
	coding, mask := m.model().Schema.Coding(), uint32(math.MaxUint32)
	switch {
	case coding.IsNamed():
		return errors.New("the model's features have names; use PredictRecord")
	case m.model().Fit.HasOffset:
		return errors.New("the model needs each row's offset; use Predict")
	case len(indices) != len(values):
		return fmt.Errorf("there are %d indices for %d values", len(indices), len(values))
	case coding.HashBits > 0:
		mask = 1<<coding.HashBits - 1
	}
	m.start(p)
	for k, index := range indices {
		if !(math.Abs(values[k]) <= math.MaxFloat32) {
			return fmt.Errorf("index %d has the value %v, which is not within ±3.4e38", index, values[k])
		}
		m.add(p, index&mask, values[k])
	}
	m.conclude(p)
	return nil
}

// PredictRecord sets p to the prediction for a record of cells by name, each
// written as in a file. For a table the names are its columns, all of which must be
// there, if only as "". For VW data they are namespace^feature. Like PredictSparse,
// it reuses p's slices, and allocates nothing once warm.
func (m *Model) PredictRecord(p *Prediction, record map[string]string) error {
	if !m.model().Schema.Coding().IsNamed() {
		return errors.New("the model's features are numbered; use PredictSparse")
	}
	row, err := m.model().Schema.EncodeRecord(record)
	if err != nil {
		return err
	}
	defer row.Release()
	m.start(p)
	p.Unseen, p.Far = append(p.Unseen, row.Unseen...), append(p.Far, row.Far...)
	p.Scores[0] += row.Offset
	for k, index := range row.Index {
		m.add(p, index, row.Value[k])
	}
	m.conclude(p)
	return nil
}

// start sets the scores to their intercepts.
func (m *Model) start(p *Prediction) {
	weights := m.model().Weights
	p.Unseen, p.Far, p.spreadSum = p.Unseen[:0], p.Far[:0], 0
	p.Scores = append(p.Scores[:0], weights[len(weights)-m.model().Scores():]...)
}

// add adds one feature's part to the scores.
func (m *Model) add(p *Prediction, index uint32, value float64) {
	if !m.model().Fit.DoublePrecision {
		value = float64(float32(value)) // as for a data set
	}
	p.spreadSum += value * m.model().SpreadWeight(index)
	if j, known := m.model().Schema.Feature(index); known {
		for score, w := range m.model().Weights[int(j)*len(p.Scores):][:len(p.Scores)] {
			p.Scores[score] += w * value
		}
	}
}

// conclude fills in a prediction from its scores.
func (m *Model) conclude(p *Prediction) {
	inner := m.model()
	p.Class, p.Value = "", 0
	if inner.Classes() == nil {
		p.Value = inner.Value(p.Scores[0])
	} else {
		p.Class = inner.Classes()[inner.Class(p.Scores)]
	}
	if !inner.HasProbabilities() {
		p.Probabilities = nil
		return
	}
	p.Probabilities = slices.Grow(p.Probabilities[:0], len(inner.Classes()))[:len(inner.Classes())]
	inner.Probabilities(p.Probabilities, p.Scores)
}
