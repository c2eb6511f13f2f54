package descent

import "github.com/descent/descent/internal/model/effect"

// Effects returns the parts of a table's model, the most important first: its curves and pairs,
// and up to a hundred others. It returns nil for other data, and for a model from a stream or from Spark.
func (m *Model) Effects() (effects []Effect) {
	for _, e := range effect.All(m.model()) {
		effects = append(effects, e.Effect)
	}
	return effects
}
