package solver

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/descent/descent/internal/block"
	"github.com/descent/descent/internal/naive"
	"github.com/descent/descent/loss"
)

var trials = flag.Int("trials", 300, "how many seeded problems each property is tried on")

var losses = []loss.Loss{loss.Logistic{}, loss.Hinge{}, loss.SquaredHinge{}}

const tolerance = 1e-4

func pick[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

func problemOf(p naive.Problem) Problem {
	return Problem{
		Data: (*block.Set)(p.Dataset()), Target: func(label float64) float64 { return label },
		Scores: 1, Loss: p.Loss, L2: p.L2, Intercept: p.Intercept,
	}
}

// smallProblem draws a problem that the naive solver can solve.
func smallProblem(rng *rand.Rand, decades float64) naive.Problem {
	p := naive.Random(rng, naive.Shape{
		Rows: 2 + rng.IntN(40), Features: 1 + rng.IntN(5), Density: pick(rng, 0.2, 0.6, 1), Decades: decades,
		Binary: rng.IntN(5) == 0, Weighted: rng.IntN(2) == 0, Loss: pick(rng, losses...),
	})
	p.Intercept = rng.IntN(2) == 0
	return p
}

func forEachSeed(t *testing.T, property func(t *testing.T, rng *rand.Rand)) {
	for seed := range *trials {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { property(t, rand.New(rand.NewPCG(uint64(seed), 7))) })
	}
}

// checkAgainstNaive solves p and holds the result to its promises.
func checkAgainstNaive(t *testing.T, p naive.Problem, s Settings) {
	t.Helper()
	problem := problemOf(p)
	s.Tolerance, s.Threads = tolerance, 2
	got, err := Solve(t.Context(), problem, s)
	if err != nil {
		t.Fatal(err)
	}
	objective, _ := p.Objective(p.Arrange(problem.Data.Schema(), got.Weights))
	atZero, _ := p.Objective(make([]float64, p.Features()+1))
	optimum := min(p.Optimum(), objective)
	rounding, floor := 1e-9*math.Abs(optimum)+1e-14*atZero, 1e-8*atZero
	t.Logf("%s, %d×%d, λ=%g, intercept %v: %v in %.0f passes; objective %g, bound %g, optimum %g",
		p.Loss.Name(), len(p.X), p.Features(), p.L2, p.Intercept, got.Methods, got.Passes, objective, got.Bound, optimum)
	if math.Abs(got.Objective-objective) > rounding {
		t.Errorf("it reports the objective %g", got.Objective)
	}
	if got.Bound > optimum+rounding {
		t.Error("the bound is above the optimum")
	}
	if objective-optimum > tolerance*max(math.Abs(optimum), floor)+rounding {
		t.Error("the objective is not within the tolerance")
	}
	if !got.Converged {
		t.Error("it did not converge")
	}
}

func TestEachMethodIsCertified(t *testing.T) {
	for _, method := range []string{"sdca", "newton"} {
		t.Run(method, func(t *testing.T) {
			forEachSeed(t, func(t *testing.T, rng *rand.Rand) {
				p := smallProblem(rng, 0.5)
				p.L2 = math.Pow(10, 1-3.5*rng.Float64())
				checkAgainstNaive(t, p, Settings{only: method})
			})
		})
	}
}

func TestBadlyScaledProblemsAreCertified(t *testing.T) {
	forEachSeed(t, func(t *testing.T, rng *rand.Rand) {
		p := smallProblem(rng, 6)
		p.L2 = math.Pow(10, -7*rng.Float64())
		checkAgainstNaive(t, p, Settings{})
	})
}

// A certificate must hold for any point at all, not only for a converged one.
func TestBoundHoldsForArbitraryDualPoints(t *testing.T) {
	forEachSeed(t, func(t *testing.T, rng *rand.Rand) {
		p := smallProblem(rng, 0)
		p.L2 = math.Pow(10, 2-3*rng.Float64())
		task := newTask(t.Context(), problemOf(p), 1, new(float64))
		alpha := task.newPerRow(1)
		for at, part := range task.parts {
			for i, y := range part.y {
				slope, _ := p.Loss.Derivatives(y, 2*rng.NormFloat64())
				alpha[at][i] = -slope
			}
		}
		if _, bound := task.certify(task.newWeights(), alpha, task.newPerRow(1), false); bound > p.Optimum()+1e-12 {
			t.Errorf("the bound %v is above the optimum %v", bound, p.Optimum())
		}
	})
}

