package feature

import (
	"cmp"
	"slices"
)

// A Term is an index's part in a score.
type Term struct {
	Index uint32
	// Weight is for each of the file's own units, and Strength is the weight on
	// the standardised feature, by which terms can be compared.
	Weight, Strength float64
}

// Terms restates a score's weights in the file's own units. It returns the
// nonzero ones in order of index, and what the change adds to the intercept. It leaves out
// the shapes, which are read by Tabulate.
func (s *Schema) Terms(weight func(feature int) float64) (terms []Term, shift float64) {
	var fitted []Term
	for _, j := range s.FileOrder() {
		if w := weight(j); w != 0 {
			fitted = append(fitted, Term{s.indices[j], w, w})
		}
	}
	return s.Restate(fitted)
}

// Restate is Terms for those that are not 0, in order of index, with their weights as they were fitted.
func (s *Schema) Restate(fitted []Term) (terms []Term, shift float64) {
	var spread []Term // what products of centred numbers give to their factors
	c := &s.coding
	for _, t := range fitted {
		if _, isShape := c.ShapeOf(t.Index); isShape {
			continue
		}
		if a, b, isProduct := c.Factors(t.Index); isProduct {
			// w·(x − p)(y − q) = w·xy − wq·x − wp·y + wpq
			centreA, scaleA := c.Units(a)
			centreB, scaleB := c.Units(b)
			t.Weight /= scaleA * scaleB
			shift += t.Weight * centreA * centreB
			spread = append(spread, Term{Index: a, Weight: -t.Weight * centreB}, Term{Index: b, Weight: -t.Weight * centreA})
		} else {
			centre, scale := c.Units(t.Index)
			t.Weight /= scale
			shift -= t.Weight * centre
		}
		terms = append(terms, t)
	}
	if spread == nil {
		return terms, shift
	}
	all := slices.Concat(terms, spread)
	slices.SortStableFunc(all, func(a, b Term) int { return cmp.Compare(a.Index, b.Index) })
	terms = all[:1]
	for _, t := range all[1:] {
		if last := &terms[len(terms)-1]; last.Index == t.Index {
			last.Weight += t.Weight
		} else {
			terms = append(terms, t)
		}
	}
	return slices.DeleteFunc(terms, func(t Term) bool { return t.Weight == 0 }), shift
}

// Units returns how an index's value was standardised.
func (c *Coding) Units(index uint32) (centre, scale float64) {
	if column := c.columnOf(index); column != nil {
		return column.transform.units(column, index-column.first)
	}
	return 0, 1
}

// IsCentred reports whether some column has had its mean taken out.
func (c *Coding) IsCentred() bool {
	return c.Table != nil && slices.ContainsFunc(c.Table.Columns, func(c Column) bool { return c.Centre != 0 || c.IsCentred })
}
