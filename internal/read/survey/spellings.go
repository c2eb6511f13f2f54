package survey

import (
	"bytes"
	"slices"
	"unicode"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/feature/names"
	"github.com/descent/descent/internal/read/cell"
)

// A group is spellings that are taken for one, under the commonest of them.
type group struct {
	spelling []byte
	count    int // of its cells
	most     int // the count of its commonest spelling
	weight   float64
	members  int
	parent   uint32 // the group that it joins in the next, looser form
}

// regroup joins the groups whose spellings have the same form.
func regroup(groups []group, form func(dst, name []byte) []byte) (joined []group) {
	var forms names.Table
	var key []byte
	for k := range groups {
		g := &groups[k]
		key = form(key[:0], g.spelling)
		g.parent = forms.Add(key)
		if int(g.parent) == len(joined) {
			joined = append(joined, group{})
		}
		j := &joined[g.parent]
		j.count += g.count
		j.weight += g.weight
		j.members++
		if g.count > j.most {
			j.spelling = g.spelling
			j.most = g.count
		}
	}
	return joined
}

// categories joins a column's spellings into values.
//
// Spellings that differ in case or in outer zeros stay apart only where they are
// clearly codes, such as the grades a and A or the versions 1.1 and 1.10: they have
// at most two letters, each is in steady use, and no longer value of the column is typed in two ways.
//
// Labels in plain digits are classes by cell.ClassName, however rare.
func (c *Column) categories(missing *cell.MissingRule, isTarget bool) []group {
	var spellings, digits []group
	for k, n := range c.Counts {
		name := c.Values.Name(uint32(k))
		_, isPlain := cell.ClassName(name)
		switch {
		case missing.IsMissing(name):
		case isTarget && isPlain:
			digits = append(digits, group{spelling: name, count: n.Cells, weight: n.Weight})
		default:
			spellings = append(spellings, group{spelling: name, count: n.Cells, weight: n.Weight})
		}
	}
	classes := regroup(digits, appendClassName)
	for k := range classes {
		classes[k].spelling = appendClassName(nil, classes[k].spelling)
	}
	return append(joinSpellings(spellings), classes...)
}

func appendClassName(dst, label []byte) []byte {
	name, _ := cell.ClassName(label)
	return append(dst, name...)
}

func joinSpellings(spellings []group) (values []group) {
	const (
		mostLettersInCode = 2
		// A spelling that is in under one of every cellsPerSlip of its value's cells is a slip, not a code of its own.
		cellsPerSlip = 10
	)
	tidied := regroup(spellings, cell.Tidy)
	folded := regroup(tidied, cell.Fold)
	if slices.ContainsFunc(folded, func(g group) bool { return g.members > 1 && letters(g.spelling) > mostLettersInCode }) {
		return folded
	}
	for _, g := range tidied {
		whole := &folded[g.parent]
		if bytes.Equal(g.spelling, whole.spelling) || cellsPerSlip*g.count >= whole.count && (g.count >= 2 || whole.most == 1) {
			values = append(values, g)
		}
	}
	return values
}

func letters(name []byte) (n int) {
	for _, r := range string(name) {
		if unicode.IsLetter(r) {
			n++
		}
	}
	return n
}

// sortedCategories puts the values in order.
func sortedCategories(values []group) *feature.Categories {
	slices.SortFunc(values, func(a, b group) int { return bytes.Compare(a.spelling, b.spelling) })
	categories := &feature.Categories{}
	for _, g := range values {
		categories.Names.Add(g.spelling)
	}
	return categories
}

// mergedLabels returns a spelling of a label that is not its class's name, and that name, if there is one.
func (c *Column) mergedLabels(classes *feature.Categories, missing *cell.MissingRule) []string {
	for k := range uint32(c.Values.Len()) {
		label := cell.Trim(c.Values.Name(k))
		_, isPlain := cell.ClassName(label)
		if class, known := classes.Find(label); known && !isPlain && !missing.IsMissing(label) && classes.Name(class) != string(label) {
			return []string{string(label), classes.Name(class)}
		}
	}
	return nil
}
