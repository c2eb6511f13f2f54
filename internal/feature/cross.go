package feature

import (
	"errors"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/feature/names"
)

// A cross of two columns has a feature for each product of a feature of one with a
// feature of the other. A product takes an open index, under the names.Pair of its
// factors' indices.

// MaxProducts is the most products that one cross may make of one row.
const MaxProducts = 1 << 20

// ErrTooManyProducts is the fault of a row that passes MaxProducts.
var ErrTooManyProducts = option.Errorf("%s makes over a million products of this row", option.Name("Cross"))

// A span is the entries that one column has in a row.
type span struct{ from, to int }

// encodeCross appends the products of two columns' entries.
func (e *Encoder) encodeCross(out *Entries, cross [2]int) error {
	first, second := e.find(cross[0]), e.find(cross[1])
	a, b := span{e.starts[first], e.starts[first+1]}, span{e.starts[second], e.starts[second+1]}
	if (a.to-a.from)*(b.to-b.from) > MaxProducts {
		return ErrTooManyProducts
	}
	withItself := cross[0] == cross[1]
	for i := a.from; i < a.to; i++ {
		for j := b.from; j < b.to; j++ {
			if withItself && out.Index[i] > out.Index[j] {
				continue
			}
			name := names.Pair(out.Index[i], out.Index[j])
			e.key = append(e.key[:0], name[:]...)
			if index, known := e.Index(e.key, NoPrefix); known {
				out.Add(index, out.Value[i]*out.Value[j])
				if e.hashed != nil {
					e.hashed[index] = e.nameOf(out.Index[i]) + "*" + e.nameOf(out.Index[j])
				}
			}
		}
	}
	return nil
}

// Factors returns the two indices that an index is the product of, if it is a
// product of a table's columns that is not hashed.
func (c *Coding) Factors(index uint32) (a, b uint32, isProduct bool) {
	if c.Table == nil || c.IsHash(index) || index < c.firstOpen() {
		return 0, 0, false
	}
	a, b = names.Unpair(c.Names.Name(index - c.firstOpen()))
	return a, b, true
}

// productCases pairs the cases of two factors.
func (n Naming) productCases(first, second uint32) (all []Case) {
	sameCell := n.Coding.columnOf(first) == n.Coding.columnOf(second)
	for _, a := range n.Cases(first) {
		for _, b := range n.Cases(second) {
			if sameCell && a.IsMissing != b.IsMissing {
				continue // a cell cannot be both
			}
			all = append(all, Case{Name: a.Name + "*" + b.Name, Value: a.Value * b.Value, IsMissing: a.IsMissing || b.IsMissing})
		}
	}
	return all
}

// checkCrosses refuses a cross of what is not a column of features.
func (t *Table) checkCrosses() error {
	for _, cross := range t.Crosses {
		for _, at := range cross {
			if !t.hasColumn(at) || !t.IsFeature(at) {
				return errors.New("it crosses a column that gives no features")
			}
		}
	}
	return nil
}

// checkProducts refuses a product whose factors are not features of the table.
func (c *Coding) checkProducts() error {
	for open := 0; c.Names != nil && open < c.Names.Len(); open++ {
		if !isPairBelow(c.Names.Name(uint32(open)), c.Table.columnsEnd) {
			return errors.New("a product is of features that it lacks")
		}
	}
	return nil
}

// isPairBelow reports whether a name is a names.Pair of two numbers below a limit.
func isPairBelow(name []byte, limit uint32) bool {
	if len(name) != len(names.Pair(0, 0)) {
		return false
	}
	first, second := names.Unpair(name)
	return first < limit && second < limit
}

// ColumnsOf returns the places of the columns that an index is made from, and whether it is one's own feature.
// Without a table, each index is a column.
func (c *Coding) ColumnsOf(index uint32) (columns []int, isOwn bool) {
	t := c.Table
	if t == nil {
		return []int{int(index)}, true
	}
	if at, found := t.PlaceOf(index); found {
		return []int{at}, true
	}
	if g := t.gramsOf(index); g != nil {
		columns = []int{g.Column}
	} else if at, isShape := c.ShapeOf(index); isShape {
		for _, f := range t.Expansion.Shapes[at].factors {
			columns = append(columns, f.Column)
		}
	} else if a, b, isProduct := c.Factors(index); isProduct {
		columns = []int{c.columnOf(a).place, c.columnOf(b).place}
	}
	return columns, false
}
