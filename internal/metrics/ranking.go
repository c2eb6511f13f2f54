package metrics

import (
	"cmp"
	"slices"
)

// A ranking orders the rows of two classes by score.
type ranking struct{ levels []level }

// A level is the weight of each class at one score.
type level struct {
	score  float64
	weight [2]float64
}

func (r *ranking) add(score float64, class int, weight float64) {
	l := level{score: score}
	l.weight[class] = weight
	r.levels = append(r.levels, l)
}

// merge sorts the levels and joins those of equal score.
func (r *ranking) merge() {
	slices.SortFunc(r.levels, func(a, b level) int { return cmp.Compare(a.score, b.score) })
	merged := r.levels[:0]
	for _, l := range r.levels {
		if last := len(merged) - 1; last >= 0 && merged[last].score == l.score {
			merged[last].weight[0] += l.weight[0]
			merged[last].weight[1] += l.weight[1]
		} else {
			merged = append(merged, l)
		}
	}
	r.levels = merged
}

// auc returns the chance that a positive row outscores a negative one, with a
// tie counting half.
func (r *ranking) auc() float64 {
	r.merge()
	var negatives, positives, wins float64
	for _, l := range r.levels {
		wins += l.weight[1] * (negatives + l.weight[0]/2)
		negatives += l.weight[0]
		positives += l.weight[1]
	}
	return wins / (negatives * positives)
}
