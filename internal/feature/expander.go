package feature

import (
	"cmp"
	"iter"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// An expander is one kind of expansion, which gives some columns a Factor. Each has a file of its own.
// Shapes, effects, exports and the search work with any factor.
type expander interface {
	// name is what the user asks for.
	name() string
	// factors finds those that some columns of the training rows could have.
	factors(t *Table, columns []int, rows Rows) []Factor
	// owns reports whether a factor is of this kind, and suits whether a stored one is valid for its column.
	owns(f *Factor) bool
	suits(f *Factor, c *Column, hashed bool) bool
	// place returns the position of a row's cell, which is not missing.
	place(f *Factor, cells *CellFinder, value float64) float64
	// aspect tells the factor from the others of its column, and label names a node unless that is a knot.
	aspect(f *Factor) string
	label(f *Factor, c *Column, node int) string
	// describe sets the nodes of the JSON export, and hats returns their heights in an ONNX graph, as [rows, nodes].
	describe(f *Factor, c *Column, a *Axis)
	hats(f *Factor, c *Column, g Graph, column columnNodes) string
}

// expanders are in the order that they are added to a model. Characters come just before pairs.
var expanders = []expander{calendar{}, curves{}, codes{}, pairs{}}

func expansionKinds() (kinds []string) {
	for _, e := range expanders {
		kinds = append(kinds, e.name())
	}
	return slices.Insert(kinds, len(kinds)-1, Characters)
}

// Rows are the training rows, as an expander sees them.
type Rows struct {
	// Each moves a finder to each row in turn.
	Each func(cells *CellFinder) iter.Seq[RowWeight]
	// HasSign reports whether a column may move the score only one way.
	HasSign func(column int) bool
	// Room is the bytes that may be used.
	Room int64
}

// A RowWeight has a row's weight, and the number of rows that it stands for.
type RowWeight struct{ Weight, Frequency float64 }

// FindFactors returns all those that a table's request could use. The first pairable of them may be in pairs.
func (t *Table) FindFactors(rows Rows) (all []Factor, pairable int) {
	for _, e := range slices.Backward(expanders) {
		var columns []int
		for at := range t.Columns {
			// Pairs use the knots of curves, and only a curve can be monotone.
			if t.IsFeature(at) && (e == curves{} || t.Request.Has(e.name()) && !rows.HasSign(at)) {
				columns = append(columns, at)
			}
		}
		all = append(all, e.factors(t, columns, rows)...)
	}
	rank := func(f Factor) int {
		if f.Monotone || f.Nodes() > MostIntervals+1 || f.Kind() == Codes {
			return len(t.Columns) + f.Column
		}
		return f.Column
	}
	slices.SortStableFunc(all, func(a, b Factor) int { return cmp.Compare(rank(a), rank(b)) })
	for pairable < len(all) && rank(all[pairable]) < len(t.Columns) {
		pairable++
	}
	return all, pairable
}

// weighNodes sets the shares of some factors' nodes, which must start at 0, and drops those that do not vary.
func weighNodes(t *Table, factors []Factor, rows Rows) []Factor {
	if factors == nil {
		return nil
	}
	l := NewLocator(t, factors)
	for row := range rows.Each(l.cells) {
		for k, position := range l.placeAll() {
			if position != Nowhere {
				factors[k].Shares[int(position)] += row.Weight
			}
		}
	}
	return slices.DeleteFunc(factors, func(f Factor) bool {
		return floats.Count(func(weight float64) bool { return weight > 0 }, f.Shares) < 2
	})
}

func normalise(shares []float64) []float64 {
	return floats.ScaleTo(make([]float64, len(shares)), 1/floats.Sum(shares), shares)
}
