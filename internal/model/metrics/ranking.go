package metrics

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// A Ranking orders the rows of two classes by score, in bounded memory. Past
// mostLevels distinct scores it drops their last bits, so the nearest become ties.
type Ranking struct {
	levels  map[uint64][2]float64 // the weight of each class
	dropped int
	limit   int // of the levels, if not mostLevels
}

const (
	mostLevels = 1 << 17
	// fewestLevels is for each of very many classes, which share the memory.
	fewestLevels = 1 << 8
	// targetLevels is for a regression's targets, of which only the level at the mean loses anything.
	targetLevels = 1 << 12
)

// sortable maps floats to integers in the same order.
func sortable(x float64) uint64 {
	bits := math.Float64bits(x + 0)
	return bits ^ (uint64(int64(bits)>>63) | 1<<63)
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

// coarsen drops as few more bits as free a quarter of the levels.
func (r *Ranking) coarsen() {
	keys, drop := r.keys(), 0
	for distinct := len(keys); distinct > 3*r.mostLevels()/4; {
		drop, distinct = drop+1, 1
		for k := 1; k < len(keys); k++ {
			distinct += int(min(1, (keys[k]^keys[k-1])>>drop))
		}
	}
	coarse := make(map[uint64][2]float64, r.mostLevels())
	for _, key := range keys {
		sum, level := coarse[key>>drop], r.levels[key]
		coarse[key>>drop] = [2]float64{sum[0] + level[0], sum[1] + level[1]}
	}
	r.levels, r.dropped = coarse, r.dropped+drop
}

// auc returns the chance that a positive row outscores a negative one, with a
// tie counting half.
func (r *Ranking) auc() float64 {
	var negatives, positives, wins float64
	for _, key := range r.keys() {
		level := r.levels[key]
		wins += level[1] * (negatives + level[0]/2)
		negatives, positives = negatives+level[0], positives+level[1]
	}
	return wins / (negatives * positives)
}

// A Cut is the result of calling positive every row from some score up.
type Cut struct{ FalseRate, Recall, Precision float64 }

// Cuts returns about so many, evenly along the ROC curve, or none if a class has no rows.
func (r *Ranking) Cuts(about int) (cuts []Cut) {
	keys := r.keys()
	var total, above [2]float64
	for _, key := range keys {
		total = [2]float64{total[0] + r.levels[key][0], total[1] + r.levels[key][1]}
	}
	along := 0.0
	for k := len(keys) - 1; k >= 0 && total[0] > 0 && total[1] > 0; k-- {
		above = [2]float64{above[0] + r.levels[keys[k]][0], above[1] + r.levels[keys[k]][1]}
		cut := Cut{above[0] / total[0], above[1] / total[1], above[1] / (above[0] + above[1])}
		if k == 0 || cut.FalseRate+cut.Recall >= along+2/float64(about) {
			cuts, along = append(cuts, cut), cut.FalseRate+cut.Recall
		}
	}
	return cuts
}
