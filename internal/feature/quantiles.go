package feature

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Quantiles is a sketch of a column's numbers: a histogram whose bins hold the numbers that agree
// in all but their last bits. It drops the fewest bits that leave at most mostBins. So sketches
// merge, and the result does not depend on the order of the rows or on how they were cut up.
type Quantiles struct {
	// Bins may be one for each number, until they are merged into another sketch.
	Bins    []Bin
	Dropped int

	slots []uint16 // a hash table of 1 + the place of each bin
}

// A Bin is the total weight of some numbers, and the least of them.
type Bin struct{ Weight, Least float64 }

const (
	// mostBins leave a dozen or more between two knots, for usual distributions.
	mostBins = 1024
	// BinBytes allows for the slots, and for a slice's spare room.
	BinBytes = 48
)

func (q *Quantiles) key(x float64) uint64 { return math.Float64bits(x+0) >> q.Dropped } // adding 0 turns −0 into 0

func (q *Quantiles) add(bin Bin) {
	key := q.key(bin.Least)
	for at := int(key * 0x9e3779b97f4a7c15 >> 48); ; at++ {
		slot := &q.slots[at&(len(q.slots)-1)]
		if *slot == 0 {
			q.Bins = append(q.Bins, Bin{bin.Weight, bin.Least + 0})
			*slot = uint16(len(q.Bins))
			return
		}
		if own := &q.Bins[*slot-1]; q.key(own.Least) == key {
			if own.Weight += bin.Weight; bin.Least < own.Least {
				own.Least = bin.Least
			}
			return
		}
	}
}

// rebin drops at least a given number of bits, and the fewest that leave at most mostBins. It leaves room for as many bins
// again.
func (q *Quantiles) rebin(dropped int) {
	for q.Dropped = dropped; ; q.Dropped++ {
		bins := q.Bins
		q.Bins, q.slots = bins[:0], make([]uint16, 8<<bits.Len(uint(min(len(bins), 2*mostBins))))
		for _, bin := range bins {
			q.add(bin)
		}
		if len(q.Bins) <= mostBins {
			return
		}
	}
}

// Merge adds the bins of other rows.
func (q *Quantiles) Merge(o *Quantiles) {
	if o.Dropped > q.Dropped {
		q.rebin(o.Dropped)
	}
	for _, bin := range o.Bins {
		if 2*len(q.Bins) >= len(q.slots) || len(q.Bins) >= 2*mostBins {
			q.rebin(q.Dropped)
		}
		q.add(bin)
	}
}

// Knots returns numbers from the least to the greatest that have about equal weights between
// them, and their shares as in a Factor. It returns none for a single value.
func (q *Quantiles) Knots(greatest float64) (knots, shares []float64) {
	var whole Quantiles
	whole.Merge(q)
	whole.rebin(whole.Dropped)
	bins := whole.Bins
	slices.SortFunc(bins, func(a, b Bin) int { return cmp.Compare(a.Least, b.Least) })
	if len(bins) == 0 || bins[0].Least == greatest {
		return nil, nil
	}
	takesAll := len(bins) <= MostIntervals
	step := stepBetweenKnots(bins, MostIntervals-1)
	passed := step / 2 // the weight since the last knot
	for k, bin := range bins {
		passed += min(bin.Weight, step)
		if takesAll || k == 0 || passed >= step && len(knots) < MostIntervals {
			knots = append(knots, bin.Least)
		}
		if passed >= step {
			passed -= step
		}
	}
	knots = slices.Compact(append(knots, greatest))

	f := Factor{Knots: knots}
	shares = make([]float64, len(knots))
	for _, bin := range bins {
		node, beyond := math.Modf(f.amongKnots(bin.Least))
		shares[int(node)] += (1 - beyond) * bin.Weight
		shares[min(int(node)+1, len(knots)-1)] += beyond * bin.Weight
	}
	floats.Scale(1/floats.Sum(shares), shares)
	return knots, shares
}

// stepBetweenKnots returns the weight for each of a given number of knots. A bin that is heavier takes only one, so that a
// column of mostly zeros has the other knots for its other values.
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
