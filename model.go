package descent

import (
	"context"
	"io"
	"iter"
	"slices"

	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/model/metrics"
	"github.com/descent/descent/internal/model/modelfile"
)

// A Model is a fitted linear model. It never changes, so any number of
// goroutines may use it at once.
type Model struct{ handle }

type handle = model.Handle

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

// Intercepts returns b, for each score. A model of two classes has one score.
func (m *Model) Intercepts() []float64 { return m.model().Intercepts() }

// Weights yields the nonzero weights of a score, by the names of their features.
// Like the intercepts, they apply to numbers in the units of the file.
func (m *Model) Weights(score int) iter.Seq2[string, float64] { return m.model().Terms(score) }

// Predict returns a prediction for each row. The data must have the model's schema.
func (m *Model) Predict(data *dataset.Dataset) ([]Prediction, error) {
	scored, err := m.model().Score(block.Of(data))
	if err != nil {
		return nil, err
	}
	predictions := make([]Prediction, 0, data.Rows())
	for _, scores := range scored {
		for row := range slices.Chunk(slices.Clone(scores), m.model().Scores()) {
			p := Prediction{Scores: row}
			m.conclude(&p)
			predictions = append(predictions, p)
		}
	}
	return predictions, nil
}

// Margins returns y·(w·x + b) for each row, with y = ±1, for a model of two
// classes. A row's slack is max(0, 1 − margin).
func (m *Model) Margins(data *dataset.Dataset) ([]float64, error) {
	scored, err := m.model().Score(block.Of(data))
	if err != nil {
		return nil, err
	}
	margins := make([]float64, 0, data.Rows())
	for b, scores := range scored {
		for i := range b.Len() {
			margin, err := m.model().Margin(block.Of(data), b, i, scores[i])
			if err != nil {
				return nil, err
			}
			margins = append(margins, margin)
		}
	}
	return margins, nil
}

// Metrics say how well a model predicts some rows. Values holds each by name,
// such as "accuracy" or "auc".
type Metrics = metrics.Metrics

// Evaluate measures the model on labelled data, which must have its schema.
func (m *Model) Evaluate(data *dataset.Dataset) (Metrics, error) {
	meter := metrics.NewMeter(m.model())
	if err := meter.Add(block.Of(data)); err != nil {
		return Metrics{}, err
	}
	return meter.Metrics()
}
