package feature

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A Shape is a function of one factor, such as a curve in a number, or a surface over a pair of
// factors. hats.go has its features.
type Shape struct {
	// Factors are one or two places in the expansion's.
	Factors []int `json:"factors"`
	// Ends makes it the continuation of a number's other shapes beyond its knots. Its two features are the
	// distances below the first knot and above the last. No training row has those, so they get their weights after the fit.
	Ends bool `json:"ends,omitempty"`

	// Table.Prepare sets the rest.
	factors    []*Factor
	layers     []layer
	first, end uint32
}

// Indices returns the range that the shape has to itself.
func (s *Shape) Indices() (first, end uint32) { return s.first, s.end }

// Sides returns its factors.
func (s *Shape) Sides() []*Factor { return s.factors }

// IsPair reports whether it has two factors.
func (s *Shape) IsPair() bool { return len(s.Factors) == 2 }

// Name returns what the user would call it.
func (s *Shape) Name(t *Table) string {
	if s.IsPair() {
		return s.factors[0].Name(t) + "*" + s.factors[1].Name(t)
	}
	return s.factors[0].Name(t)
}

// encode appends the entries of the row that a locator of the expansion's factors has found.
func (s *Shape) encode(out *Entries, l *Locator) {
	a, b := l.positions[s.Factors[0]], 0.0
	if s.IsPair() {
		b = l.positions[s.Factors[1]]
	}
	switch {
	case s.Ends:
		s.encodeEnds(out, l.cells)
	case a != Nowhere && b != Nowhere:
		s.encodeAt(out, s.first, a, b)
	case (a != Nowhere || s.factors[0].Averaged) && (b != Nowhere || s.factors[1].Averaged):
		start := len(out.Index)
		s.encodeMean(out, a, b, 1)
		out.Merge(start)
	}
}

// encodeMean appends a multiple of the entries at two positions. For one that is Nowhere it takes the mean over the nodes.
func (s *Shape) encodeMean(out *Entries, a, b, multiple float64) {
	switch {
	case a == Nowhere:
		for node, share := range s.factors[0].Shares {
			s.encodeMean(out, float64(node), b, multiple*share)
		}
	case b == Nowhere:
		for node, share := range s.factors[1].Shares {
			s.encodeMean(out, a, float64(node), multiple*share)
		}
	default:
		start := len(out.Value)
		s.encodeAt(out, s.first, a, b)
		floats.Scale(multiple, out.Value[start:])
	}
}

// encodeEnds measures the distance in the column's Scale.
func (s *Shape) encodeEnds(out *Entries, cells *CellFinder) {
	f := s.factors[0]
	c := &cells.table.Columns[f.Column]
	x, isPresent := cells.Value(f.Column)
	rounding := 1e-12 * (math.Abs(x) + math.Abs(c.Centre)) // from standardising x
	for end, distance := range [2]float64{f.Knots[0] - x, x - f.Knots[len(f.Knots)-1]} {
		if isPresent && distance > rounding {
			out.Add(s.first+uint32(end), min(distance/c.Scale, math.MaxFloat32))
		}
	}
}

// IsMonotone reports whether its features all rise with its one factor.
func (s *Shape) IsMonotone() bool { return len(s.layers) > 0 && s.layers[0].ramps }

// EncodeSide sets hats to a pair's entries, by offset, at a row's position on one side and the other's first node.
func (s *Shape) EncodeSide(hats *Entries, side int, positions []float64) {
	hats.truncate(0)
	var at [2]float64
	if at[side] = positions[s.Factors[side]]; at[side] != Nowhere {
		s.encodeAt(hats, 0, at[0], at[1])
	}
}

func (s *Shape) encodeAt(out *Entries, first uint32, a, b float64) {
	for k := range s.layers {
		s.layers[k].encode(out, first, a, b)
	}
}

// Tabulate returns the function that some weights on the shape's features make, at each node. For a pair it has all the second
// factor's nodes for each of the first's in turn. Both the weights and the values come in runs of a given number of scores.
func (s *Shape) Tabulate(weights []float64, scores int) []float64 {
	columns := 1
	if s.IsPair() {
		columns = s.factors[1].Nodes()
	}
	values := make([]float64, s.factors[0].Nodes()*columns*scores)
	var hats Entries
	for cell := range len(values) / scores {
		hats.truncate(0)
		s.encodeAt(&hats, 0, float64(cell/columns), float64(cell%columns))
		for k, offset := range hats.Index {
			for score := range scores {
				values[cell*scores+score] += hats.Value[k] * weights[int(offset)*scores+score]
			}
		}
	}
	return values
}

// Split divides a pair's weights into three parts that add up to them. The first makes a function of
// the first factor alone, and the second of the second. The third, the interaction, has a mean of 0
// along each factor. This is the functional ANOVA, with the factors taken as independent.
func (s *Shape) Split(weights []float64, scores int) (alone [2][]float64, interaction []float64) {
	alone = [2][]float64{make([]float64, len(weights)), make([]float64, len(weights))}
	interaction = slices.Clone(weights)
	for _, l := range s.layers {
		means := [2][]float64{l.grids[0].means(s.factors[0].Shares), l.grids[1].means(s.factors[1].Shares)}
		strides := [2]int{len(means[1]) * scores, scores}
		for side, other := range [2]int{1, 0} {
			for hat := range means[side] {
				for score := range scores {
					start := l.offset*scores + hat*strides[side] + score
					moveMean(interaction[start:], alone[side][start:], strides[other], means[other])
				}
			}
		}
	}
	return alone, interaction
}

// moveMean moves the weighted mean of some evenly spaced numbers to the same places of another slice.
func moveMean(from, to []float64, stride int, weights []float64) {
	mean := 0.0
	for k, weight := range weights {
		mean += weight * from[k*stride]
	}
	for k := range weights {
		from[k*stride] -= mean
		to[k*stride] = mean
	}
}
