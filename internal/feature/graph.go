package feature

import (
	"slices"

	"github.com/descent/descent/internal/feature/onnx"
)

// A Graph is an ONNX graph to which a table is being added.
type Graph struct {
	*onnx.Graph
	// InputFor returns the name for a column's input.
	InputFor func(column string) string
	// WeightsOf returns, for each of a range of indices in turn, one weight for each of the Scores.
	WeightsOf func(first, end uint32) []float64
	Scores    int64
}

// A columnGraph is a graph with the name and the weights of one column.
type columnGraph struct {
	Graph
	InputName string
	Weights   []float64
}

// columnNodes are what a graph computes of a column.
type columnNodes struct {
	// scores is its part of them, of shape [rows, scores].
	scores string
	// A number's value and isMissing have the shape [rows, 1]. A category's value, of shape [rows],
	// is its offset, or the number of categories if it is unseen.
	value, isMissing string
}

// AddToGraph adds the nodes of a table, and returns the terms whose sum is the scores, less their
// intercepts. Or else it returns a column that a graph cannot compute.
func (t *Table) AddToGraph(g Graph) (terms []string, refused *Column) {
	columns := make([]columnNodes, len(t.Columns))
	for at := range t.Columns {
		if !t.IsFeature(at) {
			continue
		}
		c, ok := &t.Columns[at], false
		if columns[at], ok = c.transform.onnx(c, columnGraph{g, g.InputFor(c.Name), g.WeightsOf(c.Indices())}); !ok {
			return nil, c
		}
		terms = append(terms, columns[at].scores)
	}
	var hats []string
	for _, f := range t.Expansion.Factors {
		if f.Knots != nil {
			hats = append(hats, g.hatsOfNumber(f.Knots, columns[f.Column]))
		} else {
			hats = append(hats, g.hatsOfCategory(f.Categories, t.Columns[f.Column].Categories.Len(), columns[f.Column]))
		}
	}
	for _, s := range t.Expansion.Shapes {
		terms = append(terms, g.shape(&s, hats))
	}
	return append(terms, t.offsetTerms(g)...), nil
}

// hatsOfNumber returns each knot's hat function, of shape [rows, knots]. A ramp rises from 0 to 1
// across each interval, and a hat is the ramp before its knot less the one after.
func (g Graph) hatsOfNumber(knots []float64, column columnNodes) string {
	intervals := len(knots) - 1
	widths, differences := make([]float64, intervals), make([]float64, intervals*len(knots))
	for k := range intervals {
		widths[k] = knots[k+1] - knots[k]
		differences[k*len(knots)+k], differences[k*len(knots)+k+1] = -1, 1
	}
	firstHat := slices.Concat([]float64{1}, make([]float64, intervals))
	n := int64(intervals)
	ramps := g.Op("Div", g.Op("Sub", column.value, g.Constant(knots[:intervals], n)), g.Constant(widths, n))
	ramps = g.Op("Min", g.Op("Max", ramps, g.Scalar(0)), g.Scalar(1))
	hats := g.Op("Add", g.Op("MatMul", ramps, g.Constant(differences, n, n+1)), g.Constant(firstHat, n+1))
	return g.Op("Where", column.isMissing, g.Scalar(0), hats)
}

// hatsOfCategory returns an indicator for each node, of shape [rows, nodes].
func (g Graph) hatsOfCategory(nodes []uint32, categories int, column columnNodes) string {
	n := len(nodes)
	nodeOf := slices.Repeat([]int64{int64(n)}, categories+1)
	identity := make([]float64, (n+1)*n) // with a last row of zeros, for no node
	for node, category := range nodes {
		nodeOf[category] = int64(node)
		identity[node*n+node] = 1
	}
	node := g.Op("Gather", g.Constant(nodeOf, int64(categories+1)), column.value)
	return g.Op("Gather", g.Constant(identity, int64(n+1), int64(n)), node)
}

// shape interpolates a shape's table of values, by its factors' hats.
func (g Graph) shape(s *Shape, hats []string) string {
	values := s.Tabulate(g.WeightsOf(s.Indices()), int(g.Scores))
	rows := int64(s.factors[0].Nodes())
	scores := g.Op("MatMul", hats[s.Factors[0]], g.Constant(values, rows, int64(len(values))/rows))
	if !s.IsPair() {
		return scores
	}
	columns := int64(s.factors[1].Nodes())
	products := g.Op("Mul", g.Reshape(scores, columns, g.Scores), g.Reshape(hats[s.Factors[1]], columns, 1))
	return g.Reshape(g.Op("ReduceSum", products, g.Constant([]int64{1}, 1)), g.Scores)
}
