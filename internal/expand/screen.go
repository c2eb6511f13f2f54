package expand

import (
	"cmp"
	"math"
	"slices"
)

// This file ranks shapes by what one Newton step on a table of their cells would gain, as in FAST
// (Lou, Caruana, Gehrke and Hooker 2013). A cell whose rows' slopes add up to G, and their curvatures to
// H, gains G²/(H + prior). From noise alone, G² would be about S, the sum of the slopes' squares.

// A term is the factors of a shape, as places in the menu's.
type term struct{ first, second int }

// none is the second factor of a term that has only one.
const none = -1

func compareTerms(a, b term) int { return cmp.Or(a.first-b.first, a.second-b.second) }

// A cell has G, H and S.
type cell struct{ slope, curvature, squares float64 }

// A smooth effect stands out from noise in a few wide cells, and a local one only in many narrow
// ones. So a number is cut into each of these numbers of cells.
var (
	curveCuts = []int{4, 11, 33}
	pairCuts  = []int{2, 6, 17}
)

// An evaluation is how much a term would explain.
type evaluation struct {
	term
	// gain is beyond what noise would give, at the best number of cuts.
	gain float64
	cuts int
	// isSignificant says that noise is unlikely to have given any of the candidates so much.
	isSignificant bool
}

// choose picks up to a given number of the candidates, greedily. It takes what each explains out of the residuals, so that a
// term that says the same as an earlier one is passed over.
func (s *screen) choose(candidates []term, most int, atLeastOne bool) (chosen []term) {
	negativeLogP := math.Log(float64(len(candidates))) + leastNegativeLogP
	queue := make([]evaluation, len(candidates))
	for k, t := range candidates {
		queue[k] = s.evaluate(t, negativeLogP)
	}
	byGain := func(a, b evaluation) int { return cmp.Compare(b.gain, a.gain) }
	slices.SortStableFunc(queue, byGain)
	// Gains seldom grow as others are taken, so only the best is evaluated again (Minoux 1978).
	for len(queue) > 0 && len(chosen) < most {
		best := s.evaluate(queue[0].term, negativeLogP)
		queue = queue[1:]
		at, _ := slices.BinarySearchFunc(queue, best, byGain)
		switch {
		case at > 0 && best.isSignificant:
			queue = slices.Insert(queue, at, best)
		case best.isSignificant || atLeastOne && chosen == nil && !slices.ContainsFunc(queue, isSignificant):
			chosen = append(chosen, best.term)
			s.deflate(best)
		}
	}
	return chosen
}

// leastNegativeLogP is −ln of a bound on the chance that noise alone passes any candidate. It can be
// small, since the bound is loose and held-out rows have the last word.
const leastNegativeLogP = 0.5

func isSignificant(e evaluation) bool { return e.isSignificant }

func (s *screen) evaluate(t term, negativeLogP float64) evaluation {
	allCuts := pairCuts
	if t.second == none {
		allCuts = curveCuts
	}
	sums := make([]struct{ gain, variance, largest float64 }, len(allCuts))
	for _, derivatives := range s.derivatives {
		s.count(t, derivatives)
		for k, cuts := range allCuts {
			s.pool(t, cuts)
			for _, c := range s.pooled {
				noise := c.squares / (c.curvature + s.prior)
				sums[k].gain += c.slope*c.slope/(c.curvature+s.prior) - noise
				sums[k].variance += noise * noise
				sums[k].largest = max(sums[k].largest, noise)
			}
		}
	}
	best := evaluation{term: t, gain: math.Inf(-1), cuts: allCuts[0]}
	for k, sum := range sums {
		if sum.gain > best.gain {
			best.gain, best.cuts = sum.gain, allCuts[k]
		}
		// A weighted sum of χ² variables passes this with a chance under e^−negativeLogP (Laurent and Massart 2000).
		if sum.gain > 2*math.Sqrt(negativeLogP*sum.variance)+2*negativeLogP*sum.largest {
			best.isSignificant = true
		}
	}
	return best
}

// width returns the nodes of a factor, with the one for no position.
func (s *screen) width(factor int) int {
	if factor == none {
		return 1
	}
	return s.factors[factor].Nodes() + 1
}

// cellOf says how to find a row's cell, which is major[row]·stride + minor[row].
func (s *screen) cellOf(t term) (minor, major []uint16, stride int) {
	if t.second == none {
		return s.nodes[t.first], s.nodes[t.first], 0
	}
	return s.nodes[t.second], s.nodes[t.first], s.width(t.second)
}

// count sums the rows into cells.
func (s *screen) count(t term, derivatives []derivative) {
	s.cells = resized(s.cells, s.width(t.first)*s.width(t.second))
	minor, major, stride := s.cellOf(t)
	for i, d := range derivatives {
		c := &s.cells[int(major[i])*stride+int(minor[i])]
		c.slope += d.slope
		c.curvature += d.curvature
		c.squares += d.slope * d.slope
	}
}

func resized(cells []cell, size int) []cell {
	cells = slices.Grow(cells[:0], size)[:size]
	clear(cells)
	return cells
}

// groups returns, for each node of a factor, its group when a number is cut a given number of ways. The group of no position
// is −1.
func (s *screen) groups(factor, cuts int, isPair bool) (of []int, count int) {
	if factor == none {
		return []int{0}, 1
	}
	f := &s.factors[factor]
	if isPair && f.StraightInPairs {
		cuts = 2
	}
	if count = f.Nodes(); f.Knots != nil {
		count = min(count, cuts)
	}
	for node := range f.Nodes() {
		of = append(of, node*count/f.Nodes())
	}
	return append(of, -1), count
}

// pool sums the cells into wider ones. It returns the wider one of each, or −1.
func (s *screen) pool(t term, cuts int) []int {
	rows, height := s.groups(t.first, cuts, t.second != none)
	columns, width := s.groups(t.second, cuts, true)
	s.pooled, s.poolOf = resized(s.pooled, height*width), s.poolOf[:0]
	for _, row := range rows {
		for _, column := range columns {
			if row < 0 || column < 0 {
				s.poolOf = append(s.poolOf, -1)
				continue
			}
			own, sum := s.cells[len(s.poolOf)], &s.pooled[row*width+column]
			*sum = cell{sum.slope + own.slope, sum.curvature + own.curvature, sum.squares + own.squares}
			s.poolOf = append(s.poolOf, row*width+column)
		}
	}
	return s.poolOf
}

// deflate takes a term's Newton step.
func (s *screen) deflate(e evaluation) {
	minor, major, stride := s.cellOf(e.term)
	for _, derivatives := range s.derivatives {
		s.count(e.term, derivatives)
		poolOf := s.pool(e.term, e.cuts)
		for i := range derivatives {
			if at := poolOf[int(major[i])*stride+int(minor[i])]; at >= 0 {
				derivatives[i].slope -= derivatives[i].curvature * s.pooled[at].slope / (s.pooled[at].curvature + s.prior)
			}
		}
	}
}
