package solver

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/penalty"
	"github.com/descent/descent/internal/solver/datafit"
	"github.com/descent/descent/internal/testkit/naive"
	"github.com/descent/descent/loss"
)

// unequalRows are sparse, and each is scaled by e^N(0, spread²).
func unequalRows(spread float64) matrix.Source {
	const rows, features, length = 5000, 200_000, 60
	rng := rand.New(rand.NewPCG(1, 2))
	var b block.Builder
	for i := range rows {
		scale, score := math.Exp(spread*rng.NormFloat64()), 0.5+rng.NormFloat64()
		for k := range length {
			j, value := uint32(k*(features/length)+rng.IntN(features/length)), rng.NormFloat64()
			b.Add(j, scale*value)
			score += value * float64(int(j%3)-1) / 4
		}
		b.EndRow(math.Copysign(1, score), 1, i)
	}
	blocks, schema, _ := block.Number([]block.Raw{b.Raw(block.Allocator{})}, feature.Coding{}, block.Home{}, 1)
	return matrix.Source{Data: block.NewSet(blocks, schema, nil)}
}

func TestAnInterceptCostsFewPassesOnRowsOfUnequalSize(t *testing.T) {
	for _, spread := range []float64{0, 1.5, 2.5} {
		source := unequalRows(spread)
		for _, l := range []loss.Loss{loss.Logistic{}, loss.Hinge{}, loss.SquaredHinge{}, loss.Squared{}} {
			p := Problem{Source: source, Loss: datafit.Of(l), Penalty: penalty.New(1.0/5000, 0)}
			without := solveOrFail(t, p, Settings{Tolerance: 1e-4, Threads: 1})
			p.Intercept = true
			with := solveOrFail(t, p, Settings{Tolerance: 1e-4, Threads: 1})

			if !with.Converged || with.Passes > 4*without.Passes || without.Passes > 30 {
				t.Errorf("%s at a spread of %v takes %.0f passes with an intercept, and %.0f without", l.Name(), spread, with.Passes, without.Passes)
			}
		}
	}
}

// The columns span six decades, and the penalties nine.
func TestSmallProblemsOfEveryKindAreCertified(t *testing.T) {
	for _, kind := range naive.Kinds() {
		for seed := range uint64(56) {
			rng := rand.New(rand.NewPCG(seed, 7))
			p := kind.Random(rng, naive.Shape{
				Rows: 5 + rng.IntN(150), Features: 1 + rng.IntN(60), Density: naive.Pick(rng, 0.1, 0.5, 1), Decades: naive.Pick(rng, 0.0, 1, 3),
				Binary: rng.IntN(5) == 0, Weighted: rng.IntN(3) == 0,
			})
			strength := func() float64 { return math.Pow(10, 1-9*rng.Float64()) }
			p.Intercept, p.L2, p.L1 = rng.IntN(4) > 0, strength(), strength()
			switch seed % 3 {
			case 0:
				p.L1 = 0
			case 1:
				p.L2 = 0
			}
			if got, err := Solve(t.Context(), problemOf(p), Settings{Tolerance: tolerance, Threads: 1}); err != nil || !got.Converged {
				t.Errorf("%v, seed %d, %d×%d, λ=%.1e, λ₁=%.1e: %v stopped at [%g, %g] after %.0f passes: %v", kind, seed, len(p.X), p.Features(), p.L2, p.L1, got.Methods, got.Bound, got.Objective, got.Passes, err)
			}
		}
	}
}

// checkQuickAndTrue holds a fit to a method and a number of passes, and its bound to the naive objective of Newton's finer optimum.
func checkQuickAndTrue(t *testing.T, p naive.Problem, wanted string, mostPasses float64) {
	t.Helper()
	problem, reference := problemOf(p), Settings{Tolerance: 1e-7, Threads: 2, only: methods["newton"]}
	if p.L1 > 0 {
		reference.only = methods["sparse"]
	}
	got := solveOrFail(t, problem, Settings{Tolerance: tolerance, Threads: 2})
	value, _ := p.Objective(p.Arrange(problem.Data.Schema(), got.Weights))
	optimum, _ := p.Objective(p.Arrange(problem.Data.Schema(), solveOrFail(t, problem, reference).Weights))
	if !got.Converged || got.Bound > optimum || value-got.Bound > tolerance*(got.Bound-p.Perfect()) || !slices.Equal(got.Methods, []string{wanted}) || got.Passes > mostPasses {
		t.Errorf("%s: %v took %.0f passes to [%v, %v]; the optimum is %v", p.Loss.Name(), got.Methods, got.Passes, got.Bound, value, optimum)
	}
	if p.Loss == (loss.Logistic{}) { // the others may take only one epoch
		checkResuming(t, problem, Settings{})
	}
}

func TestTallDenseRowsTakeFewPasses(t *testing.T) {
	for _, kind := range []naive.Kind{logistic, naive.Softmax, {Loss: loss.Logistic{}, Classes: 20}, {Loss: loss.Squared{}}, {Loss: loss.Poisson{}}, {Loss: loss.Gamma{}}, {Loss: loss.Tweedie{Power: 1.3}}} {
		p := kind.Random(rand.New(rand.NewPCG(3, 4)), naive.Shape{Rows: 20_000, Features: 12, Density: 1, Decades: 1, Weighted: kind.Classes == 0})
		p.Intercept, p.L2 = true, 1e-4
		checkQuickAndTrue(t, p, "l-bfgs", 12*math.Sqrt(float64(p.Scores())+1))
	}
}

func TestOneHotFieldsTakeFewPasses(t *testing.T) {
	for k, kind := range []naive.Kind{logistic, {Loss: loss.Squared{}}, {Loss: loss.Poisson{}}, {Loss: loss.SquaredHinge{}}} {
		rng := rand.New(rand.NewPCG(5, 6))
		p := oneHot(rng, kind, 4000, 600)
		for i := 0; k%2 == 1 && i < len(p.X); i++ { // a field of one number, and rows that lack a field
			p.X[i] = append(p.X[i], rng.NormFloat64())
			clear(p.X[i][:600*(i%7/6)])
		}
		p.Intercept, p.L1, p.L2 = true, []float64{3e-4, 3e-4, 0.1, 3e-4}[k], 1e-4*float64(k%2)
		checkQuickAndTrue(t, p, "proximal newton by fields", 100)
	}
}
