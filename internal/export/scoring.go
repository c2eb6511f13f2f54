package export

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/read/records"
	"github.com/descent/descent/loss"
	"github.com/descent/descent/spec"
)

// scoring is what the JSON export has beside its weights.
type scoring struct {
	Link        string            `json:"link"`
	MultiLabel  bool              `json:"multi_label,omitempty"`
	Kernel      *machine          `json:"kernel,omitempty"`
	Calibration *spec.Calibration `json:"calibration,omitempty"`
	Threshold   *float64          `json:"threshold,omitempty"`
	HasOffset   bool              `json:"has_offset,omitempty"`
	Offset      string            `json:"offset,omitempty"`
	Exposure    string            `json:"exposure,omitempty"`
	Intervals   *intervals        `json:"intervals,omitempty"`
	Residuals   *model.Residuals  `json:"residuals,omitempty"`

	Input    string `json:"input"`
	Escaped  bool   `json:"escaped"`
	HashBits int    `json:"hash_bits,omitempty"`
	// FirstHash is the index of #0, which a hashed product of a table's columns needs.
	FirstHash int64 `json:"first_hash_index,omitempty"`

	Decimal   string                `json:"decimal,omitempty"`
	DateOrder string                `json:"date_order,omitempty"`
	Crosses   [][2]string           `json:"crosses,omitempty"`
	Ignored   []string              `json:"ignored,omitempty"`
	Columns   []feature.Description `json:"columns,omitempty"`
	Shapes    []shape               `json:"shapes,omitempty"`
}

// A machine is what a kernel's model has beside its support vectors.
type machine struct {
	Name   spec.Kernel `json:"name"`
	Gamma  float64     `json:"gamma,omitempty"`
	Degree int         `json:"degree,omitempty"`
	Coef0  float64     `json:"coef0,omitempty"`
	*model.Machine
	Coefficients [][]float64 `json:"coefficients"`
	// Units has the centre and the scale of each feature that is standardised.
	Units map[string][2]float64 `json:"units,omitempty"`
	// Missing has the features, once standardised, that take the place of each column=(missing).
	Missing map[string]map[string]float64 `json:"missing,omitempty"`
}

func describeMachine(m *model.Model, naming feature.Naming) *machine {
	v, fit, c := m.Machine, &m.Fit, m.Schema.Coding()
	if v == nil {
		return nil
	}
	d := &machine{
		Name: fit.Kernel, Gamma: fit.Gamma, Degree: fit.Degree, Coef0: fit.Coef0, Machine: v, Coefficients: slices.Collect(slices.Chunk(v.Coefficients, v.Others())),
		Units: map[string][2]float64{}, Missing: map[string]map[string]float64{},
	}
	for index := uint32(0); c.Table != nil && index < c.Table.Size(); index++ {
		cases := naming.Cases(index)
		centre, scale := c.Units(index)
		if centre != 0 || scale != 1 {
			d.Units[cases[0].Name] = [2]float64{centre, scale}
		}
		if last := cases[len(cases)-1]; last.IsMissing {
			if d.Missing[last.Name] == nil {
				d.Missing[last.Name] = map[string]float64{}
			}
			d.Missing[last.Name][cases[0].Name] = (last.Value - centre) / scale
		}
	}
	return d
}

// A shape is a curve, a part of a date, some codes or a pair, as a table of what it adds to each score. It has
// just one of its last three fields. A scorer that knows only Values then fails, where it would otherwise be wrong.
type shape struct {
	Axes []feature.Axis `json:"axes"`
	// Values is for axes of Knots, a Part or Categories that have no Shares, and Table for the others.
	Values [][]float64 `json:"values,omitempty"`
	Table  [][]float64 `json:"table,omitempty"`
	// Slopes are what each unit below the first knot adds, and each above the last.
	Slopes [][]float64 `json:"slopes,omitempty"`
}

