package model

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/matrix/block"
)

// This file tells whether some rows are those that a model learned from, since figures on those flatter it.

// trainingScores is how many a model keeps: enough that chance cannot match most of them.
const trainingScores = 16

// NoteTrainingRows sets TrainingScores, from evenly spaced rows.
func (m *Model) NoteTrainingRows(rows *block.Set) error {
	var picked []*block.Block
	stride, i := 1+(rows.Rows()-1)/trainingScores, 0
	for _, b := range rows.Blocks() {
		if m.Fit.DoublePrecision && i < b.Len() { // once, and not for each slice
			b = b.Double()
		}
		for ; i < b.Len(); i += stride {
			picked = append(picked, b.Slice(i, i+1))
		}
		i -= b.Len()
	}
	scored, err := m.Score(block.NewSet(picked, rows.Schema(), nil).At(rows.Home()))
	if err != nil {
		return err
	}
	m.TrainingScores = nil
	for _, scores := range scored {
		if Finite(scores[0]) != nil {
			m.TrainingScores = append(m.TrainingScores, scores[0])
		}
	}
	slices.Sort(m.TrainingScores)
	m.TrainingScores = slices.Compact(m.TrainingScores)
	return nil
}

// A Recogniser looks for a model's training rows among others.
type Recogniser struct {
	model   *Model
	matches []int // for each of the TrainingScores
	rows    int
}

// NewRecogniser returns one that has seen no rows.
func NewRecogniser(m *Model) *Recogniser {
	return &Recogniser{model: m, matches: make([]int, len(m.TrainingScores))}
}

// Add takes a row's first score.
func (r *Recogniser) Add(score float64) {
	const rounding = 1e-11 // from adding up in another order
	r.rows++
	slack := rounding * math.Abs(score)
	if at, _ := slices.BinarySearch(r.model.TrainingScores, score-slack); at < len(r.matches) && r.model.TrainingScores[at] <= score+slack {
		r.matches[at]++
	}
}

// AreTrainingRows reports whether half or more of the rows seem to be training rows. Where many rows
// have the same score, other rows would match too, so then their number must agree as well.
func (r *Recogniser) AreTrainingRows() bool {
	const mostCopies = 2
	found, repeated := 0, 0
	for _, n := range r.matches {
		found += min(n, 1)
		if n > mostCopies {
			repeated++
		}
	}
	if 2*repeated > found {
		return found == len(r.matches) && r.rows == r.model.Fit.Rows
	}
	return 2*found > len(r.matches) && 2*found*r.model.Fit.Rows >= len(r.matches)*r.rows
}
