package feature

import (
	"errors"
	"slices"
	"sort"
)

// An Expansion is the features that a table has beyond its columns' own. Their indices follow the
// columns': first the characters, then the zones, and then the shapes.
//
// Shapes are a function of the columns' entries, so rows in memory can be given other shapes.
// Characters need the cells, so they can only be taken away.
type Expansion struct {
	Characters []Grams `json:"characters,omitempty"`
	// Zones lists columns of dates. Each has an entry for the days by which its clock is ahead of UTC, which a
	// calendar needs. Only rows that are yet to be expanded have them; no model does.
	Zones   []int    `json:"zones,omitempty"`
	Factors []Factor `json:"factors,omitempty"`
	Shapes  []Shape  `json:"shapes,omitempty"`
}

// IsZero reports whether it has no features.
func (x Expansion) IsZero() bool { return len(x.Characters)+len(x.Zones)+len(x.Shapes) == 0 }

// Kinds returns those that it has.
func (x Expansion) Kinds() (kinds []string) {
	has := map[string]bool{Characters: x.Characters != nil}
	for _, s := range x.Shapes {
		if s.IsPair() {
			has[Pairs] = true
		} else if !s.Ends {
			has[x.Factors[s.Factors[0]].Kind()] = true
		}
	}
	for _, kind := range expansionKinds() {
		if has[kind] {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// Equal reports whether two expansions of one table have the same features.
func (x Expansion) Equal(other Expansion) bool {
	return len(x.Characters) == len(other.Characters) &&
		slices.EqualFunc(x.Factors, other.Factors, func(a, b Factor) bool { return a.isSame(b) && slices.Equal(a.Knots, b.Knots) }) &&
		slices.EqualFunc(x.Shapes, other.Shapes, func(a, b Shape) bool { return slices.Equal(a.Factors, b.Factors) })
}

func (f Factor) isSame(other Factor) bool {
	return f.Column == other.Column && f.Aspect() == other.Aspect()
}

// With returns the expansion with one more shape, and with the Ends of any number that this is the first to bend.
func (x Expansion) With(factors ...Factor) Expansion {
	var shape Shape
	for _, f := range factors {
		at := slices.IndexFunc(x.Factors, f.isSame)
		if at < 0 {
			at = len(x.Factors)
			x.Factors = append(slices.Clip(x.Factors), f)
			if len(f.Knots) > 2 {
				x.Shapes = append(slices.Clip(x.Shapes), Shape{Factors: []int{at}, Ends: true})
			}
		}
		shape.Factors = append(shape.Factors, at)
	}
	x.Shapes = append(slices.Clip(x.Shapes), shape)
	return x
}

// prepareExpansion gives the expansion its indices, from a first, and returns their end.
func (t *Table) prepareExpansion(first int64, hashed bool) (end int64, err error) {
	x := &t.Expansion
	x.Characters, x.Shapes = slices.Clone(x.Characters), slices.Clone(x.Shapes) // other tables may share them
	end = first
	for k := range x.Characters {
		g := &x.Characters[k]
		if hashed || !g.isValid(t) {
			return 0, errors.New("its characters are not those of a column of text")
		}
		g.first = uint32(end)
		end += int64(g.Vocabulary.Len())
	}
	t.firstZone = uint32(end)
	if slices.ContainsFunc(x.Zones, func(at int) bool { return !t.hasColumn(at) || t.Columns[at].Kind != Date }) {
		return 0, errors.New("its zones are not those of dates")
	}
	end += int64(len(x.Zones))
	t.firstShape = uint32(end)
	if slices.ContainsFunc(x.Factors, func(f Factor) bool { return !f.isValid(t, hashed) }) {
		return 0, errors.New("a curve or a pair does not suit its column")
	}
	for k := range x.Shapes {
		s := &x.Shapes[k]
		if n := len(s.Factors); n < 1 || n > 2 || slices.Min(s.Factors) < 0 || slices.Max(s.Factors) >= len(x.Factors) {
			return 0, errors.New("a curve or a pair is of factors that it lacks")
		}
		s.factors = nil
		for _, at := range s.Factors {
			s.factors = append(s.factors, &x.Factors[at])
		}
		width := 2
		if !s.Ends {
			s.layers, width = layersOf(s.factors)
		} else if s.IsPair() || s.factors[0].Knots == nil {
			return 0, errors.New("it continues what is not a curve")
		}
		s.first = uint32(end)
		end += int64(width)
		s.end = uint32(end)
	}
	return end, nil
}

// gramsOf returns the characters that have an index, or nil.
func (t *Table) gramsOf(index uint32) *Grams {
	if index < t.columnsEnd || index >= t.firstZone {
		return nil
	}
	all := t.Expansion.Characters
	return &all[sort.Search(len(all), func(k int) bool { return all[k].first > index })-1]
}

// ShapeOf returns the place of the shape that has an index, if one does.
func (c *Coding) ShapeOf(index uint32) (at int, isShape bool) {
	t := c.Table
	if t == nil || index < t.firstShape || index >= t.size {
		return 0, false
	}
	shapes := t.Expansion.Shapes
	return sort.Search(len(shapes), func(k int) bool { return shapes[k].end > index }), true
}

// EndIndices returns those of the shapes that are Ends.
func (t *Table) EndIndices() (indices []uint32) {
	for _, s := range t.Expansion.Shapes {
		if s.Ends {
			indices = append(indices, s.first, s.first+1)
		}
	}
	return indices
}

// ShapeIndices returns the range that all the shapes have.
func (t *Table) ShapeIndices() (first, end uint32) { return t.firstShape, t.size }

// IsCharacters reports whether an index is that of a character n-gram.
func (c *Coding) IsCharacters(index uint32) bool {
	return c.Table != nil && c.Table.gramsOf(index) != nil
}

// IsExpanded reports whether the coding is of a table that has an expansion.
func (c *Coding) IsExpanded() bool { return c.Table != nil && !c.Table.Expansion.IsZero() }

// Expanded returns a table's coding with another expansion in place of its own. That
// settles the table's request.
func (c Coding) Expanded(x Expansion) (Coding, error) {
	t := *c.Table
	t.Columns = slices.Clone(t.Columns)
	t.Expansion, t.Request = x, Request{}
	c.Table = &t
	return c, t.Prepare(c.HashBits > 0)
}

// ShapedColumns marks the columns whose own features are only some of their effect, since they are
// in a curve or a pair. A date's own feature is still the whole of its trend.
func (t *Table) ShapedColumns() []bool {
	isShaped := make([]bool, len(t.Columns))
	for _, f := range t.Expansion.Factors {
		isShaped[f.Column] = isShaped[f.Column] || f.Kind() != Calendar
	}
	return isShaped
}

// MostEntries bounds the entries that the shapes add to a row.
func (x Expansion) MostEntries() (entries int) {
	for _, s := range x.Shapes {
		each := 1
		if s.IsMonotone() {
			each = MostIntervals / 4
		}
		for _, f := range s.factors {
			if f.Knots != nil {
				each *= 2
			}
		}
		entries += each * len(s.layers)
	}
	return entries
}

// A shaper appends the entries of a table's shapes, on one thread.
type shaper struct {
	locator *Locator
	shapes  []Shape
}

// newShaper returns the shaper of one table, for rows that have the entries of another with the same columns.
func newShaper(from, to *Table) shaper {
	if len(to.Expansion.Shapes) == 0 {
		return shaper{}
	}
	return shaper{NewLocator(from, to.Expansion.Factors), to.Expansion.Shapes}
}

// locate finds the last row of some entries, which starts at a given place.
func (s shaper) locate(rows *Entries, start int, h hints) {
	if s.locator != nil {
		s.locator.locate(rows, start, h)
	}
}

// encode appends the entries of the row that was found.
func (s shaper) encode(out *Entries) {
	for k := range s.shapes {
		s.shapes[k].encode(out, s.locator)
	}
}
