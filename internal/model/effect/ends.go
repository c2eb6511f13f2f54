package effect

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/descent/descent/internal/model"
)

// ExtendCurves gives weights to the features that lie beyond a table's knots, which no training row has.
// Without them a column's straight line would resume there, even where its curve had levelled or turned.
func ExtendCurves(m *model.Model) {
	t, k := m.Schema.Coding().Table, m.Scores()
	if t == nil || t.EndIndices() == nil {
		return
	}
	m.Weights = slices.Clone(m.Weights) // the solver may go on from its own
	tables := tabulateShapes(m)
	for _, s := range t.Expansion.Shapes {
		if !s.Ends {
			continue
		}
		f, curve := s.Sides()[0], tables[partOfShape(&s)].values
		addOwnFeatures(curve, m, f)
		column := &t.Columns[f.Column]
		own, _ := column.Indices()
		first, _ := s.Indices()
		for score, straight := range m.WeightsOf(own, own+1) {
			knots, values := slices.Clone(f.Knots), make([]float64, f.Nodes())
			for node := range values {
				values[node] = curve[node*k+score]
			}
			for end, outwards := range [2]float64{-1, 1} {
				if j, known := m.Schema.Feature(first + uint32(end)); known {
					m.Weights[int(j)*k+score] = outwards * (column.Scale*slopeAtStart(knots, values) - straight)
				}
				slices.Reverse(knots)
				slices.Reverse(values)
			}
		}
	}
}

// slopeAtStart returns the gentlest of a curve's slopes over the first half, quarter and eighth of its
// intervals. It returns 0 if they differ in sign, or if the curve is levelling off. So a straight line goes on, and a wiggle does not.
func slopeAtStart(knots, values []float64) float64 {
	gentlest := math.NaN()
	for _, parts := range []int{2, 4, 8} {
		n := 1 + max(1, (len(knots)-1)/parts)
		_, slope := stat.LinearRegression(knots[:n], values[:n], nil, false)
		if model.Finite(slope) == nil || slope*gentlest <= 0 {
			return 0
		}
		if !(math.Abs(gentlest) < math.Abs(slope)) {
			gentlest = slope
		}
	}
	const levelling = 0.5 // of the slope over all the knots
	if _, whole := stat.LinearRegression(knots, values, nil, false); gentlest/whole > 0 && gentlest/whole < levelling {
		return 0
	}
	return gentlest
}
