package feature

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
)

// Curves is the expansion that lets a number or a date bend, at knots that the survey put at its quantiles.
const Curves = "curves"

// MostIntervals lie between a number's knots.
const MostIntervals = 32

type curves struct{}

func (curves) name() string                           { return Curves }
func (curves) owns(f *Factor) bool                    { return f.Knots != nil }
func (curves) aspect(*Factor) string                  { return "" }
func (curves) label(*Factor, *Column, int) string     { return "" }
func (curves) describe(f *Factor, _ *Column, a *Axis) { a.Knots = f.Knots }

func (curves) factors(t *Table, columns []int, rows Rows) (all []Factor) {
	for _, at := range columns {
		if c := &t.Columns[at]; c.Knots != nil {
			all = append(all, Factor{
				Column: at, Knots: c.Knots, Shares: normalise(c.KnotShares), Averaged: c.LacksMissingFeature(),
				Monotone: rows.HasSign(at), StraightInPairs: c.Kind == Date && !rows.HasSign(at),
			})
		}
	}
	return all
}

func (curves) suits(f *Factor, c *Column, _ bool) bool {
	return c.IsNumeric() && f.Nodes() == len(f.Knots) && f.Nodes() <= MostIntervals+1 && isAscending(f.Knots)
}

func (curves) place(f *Factor, _ *CellFinder, x float64) float64 { return f.amongKnots(x) }

// amongKnots returns the position of a number. Beyond the knots it is that of the nearest.
func (f *Factor) amongKnots(x float64) float64 {
	above := sort.SearchFloat64s(f.Knots, x)
	if above == 0 || above == len(f.Knots) {
		return float64(max(0, above-1))
	}
	// Standardising has rounded x. Rounding to a coarser grid puts a tie back on its knot.
	const grid = 1 << 30
	low, high := f.Knots[above-1], f.Knots[above]
	return float64(above-1) + math.RoundToEven((x-low)/(high-low)*grid)/grid
}

// Within returns the factor of the rows whose numbers lie in a range, or else f if that is empty.
func (f Factor) Within(low, high float64) Factor {
	first, last := int(f.amongKnots(low)), int(math.Ceil(f.amongKnots(high)))
	if !(low < high) || first >= last {
		return f
	}
	within := f
	within.Knots, within.Shares = slices.Clone(f.Knots[first:last+1]), slices.Clone(f.Shares[first:last+1])
	if f.amongKnots(low) > float64(first) {
		within.Knots[0] = low
	}
	if f.amongKnots(high) < float64(last) {
		within.Knots[last-first] = high
	}
	floats.Scale(1/floats.Sum(within.Shares), within.Shares)
	return within
}

// hats returns each knot's hat function, of shape [rows, knots]. A ramp rises from 0 to 1
// across each interval, and a hat is the ramp before its knot less the one after.
func (curves) hats(f *Factor, _ *Column, g Graph, column columnNodes) string {
	knots := f.Knots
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
	return g.Op("Where", column.isMissing, g.Constant(f.hatsOfNowhere(), n+1), hats)
}
