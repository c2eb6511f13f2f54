package solver

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/loss"
)

// units are the sizes of things in a problem. Methods set their constants by
// them, and so behave alike whatever the target is measured in.
type units struct {
	centre    float64 // the intercept to start from
	baseline  float64 // the objective there, with w = 0
	least     float64 // the objective of a perfect fit at no penalty
	curvature float64 // a typical ℓ″, or for kinks a typical slope over a typical residual
}

func (t *task) measureUnits() {
	traits := t.Loss.Traits()
	t.curvature = traits.MaxCurvature
	switch {
	case t.Scores > 1:
		t.baseline, t.curvature = math.Log(float64(t.Scores)), 0.5
	case traits.Classes:
		t.baseline = t.Loss.Value(1, 0)
	default:
		mean := t.meanOverTargets(func(y float64) float64 { return y })
		if t.Loss == (loss.Poisson{}) {
			mean = max(mean, 1e-100) // with no counts at all, as near as a score can come
			t.least, t.curvature, mean = t.meanOverTargets(t.leastLoss), mean, math.Log(mean)
		}
		if t.Intercept {
			t.centre = mean
		}
		t.baseline = t.lossOfConstant(t.centre)
	}
	if t.curvature == 0 {
		t.curvature = 1 / max(t.baseline, minDivisor)
	}
}

func (t *task) meanOverTargets(f func(y float64) float64) float64 {
	return t.sum(func(_ int, p *part) (sum float64) {
		for i, y := range p.y {
			sum += p.WeightOf(i) * f(y)
		}
		return sum
	}) * t.perWeight
}

func (t *task) lossOfConstant(score float64) float64 {
	if t.Scores > 1 {
		return t.baseline
	}
	return t.meanOverTargets(func(y float64) float64 { return t.Loss.Value(y, score) })
}

// startingWeights returns w = 0 with the intercept at the centre.
func (t *task) startingWeights() []float64 {
	w := t.newWeights()
	w[len(w)-1] = t.centre
	return w
}

// scale returns what a gap is measured against near a given objective. Where
// the optimum is a perfect fit, a relative gap could never close; hence the floor.
func (t *task) scale(objective float64) float64 {
	const floor, rounding = 1e-8, 1e-10
	return max(objective-t.least, floor*(t.baseline-t.least), rounding*math.Abs(t.least))
}

// Strongest returns about the least λ, and the least λ₁, that keep a problem's
// model nearly constant.
func Strongest(ctx context.Context, p Problem, threads int) (l2, l1 float64) {
	t := newTask(ctx, p, threads, new(float64))
	defer t.space.Free()
	v, mean := t.newWeights(), make([]float64, t.Scores)
	for range 2 { // the second time, less the slope that an intercept would absorb
		t.sweep(sweep{out: v, visit: func(_ int, p *part, rows []int32, z []float64) {
			for k, i := range rows {
				a := z[k*t.Scores:][:t.Scores]
				clear(a)
				a[0] = t.centre
				t.rowAlpha(a, p.y[i], a)
				floats.Sub(a, mean)
			}
			t.weigh(p, rows, z, 1)
		}})
		t.fixIntercepts(v)
		copy(mean, t.intercepts(v))
	}
	return t.curvature * t.meanNorm, floats.Norm(t.penalised(v), math.Inf(1))
}
