package descent

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/descent/descent/internal/base/rank"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/kernel"
)

// A Prediction is what a model makes of one row.
type Prediction struct {
	// Class is a classifier's prediction.
	Class string
	// Labels are all those above the threshold, the surest first, if a row may have several. Class is then the best, even if it is below that.
	Labels []string
	// Value is a regression's prediction.
	Value float64
	// Scores holds w·x + b for each score, plus any offset. Under a kernel, each of over two classes has its votes, plus a fraction for its margins.
	Scores []float64
	// Probabilities holds one for each class, or is nil if the model gives none.
	Probabilities []float64
	// Unseen is set by [Model.PredictRecord]. It names the columns whose category training never saw, or
	// the keys that a model of VW data does not know. They added nothing to the scores. A hashed table cannot tell.
	Unseen []string
	// Far is set with it, and names the columns whose number is far outside the training data's range.
	Far []string

	spreadSum float64 // for IntervalOf
	// The rest is scratch space.
	row   feature.Entries
	items []rank.Item
	top   []Ranked
}

// A Ranked is one of a row's likeliest classes.
type Ranked struct {
	Class string
	// Score is its probability, if the model gives those.
	Score float64
}

// Top returns up to k of the classes of a prediction, the likeliest first, in a slice that the next call with p overwrites.
func (m *Model) Top(p *Prediction, k int) []Ranked {
	var ofTwo [2]float64
	scratch, classes := p.Probabilities, m.model().Classes()
	if scratch == nil {
		scratch = ofTwo[:]
	}
	p.items, p.top = m.model().Top(p.items, p.Scores, max(0, min(k, len(classes))), scratch), p.top[:0]
	for _, item := range p.items {
		p.top = append(p.top, Ranked{classes[item.At], item.Value})
	}
	return p.top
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
	p.start()
	for k, index := range indices {
		if !(math.Abs(values[k]) <= math.MaxFloat32) {
			return fmt.Errorf("index %d has the value %v, which is not within ±3.4e38", index, values[k])
		}
		p.row.Add(index&mask, values[k])
	}
	m.predict(p, 0)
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
	p.start()
	p.Unseen, p.Far = append(p.Unseen, row.Unseen...), append(p.Far, row.Far...)
	p.row.Index, p.row.Value = append(p.row.Index, row.Index...), append(p.row.Value, row.Value...)
	m.predict(p, row.Offset)
	return nil
}

// start sets the scores to their intercepts.
func (p *Prediction) start() {
	p.Unseen, p.Far, p.row.Index, p.row.Value = p.Unseen[:0], p.Far[:0], p.row.Index[:0], p.row.Value[:0]
}

// predict fills in a prediction from its row.
func (m *Model) predict(p *Prediction, offset float64) {
	inner := m.model()
	if inner.Machine != nil { // which needs distinct indices
		p.row.Merge(0)
	}
	n := inner.Schema.Translate(&p.row, 0, len(p.row.Index), 0)
	for k := 0; k < n && !inner.Fit.DoublePrecision; k++ {
		p.row.Value[k] = float64(float32(p.row.Value[k])) // as for a data set
	}
	x := kernel.DoubleRow(p.row.Index[:n], p.row.Value[:n])
	p.Scores, p.spreadSum = slices.Grow(p.Scores[:0], inner.Scores())[:inner.Scores()], inner.SpreadSum(x)
	inner.ScoreRow(p.Scores, x)
	p.Scores[0] += offset
	m.conclude(p)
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
	if p.Labels = p.Labels[:0]; inner.Fit.MultiLabel {
		p.items = inner.Chosen(p.items, p.Scores)
		for _, item := range p.items {
			p.Labels = append(p.Labels, inner.Classes()[item.At])
		}
	}
	if !inner.HasProbabilities() {
		p.Probabilities = nil
		return
	}
	p.Probabilities = slices.Grow(p.Probabilities[:0], len(inner.Classes()))[:len(inner.Classes())]
	inner.Probabilities(p.Probabilities, p.Scores)
}
