// Package model is a fitted linear model: a schema, classes, and the weights of
// its scores.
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

// MaxClasses is the most classes that a model can have.
const MaxClasses = 1500

// A Model turns rows into scores, and scores into predictions. It never changes.
type Model struct {
	Schema *feature.Schema
	Loss   loss.Loss
	// Weights has one number per score for each feature in turn, then the intercepts.
	Weights []float64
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
func (m *Model) Scores() int { return ScoresFor(len(m.Classes())) }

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
	k := m.Scores()
	terms, shift := m.Schema.Terms(func(j int) float64 { return m.Weights[j*k+score] })
	return terms, m.Weights[m.Schema.Len()*k+score] + shift
}

// Intercepts returns the intercept of each score, in the file's units.
func (m *Model) Intercepts() []float64 {
	intercepts := slices.Clone(m.Weights[len(m.Weights)-m.Scores():])
	for score := 0; score < len(intercepts) && m.Schema.Coding().IsCentred(); score++ {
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
	for _, w := range m.Weights[:len(m.Weights)-m.Scores()] {
		if w != 0 {
			n++
		}
	}
	return n
}
