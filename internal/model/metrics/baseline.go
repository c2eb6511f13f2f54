package metrics

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/loss"
	"github.com/descent/descent/spec"
)

func (t *classTally) baseline() spec.Baseline {
	commonest := floats.MaxIdx(t.actual)
	known := floats.Sum(t.actual)
	var present, entropy float64
	for _, actual := range t.actual {
		if actual > 0 {
			present++
			entropy += actual / known * math.Log(known/actual)
		}
	}
	values := map[string]float64{
		"accuracy":          t.actual[commonest] / floats.Sum(t.predicted),
		"balanced_accuracy": 1 / present,
		"log_loss":          entropy,
	}
	if len(t.actual) == 2 && present == 2 {
		values["auc"] = 0.5
	}
	return spec.Baseline{Class: t.model.Classes()[commonest], Values: values}
}

func (t *numberTally) baseline() spec.Baseline {
	var absolute float64
	for _, key := range t.targets.keys() {
		weight, sum := t.targets.levels[key][0], t.targets.levels[key][1]
		absolute += math.Abs(sum - weight*t.mean) // exact, unless the level's targets lie on both sides of the mean
	}
	values := map[string]float64{"rmse": math.Sqrt(t.spread / t.weight), "mae": absolute / t.weight}
	if t.spread > 0 {
		values["r2"] = 0
	}
	b := spec.Baseline{Mean: t.mean, Values: values, IsOfRate: t.model.Fit.HasOffset}
	if measure := t.model.Loss.Profile().Measure; measure.Deviance && t.rates.sum > 0 {
		values[measure.Name] = 2 * t.rates.excessLoss(t.model.Loss) / t.weight
	}
	return b
}

// A rateTally finds the loss of the best constant score, for a loss with the log link and a variance
// of some power ρ. To such a loss, a target y with an offset o is the rate y/e^o with the weight e^((2−ρ)o).
type rateTally struct{ weight, sum, leastLoss float64 }

func (r *rateTally) add(l loss.Loss, power, y, weight, offset float64) {
	if offset != 0 {
		y *= math.Exp(-offset)
		weight *= math.Exp((2 - power) * offset)
	}
	r.weight += weight
	r.sum += weight * y
	r.leastLoss += weight * l.Dual(y, 0)
}

// excessLoss is a sum over the rows. The loss is linear in the target, so its mean is its value at the mean rate.
func (r *rateTally) excessLoss(l loss.Loss) float64 {
	return r.weight*l.Dual(r.sum/r.weight, 0) - r.leastLoss
}
