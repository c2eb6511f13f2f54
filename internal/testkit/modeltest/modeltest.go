// Package modeltest makes models whose scores a test chooses.
package modeltest

import (
	"testing"

	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/loss"
	"github.com/descent/descent/spec"
)

// A Row is a label, its weight, and the scores that the model is to give it.
type Row struct {
	Label, Weight float64
	Scores        []float64
}

// Scoring returns a model and some rows on which it gives the stated scores. They are
// the rows' features, so they are rounded to float32, and each must somewhere be nonzero.
// For a regression, classes is nil.
func Scoring(t testing.TB, l loss.Loss, classes []string, rows []Row) (*model.Model, *block.Set) {
	t.Helper()
	var builder dataset.Builder
	var weights []float64
	for _, row := range rows {
		if err := builder.Add(row.Label, nil, row.Scores); err != nil {
			t.Fatal(err)
		}
		weights = append(weights, row.Weight)
	}
	data, err := builder.Dataset().Weighted(weights)
	if err != nil {
		t.Fatal(err)
	}
	set := block.Of(data)
	k := model.ScoresFor(len(classes))
	identity := make([]float64, (k+1)*k) // with intercepts of 0
	for score := range k {
		identity[score*k+score] = 1
	}
	return &model.Model{Schema: set.Schema(), Loss: l, Weights: identity, Fit: spec.Fit{Classes: classes}}, set
}

// Rows returns rows of weight 1, with one score each.
func Rows(labels, scores []float64) []Row {
	rows := make([]Row, len(labels))
	for i := range rows {
		rows[i] = Row{Label: labels[i], Weight: 1, Scores: scores[i : i+1]}
	}
	return rows
}
