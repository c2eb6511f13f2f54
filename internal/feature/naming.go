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
		for index := range t.size {
			name := plain.Name(index)
			note(name)
			// These could be the name of a product or a hash, even of one that training never saw.
			clashes = clashes || t.Crosses != nil && strings.Contains(name, "*") || c.HashBits > 0 && strings.HasPrefix(name, "#")
		}
		for at := range t.Columns {
			if column := &t.Columns[at]; t.IsFeature(at) && column.IsNumeric() && !column.Flagged {
				note(plain.Missing(column))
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
		return n.ofColumn(index)
	case c.HashBits > 0:
		return "#" + strconv.FormatUint(uint64(open), 10)
	case c.VW != nil:
		return vwSpelling.Replace(n.escape(vwEscapes, strings.TrimPrefix(string(c.Names.Name(open)), "|")))
	}
	a, b := names.Unpair(c.Names.Name(open))
	return n.ofColumn(a) + "*" + n.ofColumn(b)
}

// Missing returns the name of a column's missing cell.
func (n Naming) Missing(c *Column) string { return n.escape(tableEscapes, c.Name) + "=" + cell.Missing }

func (n Naming) ofColumn(index uint32) string {
	c := n.Coding.Table.ColumnOf(index)
	column := n.escape(tableEscapes, c.Name)
	switch {
	case c.Kind == Category:
		return column + "=" + n.escape(tableEscapes, c.Categories.Name(index-c.first))
	case c.Kind == Text: // a term has none of the characters to escape
		return column + ":" + c.Vocabulary.Term(index-c.first)
	case index > c.first:
		return n.Missing(c)
	}
	return column
}

func (n Naming) escape(escapes *strings.Replacer, part string) string {
	if n.Escaped {
		return escapes.Replace(part)
	}
	return part
}

// Factors returns the indices of a table's columns that an index is the product of:
// one for a column's own, two for a cross, and none for a hash or in other formats.
func (c *Coding) Factors(index uint32) []uint32 {
	switch {
	case index < c.firstOpen():
		return []uint32{index}
	case c.Table == nil || c.HashBits > 0:
		return nil
	}
	a, b := names.Unpair(c.Names.Name(index - c.firstOpen()))
	return []uint32{a, b}
}
