package metrics

import (
	"cmp"
	"math"
	"slices"

	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
)

// HasBestCutoff reports whether a metric of two classes, or of several labels, is one that a threshold should be chosen for.
func HasBestCutoff(metric string) bool {
	return metric == "f1" || metric == "balanced_accuracy" || metric == "micro_f1"
}

// RankScores returns the ranking that a model of two classes gives some rows, with its measured class as the
// positive one. If that is the first, the scores are negated. A model of several labels ranks those of all the rows together.
func RankScores(m *model.Model, rows *block.Set) (*Ranking, error) {
	const levels = 1 << 12 // which place a threshold more finely than the rows can tell
	scored, err := m.Score(rows)
	if err != nil {
		return nil, err
	}
	r := &Ranking{limit: levels}
	if m.Fit.MultiLabel {
		r.rankLabels(m, rows, scored)
		return r, nil
	}
	classes := classFinder{data: rows, byName: map[string]int{m.Classes()[0]: 0, m.Classes()[1]: 1}, byLabel: map[float64]int{}}
	for b, scores := range scored {
		for i, label := range b.Label {
			if class, known := classes.find(label); known {
				r.Add(m.MeasuredSign()*scores[i], class == m.Measured(), b.WeightOf(i))
			}
		}
	}
	return r, nil
}

// A level is the weights of the rows that have about one score.
type level struct{ score, negatives, positives float64 }

// BestCutoff returns the score above which to call rows positive, so that a metric that
// HasBestCutoff is greatest on the rows of some rankings together. It lies midway between two rows'.
func BestCutoff(metric string, rankings []*Ranking) float64 {
	var levels []level
	var all level
	for _, r := range rankings {
		for _, key := range r.keys() {
			own := level{r.scoreOf(key), r.levels[key][0], r.levels[key][1]}
			levels = append(levels, own)
			all.negatives += own.negatives
			all.positives += own.positives
		}
	}
	slices.SortStableFunc(levels, func(a, b level) int { return cmp.Compare(b.score, a.score) })
	best, cutoff := math.Inf(-1), 0.0
	var above level
	for k, own := range levels {
		above.negatives += own.negatives
		above.positives += own.positives
		next := own.score - 2 // below every row, by a margin
		if k+1 < len(levels) {
			next = levels[k+1].score
		}
		value := 2 * above.positives / (above.positives + above.negatives + all.positives)
		if metric == "balanced_accuracy" {
			value = above.positives/all.positives - above.negatives/all.negatives
		}
		if next < own.score && value > best {
			best, cutoff = value, (own.score+next)/2
		}
	}
	return cutoff
}
