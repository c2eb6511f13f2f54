package survey

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/feature"
)

// Quantiles is a sketch of a column's numbers: a histogram whose bins hold the numbers that agree
// in all but their last bits. It drops the fewest bits that leave at most mostBins. So sketches
// merge, and the result does not depend on the order of the rows or on how they were cut up.
type Quantiles struct {
	Bins    map[uint64]Bin
	Dropped int
}

// A Bin is the total weight of some numbers, and the least of them.
type Bin struct{ Weight, Least float64 }

const (
	// mostBins leave a dozen or more between two knots, for usual distributions.
	mostBins = 1024
	// binBytes is what a map takes for each, when it is at its emptiest.
	binBytes = 56
)

// reset keeps Dropped, since the whole will drop at least as many bits as this part had to.
func (q *Quantiles) reset() { clear(q.Bins) }

func (q *Quantiles) add(x, weight float64) {
	if q.Bins == nil {
		q.Bins = map[uint64]Bin{}
	}
	x += 0 // which turns −0 into 0
	key := math.Float64bits(x) >> q.Dropped
	if bin, known := q.Bins[key]; known {
		q.Bins[key] = Bin{bin.Weight + weight, min(bin.Least, x)}
		return
	}
	q.Bins[key] = Bin{weight, x}
	if len(q.Bins) > 2*mostBins {
		q.compact()
	}
}

// compact drops the fewest bits that leave at most mostBins.
func (q *Quantiles) compact() {
	keys, more := slices.Sorted(maps.Keys(q.Bins)), 0
	for ; len(keys) > mostBins; more++ {
		for k := range keys {
			keys[k] >>= 1
		}
		keys = slices.Compact(keys)
	}
	q.coarsen(q.Dropped + more)
}

func (q *Quantiles) coarsen(dropped int) {
	if dropped <= q.Dropped {
		return
	}
	bins := q.inOrder()
	q.reset()
	q.Dropped = dropped
	for _, bin := range bins {
		q.add(bin.Least, bin.Weight)
	}
}

func (q *Quantiles) merge(o *Quantiles) {
	q.coarsen(o.Dropped)
	for _, bin := range o.inOrder() {
		q.add(bin.Least, bin.Weight)
	}
}

// inOrder returns the bins in a fixed order, so that sums of their weights are repeatable.
func (q *Quantiles) inOrder() (bins []Bin) {
	for _, key := range slices.Sorted(maps.Keys(q.Bins)) {
		bins = append(bins, q.Bins[key])
	}
	return bins
}

// knots returns numbers from the least to the greatest that have about equal weights between
// them, and their shares as in a feature.Factor. It returns none for a single value.
func (q *Quantiles) knots(greatest float64) (knots, shares []float64) {
	q.compact()
	bins := q.inOrder()
	slices.SortFunc(bins, func(a, b Bin) int { return cmp.Compare(a.Least, b.Least) })
	if len(bins) == 0 || bins[0].Least == greatest {
		return nil, nil
	}
	takesAll := len(bins) <= feature.MostIntervals
	step := stepBetweenKnots(bins, feature.MostIntervals-1)
	passed := step / 2 // the weight since the last knot
	for k, bin := range bins {
		passed += min(bin.Weight, step)
		if takesAll || k == 0 || passed >= step && len(knots) < feature.MostIntervals {
			knots = append(knots, bin.Least)
		}
		if passed >= step {
			passed -= step
		}
	}
	knots = slices.Compact(append(knots, greatest))

	f := feature.Factor{Knots: knots}
	shares = make([]float64, len(knots))
	for _, bin := range bins {
		node, beyond := math.Modf(f.Place(bin.Least))
		shares[int(node)] += (1 - beyond) * bin.Weight
		shares[min(int(node)+1, len(knots)-1)] += beyond * bin.Weight
	}
	floats.Scale(1/floats.Sum(shares), shares)
	return knots, shares
}

// stepBetweenKnots returns the weight for each of so many knots. A bin that is heavier takes only
// one, so that a column of mostly zeros has the other knots for its other values.
func stepBetweenKnots(bins []Bin, knots int) float64 {
	weights := make([]float64, len(bins))
	for k, bin := range bins {
		weights[k] = bin.Weight
	}
	slices.Sort(weights)
	for ; knots > 1 && len(weights) > 1 && weights[len(weights)-1] > floats.Sum(weights)/float64(knots); knots-- {
		weights = weights[:len(weights)-1]
	}
	return floats.Sum(weights) / float64(knots)
}
