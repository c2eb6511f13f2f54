package sgd

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/convex"
	"github.com/descent/descent/internal/kernel/sample"
	"github.com/descent/descent/internal/solver/method"
	"github.com/descent/descent/internal/testkit/naive"
	"github.com/descent/descent/loss"
	"github.com/descent/descent/spec"
)

// naiveSteps is the textbook's loop on dense vectors, with the same draws.
func naiveSteps(p naive.Problem, plan Plan, seed uint64) []float64 {
	n, penalised := len(p.X), p.Features()*p.Scores()
	batches := sample.Batches{Terms: n, Size: plan.Batch, Shuffled: plan.Sampling == spec.Shuffled, Random: rand.NewPCG(seed, 2)}
	w, mean := make([]float64, p.Size()), make([]float64, p.Size())
	from := map[convex.Average]int{convex.Mean: 1, convex.TailMean: plan.Steps/2 + 1, convex.Last: math.MaxInt}[plan.Average]
	for t := 1; t <= plan.Steps; t++ {
		if t >= from {
			floats.AddScaled(mean, 1/float64(plan.Steps-from+1), w)
		}
		v, rows := make([]float64, len(w)), batches.Append(nil)
		floats.AddScaled(v[:penalised], p.L2, w[:penalised])
		for _, i := range rows {
			p.Term(i, w, v, p.Weight[i]*float64(n)/floats.Sum(p.Weight)/float64(len(rows)))
		}
		floats.AddScaled(w, -plan.Step.At(t), v)
		if norm := floats.Norm(w, 2); plan.Radius > 0 && norm > plan.Radius {
			floats.Scale(plan.Radius/norm, w)
		}
	}
	if plan.Average == convex.Last {
		return w
	}
	return mean
}

// planned returns the weights of a run, however poor they are.
func planned(t *testing.T, p naive.Problem, plan Plan, seed uint64) []float64 {
	t.Helper()
	o, arrange := p.Product(t.Context(), 3)
	point := method.NewPoint(o)
	m, err := plan.Start(method.Setup{Objective: o, Point: point, Seed: seed})
	for f := (method.Forecast{}); !f.Ended; f, err = m.Epoch() {
		if err != nil {
			t.Fatal(err)
		}
	}
	return arrange(point.Weights)
}

func checkIterates(t *testing.T, p naive.Problem, plan Plan) {
	t.Helper()
	got, want := planned(t, p, plan, 9), naiveSteps(p, plan, 9)
	if miss := floats.Distance(got, want, 2); !(miss <= 1e-8*floats.Norm(want, 2)+1e-14) {
		t.Errorf("%s, λ=%g, %+v: the result is %g from the naive one, of length %g", p.Loss.Name(), p.L2, plan, miss, floats.Norm(want, 2))
	}
}

func TestEveryPathTakesTheNaiveSteps(t *testing.T) {
	naive.ForEachSeed(t, func(t *testing.T, rng *rand.Rand) {
		features := naive.Pick(rng, 4, 400)
		p := naive.Pick(rng, naive.Kinds()...).Random(rng, naive.Shape{
			Rows: 60, Features: features, Density: 4 / float64(features), Weighted: rng.IntN(2) == 0,
		})
		p.Intercept, p.L2 = rng.IntN(2) == 0, naive.Pick(rng, 0, 0.1, 400)
		plan := Plan{
			Kind: SGD, SGD: spec.SGD{
				Steps: 1 + rng.IntN(150), Batch: naive.Pick(rng, 1, 1, 3, 25, 60), Sampling: naive.Pick(rng, spec.WithReplacement, spec.Shuffled),
				Radius: naive.Pick(rng, 0, 1e-4, 0.1), Average: naive.Pick(rng, convex.Mean, convex.TailMean, convex.Last),
				Step: naive.Pick(rng, convex.Constant(0.002), convex.InverseSqrt(0.0025)),
			},
		}
		if plan.Batch == 60 {
			plan.Kind = naive.Pick(rng, GD, SGD)
		}
		checkIterates(t, p, plan)
	})
}

func TestBatchesOnSeveralThreadsTakeTheNaiveSteps(t *testing.T) {
	for _, l := range []naive.Kind{{Loss: loss.Logistic{}}, naive.Softmax} {
		checkIterates(t, naive.Medium(l, 2500, 300, 1, 1e-3), Plan{Kind: SGD, SGD: spec.SGD{Steps: 3, Batch: 2000, Step: convex.Constant(0.01)}})
	}
}

// Rows that no step can carry out of the margin have gradients −y·x, whatever w is.
func TestPegasosEqualsItsClosedForm(t *testing.T) {
	p := naive.Medium(naive.Kind{Loss: loss.Hinge{}}, 50, 200, 0.02, 1e3)
	p.Intercept = false
	const steps = 250_000 // enough to rescale on the way
	batches, want := sample.Batches{Terms: 50, Size: 1, Random: rand.NewPCG(0, 2)}, make([]float64, p.Size())
	for range steps {
		i := batches.Append(nil)[0]
		floats.AddScaled(want[:200], p.Y[i]/(p.L2*steps), p.X[i])
	}
	got := planned(t, p, Plan{Kind: SGD, SGD: spec.SGD{Steps: steps, Average: convex.Last}, Pegasos: true}, 0)
	if miss := floats.Distance(got, want, 2); !(miss < 1e-9*floats.Norm(want, 2)) {
		t.Errorf("the iterate is %g from −Σv/(λt)", miss)
	}
}

// The guarantee is against any point in the ball, so against the projected optimum too.
func TestGuaranteesHoldOnData(t *testing.T) {
	naive.ForEachSeed(t, func(t *testing.T, rng *rand.Rand) {
		p := naive.Small(rng, 0)
		p.L2 = 0.3
		plan, rival := Plan{Kind: naive.Pick(rng, GD, SGD), SGD: spec.SGD{Steps: 300}, Pegasos: true}, p.Minimiser()
		if p.Intercept || math.IsInf(p.Loss.Traits().MaxSlope, 1) || rng.IntN(2) == 0 {
			plan.Radius = 0.5
			convex.Ball{Radius: 0.5}.Project(rival)
		}
		o, _ := p.Product(t.Context(), 1)
		theory, err := plan.theory(o)
		if err != nil {
			t.Fatal(err)
		}
		bound, err := theory.Guarantee(plan.Steps)
		mean, _ := p.Objective(rival)
		mean = -mean
		for seed := range uint64(4) {
			w := planned(t, p, plan, seed)
			objective, _ := p.Objective(w)
			mean += objective / 4
			for i := range p.X { // and ρ really bounds every step
				v := make([]float64, len(w))
				if p.Term(i, w, v, p.Weight[i]*float64(len(p.X))/floats.Sum(p.Weight)); floats.Norm(v, 2) > theory.Lipschitz*(1+1e-9) {
					t.Fatalf("row %d has a gradient longer than ρ = %v", i, theory.Lipschitz)
				}
			}
		}
		if err != nil || mean > bound {
			t.Errorf("the excess is %v and the bound %v (%v)", mean, bound, err)
		}
	})
}
