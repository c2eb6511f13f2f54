package descent

import "github.com/descent/descent/internal/model/effect"

// An Effect is what one column of a table, one part of a date, or one pair of those adds to the scores.
type Effect struct {
	// Name is such as "age", "time (hour)" or "age*income".
	Name string `json:"name"`
	// Kind is "number", "date", "category", "text", "curve", "calendar", "codes", "pair", "cross" or "hashed".
	Kind string `json:"kind"`
	// Importance is the standard deviation of its contribution to the training rows' scores.
	Importance float64 `json:"importance"`
	// Axes has one for a column and two for a pair. It is empty for text, crosses and hashes, and
	// for the less important of many plain columns.
	Axes []Axis `json:"axes,omitempty"`
	// Values has, for each score, the contribution at each node, measured from its mean over the
	// training rows. A pair has all the second axis's nodes for each of the first's in turn, and
	// holds only what its columns do not do alone.
	Values [][]float64 `json:"values,omitempty"`
}

// An Axis has the nodes at which an effect is given.
type Axis struct {
	// Name is that of a column, or of a part of its date.
	Name string `json:"name"`
	// Numbers are in the file's units. The effect is linear between them.
	Numbers []float64 `json:"numbers,omitempty"`
	// Labels take their place for a column's commonest categories, and for a part of a date.
	Labels []string `json:"labels,omitempty"`
	// IsDate says that the Numbers are days since 1970.
	IsDate bool `json:"is_date,omitempty"`
	// Shares, if they are known, has each node's share of the training rows.
	Shares []float64 `json:"shares,omitempty"`
}

// Effects returns the parts of a table's model, the most important first: its curves and pairs,
// and up to a hundred others. It returns nil for other data, and for a model from a stream or from Spark.
func (m *Model) Effects() (effects []Effect) {
	for _, e := range effect.All(m.model()) {
		public := Effect{Name: e.Name, Kind: e.Kind, Importance: e.Importance, Values: e.Values}
		for _, axis := range e.Axes {
			public.Axes = append(public.Axes, Axis(axis))
		}
		effects = append(effects, public)
	}
	return effects
}
