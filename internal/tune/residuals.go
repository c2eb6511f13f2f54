package tune

import (
	"cmp"
	"math"
	"slices"

	"github.com/descent/descent/internal/kernel/sample"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
)

const (
	// A sample of mostResiduals fixes an interval's coverage to about a thousandth.
	mostResiduals = 1 << 17
	// keptResiduals make a thousand places, so that the usual levels are met exactly.
	keptResiduals = 999
)

type residual struct{ value, weight float64 }

// residuals returns those that the folds' regressions leave of their held-out rows.
func (s *split) residuals(models []*model.Model) (*model.Residuals, error) {
	exponent := model.SpreadExponent(s.whole.Problem.Loss)
	ofFolds := make([][]residual, len(models))
	err := eachFold(s.whole, len(models), func(k int) error {
		heldOut := s.folds[k].heldOut
		count, wanted := uint64(heldOut.Rows()), uint64(mostResiduals/len(models))
		drawn, err := heldOut.Filter(func(b *block.Block, i, row int) bool {
			return b.WeightOf(i) > 0 && sample.Mix(uint64(row))%count < wanted
		}).As(models[k].Schema, 1)
		if err != nil {
			return err
		}
		scored, err := models[k].Score(drawn)
		if err != nil {
			return err
		}
		for b, scores := range scored {
			for i, y := range b.Label {
				prediction := models[k].Value(scores[i])
				ofFolds[k] = append(ofFolds[k], residual{(y - prediction) / math.Pow(prediction, exponent), b.WeightOf(i)})
			}
		}
		return nil
	})
	all := slices.DeleteFunc(slices.Concat(ofFolds...), func(r residual) bool { return !isFinite(r.value) })
	return &model.Residuals{Sorted: quantiles(all), Exponent: exponent}, err
}

// quantiles returns evenly spaced ones, by weight. Of a few residuals of equal weight, those are all of them.
func quantiles(all []residual) []float64 {
	slices.SortFunc(all, func(a, b residual) int { return cmp.Compare(a.value, b.value) })
	total, n := 0.0, float64(len(all))
	for _, r := range all {
		total += r.weight
	}
	kept := make([]float64, min(len(all), keptResiduals))
	at, before := 0, 0.0
	for k := range kept {
		rank := float64(k+1) * (n + 1) / float64(len(kept)+1)
		for ; at < len(all)-1 && before+all[at].weight < (rank-0.5)/n*total; at++ {
			before += all[at].weight
		}
		kept[k] = all[at].value
	}
	return kept
}
