package model

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/rank"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/loss"
)

// Score yields each block of a set with its rows' scores, row after row. The
// scores are overwritten by the next block's.
func (m *Model) Score(data *block.Set) (iter.Seq2[*block.Block, []float64], error) {
	if !feature.Same(m.Schema, data.Schema()) {
		return nil, feature.ErrSchema
	}
	if data.Rows() > 0 && data.HasOffsets() != m.Fit.HasOffset {
		return nil, errors.New("rows must have offsets if the model was trained with them, and otherwise must not")
	}
	return func(yield func(*block.Block, []float64) bool) {
		var scores []float64
		const mostScores = 1 << 15
		k := m.Scores()
		// A kernel scores several blocks together, since each row needs all of the support vectors.
		const kernelRows = 2048
		var waiting []*block.Block
		rows, left := 0, data.Rows()
		for _, whole := range data.All() {
			if m.Fit.DoublePrecision {
				whole = whole.Double()
				data.Home().Store.Touch(whole.Footprint())
			}
			for b := range whole.Pieces(mostScores/k + 1) {
				if waiting, rows, left = append(waiting, b), rows+b.Len(), left-b.Len(); m.Machine != nil && rows < kernelRows && left > 0 {
					continue
				}
				scores = slices.Grow(scores[:0], rows*k)[:rows*k]
				m.scoreBlocks(scores, waiting)
				rest := scores
				for _, b := range waiting {
					if !yield(b, rest[:b.Len()*k]) {
						return
					}
					rest = rest[b.Len()*k:]
				}
				waiting, rows = waiting[:0], 0
			}
		}
	}, nil
}

// scoreBlocks is given just one, unless the model has a kernel.
func (m *Model) scoreBlocks(scores []float64, blocks []*block.Block) {
	switch k, b := m.Scores(), blocks[0]; {
	case m.Machine != nil:
		var rows []kernel.Row
		for _, b := range blocks {
			for i := range b.Len() {
				rows = append(rows, b.Row(i))
			}
		}
		m.scoreByKernel(scores, rows)
	case m.ByFeature != nil:
		for i := range b.Len() {
			m.ScoreRow(scores[i*k:][:k], b.Row(i))
		}
	default:
		var batch kernel.Batch
		for first := 0; first < b.Len(); first += kernel.BatchRows {
			batch.Reset()
			for i := first; i < min(first+kernel.BatchRows, b.Len()); i++ {
				batch.Add(b.Row(i))
			}
			batch.Scores(scores[first*k:], m.Weights, k)
		}
		if b.Offset != nil {
			floats.Add(scores, b.Offset)
		}
	}
}

// ScoreRow sets the scores of one row.
func (m *Model) ScoreRow(scores []float64, x kernel.Row) {
	switch copy(scores, m.fittedIntercepts()); {
	case m.Machine != nil:
		m.scoreByKernel(scores, []kernel.Row{x})
	case m.ByFeature != nil:
		m.ByFeature.addProduct(scores, x)
	default:
		for k := range x.Len() {
			j, value := x.Entry(k)
			for score, w := range m.Weights[j*len(scores):][:len(scores)] {
				scores[score] += w * value
			}
		}
	}
}

// Class returns the position of the class that a row's scores choose.
func (m *Model) Class(scores []float64) (class int) {
	if len(scores) == 1 && m.isPositive(scores) {
		return 1
	}
	const fewScores = 16 // for which a plain loop is quicker
	c, best := m.Fit.Calibration, math.Inf(-1)
	if c == nil && len(scores) > fewScores {
		var best [1]rank.Item
		return rank.Top(best[:0], scores, 1)[0].At
	}
	for other := range scores {
		if logit := c.Logit(scores, other); logit > best {
			class, best = other, logit
		}
	}
	return class
}

// Chosen returns the labels that a row's scores choose, the surest first. It reuses a buffer.
func (m *Model) Chosen(buffer []rank.Item, scores []float64) []rank.Item {
	chosen, cutoff := buffer[:0], 0.0
	if !m.Fit.MultiLabel {
		return append(chosen, rank.Item{At: m.Class(scores)})
	}
	if t := m.Fit.Threshold; t != nil && m.HasProbabilities() {
		cutoff = math.Log(*t / (1 - *t))
	} else if t != nil {
		cutoff = *t
	}
	for label, score := range scores {
		if score > cutoff {
			chosen = append(chosen, rank.Item{Value: score, At: label})
		}
	}
	slices.SortStableFunc(chosen, func(a, b rank.Item) int { return cmp.Compare(b.Value, a.Value) })
	return chosen
}

// Top returns up to k classes, the likeliest first, with their probabilities or else their scores. It reuses a buffer, and
// overwrites scratch, which has one number for each class.
func (m *Model) Top(buffer []rank.Item, scores []float64, k int, scratch []float64) []rank.Item {
	switch {
	case m.Fit.ByLabel:
		top := rank.Top(buffer, scores, k)
		for at := range top {
			top[at].Value = m.Decision(top[at].Value)
		}
		return top
	case m.HasProbabilities():
		m.Probabilities(scratch, scores)
	case len(scores) == 1:
		scratch[0], scratch[1] = 0-scores[0], scores[0]
	default:
		scratch = scores
	}
	return rank.Top(buffer, scratch, k)
}

