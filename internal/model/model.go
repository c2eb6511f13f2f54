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
)

// MaxClasses is the most classes that a model can have.
const MaxClasses = 1500

// A Model turns rows into scores, and scores into predictions. It never changes.
type Model struct {
	Schema feature.Schema
	Loss   loss.Loss
	// Weights has one number per score for each feature in turn, then the intercepts.
	Weights []float64
	Fit     Fit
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

// Intercepts returns the intercept of each score.
func (m *Model) Intercepts() []float64 { return m.Weights[len(m.Weights)-m.Scores():] }

// A Term is a feature's weight in one score.
type Term struct {
	Feature string  `json:"feature"`
	Weight  float64 `json:"weight"`
}

// Terms yields a score's nonzero weights by name, in the order of the user's file.
func (m *Model) Terms(score int) iter.Seq2[string, float64] {
	return func(yield func(string, float64) bool) {
		k := m.Scores()
		for _, j := range m.Schema.FileOrder() {
			if w := m.Weights[j*k+score]; w != 0 && !yield(m.Schema.Name(j), w) {
				return
			}
		}
	}
}

// Strongest returns up to n of a score's nonzero weights, the largest in size first.
func (m *Model) Strongest(score, n int) []Term {
	weight := func(j int) float64 { return m.Weights[j*m.Scores()+score] }
	features := slices.DeleteFunc(m.Schema.FileOrder(), func(j int) bool { return weight(j) == 0 })
	slices.SortStableFunc(features, func(i, j int) int { return cmp.Compare(math.Abs(weight(j)), math.Abs(weight(i))) })
	terms := make([]Term, min(n, len(features)))
	for k := range terms {
		terms[k] = Term{m.Schema.Name(features[k]), weight(features[k])}
	}
	return terms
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