func describeShapes(m *model.Model, t *feature.Table) (all []shape) {
	k := m.Scores()
	byScore := func(values []float64) [][]float64 {
		lists := make([][]float64, k)
		for at, value := range values {
			lists[at%k] = append(lists[at%k], value)
		}
		return lists
	}
	for _, s := range t.Expansion.Shapes {
		var described shape
		for _, f := range s.Sides() {
			described.Axes = append(described.Axes, f.Describe(t))
		}
		switch weights, f := m.WeightsOf(s.Indices()), s.Sides()[0]; {
		case s.Ends:
			floats.Scale(1/t.Columns[f.Column].Scale, weights)
			described.Axes[0].Knots, described.Axes[0].Shares = []float64{f.Knots[0], f.Knots[f.Nodes()-1]}, nil
			described.Slopes = byScore(weights)
		case slices.ContainsFunc(described.Axes, func(a feature.Axis) bool {
			return a.Knots == nil && a.Part == "" && a.Categories == nil || a.Shares != nil
		}):
			described.Table = byScore(s.Tabulate(weights, k))
		default:
			described.Values = byScore(s.Tabulate(weights, k))
		}
		all = append(all, described)
	}
	return all
}

// intervals are a model's, with the weights of their spread by name and in the file's units.
type intervals struct {
	Least    *float64           `json:"least,omitempty"`
	Most     *float64           `json:"most,omitempty"`
	Floor    float64            `json:"floor"`
	Exponent float64            `json:"exponent"`
	Weights  map[string]float64 `json:"weights"`
	Limits   [2]float64         `json:"limits"`
	Bands    []model.Band       `json:"bands"`
}

func describeIntervals(m *model.Model, naming feature.Naming) *intervals {
	if m.Intervals == nil {
		return nil
	}
	best := m.Intervals.Best()
	terms, shift := m.Schema.Terms(func(j int) float64 { return m.SpreadWeight(m.Schema.Indices()[j]) })
	described := &intervals{
		Least: m.Intervals.Least, Most: m.Intervals.Most, Floor: best.Floor, Exponent: best.Exponent,
		Weights: map[string]float64{}, Limits: [2]float64{best.Limits[0] - shift, best.Limits[1] - shift}, Bands: best.Bands,
	}
	for _, w := range nameWeights(terms, naming) {
		described.Weights[w.name] = w.weight
	}
	return described
}

func describeScoring(m *model.Model, naming feature.Naming) scoring {
	c := naming.Coding
	s := scoring{Link: link(m), Calibration: m.Fit.Calibration, Threshold: m.Fit.Threshold, Input: "libsvm", Escaped: naming.Escaped, HashBits: c.HashBits}
	s.HasOffset, s.Intervals, s.Residuals = m.Fit.HasOffset, describeIntervals(m, naming), m.Residuals
	if s.MultiLabel, s.Kernel = m.Fit.MultiLabel, describeMachine(m, naming); c.VW != nil {
		s.Input = "vw"
		s.Crosses = c.VW.Crosses
		s.Ignored = c.VW.Ignored
	}
	if t := c.Table; t != nil {
		s.Input = "table"
		s.Decimal = t.Notation[records.Numbers]
		s.DateOrder = t.Notation[records.Dates]
		if c.HashBits > 0 {
			s.FirstHash = c.Size() - 1<<c.HashBits
		}
		for _, cross := range t.Crosses {
			s.Crosses = append(s.Crosses, [2]string{t.Columns[cross[0]].Name, t.Columns[cross[1]].Name})
		}
		if t.Offset != nil {
			s.Offset = t.Columns[*t.Offset].Name
		}
		if t.Exposure != nil {
			s.Exposure = t.Columns[*t.Exposure].Name
		}
		s.Columns = c.DescribeColumns()
		s.Shapes = describeShapes(m, t)
	}
	return s
}

// link names what turns scores into the numbers that predict prints.
func link(m *model.Model) string {
	switch {
	case m.Loss.Traits().Link == loss.Log:
		return "log"
	case !m.HasProbabilities():
		return "identity"
	case m.Scores() == 1 || m.Fit.ByLabel:
		return "logit"
	}
	return "softmax"
}
