package export

import (
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/read/records"
	"github.com/descent/descent/loss"
)

// scoring is what the JSON export has beside its weights.
type scoring struct {
	Link        string             `json:"link"`
	Calibration *model.Calibration `json:"calibration,omitempty"`
	Threshold   *float64           `json:"threshold,omitempty"`
	HasOffset   bool               `json:"has_offset,omitempty"`
	Offset      string             `json:"offset,omitempty"`
	Exposure    string             `json:"exposure,omitempty"`
	Residuals   *model.Residuals   `json:"residuals,omitempty"`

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

// A shape is a curve, a part of a date or a pair, as a table of what it adds to each score.
type shape struct {
	Axes   []axis      `json:"axes"`
	Values [][]float64 `json:"values"`
}

type axis struct {
	Column     string           `json:"column"`
	Knots      []float64        `json:"knots,omitempty"`
	Part       feature.DatePart `json:"part,omitempty"`
	Categories []string         `json:"categories,omitempty"`
}

func describeShapes(m *model.Model, t *feature.Table) (all []shape) {
	k := m.Scores()
	for _, s := range t.Expansion.Shapes {
		described := shape{Values: make([][]float64, k)}
		for _, f := range s.Sides() {
			a := axis{Column: t.Columns[f.Column].Name, Knots: f.Knots, Part: f.Part}
			if f.Categories != nil {
				a.Categories = f.Labels(t)
			}
			described.Axes = append(described.Axes, a)
		}
		for at, value := range s.Tabulate(m.WeightsOf(s.Indices()), k) {
			described.Values[at%k] = append(described.Values[at%k], value)
		}
		all = append(all, described)
	}
	return all
}

func describeScoring(m *model.Model, naming feature.Naming) scoring {
	c := naming.Coding
	s := scoring{Link: link(m), Calibration: m.Fit.Calibration, Threshold: m.Fit.Threshold, Input: "libsvm", Escaped: naming.Escaped, HashBits: c.HashBits}
	s.HasOffset, s.Residuals = m.Fit.HasOffset, m.Residuals
	if c.VW != nil {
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
	case m.Scores() == 1:
		return "logit"
	}
	return "softmax"
}
