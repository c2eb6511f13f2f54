package metrics

import (
	"fmt"
	"math"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/loss"
	"github.com/descent/descent/spec"
)

// A numberTally measures a regression. Its sums are weighted.
type numberTally struct {
	model *model.Model

	weight float64
	// The targets' mean, and their sum of squares about it, by West's update (1979).
	mean, spread float64
	// targets is their histogram. Each level has its weight, and the sum of its targets.
	targets Ranking

	squaredError, absoluteError float64
	covered                     float64 // the weight of the targets that are at most their predictions
	excessLoss                  float64 // the model's loss, beyond what perfect predictions would lose
	predicted                   float64
	rates                       rateTally
}

func newNumberTally(m *model.Model) *numberTally {
	return &numberTally{model: m, targets: Ranking{limit: targetLevels}}
}

func (t *numberTally) add(data *block.Set, b *block.Block, scores []float64) error {
	l := t.model.Loss
	profile := l.Profile()
	for i, y := range b.Label {
		if data.LabelNames() != nil {
			return fmt.Errorf("%s: the label %s is not a number, but the model is a regression", b.Where(i), text.Quote(data.LabelName(y)))
		}
		if !profile.Domain.Contains(y) {
			return fmt.Errorf("%s: %w", b.Where(i), loss.CheckTarget(l, y))
		}
		weight := b.WeightOf(i)
		if weight == 0 {
			continue
		}
		t.addTarget(y, weight)

		residual := y - t.model.Value(scores[i])
		t.predicted += weight * (y - residual)
		t.squaredError += weight * residual * residual
		t.absoluteError += weight * math.Abs(residual)
		if residual <= 0 {
			t.covered += weight
		}
		least := l.Dual(y, 0) // the minimum of the loss over all scores
		if profile.Measure.Deviance {
			t.rates.add(l, profile.Family.Power, y, weight, b.OffsetOf(i))
		}
		t.excessLoss += weight * (l.Value(y, scores[i]) - least)
	}
	return nil
}

func (t *numberTally) addTarget(y, weight float64) {
	t.weight += weight
	offset := y - t.mean
	t.mean += offset * weight / t.weight
	t.spread += weight * offset * (y - t.mean)
	t.targets.addToLevel(y, weight, weight*y)
}

func (t *numberTally) meanLoss() float64 { return t.excessLoss / t.weight }

func (t *numberTally) report(r *spec.Metrics) error {
	r.Baseline = t.baseline()
	r.Values = map[string]float64{
		"rmse": math.Sqrt(t.squaredError / t.weight),
		"mae":  t.absoluteError / t.weight,
		"r2":   1 - t.squaredError/t.spread,
	}
	if t.spread == 0 {
		r.Values["r2"] = math.NaN()
	}
	measure := t.model.Loss.Profile().Measure
	if _, reported := r.Values[measure.Name]; !reported {
		r.Values[measure.Name] = t.meanLoss()
	}
	if measure.Deviance {
		r.Values[measure.Name] = 2 * t.meanLoss()
		r.Values["predicted_over_actual"] = ratio(t.predicted, t.weight*t.mean)
	}
	if measure.Coverage {
		r.Values["coverage"] = t.covered / t.weight
	}
	return nil
}
