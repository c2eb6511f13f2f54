package export

import (
	"slices"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/read/cell"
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

	Decimal   string          `json:"decimal,omitempty"`
	DateOrder string          `json:"date_order,omitempty"`
	Crosses   [][2]string     `json:"crosses,omitempty"`
	Ignored   []string        `json:"ignored,omitempty"`
	Columns   []scoringColumn `json:"columns,omitempty"`
}

type scoringColumn struct {
	Name     string       `json:"name"`
	Position int          `json:"position"`
	Kind     feature.Kind `json:"kind"`
	// Missing are the cells with no value, and Values those among them that have one after all.
	Missing []string `json:"missing"`
	Values  []string `json:"not_missing,omitempty"`

	Categories []string           `json:"categories,omitzero"`
	IDF        map[string]float32 `json:"idf,omitzero"`

	// Only a hashed model has these.
	Seed      uint64        `json:"seed,string,omitempty"`
	Undecided bool          `json:"undecided,omitempty"`
	Standard  *standardised `json:"standardised,omitempty"`
}

// standardised is how a number enters a hashed product, which cannot be restated in the file's units.
type standardised struct {
	Index   uint32  `json:"index"`
	Mean    float64 `json:"mean"`
	Centre  float64 `json:"centre"`
	Scale   float64 `json:"scale"`
	Flagged bool    `json:"flagged"`
}

func describeScoring(m *model.Model, naming feature.Naming) scoring {
	c := naming.Coding
	s := scoring{Link: link(m), Calibration: m.Fit.Calibration, Input: "libsvm", Escaped: naming.Escaped, HashBits: c.HashBits}
	if c.VW != nil {
		s.Input, s.Crosses, s.Ignored = "vw", c.VW.Crosses, c.VW.Ignored
	}
	if t := c.Table; t != nil {
		s.Input, s.Decimal, s.DateOrder = "table", t.Notation[records.Numbers], t.Notation[records.Dates]
		if c.HashBits > 0 {
			s.FirstHash = c.Size() - 1<<c.HashBits
		}
		for _, cross := range t.Crosses {
			s.Crosses = append(s.Crosses, [2]string{t.Columns[cross[0]].Name, t.Columns[cross[1]].Name})
		}
		for at := range t.Columns {
			if t.IsFeature(at) {
				s.Columns = append(s.Columns, describeColumn(t, at, c.HashBits > 0))
			}
		}
	}
	return s
}

// link names what turns scores into the numbers that predict prints.
func link(m *model.Model) string {
	switch {
	case m.Loss == loss.Poisson{}:
		return "log"
	case !m.HasProbabilities():
		return "identity"
	case m.Scores() == 1:
		return "logit"
	}
	return "softmax"
}

func describeColumn(t *feature.Table, at int, hashed bool) scoringColumn {
	c := &t.Columns[at]
	s := scoringColumn{Name: c.Name, Position: at + 1, Kind: c.Kind, Values: c.Codes, Undecided: c.Undecided}
	switch {
	case t.MissingWords != nil:
		s.Missing = slices.Concat([]string{"", cell.Missing}, t.MissingWords)
	case c.IsNumeric():
		s.Missing = slices.Concat(cell.UsualMissing, cell.UsualVague)
	default:
		s.Missing = slices.Clone(cell.UsualMissing)
	}
	if c.Categories != nil {
		s.Categories = make([]string, c.Categories.Len())
		for k := range s.Categories {
			s.Categories[k] = c.Categories.Name(uint32(k))
		}
		s.Missing = append(s.Missing, vagueAmong(c)...)
	}
	if c.Vocabulary != nil {
		s.IDF = c.Vocabulary.IDFs(hashed)
	}
	if first, _ := c.Indices(); hashed && c.IsNumeric() {
		s.Standard = &standardised{Index: first, Mean: c.Mean, Centre: c.Centre, Scale: c.Scale, Flagged: c.Flagged}
	} else if hashed {
		s.Seed = feature.Seed(c.Name)
	}
	return s
}

// vagueAmong returns the words, such as None, that are missing in a column of
// categories because it has no category of that name.
func vagueAmong(c *feature.Column) (words []string) {
	for _, word := range cell.UsualVague {
		category, known := c.Find([]byte(word))
		if known && c.Categories.Name(category) == cell.Missing && c.MissingRule().IsVague([]byte(word)) {
			words = append(words, word)
		}
	}
	return words
}
