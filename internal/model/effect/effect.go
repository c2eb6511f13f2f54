package effect

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/spec"
)

// The kinds of effect, besides those of a column that has no curve, which are its feature.Kind, and those that are named for their expansion.
const (
	Curve = "curve"

	Pair   = "pair"
	Cross  = "cross"
	Hashed = "hashed"
)

// mostPlainEffects is how many are listed, besides those of the expansion. Nobody reads more.
const mostPlainEffects = 100

// All returns the effects of a model's parts, the most important first.
func All(m *model.Model) []Effect {
	if m.Parts == nil {
		return nil
	}
	tables := tabulateShapes(m)
	isShaped := m.Schema.Coding().Table.ShapedColumns()
	var all []Effect
	for rank, s := range m.Parts {
		if rank < mostPlainEffects || isOfExpansion(s.Part, isShaped) {
			all = append(all, effectOf(m, s, tables[s.Part]))
		}
	}
	return all
}

// A table is what shapes give to one part, at the nodes of its factors, in runs of scores.
type table struct {
	factors []*feature.Factor
	values  []float64
}

func tabulateShapes(m *model.Model) map[model.Part]table {
	tables, k := map[model.Part]table{}, m.Scores()
	add := func(part model.Part, factors []*feature.Factor, values []float64) {
		if old, known := tables[part]; known {
			floats.Add(values, old.values)
		}
		tables[part] = table{factors, values}
	}
	for _, s := range m.Schema.Coding().Table.Expansion.Shapes {
		weights, sides := m.WeightsOf(s.Indices()), s.Sides()
		if s.IsPair() {
			var alone [2][]float64
			alone, weights = s.Split(weights, k)
			var firstColumn []float64
			for row := range slices.Chunk(s.Tabulate(alone[0], k), sides[1].Nodes()*k) {
				firstColumn = append(firstColumn, row[:k]...)
			}
			firstRow := s.Tabulate(alone[1], k)[:sides[1].Nodes()*k]
			add(model.Part{First: sideOf(sides[0])}, sides[:1], firstColumn)
			add(model.Part{First: sideOf(sides[1])}, sides[1:], firstRow)
		}
		add(partOfShape(&s), sides, s.Tabulate(weights, k))
	}
	return tables
}

func effectOf(m *model.Model, s model.PartSummary, shaped table) Effect {
	t, k := m.Schema.Coding().Table, m.Scores()
	e := Effect{Effect: spec.Effect{Name: s.Name(t), Kind: kindOf(t, s.Part, shaped), Importance: s.Importance}, Histogram: s.Histogram}
	if shaped.factors == nil && s.Histogram != nil {
		f := plainFactor(s)
		shaped = table{[]*feature.Factor{f}, make([]float64, (len(f.Knots)+len(f.Categories))*k)}
	}
	if shaped.factors == nil {
		return e
	}
	if len(shaped.factors) == 1 {
		addOwnFeatures(shaped.values, m, shaped.factors[0])
	}
	for _, f := range shaped.factors {
		e.Axes = append(e.Axes, spec.Axis{
			Name: f.Name(t), Numbers: slices.Clone(f.Knots), Labels: f.Labels(t), Shares: slices.Clone(f.Shares),
			IsDate: f.Knots != nil && t.Columns[f.Column].Kind == feature.Date,
		})
	}
	e.Values = make([][]float64, k)
	for at, value := range shaped.values {
		e.Values[at%k] = append(e.Values[at%k], min(max(value-s.Means[at%k], -math.MaxFloat64), math.MaxFloat64))
	}
	return e
}

func kindOf(t *feature.Table, p model.Part, shaped table) string {
	switch {
	case p.First.Column == 0:
		return Hashed
	case p.IsCross:
		return Cross
	case p.Second.Column != 0:
		return Pair
	case p.First.Aspect != "" && shaped.factors != nil:
		return shaped.factors[0].Kind()
	case shaped.factors != nil && len(shaped.factors[0].Knots) > 2:
		return Curve
	}
	return string(t.Columns[p.First.Column-1].Kind)
}

// plainFactor returns the nodes at which to show a column that is in no shape.
func plainFactor(s model.PartSummary) *feature.Factor {
	f := &feature.Factor{Column: s.First.Column - 1, Categories: s.Histogram.Categories}
	if f.Categories == nil {
		f.Knots = []float64{s.Histogram.Low, s.Histogram.High}
		return f
	}
	for _, share := range s.Histogram.Shares {
		f.Shares = append(f.Shares, float64(share))
	}
	return f
}

// addOwnFeatures adds, at each node, what the factor's column gives without any expansion.
func addOwnFeatures(values []float64, m *model.Model, f *feature.Factor) {
	c, k := &m.Schema.Coding().Table.Columns[f.Column], m.Scores()
	first, _ := c.Indices()
	for node, x := range f.Knots {
		floats.AddScaled(values[node*k:][:k], (x-c.Centre)/c.Scale, m.WeightsOf(first, first+1))
	}
	for node, category := range f.Categories {
		floats.Add(values[node*k:][:k], m.WeightsOf(first+category, first+category+1))
	}
}

// An Effect has any histogram of its column beside the rest.
type Effect struct {
	spec.Effect
	Histogram *model.Histogram `json:"-"`
}
