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
	// NeedsEveryDigit says that a float would not tell the column's codes apart.
	NeedsEveryDigit bool
}

// columnNodes are what a graph computes of a column.
type columnNodes struct {
	// scores is its part of them, of shape [rows, scores].
	scores string
	// A number's value and isMissing have the shape [rows, 1]. A category's value, of shape [rows],
	// is its offset, or the number of categories if it is unseen, or one more if it is missing.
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
		if columns[at], ok = c.transform.onnx(c, columnGraph{g, g.InputFor(c.Name), g.WeightsOf(c.Indices()), t.hasLongCodes(at)}); !ok {
			return nil, c
		}
		terms = append(terms, columns[at].scores)
	}
	var hats []string
	for _, f := range t.Expansion.Factors {
		hats = append(hats, f.expander().hats(&f, &t.Columns[f.Column], g, columns[f.Column]))
	}
	for _, s := range t.Expansion.Shapes {
		if f := s.factors[0]; s.Ends {
			terms = append(terms, g.ends(&s, t.Columns[f.Column].Scale, columns[f.Column]))
		} else {
			terms = append(terms, g.shape(&s, hats))
		}
	}
	return append(terms, t.offsetTerms(g)...), nil
}

func (t *Table) hasLongCodes(column int) bool {
	isLong := func(code float64) bool { return float64(float32(code)) != code }
	return slices.ContainsFunc(t.Expansion.Factors, func(f Factor) bool { return f.Column == column && slices.ContainsFunc(f.Codes, isLong) })
}

// hatsOfNowhere returns the height of each node's hat in a row that has no position.
func (f *Factor) hatsOfNowhere() []float64 {
	if f.Averaged {
		return f.Shares
	}
	return make([]float64, f.Nodes())
}

// ends multiplies a number's distances beyond its knots by their weights.
func (g Graph) ends(s *Shape, scale float64, column columnNodes) string {
	knots := s.factors[0].Knots
	fromEnds := g.Op("Sub", column.value, g.Constant([]float64{knots[0], knots[len(knots)-1]}, 2))
	distances := g.Op("Max", g.Op("Mul", fromEnds, g.Constant([]float64{-1 / scale, 1 / scale}, 2)), g.Scalar(0))
	return g.Op("MatMul", g.Op("Where", column.isMissing, g.Scalar(0), distances), g.Constant(g.WeightsOf(s.Indices()), 2, g.Scores))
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