func (m *Model) isPositive(scores []float64) bool {
	if m.Fit.Threshold == nil {
		return m.Fit.Calibration.Logit(scores, 0) > 0
	}
	return m.Decision(scores[0]) > *m.Fit.Threshold
}

// Decision returns what a threshold is compared with, given the score of a label or of a model of two classes:
// the probability of that label or the positive class or, if the model gives none, the score itself.
func (m *Model) Decision(score float64) float64 {
	if !m.HasProbabilities() {
		return score
	}
	var p [2]float64
	m.LogLoss(0, []float64{score}, p[:])
	return p[1]
}

// WithThreshold returns the model with another threshold, or says why it can have none.
func (m *Model) WithThreshold(threshold float64) (*Model, error) {
	if err := CheckThreshold(threshold, m.IsBinary() || m.Fit.MultiLabel, m.HasProbabilities()); err != nil {
		return nil, err
	}
	changed := *m
	changed.Fit.Threshold = &threshold
	return &changed, nil
}

// CheckThreshold returns an error unless a model can have a threshold. It must say yes or no to each score.
func CheckThreshold(threshold float64, saysYesOrNo, hasProbabilities bool) error {
	switch {
	case !saysYesOrNo:
		return option.Errorf("%s is for a model of two classes, or of several labels a row", option.Name("Threshold"))
	case Finite(threshold) == nil || hasProbabilities && (threshold < 0 || threshold > 1):
		return option.Errorf("%s must be a probability from 0 to 1, or a score if the model gives none", option.Name("Threshold"))
	}
	return nil
}

// Value returns a regression's prediction for a row's score.
func (m *Model) Value(score float64) float64 {
	return m.Loss.Traits().Link.Mean(score)
}

// HasProbabilities reports whether the scores can be read as probabilities.
func (m *Model) HasProbabilities() bool {
	return m.Loss.Traits().Link == loss.Logit || m.Fit.Calibration != nil
}

// Probabilities sets p to the probability of each class, given a row's scores. Those of labels need not add up to 1.
func (m *Model) Probabilities(p, scores []float64) {
	if !m.Fit.ByLabel {
		m.LogLoss(0, scores, p)
		return
	}
	for label, score := range scores {
		p[label] = 1 / (1 + math.Exp(-score))
	}
}

// LogLoss sets p as Probabilities does, and returns −ln p[class], which stays finite at any score.
func (m *Model) LogLoss(class int, scores, p []float64) float64 {
	m.Fit.Calibration.Logits(p, scores)
	return loss.Softmax{}.Probabilities(p, class, p)
}

// ClassLoss returns the loss that training gives a row of a class. It overwrites scratch.
func (m *Model) ClassLoss(class int, scores, scratch []float64) (sum float64) {
	if len(scores) > 1 && m.Loss.Traits().Link == loss.Logit {
		return loss.Softmax{}.Probabilities(scratch, class, scores)
	}
	for score, p := range scores {
		y := -1.0
		if score+len(scratch)-len(scores) == class {
			y = 1
		}
		sum += m.Loss.Value(y, p)
	}
	return sum
}

// ClassDerivatives sets the slope and the curvature of that loss along each score. It overwrites scratch.
func (m *Model) ClassDerivatives(slopes, curvatures []float64, class int, scores, scratch []float64) {
	isSoftmax := len(scores) > 1 && m.Loss.Traits().Link == loss.Logit
	if isSoftmax {
		m.Probabilities(scratch, scores)
	}
	for score, p := range scores {
		y := -1.0
		if score+len(scratch)-len(scores) == class {
			y = 1
		}
		if isSoftmax {
			slopes[score], curvatures[score] = scratch[score]-(y+1)/2, scratch[score]*(1-scratch[score])
		} else {
			slopes[score], curvatures[score] = m.Loss.Derivatives(y, p)
		}
	}
}

// Margin returns y·(w·x + b) for row i of a block of data, given its score.
func (m *Model) Margin(data *block.Set, b *block.Block, i int, score float64) (float64, error) {
	if !m.IsBinary() {
		return 0, errors.New("only a model of two classes has margins")
	}
	label := data.LabelName(b.Label[i])
	class := slices.Index(m.Classes(), label)
	if class < 0 {
		return 0, fmt.Errorf("%s: the label %s has no margin, since the classes are %s", b.Where(i), text.Quote(label), text.List(m.Classes()))
	}
	return float64(2*class-1)*score + 0, nil
}

// MarginWidth returns 2/‖w‖ for a score: the distance between the planes where it is ±1.
func (m *Model) MarginWidth(score int) float64 {
	norm := 0.0
	var unfitted []uint32
	if t := m.Schema.Coding().Table; t != nil {
		unfitted = t.EndIndices()
	}
	for j, index := range m.Schema.Indices() {
		if !slices.Contains(unfitted, index) {
			norm = math.Hypot(norm, m.Weight(j, score))
		}
	}
	return 2 / norm
}
