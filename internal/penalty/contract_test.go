package penalty_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/penalty"
	"github.com/descent/descent/internal/testkit/naive"
)

// Fenchel and Young: g(w) + g*(v) ≥ v·w, with equality at the proximal step.
func TestConjugateIsTheMaximum(t *testing.T) {
	naive.ForEachSeed(t, func(t *testing.T, rng *rand.Rand) {
		l2, l1 := 0.1+rng.Float64(), naive.Pick(rng, 0, 0.5, 5)
		g := penalty.New(l2, l1)
		v, w := naive.Normals(rng, 5), naive.Normals(rng, 5)
		naive.CheckNear(t, "g", []float64{g.Value(w)}, []float64{l2/2*floats.Dot(w, w) + l1*floats.Norm(w, 1)}, 1e-14)
		g = g.WithFactors(naive.Pick(rng, nil, []float64{0.1, 1, 3, 1, 20}))
		conjugate := g.Conjugate(penalty.Estimate{V: v})
		if !(g.Value(w)+conjugate >= floats.Dot(v, w)) {
			t.Errorf("g(w) + g*(v) = %v is under v·w = %v", g.Value(w)+conjugate, floats.Dot(v, w))
		}
		for j := range w {
			w[j] = g.Kink(j).SoftThreshold(v[j]) / g.Ridge(j)
		}
		naive.CheckNear(t, "g*", []float64{conjugate}, []float64{floats.Dot(v, w) - g.Value(w)}, 1e-13)
	})
}

func TestSignsKeepTheConjugateTheMaximum(t *testing.T) {
	naive.ForEachSeed(t, func(t *testing.T, rng *rand.Rand) {
		l2, l1, signs := 0.1+rng.Float64(), naive.Pick(rng, 0, 0.5), []int8{1, -1, 0, 1}
		g := penalty.New(l2, l1).WithSigns(signs)
		v, errors, w := naive.Normals(rng, 4), make([]float64, 4), make([]float64, 4)
		greatest := 0.0
		for j, sign := range signs {
			errors[j] = rng.Float64()
			pull := map[int8]float64{1: v[j], -1: -v[j], 0: math.Abs(v[j])}[sign] + errors[j]
			greatest += math.Pow(max(0, pull-l1), 2) / (2 * l2)
			w[j] = g.Kink(j).SoftThreshold(v[j]) / l2
		}
		got := []float64{g.Conjugate(penalty.Estimate{V: v, Errors: errors}), g.Conjugate(penalty.Estimate{V: v})}
		naive.CheckNear(t, "g*", got, []float64{greatest, floats.Dot(v, w) - g.Value(w)}, 1e-13)
		if value := g.Value([]float64{1, 1e-300, 1, 1}); !math.IsInf(value, 1) {
			t.Errorf("a wrong sign costs %v", value)
		}
	})
}

func TestEstimatesCoverTheTrueVector(t *testing.T) {
	naive.ForEachSeed(t, func(t *testing.T, rng *rand.Rand) {
		l1 := naive.Pick(rng, 0, 0.5, 1.5)
		g := penalty.New(naive.Pick(rng, 0, 0.3), l1)
		estimate := penalty.Estimate{V: naive.Normals(rng, 3), Errors: make([]float64, 3), Radius: rng.Float64()}
		// Every error points away from 0, which is the worst that it can do.
		truth := floats.ScaleTo(make([]float64, 3), 1+estimate.Radius/floats.Norm(estimate.V, 2), estimate.V)
		for j := range truth {
			estimate.Errors[j] = rng.Float64() / 4
			truth[j] += math.Copysign(estimate.Errors[j], truth[j])
		}
		if bound, exact := g.Conjugate(estimate), g.Conjugate(penalty.Estimate{V: truth}); !(bound >= exact*(1-1e-14)) {
			t.Errorf("g* is bounded by %v, but is %v", bound, exact)
		}
		if shrunk := g.Shrinkage(estimate) * floats.Norm(truth, math.Inf(1)); !(shrunk <= l1*(1+1e-14)) {
			t.Errorf("the shrunk vector reaches %v, beyond λ₁ = %v", shrunk, l1)
		}
	})
}

func TestLassoShrinksJustEnough(t *testing.T) {
	g, v := penalty.New(0, 1), penalty.Estimate{V: []float64{1, -3}, Errors: []float64{0, 0.5}, Radius: 0.5}
	if g.Shrinkage(v) != 0.25 || !math.IsInf(g.Conjugate(v), 1) {
		t.Errorf("the shrinkage is %v and g* is %v, want 1/4 and +Inf", g.Shrinkage(v), g.Conjugate(v))
	}
}

func TestNaNProvesNothing(t *testing.T) {
	v := penalty.Estimate{V: []float64{0, math.NaN(), 0.5}}
	for _, g := range []penalty.Penalty{penalty.New(1, 0), penalty.New(0, 1), penalty.New(1, 1)} {
		if g.Conjugate(v) < math.Inf(1) || g.Shrinkage(v) > 0 {
			t.Errorf("%v: g* is %v and the shrinkage %v", g, g.Conjugate(v), g.Shrinkage(v))
		}
	}
}
