package feature

import "slices"

// A Shape is a curve in one number, the effect of one part of a date, or a surface over a pair of
// factors. hats.go has its features.
type Shape struct {
	// Factors are one or two places in the expansion's.
	Factors []int `json:"factors"`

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

// encode appends the entries of a row, given its position on each of the expansion's factors.
func (s *Shape) encode(out *Entries, positions []float64) {
	a, b := positions[s.Factors[0]], 0.0
	if s.IsPair() {
		b = positions[s.Factors[1]]
	}
	if a != Nowhere && b != Nowhere {
		s.encodeAt(out, s.first, a, b)
	}
}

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

// Tabulate returns the function that some weights on the shape's features make, at each node. For
// a pair it has all the second factor's nodes for each of the first's in turn. Both the weights and
// the values come in runs of so many scores.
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
