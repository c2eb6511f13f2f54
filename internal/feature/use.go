package feature

import (
	"cmp"

	"github.com/descent/descent/internal/base/text"
)

// Use says in a few words what is done with a column, with counts if they are wanted.
func (t *Table) Use(column int, counts bool) string {
	c := &t.Columns[column]
	use := map[Kind]string{Number: "number", Date: "date, in days", Category: "category", Text: "text"}[c.Kind]
	switch {
	case column == t.Target:
		return "the target"
	case column == t.Weight:
		return "the weight"
	case c.Kind == Omitted:
		return "left out: " + cmp.Or(c.Why, "ignored")
	case c.Undecided:
		return "number or category, cell by cell"
	case !counts:
		return use
	case c.Categories != nil:
		use += ", " + text.Plural(c.Categories.Len()-min(1, c.Missing), "value")
	case c.Vocabulary != nil:
		use += ", " + text.Plural(c.Vocabulary.Len(), "term")
	}
	if c.Missing > 0 {
		use += "; " + text.Count(c.Missing) + " missing"
	}
	return use
}
