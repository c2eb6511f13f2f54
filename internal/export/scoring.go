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
}

func describeScoring(m *model.Model, naming feature.Naming) scoring {
	c := naming.Coding
	s := scoring{Link: link(m), Calibration: m.Fit.Calibration, Input: "libsvm", Escaped: naming.Escaped, HashBits: c.HashBits}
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
		s.Columns = c.DescribeColumns()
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
