package feature

import (
	"strconv"
	"strings"

	"github.com/descent/descent/internal/feature/names"
	"github.com/descent/descent/internal/read/cell"
)

var (
	vwSpelling = strings.NewReplacer("|", "^", " |", "*", " ", "*")
	// Only the characters that join the parts of a name need a backslash.
	tableEscapes = strings.NewReplacer(`\`, `\\`, "=", `\=`, ":", `\:`, "*", `\*`, "#", `\#`)
	vwEscapes    = strings.NewReplacer(`\`, `\\`, "^", `\^`, "*", `\*`)
)

// Name returns what the user would call an index.
func (c *Coding) Name(index uint32) string { return Naming{Coding: c}.Name(index) }

// A Naming spells the names of a coding's features.
type Naming struct {
	Coding *Coding
	// Escaped puts a backslash before each character of the user's that also joins
	// the parts of a name, so that no two features can have one name.
	Escaped bool
}

// DistinctNaming returns the naming that is escaped only if it has to be.
func (c *Coding) DistinctNaming() Naming {
	plain, escaped := Naming{Coding: c}, Naming{Coding: c, Escaped: true}
	var seen names.Table
	clashes := false
	note := func(name string) {
		before := seen.Len()
		seen.Add([]byte(name))
		clashes = clashes || seen.Len() == before
	}
	if t := c.Table; t != nil {
		for index := range t.firstShape {
			name := plain.Name(index)
			note(name)
			// These could be the name of a product or a hash, even of one that training never saw.
			clashes = clashes || t.Crosses != nil && strings.Contains(name, "*") || c.HashBits > 0 && strings.HasPrefix(name, "#")
		}
		for at := range t.Columns {
			if column := &t.Columns[at]; t.IsFeature(at) && column.LacksMissingFeature() {
				note(plain.missing(column))
			}
		}
	} else if c.Names != nil {
		for index := range uint32(c.Names.Len()) {
			note(plain.Name(index))
		}
	}
	if clashes {
		return escaped
	}
	return plain
}

// Name returns the name of an index.
func (n Naming) Name(index uint32) string {
	c := n.Coding
	open := index - c.firstOpen()
	switch {
	case !c.IsNamed():
		return strconv.FormatUint(uint64(index), 10)
	case index < c.firstOpen():
		return n.nameInTable(index)
	case c.IsHash(index):
		return "#" + strconv.FormatUint(uint64(index-c.firstHash()), 10)
	case c.VW != nil:
		return vwSpelling.Replace(n.escape(vwEscapes, strings.TrimPrefix(string(c.Names.Name(open)), "|")))
	}
	a, b, _ := c.Factors(index)
	return n.Name(a) + "*" + n.Name(b)
}

func (n Naming) nameInTable(index uint32) string {
	t := n.Coding.Table
	if column := n.Coding.columnOf(index); column != nil {
		return column.transform.name(column, index-column.first, n)
	}
	if g := t.gramsOf(index); g != nil {
		return g.name(t, index, n)
	}
	if index < t.firstShape {
		return t.NameOfAspect(t.Expansion.Zones[index-t.firstZone], "zone")
	}
	at, _ := n.Coding.ShapeOf(index)
	return t.Expansion.Shapes[at].Name(t) // its features have no names of their own
}

func (n Naming) column(c *Column) string { return n.escape(tableEscapes, c.Name) }

// missing returns the name of a column's missing cell.
func (n Naming) missing(c *Column) string { return n.column(c) + "=" + cell.Missing }

func (n Naming) escape(escapes *strings.Replacer, part string) string {
	if n.Escaped {
		return escapes.Replace(part)
	}
	return part
}

// A Case is one way for a row to have a feature of the model. A number has two:
// the cell has a value, or it is missing and the mean stands in for it.
type Case struct {
	// Name is what the row has, and Value the feature's value for each unit of that.
	Name      string
	Value     float64
	IsMissing bool
}

// Cases lists the ways for a row to have an index.
func (n Naming) Cases(index uint32) []Case {
	if column := n.Coding.columnOf(index); column != nil {
		return column.transform.cases(column, index-column.first, n)
	}
	if a, b, isProduct := n.Coding.Factors(index); isProduct {
		return n.productCases(a, b)
	}
	return []Case{{Name: n.Name(index), Value: 1}}
}
