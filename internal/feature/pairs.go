package feature

import "slices"

// Pairs is the expansion that gives two factors a surface. It adds the factors of categories, which have no use alone.
const Pairs = "pairs"

// MostCategories are the nodes of a column of categories, which bounds the size of a pair.
const MostCategories = 32

type pairs struct{}

func (pairs) name() string          { return Pairs }
func (pairs) owns(f *Factor) bool   { return f.Categories != nil }
func (pairs) aspect(*Factor) string { return "" }
func (pairs) label(f *Factor, c *Column, node int) string {
	return c.Categories.Name(f.Categories[node])
}
func (pairs) describe(f *Factor, c *Column, a *Axis) { a.Categories = f.labels(c) }

func (pairs) factors(t *Table, columns []int, rows Rows) (all []Factor) {
	for _, at := range columns {
		if c := t.Columns[at].Categories; c != nil {
			f := Factor{Column: at, Categories: make([]uint32, c.Len()), Shares: make([]float64, c.Len())}
			for k := range f.Categories {
				f.Categories[k] = uint32(k)
			}
			all = append(all, f)
		}
	}
	all = weighNodes(t, all, rows)
	for k, every := range all {
		f := &all[k]
		f.Categories, f.Shares = Commonest(every.Shares), nil
		for _, category := range f.Categories {
			f.Shares = append(f.Shares, every.Shares[category])
		}
		f.Shares, f.Averaged = normalise(f.Shares), t.Columns[f.Column].LacksMissingFeature() && f.Nodes() == every.Nodes()
	}
	return all
}

func (pairs) suits(f *Factor, c *Column, hashed bool) bool {
	return c.Kind == Category && !hashed && f.Nodes() == len(f.Categories) && f.Nodes() <= MostCategories && isAscending(f.Categories) &&
		int(slices.Max(f.Categories)) < c.Categories.Len()
}

func (pairs) place(f *Factor, _ *CellFinder, offset float64) float64 {
	if node, isNode := slices.BinarySearch(f.Categories, uint32(offset)); isNode {
		return float64(node)
	}
	return Nowhere
}

func (pairs) hats(f *Factor, c *Column, g Graph, column columnNodes) string {
	n := f.Nodes()
	nodeOf := slices.Repeat([]int64{int64(n)}, c.Categories.Len()+2)
	identity := slices.Concat(make([]float64, n*n), f.hatsOfNowhere())
	for node, category := range f.Categories {
		nodeOf[category] = int64(node)
		identity[node*n+node] = 1
	}
	node := g.Op("Gather", g.Constant(nodeOf, int64(len(nodeOf))), column.value)
	return g.Op("Gather", g.Constant(identity, int64(n+1), int64(n)), node)
}
