package feature

import (
	"cmp"
	"slices"
	"strings"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/read/cell"
)

// Use says in a few words what is done with a column, with counts if they are wanted.
func (t *Table) Use(column int, counts bool) string {
	c := &t.Columns[column]
	switch {
	case column == t.Target:
		return "the target"
	case column == t.Weight:
		return "the weight"
	case isAt(t.Frequency, column):
		return "the frequency"
	case isAt(t.Offset, column):
		return "the offset"
	case isAt(t.Exposure, column):
		return "the exposure"
	case c.Kind == Omitted:
		return "left out: " + cmp.Or(c.Why, "ignored")
	}
	use := c.transform.summary(c, counts)
	if expansions := t.expansionsOf(column); expansions != nil {
		use += ", with " + strings.Join(expansions, ", ")
	}
	if counts && c.Missing > 0 && !c.Undecided {
		use += "; " + text.Count(c.Missing) + " missing"
	}
	return use
}

// expansionsOf names what the table's expansion has of one column alone.
func (t *Table) expansionsOf(column int) (all []string) {
	if t.charactersOf(column) != nil {
		all = append(all, Characters)
	}
	for _, s := range t.Expansion.Shapes {
		if f := s.factors[0]; f.Column == column && !s.IsPair() && !s.Ends {
			all = append(all, cmp.Or(f.Aspect(), "a curve"))
		}
	}
	return all
}

func (t *Table) charactersOf(column int) *Vocabulary {
	if at := slices.IndexFunc(t.Expansion.Characters, func(g Grams) bool { return g.Column == column }); at >= 0 {
		return t.Expansion.Characters[at].Vocabulary
	}
	return nil
}

// A Description has what another program needs to compute a column's features.
// docs/export.md explains its keys.
type Description struct {
	Name     string `json:"name"`
	Position int    `json:"position"`
	Kind     Kind   `json:"kind"`
	// Missing are the cells with no value, and NotMissing those among them that have one after all.
	Missing    []string `json:"missing"`
	NotMissing []string `json:"not_missing,omitempty"`

	Unit  string     `json:"unit,omitempty"`
	Years cell.Years `json:"years,omitzero"`

	IsAbbreviated bool `json:"abbreviated,omitempty"`

	Length       int                `json:"length,omitempty"`
	Tags         []string           `json:"tags,omitzero"`
	Categories   []string           `json:"categories,omitzero"`
	IDF          map[string]float32 `json:"idf,omitzero"`
	CharacterIDF map[string]float32 `json:"character_idf,omitzero"`

	// Only a hashed model has these.
	Seed         uint64        `json:"seed,string,omitempty"`
	Undecided    bool          `json:"undecided,omitempty"`
	Standardised *Standardised `json:"standardised,omitempty"`
}

// Standardised is how a number enters a hashed product, which cannot be restated in the file's units.
type Standardised struct {
	Index   uint32  `json:"index"`
	Mean    float64 `json:"mean"`
	Centre  float64 `json:"centre"`
	Scale   float64 `json:"scale"`
	Flagged bool    `json:"flagged"`
}

// DescribeColumns describes those of a table's columns that give features.
func (c *Coding) DescribeColumns() (all []Description) {
	t := c.Table
	missing := cell.UsualMissing
	if t.MissingWords != nil {
		missing = slices.Concat([]string{"", cell.Missing}, t.MissingWords)
	}
	for at := range t.Columns {
		if !t.IsFeature(at) {
			continue
		}
		column := &t.Columns[at]
		d := Description{Name: column.Name, Position: at + 1, Kind: column.Kind, Missing: slices.Clone(missing), NotMissing: column.Codes}
		column.transform.describe(column, &d, c.HashBits > 0)
		if v := t.charactersOf(at); v != nil {
			d.CharacterIDF = v.IDFs(false)
		}
		all = append(all, d)
	}
	return all
}
