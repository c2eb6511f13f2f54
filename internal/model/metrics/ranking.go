package metrics

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// A Ranking orders the rows of two classes by score, in bounded memory. It keeps a
// level for each distinct score. When there are too many it drops the scores' last
// bits, so that the nearest ones become ties.
type Ranking struct {
	levels  map[uint64][2]float64 // the weights of the negative and the positive rows
	dropped int                   // bits
	limit   int                   // of the levels, if not mostLevels
}

const (
	// mostLevels take a few MiB, and leave an error in the AUC of about 1e-5.
	mostLevels = 1 << 17
	// fewestLevels is the least that a class gets when many classes share mostLevels.
	fewestLevels = 1 << 8
	// targetLevels is for a histogram of a regression's targets. It can be coarse, since
	// their distance from the mean is exact for every level but the one that holds the mean.
	targetLevels = 1 << 12
)

// sortable maps floats to integers in the same order.
func sortable(x float64) uint64 {
	bits := math.Float64bits(x + 0) // adding 0 turns −0 into 0
	return bits ^ (uint64(int64(bits)>>63) | 1<<63)
}

// scoreOf returns the middle of the scores that have a key.
func (r *Ranking) scoreOf(key uint64) float64 {
	middle := key<<r.dropped | 1<<r.dropped>>1
	return math.Float64frombits(middle ^ (uint64(int64(^middle)>>63) | 1<<63))
}

// Add takes in a row.
func (r *Ranking) Add(score float64, positive bool, weight float64) {
	if positive {
		r.addToLevel(score, 0, weight)
	} else {
		r.addToLevel(score, weight, 0)
	}
}

// addToLevel adds to the two sums that are kept for a score.
func (r *Ranking) addToLevel(score, first, second float64) {
	if r.levels == nil {
		r.levels = map[uint64][2]float64{}
	}
	key := sortable(score) >> r.dropped
	level := r.levels[key]
	r.levels[key] = [2]float64{level[0] + first, level[1] + second}
	if len(r.levels) > r.mostLevels() {
		r.coarsen()
	}
}

func (r *Ranking) mostLevels() int { return cmp.Or(r.limit, mostLevels) }

func (r *Ranking) keys() []uint64 { return slices.Sorted(maps.Keys(r.levels)) }

// coarsen drops more bits: the fewest that free a quarter of the levels.
func (r *Ranking) coarsen() {
	keys := r.keys()
	drop := 1
	for countDistinct(keys, drop) > 3*r.mostLevels()/4 {
		drop++
	}
	coarse := make(map[uint64][2]float64, r.mostLevels())
	for _, key := range keys {
		sum, level := coarse[key>>drop], r.levels[key]
		coarse[key>>drop] = [2]float64{sum[0] + level[0], sum[1] + level[1]}
	}
	r.levels = coarse
	r.dropped += drop
}

// countDistinct counts the sorted keys that still differ without their last bits.
func countDistinct(keys []uint64, drop int) int {
	distinct := 1
	for k := 1; k < len(keys); k++ {
		if keys[k]>>drop != keys[k-1]>>drop {
			distinct++
		}
	}
	return distinct
}

// auc returns the chance that a positive row outscores a negative one, with a
// tie counting half.
func (r *Ranking) auc() float64 {
	var negatives, positives, wins float64
	for _, key := range r.keys() {
		level := r.levels[key]
		wins += level[1] * (negatives + level[0]/2)
		negatives += level[0]
		positives += level[1]
	}
	return wins / (negatives * positives)
}

// averagePrecision returns the mean, over the rows of a class, of the precision among the rows that favour it at least as much.
func (r *Ranking) averagePrecision(class int) float64 {
	keys := r.keys()
	if class == 1 {
		slices.Reverse(keys)
	}
	var found, called, sum float64
	for _, key := range keys {
		level := r.levels[key]
		found, called = found+level[class], called+level[0]+level[1]
		if level[class] > 0 {
			sum += level[class] * found / called
		}
	}
	return sum / found
}

// A Cut is what a threshold achieves, when the rows at or above it are called positive.
type Cut struct {
	Score                        float64
	FalseRate, Recall, Precision float64
	// Share is that of all the rows that are called positive.
	Share float64
}

// Cuts returns about count thresholds, evenly spaced along the ROC curve from the
// highest to the lowest. It returns none if either class has no rows.
func (r *Ranking) Cuts(count int) []Cut {
	keys := r.keys()
	var negatives, positives float64
	for _, key := range keys {
		negatives += r.levels[key][0]
		positives += r.levels[key][1]
	}
	if negatives == 0 || positives == 0 {
		return nil
	}
	// Distance along the curve is the sum of its two rates, which runs from 0 to 2.
	spacing := 2 / float64(count)
	next := spacing
	var cuts []Cut
	var falsePositives, truePositives float64
	for k, key := range slices.Backward(keys) {
		falsePositives += r.levels[key][0]
		truePositives += r.levels[key][1]
		cut := Cut{
			Score:     r.scoreOf(key),
			Share:     (truePositives + falsePositives) / (positives + negatives),
			FalseRate: falsePositives / negatives,
			Recall:    truePositives / positives,
			Precision: truePositives / (truePositives + falsePositives),
		}
		if distance := cut.FalseRate + cut.Recall; distance >= next || k == 0 {
			cuts = append(cuts, cut)
			next = distance + spacing
		}
	}
	return cuts
}
