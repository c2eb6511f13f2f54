package descent_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/descent/descent"
	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/testkit/naive"
	"github.com/descent/descent/loss"
)

// orthogonal has y = a·x₁ + x₂ on four rows, where the lasso shrinks each weight by λ.
func orthogonal(a float64) *dataset.Dataset {
	x := dataset.Dense[float64]{Rows: 4, Columns: 2, Values: []float64{-1, -1, -1, 1, 1, -1, 1, 1}}
	return succeed(dataset.FromMatrix(x, dataset.Options{Labels: []float64{-a - 1, -a + 1, a - 1, a + 1}}))
}

func TestPathsOfOrthogonalColumns(t *testing.T) {
	shrunk := func(w, lambda float64) float64 { return max(0, w-lambda) }
	for name, c := range map[string]struct {
		a, l1Ratio, first float64
		opts              descent.Options
		weights           func(lambda float64) []float64
	}{
		"the lasso":     {3, 1, 3, descent.Options{}, func(l float64) []float64 { return []float64{shrunk(3, l), shrunk(1, l)} }},
		"nonnegative":   {-3, 1, 1, descent.Options{NonNegative: true}, func(l float64) []float64 { return []float64{0, shrunk(1, l)} }},
		"a free column": {3, 1, 1, descent.Options{PenaltyFactors: map[string]float64{"1": 0}}, func(l float64) []float64 { return []float64{3, shrunk(1, l)} }},
		"ridge":         {3, 0, 3000, descent.Options{}, func(l float64) []float64 { return []float64{3 / (1 + l), 1 / (1 + l)} }},
		"elastic net": {3, 0.5, 6, descent.Options{}, func(l float64) []float64 {
			return []float64{shrunk(3, l/2) / (1 + l/2), shrunk(1, l/2) / (1 + l/2)}
		}},
	} {
		c.opts.Task, c.opts.Tolerance = descent.Regress, 1e-10
		path := succeed(descent.TrainPath(t.Context(), orthogonal(c.a), c.opts, c.l1Ratio))
		if expectNear(t, name, path.Lambdas[0], c.first, 1e-6*c.first); len(path.Models) != descent.PathLength {
			t.Errorf("%s has %d models", name, len(path.Models))
		}
		for k, m := range path.Models {
			naive.CheckNear(t, fmt.Sprint(name, " at ", path.Lambdas[k]), succeed(m.Coefficients(0)), c.weights(path.Lambdas[k]), 1e-4)
		}
	}
}

// The shapes reach each way of tracing a path: by interpolation, from moments, and with screening.
func TestAPathsBoundsAreTrue(t *testing.T) {
	shapes := []naive.Shape{
		{Rows: 3000, Features: 6, Density: 1, Loss: loss.Squared{}},
		{Rows: 40, Features: 1500, Density: 1, Loss: loss.Squared{}},
		{Rows: 60, Features: 1500, Density: 0.1, Loss: loss.Logistic{}},
		{Rows: 90, Features: 3, Density: 1, Loss: loss.Logistic{}, Classes: 3},
	}
	for _, l := range []loss.Loss{loss.Logistic{}, loss.Hinge{}, loss.SquaredHinge{}, loss.Huber{Delta: 1}, loss.Absolute{}, loss.Poisson{}, loss.Gamma{}} {
		shapes = append(shapes, naive.Shape{Rows: 120, Features: 5, Density: 0.7, Decades: 1, Weighted: true, Loss: l})
	}
	for seed, shape := range shapes {
		p, l1Ratio := random(uint64(seed), shape), []float64{1, 1, 0.5}[seed%3]
		p.Intercept = true
		path := succeed(descent.TrainPath(t.Context(), p.Dataset(), descent.Options{Loss: p.Loss}, l1Ratio))
		for k := 3; k < descent.PathLength; k += 12 {
			fit := path.Models[k].Fit()
			p.L1, p.L2 = l1Ratio*path.Lambdas[k], (1-l1Ratio)*path.Lambdas[k]
			exact := train(t, p.Dataset(), descent.Options{Loss: p.Loss, Penalty: descent.L2(p.L2).WithL1(p.L1), Tolerance: 1e-8})
			reached, best := objectiveOf(p, path.Models[k]), objectiveOf(p, exact)
			if slack := 1e-9 * math.Abs(best); !fit.Converged || *fit.LowerBound > best+slack || reached-*fit.LowerBound > 1.01e-4*(best-p.Perfect())+slack {
				t.Errorf("%+v, penalty %d: the bound is %v and the objective %v, but %v can be had", shape, k, *fit.LowerBound, reached, best)
			}
		}
	}
}

// objectiveOf computes a model's objective afresh.
func objectiveOf(p naive.Problem, m *descent.Model) float64 {
	weights, k := make([]float64, p.Size()), p.Scores()
	for score, intercept := range m.Intercepts() {
		for j, w := range succeed(m.Coefficients(score)) {
			weights[j*k+score] = w
		}
		weights[p.Features()*k+score] = intercept
	}
	objective, _ := p.Objective(weights)
	return objective
}
