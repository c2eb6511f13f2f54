package spec

import (
	"fmt"
	"math"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature"
)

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

// An Estimate is a weight in the file's units, with its uncertainty.
type Estimate struct {
	// Feature is a name as [Model.Weights] has it, or "(intercept)".
	Feature string `json:"feature"`
	// Against is the category, if any, from which the weight is measured.
	Against string `json:"against,omitempty"`
	// Weight is the estimate itself.
	Weight float64 `json:"weight"`
	// StandardError is its standard deviation over samples of the same size.
	StandardError float64 `json:"standard_error"`
	// PValue is that of Wald's test that the weight is 0.
	PValue float64 `json:"p_value"`
	// Low is the lower end of a 95% interval.
	Low float64 `json:"low"`
	// High is its upper end.
	High float64 `json:"high"`
	// Ratio is e^Weight, which is an odds ratio or a rate ratio. It is nil for the squared loss.
	Ratio *float64 `json:"ratio,omitempty"`
}

// PValueText writes the p-value, with no digits that the normal approximation could not support.
func (c Estimate) PValueText() string {
	const least = 1e-4
	if c.PValue < least {
		return "<0.0001"
	}
	return fmt.Sprintf("%.2g", c.PValue)
}

// RatioText writes any ratio, with its interval.
func (c Estimate) RatioText() string {
	if c.Ratio == nil {
		return ""
	}
	return fmt.Sprintf("%.4g (%.4g to %.4g)", *c.Ratio, math.Exp(c.Low), math.Exp(c.High))
}

// Nodes returns their number.
func (a Axis) Nodes() int { return len(a.Numbers) + len(a.Labels) }

// Label returns a node as a person would write it.
func (a Axis) Label(node int) string {
	switch {
	case a.Labels != nil:
		return a.Labels[node]
	case a.IsDate:
		return text.Day(a.Numbers[node])
	}
	return text.Round(a.Numbers[node])
}

// Common is Effect.Common for one axis.
func (a Axis) Common() (nodes []int) {
	// An outermost knot has at most half an even share, unless rows are tied there.
	const ofEvenShare = 0.6
	for node := range a.Nodes() {
		isInner := a.Numbers != nil && 0 < node && node < a.Nodes()-1
		if a.Shares == nil || isInner || a.Shares[node] >= ofEvenShare/float64(max(a.Nodes(), feature.MostIntervals+1)) {
			nodes = append(nodes, node)
		}
	}
	if nodes == nil {
		return []int{0}
	}
	return nodes
}
