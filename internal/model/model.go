// Package model is a fitted model: a schema, classes, and the weights or the support vectors that give its scores.
package model

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/loss"
	"github.com/descent/descent/spec"
)

// An Indicator has a column for each label, even one that no row had.
type Indicator struct {
	Columns int `json:"columns"`
	// Form is "dense" or "sparse".
	Form string `json:"form"`
}

// MaxClasses is the most classes that a model can have, unless it is fitted by label. It can then have MaxLabels.
const MaxClasses, MaxLabels = 1500, 100_000

// A Model turns rows into scores, and scores into predictions. It never changes.
type Model struct {
	Schema *feature.Schema
	Loss   loss.Loss
	// Weights has one number per score for each feature in turn, then the intercepts.
	Weights []float64
	// If the model has ByFeature or a Machine, Weights has only the intercepts. The first has a row of scores for each feature.
	ByFeature *Sparse
	Machine   *Machine
	// Threads limits those that a Machine scores with. No file stores it.
	Threads int
	Fit     spec.Fit
	// Histories has one for each problem that was solved.
	Histories []History
	// Parts, for a table that was fitted in memory, says how its columns and pairs bore on the training rows.
	Parts []PartSummary
	// Inference is set if the weights have standard errors, or if something in the data ruled those out.
	Inference *Inference
	// Intervals is set if a regression was tuned. Before format 3, it had only Residuals.
	Intervals *Intervals
	Residuals *Residuals
	// TrainingScores are the first scores of a few training rows, by which a file of those can be recognised.
	TrainingScores []float64
	// ColumnNames are those of a matrix, if it had any.
	ColumnNames []string
	// Indicator is set if Python gave the labels as a matrix of 0 and 1.
	Indicator *Indicator
	// Stream is set if learning can go on from the model.
	Stream *Stream
}

// ScoresFor returns how many scores a row has: one for each class, except that
// two classes share one, and a regression has one.
func ScoresFor(classes int) int {
	if classes > 2 {
		return classes
	}
	return 1
}

// Classes returns the classes, or nil for a regression. Of two, a score above 0
// means the second.
func (m *Model) Classes() []string { return m.Fit.Classes }

// Scores returns the number of scores that a row has.
func (m *Model) Scores() int {
	if m.Fit.ByLabel {
		return len(m.Classes())
	}
	return ScoresFor(len(m.Classes()))
}

// IsBinary reports whether each row is of one of two classes.
func (m *Model) IsBinary() bool { return len(m.Classes()) == 2 && !m.Fit.MultiLabel }

// IsDense reports whether Weights has them all.
func (m *Model) IsDense() bool { return m.ByFeature == nil && m.Machine == nil }

// Weight returns a feature's in one score.
func (m *Model) Weight(feature, score int) float64 {
	if m.ByFeature == nil {
		return m.Weights[feature*m.Scores()+score]
	}
	scores, weights := m.ByFeature.Row(feature)
	if at, found := slices.BinarySearch(scores, uint32(score)); found {
		return weights[at]
	}
	return 0
}

// fittedIntercepts are those of the features as they were standardised.
func (m *Model) fittedIntercepts() []float64 {
	if !m.IsDense() {
		return m.Weights
	}
	return m.Weights[len(m.Weights)-m.Scores():]
}

// ShownScores returns those that have weights to show a reader: all or, of many labels, up to a given number that have the most.
func (m *Model) ShownScores(most int) (scores []int) {
	for score := 0; score < m.Scores() && m.Machine == nil; score++ {
		scores = append(scores, score)
	}
	if m.ByFeature == nil || len(scores) <= most {
		return scores
	}
	count := func(score int) int {
		features, _ := m.ByFeature.column(score, m.Scores())
		return len(features)
	}
	slices.SortStableFunc(scores, func(a, b int) int { return count(b) - count(a) })
	return scores[:most]
}

// A Term is a feature's weight in one score.
type Term struct {
	Feature string `json:"feature"`
	// Weight is in the file's units, and Strength on the standardised feature.
	Weight   float64 `json:"weight"`
	Strength float64 `json:"strength"`
}

// InFileUnits returns a score's nonzero terms, in the order of the user's file,
// and its intercept. They apply to numbers as the file has them.
func (m *Model) InFileUnits(score int) (terms []feature.Term, intercept float64) {
	var shift float64
	switch {
	case m.IsDense():
		terms, shift = m.Schema.Terms(func(j int) float64 { return m.Weight(j, score) })
	case m.ByFeature != nil:
		features, weights := m.ByFeature.column(score, m.Scores())
		for k, j := range features {
			terms = append(terms, feature.Term{Index: m.Schema.Indices()[j], Weight: weights[k], Strength: weights[k]})
		}
		slices.SortFunc(terms, func(a, b feature.Term) int { return cmp.Compare(a.Index, b.Index) })
		terms, shift = m.Schema.Restate(terms)
	default:
		return nil, 0
	}
	return terms, m.fittedIntercepts()[score] + shift
}

// Intercepts returns the intercept of each score, in the file's units. A Machine has one for each pair of classes.
func (m *Model) Intercepts() []float64 {
	intercepts, areShifted := slices.Clone(m.fittedIntercepts()), m.Machine == nil && m.Schema.Coding().IsCentred()
	for score := 0; score < len(intercepts) && areShifted; score++ {
		_, intercepts[score] = m.InFileUnits(score)
	}
	return intercepts
}

// Terms yields a score's nonzero weights by name, as InFileUnits has them.
func (m *Model) Terms(score int) iter.Seq2[string, float64] {
	return func(yield func(string, float64) bool) {
		terms, _ := m.InFileUnits(score)
		for _, t := range terms {
			if !yield(m.Schema.Coding().Name(t.Index), t.Weight) {
				return
			}
		}
	}
}

// Strongest returns up to n of a score's terms, the strongest first. A number is
// ranked by the effect of one standard deviation. It leaves out the terms that mean
// nothing alone: characters, and those of a column that is in a curve or a pair.
func (m *Model) Strongest(score, n int) []Term {
	all, _ := m.InFileUnits(score)
	if c := m.Schema.Coding(); c.IsExpanded() {
		isShaped := c.Table.ShapedColumns()
		all = slices.DeleteFunc(all, func(t feature.Term) bool {
			at, found := c.Table.PlaceOf(t.Index)
			return c.IsCharacters(t.Index) || found && isShaped[at]
		})
	}
	slices.SortStableFunc(all, func(a, b feature.Term) int { return cmp.Compare(math.Abs(b.Strength), math.Abs(a.Strength)) })
	terms := make([]Term, min(n, len(all)))
	for k := range terms {
		terms[k] = Term{m.Schema.Coding().Name(all[k].Index), all[k].Weight, all[k].Strength}
	}
	return terms
}

// WeightsOf returns the weights of a range of indices, each one's scores in turn.
func (m *Model) WeightsOf(first, end uint32) []float64 {
	k := m.Scores()
	weights := make([]float64, int(end-first)*k)
	for index := first; index < end; index++ {
		if j, known := m.Schema.Feature(index); known {
			copy(weights[int(index-first)*k:], m.Weights[int(j)*k:][:k])
		}
	}
	return weights
}

// Nonzeros counts the weights that are not 0, without the intercepts.
func (m *Model) Nonzeros() (n int) {
	if m.ByFeature != nil {
		return len(m.ByFeature.Value)
	}
	for _, w := range m.Weights[:len(m.Weights)-len(m.fittedIntercepts())] {
		if w != 0 {
			n++
		}
	}
	return n
}
