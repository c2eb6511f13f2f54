package feature

import "math"

// A shape is a function of one or two factors, which is linear between their nodes. Its features
// are hat functions at several resolutions, or the products of two factors' hats. The finer
// hats are scaled down, so that a plain L2 penalty favours smooth shapes (as in Yserentant's
// hierarchical bases). Each resolution gives a row two entries at most, or four for a pair.

// A resolution is the most intervals that its hats have, and their height.
type resolution struct {
	intervals int
	scale     float64
}

// The heights fall about as the root of an interval's width, which makes the prior that of a
// Brownian motion. A pair has fewer resolutions, since each costs twice as much. Coarser ones
// did worse on maps, and the same on other public tables.
var (
	curveResolutions = []resolution{{2, 1}, {4, 0.7}, {8, 0.5}, {16, 0.35}, {MostIntervals, 0.25}}
	pairResolutions  = []resolution{{2, 1}, {8, 0.55}, {MostIntervals, 0.3}}
)

// A grid is the hats of one factor at one resolution. Each peaks at one of the factor's nodes.
type grid struct {
	peaks []float64
	// below has, for each node, the last hat that peaks at or before it.
	below []int
}

// flatGrid stands for the second factor of a shape that has only one.
var flatGrid = grid{peaks: []float64{0}, below: []int{0}}

func newGrid(f *Factor, intervals int) grid {
	last := f.Nodes() - 1
	if f.Knots == nil || intervals > last {
		intervals = last
	}
	var g grid
	for hat := range intervals + 1 {
		peak := (2*hat*last + intervals) / (2 * intervals)
		for len(g.below) < peak {
			g.below = append(g.below, hat-1)
		}
		g.peaks = append(g.peaks, float64(peak))
	}
	g.below = append(g.below, intervals)
	return g
}

// at returns the two hats that may be nonzero at a position: the first, and the height of the next.
// Their heights add up to 1.
func (g *grid) at(position float64) (hat int, next float64) {
	hat = g.below[int(position)]
	if position == g.peaks[hat] {
		return hat, 0
	}
	return hat, (position - g.peaks[hat]) / (g.peaks[hat+1] - g.peaks[hat])
}

// means returns each hat's mean over the training rows, given the shares of the nodes.
func (g *grid) means(shares []float64) []float64 {
	means := make([]float64, len(g.peaks))
	for node, share := range shares {
		hat, next := g.at(float64(node))
		means[hat] += share * (1 - next)
		if next > 0 {
			means[hat+1] += share * next
		}
	}
	return means
}

// A layer is a shape's features at one resolution.
type layer struct {
	grids [2]grid
	scale float64
	// ramps says that the features are not the first grid's hats, but those of ramps.go.
	ramps bool
	// offset counts from the shape's first index.
	offset int
}

func (l *layer) width() int { return len(l.grids[0].peaks) * len(l.grids[1].peaks) }

// layersOf returns the layers of a shape, and their number of features.
func layersOf(factors []*Factor) (layers []layer, width int) {
	if len(factors) == 1 && factors[0].Monotone {
		return rampsOf(factors[0])
	}
	resolutions := curveResolutions
	if len(factors) == 2 {
		resolutions = pairResolutions
	}
	for _, r := range resolutions {
		l := layer{grids: [2]grid{1: flatGrid}, scale: r.scale, offset: width}
		for side, f := range factors {
			if l.grids[side] = newGrid(f, r.intervals); f.StraightInPairs && len(factors) == 2 {
				l.grids[side] = newGrid(f, 1)
			}
		}
		// Under an L2 penalty, two copies of a feature act as one whose scale is their hypotenuse.
		if last := len(layers) - 1; last >= 0 && layers[last].width() == l.width() {
			layers[last].scale = math.Hypot(layers[last].scale, l.scale)
			continue
		}
		layers = append(layers, l)
		width += l.width()
	}
	return layers, width
}

// encode appends the layer's entries at a position on each factor.
func (l *layer) encode(out *Entries, first uint32, a, b float64) {
	if l.ramps {
		l.encodeRamps(out, first, a)
		return
	}
	i, nextA := l.grids[0].at(a)
	j, nextB := l.grids[1].at(b)
	stride := uint32(len(l.grids[1].peaks))
	index := first + uint32(l.offset) + uint32(i)*stride + uint32(j)
	addStrip(out, index, l.scale*(1-nextA), nextB)
	if nextA > 0 {
		addStrip(out, index+stride, l.scale*nextA, nextB)
	}
}

// addStrip shares a height between a hat of the second factor and the next.
func addStrip(out *Entries, index uint32, height, next float64) {
	out.Add(index, height*(1-next))
	if next > 0 {
		out.Add(index+1, height*next)
	}
}