func mediumProblem(l loss.Loss, rows, features int, density, l2 float64) naive.Problem {
	p := naive.Random(rand.New(rand.NewPCG(5, 5)), naive.Shape{Rows: rows, Features: features, Density: density, Loss: l})
	p.L2, p.Intercept = l2, true
	return p
}

// These sizes span several blocks and threads, and reach the sampled and the
// diagonal preconditioners. Each method's bound must hold for the other.
func TestMethodsAgreeOnLargerProblems(t *testing.T) {
	for _, l := range losses {
		for _, p := range []naive.Problem{mediumProblem(l, 5000, 40, 1, 1e-2), mediumProblem(l, 300, 5000, 0.01, 1e-2)} {
			var results []Result
			for _, method := range []string{"sdca", "newton"} {
				got, err := Solve(t.Context(), problemOf(p), Settings{Tolerance: tolerance, Threads: 3, only: method})
				if err != nil || !got.Converged {
					t.Fatalf("%s by %s: converged %v, error %v", l.Name(), method, got.Converged, err)
				}
				results = append(results, got)
			}
			if a, b := results[0], results[1]; a.Bound > b.Objective || b.Bound > a.Objective {
				t.Errorf("%s: [%v, %v] and [%v, %v] do not overlap", l.Name(), a.Bound, a.Objective, b.Bound, b.Objective)
			}
		}
	}
}

func TestResumedRunEndsWithTheSameBytes(t *testing.T) {
	for _, l := range losses {
		problem := problemOf(mediumProblem(l, 4000, 30, 0.3, 1e-6))
		var saved [][]byte
		settings := Settings{Tolerance: tolerance, Threads: 2, Observe: func(_ Progress, s *State) {
			var b bytes.Buffer
			if err := gob.NewEncoder(&b).Encode(s); err != nil {
				t.Fatal(err)
			}
			saved = append(saved, b.Bytes())
		}}
		want, err := Solve(t.Context(), problem, settings)
		if err != nil || len(saved) < 2 {
			t.Fatalf("%d epochs, error %v", len(saved), err)
		}
		for epoch := 0; epoch < len(saved); epoch += 1 + len(saved)/8 {
			settings.Resume, settings.Observe = new(State), nil
			if err := gob.NewDecoder(bytes.NewReader(saved[epoch])).Decode(settings.Resume); err != nil {
				t.Fatal(err)
			}
			got, err := Solve(t.Context(), problem, settings)
			if err != nil || !slices.Equal(got.Weights, want.Weights) || got.Bound != want.Bound || got.Passes != want.Passes {
				t.Errorf("%s by %v, resumed after epoch %d, ends otherwise (error %v)", l.Name(), want.Methods, epoch, err)
			}
		}
	}
}

func TestWarmStartSavesPasses(t *testing.T) {
	for _, method := range []string{"sdca", "newton"} {
		problem := problemOf(mediumProblem(loss.Logistic{}, 2000, 30, 0.3, 1e-3))
		settings := Settings{Tolerance: tolerance, Threads: 1, only: method}
		cold, err := Solve(t.Context(), problem, settings)
		if err != nil {
			t.Fatal(err)
		}
		settings.Start = &cold.Start
		warm, err := Solve(t.Context(), problem, settings)
		if err != nil || !warm.Converged || warm.Passes > cold.Passes/2 {
			t.Errorf("%s: %.1f passes warm and %.1f cold, error %v", method, warm.Passes, cold.Passes, err)
		}
	}
}

func TestCancellation(t *testing.T) {
	for _, method := range []string{"sdca", "newton"} {
		ctx, cancel := context.WithCancel(t.Context())
		epochs := 0
		_, err := Solve(ctx, problemOf(mediumProblem(loss.Hinge{}, 500, 10, 1, 1e-6)), Settings{
			Tolerance: 1e-9, Threads: 2, only: method, Observe: func(Progress, *State) { epochs++; cancel() },
		})
		if cancel(); !errors.Is(err, context.Canceled) || epochs != 1 {
			t.Errorf("%s: error %v after %d epochs", method, err, epochs)
		}
	}
}
