package metrics

import (
	"fmt"
	"math"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/loss"
)

// A numberTally measures a regression. Its sums are weighted.
type numberTally struct {
	model *model.Model

	weight, mean, spread     float64 // of the targets, by West's update
	squares, absolute, under float64
	excess                   float64 // the loss, less a perfect fit's
	perfect                  float64 // the loss of a perfect fit
	targets                  Ranking // each level has its weight, and the sum of its targets
}

func (t *numberTally) add(data *block.Set, b *block.Block, scores []float64) error {
	l := t.model.Loss
	for i, y := range b.Label {
		if data.LabelNames() != nil {
			return fmt.Errorf("%s: the label %s is not a number, but the model is a regression", b.Where(i), text.Quote(data.LabelName(y)))
		}
		if y < 0 && l == (loss.Poisson{}) {
			return fmt.Errorf("%s: the target %v is negative, but the model is for counts and rates", b.Where(i), y)
		}
		weight, miss := b.WeightOf(i), y-t.model.Value(scores[i])
		if weight == 0 {
			continue
		}
		t.weight += weight
		offset := y - t.mean
		t.mean += offset * weight / t.weight
		t.spread += weight * offset * (y - t.mean)
		t.squares += weight * miss * miss
		t.absolute += weight * math.Abs(miss)
		perfect := l.Dual(y, 0)
		t.perfect += weight * perfect
		t.excess += weight * (l.Value(y, scores[i]) - perfect)
		t.targets.addToLevel(y, weight, weight*y)
		if miss <= 0 {
			t.under += weight
		}
	}
	return nil
}

func (t *numberTally) meanLoss() float64 { return t.excess / t.weight }

func (t *numberTally) report(r *Metrics) error {
	r.Baseline = t.baseline()
	r.Values = map[string]float64{
		"rmse": math.Sqrt(t.squares / t.weight), "mae": t.absolute / t.weight, "r2": 1 - t.squares/t.spread,
	}
	if t.spread == 0 {
		r.Values["r2"] = math.NaN()
	}
	switch mean := t.meanLoss(); t.model.Loss.(type) {
	case loss.Poisson:
		r.Values["poisson_deviance"] = 2 * mean
	case loss.Quantile:
		r.Values["mean_loss"], r.Values["coverage"] = mean, t.under/t.weight
	case loss.Huber, loss.EpsilonInsensitive:
		r.Values["mean_loss"] = mean
	}
	return nil
}
