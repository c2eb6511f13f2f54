package objective_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/testkit/naive"
	"github.com/descent/descent/loss"
)

func TestValueMatchesTheNaiveObjective(t *testing.T) {
	naive.ForEachSeed(t, func(t *testing.T, rng *rand.Rand) {
		p := naive.Small(rng, 0)
		p.L2, p.L1 = rng.Float64(), naive.Pick(rng, 0, 0.1)
		o, w := p.InOrder(t.Context()), naive.Normals(rng, p.Size())
		o.FixIntercepts(w)
		scores := o.X.NewPerRow(p.Scores())
		want, _ := p.Objective(w)
		naive.CheckNear(t, "P", []float64{o.Value(w, scores)}, []float64{want}, 1e-12)
		o.SetToStart(w)
		want, _ = p.Objective(w)
		naive.CheckNear(t, "the baseline", []float64{o.Baseline}, []float64{want}, 1e-12)
	})
}

func TestLevelKeepsTheLossAndMinimisesThePenalty(t *testing.T) {
	naive.ForEachSeed(t, func(t *testing.T, rng *rand.Rand) {
		k := 3 + rng.IntN(4)
		p := naive.Kind{Loss: loss.Logistic{}, Classes: k}.Random(rng, naive.Shape{Rows: 10, Features: 1, Density: 1})
		unpenalised, w := p, naive.Normals(rng, p.Size())
		clear(w[:rng.IntN(k)])
		before, _ := unpenalised.Objective(w)
		p.L2, p.L1 = naive.Pick(rng, 0, 0.1, 1), naive.Pick(rng, 0.01, 1)
		p.InOrder(t.Context()).Level(w)
		after, _ := unpenalised.Objective(w)
		naive.CheckNear(t, "the loss", []float64{after}, []float64{before}, 1e-13)

		least, _ := p.Objective(w)
		for _, shift := range []float64{-1e-4, 1e-4} { // a convex function has no other minimum
			moved := slices.Clone(w)
			floats.AddConst(shift, moved[:k])
			if value, _ := p.Objective(moved); value < least-1e-13 {
				t.Errorf("a shift of %v lowers the objective from %v to %v", shift, least, value)
			}
		}
	})
}
