package cli

import (
	"fmt"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature"
)

// describeColumns says what was done with each column. In a wide table, columns
// with the same use share a line.
func describeColumns(coding *feature.Coding) (s summary) {
	t := coding.Table
	if t != nil {
		const most = 40
		var uses []string
		having := map[string][]string{}
		for at, c := range t.Columns {
			use := t.Use(at, len(t.Columns) <= most)
			if len(t.Columns) <= most {
				s.add(text.Plain(c.Name), "%s", use)
				continue
			}
			if having[use] == nil {
				uses = append(uses, use)
			}
			having[use] = append(having[use], c.Name)
		}
		for _, use := range uses {
			s.add(text.Plural(len(having[use]), "column"), "%s: %s", use, text.List(having[use]))
		}
		for _, cross := range t.Crosses {
			s.add(fmt.Sprintf("%s*%s", text.Plain(t.Columns[cross[0]].Name), text.Plain(t.Columns[cross[1]].Name)), "products")
		}
		for _, shape := range t.Expansion.Shapes {
			if shape.IsPair() {
				s.add(text.Plain(shape.Name(t)), "a pair")
			}
		}
		if s = append(summary{"column\tuse"}, append(s, "")...); !t.HasHeader {
			s[0] += " (the file has no header)"
		}
	}
	if coding.HashBits > 0 {
		s.add("hashing", "names are hashed to %s", text.Plural(coding.HashBits, "bit"))
	}
	if coding.LaterHashBits > 0 {
		s.add("hashing", "names that came after the batch fit are hashed to %s", text.Plural(coding.LaterHashBits, "bit"))
	}
	return s
}
