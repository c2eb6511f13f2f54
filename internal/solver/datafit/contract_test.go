package datafit_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/solver/datafit"
	"github.com/descent/descent/internal/testkit/naive"
)

// draw returns a loss, some rows, and scores for them with the derivatives there.
func draw(rng *rand.Rand) (l datafit.Loss, rows datafit.Rows, scores []float64, d datafit.Derivatives) {
	p := naive.Small(rng, 0)
	l = p.Datafit()
	rows = datafit.Rows{Y: p.Y, Weights: p.Weight, PerWeight: 1 / floats.Sum(p.Weight)}
	n := len(p.Y) * p.Scores()
	scores = naive.Normals(rng, n)
	d = datafit.Derivatives{Alpha: make([]float64, n), Slope: make([]float64, n), Curvature: make([]float64, n)}
	l.Differentiate(rows, scores, d)
	return l, rows, scores, d
}

func TestDerivativesMatchFiniteDifferences(t *testing.T) {
	naive.ForEachSeed(t, func(t *testing.T, rng *rand.Rand) {
		const step = 1e-7
		l, rows, scores, d := draw(rng)
		k, u := l.Scores(), naive.Normals(rng, len(scores))
		valueAt := func(step float64) float64 {
			return l.SumValues(rows, floats.AddScaledTo(make([]float64, len(u)), scores, step, u))
		}
		ahead, _ := l.Along(rows, scores, u, step)
		behind, _ := l.Along(rows, scores, u, -step)
		want := []float64{(valueAt(step) - valueAt(-step)) / (2 * step), (ahead - behind) / (2 * step)}

		slope, curvature := l.Along(rows, scores, u, 0)
		naive.CheckNear(t, "Along", []float64{slope, curvature}, want, 1e-5)
		product := slices.Clone(u)
		for i := range rows.Y {
			datafit.MultiplyHessian(product[i*k:][:k], d.Curvature[i*k:][:k], rows.Share(i))
		}
		naive.CheckNear(t, "Differentiate", []float64{floats.Dot(d.Slope, u), floats.Dot(product, u)}, want, 1e-5)
	})
}

func TestBalancedPointsAreFeasibleAndSumToZero(t *testing.T) {
	naive.ForEachSeed(t, func(t *testing.T, rng *rand.Rand) {
		l, rows, _, d := draw(rng)
		k, balanced := l.Scores(), make([]float64, len(d.Alpha))
		l.Balancer(l.Imbalance(rows, d.Alpha))(balanced, rows.Y, d.Alpha)
		sums := make([]float64, k)
		for i, y := range rows.Y {
			a := balanced[i*k:][:k]
			floats.AddScaled(sums, rows.Share(i), a)
			confined := slices.Clone(a)
			if l.Confine([]float64{y}, confined); !floats.EqualApprox(a, confined, 1e-15) {
				t.Fatalf("%v is not feasible for y = %v", a, y)
			}
		}
		naive.CheckNear(t, "Σca", sums, make([]float64, k), 1e-13)
	})
}
