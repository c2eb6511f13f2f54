package descent

import (
	"context"
	"io"
	"slices"

	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/model/modelfile"
)

// A Model is a fitted linear model, or a support vector machine with a kernel. It never changes, so any number of
// goroutines may use it at once.
type Model struct{ handle }

type handle = model.Handle

var _ = Model{}.handle // model.Of uses it, which a linter cannot see

func (m *Model) model() *model.Model { return model.Of(m) }

func wrap(inner *model.Model, err error) (*Model, error) {
	if err != nil {
		return nil, err
	}
	return model.Wrap[Model](inner), nil
}

// Load reads the model file at path. It refuses one that is cut short or altered.
func Load(path string) (*Model, error) { return wrap(modelfile.Load(path)) }

// Read is Load for a stream.
func Read(r io.Reader) (*Model, error) { return wrap(modelfile.Read(r)) }

// Write writes the model's file to w.
func (m *Model) Write(w io.Writer) error { return modelfile.Write(w, m.model()) }

// Save writes the model to path. It replaces only a model or an empty file, and if it
// fails, that file stays whole.
func (m *Model) Save(path string) error {
	return modelfile.Kind.Write(context.Background(), path, m.Write)
}

// Schema returns the schema with which to read data for the model to score.
func (m *Model) Schema() dataset.Schema { return m.model().Schema }

// Classes returns the classes, or nil for a regression. Of two, the second is the positive one.
func (m *Model) Classes() []string { return slices.Clone(m.model().Classes()) }

// Fit returns how the model was fitted.
func (m *Model) Fit() Fit { return m.model().Fit.Clone() }

// WithThreshold returns a model that predicts the positive one of two classes, or each of several labels, above this
// probability or, if it gives none, above this score.
func (m *Model) WithThreshold(threshold float64) (*Model, error) {
	return wrap(m.model().WithThreshold(threshold))
}

// rowsOf returns a data set's rows in the model's own terms.
func (m *Model) rowsOf(data *dataset.Dataset) (*block.Set, error) {
	rows, err := block.Open(data)
	if err != nil {
		return nil, err
	}
	return rows.As(m.model().Schema, parallel.Threads(0))
}

// Predict returns a prediction for each row. The data must have been made with the
// model's Schema, or be what the model was trained on, or a subset of that.
func (m *Model) Predict(data *dataset.Dataset) ([]Prediction, error) {
	rows, err := m.rowsOf(data)
	if err != nil {
		return nil, err
	}
	scored, err := m.model().Score(rows)
	if err != nil {
		return nil, err
	}
	predictions := make([]Prediction, 0, rows.Rows())
	for b, scores := range scored {
		own, k := slices.Clone(scores), m.model().Scores()
		for i := range b.Len() {
			p := Prediction{Scores: own[i*k:][:k:k], spreadSum: m.model().SpreadSum(b.Row(i))}
			m.conclude(&p)
			predictions = append(predictions, p)
		}
	}
	return predictions, nil
}

// Margins returns y·(w·x + b) for each row, with y = ±1, for a model of two
// classes. A row's slack is max(0, 1 − margin).
func (m *Model) Margins(data *dataset.Dataset) ([]float64, error) {
	rows, err := m.rowsOf(data)
	if err != nil {
		return nil, err
	}
	if err := rows.NeedLabels(); err != nil {
		return nil, err
	}
	scored, err := m.model().Score(rows)
	if err != nil {
		return nil, err
	}
	margins := make([]float64, 0, rows.Rows())
	for b, scores := range scored {
		for i := range b.Len() {
			margin, err := m.model().Margin(rows, b, i, scores[i])
			if err != nil {
				return nil, err
			}
			margins = append(margins, margin)
		}
	}
	return margins, nil
}
