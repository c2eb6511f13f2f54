package descent

import (
	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/model/metrics"
)

// Evaluate measures the model on labelled data, which is as for [Model.Predict].
func (m *Model) Evaluate(data *dataset.Dataset) (Metrics, error) {
	rows, err := m.rowsOf(data)
	if err != nil {
		return Metrics{}, err
	}
	if err := rows.NeedLabels(); err != nil {
		return Metrics{}, err
	}
	meter := metrics.NewMeter(m.model())
	if err := meter.Add(rows); err != nil {
		return Metrics{}, err
	}
	return meter.Metrics()
}
