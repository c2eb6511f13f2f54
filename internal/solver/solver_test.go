package solver

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/testkit/naive"
	"github.com/descent/descent/loss"
)

var trials = flag.Int("trials", 200, "how many seeded problems each property is tried on")

// The logistic loss is here twice: the second stands for the softmax.
var losses = []loss.Loss{
	loss.Logistic{},
	loss.Logistic{},
	loss.Hinge{},
	loss.SquaredHinge{},
	loss.Squared{},
	loss.Absolute{},
	loss.Quantile{Tau: 0.8},
	loss.Huber{Delta: 0.5},
	loss.EpsilonInsensitive{Tube: 0.3},
	loss.Poisson{},
}

// withLoss gives a shape the k-th of the losses.
func withLoss(s naive.Shape, k int) naive.Shape {
	if s.Loss = losses[k]; k == 1 {
		s.Classes = 3
	}
	return s
}

const tolerance = 1e-4

func pick[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

func problemOf(p naive.Problem) Problem {
	return Problem{
		Data: block.Of(p.Dataset()), Target: func(label float64) float64 { return label },
		Scores: p.Scores(), Loss: p.Loss, L2: p.L2, L1: p.L1, Intercept: p.Intercept,
	}
}

// smallProblem draws a problem that the naive solver can solve.
func smallProblem(rng *rand.Rand, decades float64) naive.Problem {
	s := withLoss(naive.Shape{
		Rows: 3 + rng.IntN(40), Features: 1 + rng.IntN(5), Density: pick(rng, 0.2, 0.6, 1), Decades: decades,
		Binary: rng.IntN(5) == 0, Weighted: rng.IntN(2) == 0,
	}, rng.IntN(len(losses)))
	if s.Classes > 0 {
		s.Features = min(s.Features, 2)
	}
	p := naive.Random(rng, s)
	p.Intercept = rng.IntN(2) == 0
	return p
}

func forEachSeed(t *testing.T, property func(t *testing.T, rng *rand.Rand)) {
	forSeeds(t, *trials, property)
}

func forSeeds(t *testing.T, seeds int, property func(t *testing.T, rng *rand.Rand)) {
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { property(t, rand.New(rand.NewPCG(uint64(seed), 7))) })
	}
}

// checkAgainstNaive solves p and holds the result to its promises.
func checkAgainstNaive(t *testing.T, p naive.Problem, s Settings) {
	t.Helper()
	problem := problemOf(p)
	s.Tolerance, s.Threads = tolerance, 2
	got, err := Solve(t.Context(), problem, s)
	if errors.Is(err, ErrSeparable) && p.L2 == 0 && p.L1 == 0 && p.Optimum() < 1e-6 {
		return
	} else if err != nil {
		t.Fatal(err)
	}
	objective, _ := p.Objective(p.Arrange(problem.Data.Schema(), got.Weights))
	atZero, _ := p.Objective(make([]float64, p.Size()))
	optimum := min(p.Optimum(), objective)
	rounding, floor := 1e-9*math.Abs(optimum)+1e-13*atZero, 1e-8*atZero
	t.Logf("%s, %d×%d×%d, λ=%g, λ₁=%g, intercept %v: %v in %.0f passes; objective %g, bound %g, optimum %g",
		p.Loss.Name(), len(p.X), p.Features(), p.Scores(), p.L2, p.L1, p.Intercept, got.Methods, got.Passes, objective, got.Bound, optimum)
	if math.Abs(got.Objective-objective) > rounding {
		t.Errorf("it reports the objective %g", got.Objective)
	}
	if got.Bound > optimum+rounding {
		t.Error("the bound is above the optimum")
	}
	if objective-optimum > tolerance*max(optimum-p.Perfect(), floor)+rounding {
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

func TestL1IsCertified(t *testing.T) {
	forEachSeed(t, func(t *testing.T, rng *rand.Rand) {
		p := smallProblem(rng, pick(rng, 0.5, 6))
		p.L1, p.L2 = math.Pow(10, -4*rng.Float64()), pick(rng, 0, math.Pow(10, -7*rng.Float64()))
		checkAgainstNaive(t, p, Settings{only: pick(rng, "", "", "newton", "working set")})
	})
}

func TestNoPenaltyReachesTheOptimum(t *testing.T) {
	forEachSeed(t, func(t *testing.T, rng *rand.Rand) {
		checkAgainstNaive(t, smallProblem(rng, pick(rng, 0.5, 6)), Settings{})
	})
}

// A certificate must hold for any point at all, not only for a converged one.
func TestBoundHoldsForArbitraryDualPoints(t *testing.T) {
	forEachSeed(t, func(t *testing.T, rng *rand.Rand) {
		p := smallProblem(rng, 0)
		p.L2, p.L1 = math.Pow(10, 2-3*rng.Float64()), pick(rng, 0, rng.Float64())
		if p.L1 > 0 && rng.IntN(2) == 0 {
			p.L2 = 0
		}
		task := newTask(t.Context(), problemOf(p), 1, new(float64))
		alpha := task.newPerRow(p.Scores())
		for _, scores := range alpha {
			for i := range scores {
				scores[i] = 2 * rng.NormFloat64()
			}
		}
		task.setAlpha(alpha, alpha)
		if bound := task.certify(task.newWeights(), alpha, task.newPerRow(p.Scores()), tolerance).bound; bound > p.Optimum()+1e-12 {
			t.Errorf("the bound %v is above the optimum %v", bound, p.Optimum())
		}
	})
}

func mediumProblem(l, rows, features int, density, l2 float64) naive.Problem {
	p := naive.Random(rand.New(rand.NewPCG(5, 5)), withLoss(naive.Shape{Rows: rows, Features: features, Density: density}, l))
	p.L2, p.Intercept = l2, true
	return p
}

// These sizes span several blocks and threads, and reach the sampled and the
// diagonal preconditioners. Each method's bound must hold for the other.
func TestMethodsAgreeOnLargerProblems(t *testing.T) {
	for l := range losses {
		for _, p := range []naive.Problem{mediumProblem(l, 5000, 40, 1, 1e-1), mediumProblem(l, 100, 5000, 0.01, 1e-1)} {
			t.Run(fmt.Sprint(l, "-", len(p.X)), func(t *testing.T) {
				agree(t, p, "sdca", "newton")
				p.L1, p.L2 = 3e-3, 0
				if _, kinked := p.Loss.(loss.PiecewiseLinear); kinked && len(p.X) == 100 {
					agree(t, p, "working set", "") // Newton's method alone would take seconds
				} else {
					agree(t, p, "working set", "newton")
				}
			})
		}
	}
}

func agree(t *testing.T, p naive.Problem, methods ...string) {
	problem := problemOf(p)
	var results []Result
	for _, method := range methods {
		got, err := Solve(t.Context(), problem, Settings{Tolerance: tolerance, Threads: 3, only: method})
		t.Logf("%s, %d rows, λ₁=%g, by %s: %.0f passes to [%v, %v]", p.Loss.Name(), len(p.X), p.L1, method, got.Passes, got.Bound, got.Objective)
		if err != nil || !got.Converged {
			t.Errorf("it did not converge (error %v)", err)
		}
		results = append(results, got)
	}
	if a, b := results[0], results[1]; a.Bound > b.Objective+1e-12 || b.Bound > a.Objective+1e-12 {
		t.Errorf("[%v, %v] and [%v, %v] do not overlap", a.Bound, a.Objective, b.Bound, b.Objective)
	}
}

func TestResumedRunEndsWithTheSameBytes(t *testing.T) {
	for l := range 3 {
		p := mediumProblem(l, 2000, 30, 0.3, 1e-3)
		for _, s := range []Settings{
			{},
			{only: "sdca"},
			{only: "newton"},
			{Plan: &Plan{Kind: ASGD, Epochs: 4}},
			{Plan: &Plan{Kind: SGD, Epochs: 4, Radius: 1}},
			{Plan: &Plan{Kind: SGD, Epochs: 4, Batch: 64, Sampling: Shuffled}},
			{Plan: &Plan{Kind: GD, Steps: 4}},
		} {
			checkResuming(t, problemOf(p), s)
		}
		p.L1 = 1e-2
		checkResuming(t, problemOf(p), Settings{only: "newton"})
		checkResuming(t, problemOf(p), Settings{only: "working set"})
	}
}

func checkResuming(t *testing.T, problem Problem, settings Settings) {
	var saved [][]byte
	settings.Tolerance, settings.Threads = tolerance, 2
	settings.Observe = func(p Progress) error {
		if p.Save == nil {
			return nil
		}
		var b bytes.Buffer
		err := p.Save(&b)
		saved = append(saved, b.Bytes())
		return err
	}
	want, err := Solve(t.Context(), problem, settings)
	if err != nil || len(saved) == 0 {
		t.Fatalf("%d epochs, error %v", len(saved), err)
	}
	for epoch := 0; epoch < len(saved); epoch += 1 + len(saved)/4 {
		settings.Resume, settings.Observe = bufio.NewReader(bytes.NewReader(saved[epoch])), nil
		got, err := Solve(t.Context(), problem, settings)
		if err != nil || !slices.Equal(got.Weights, want.Weights) || got.Bound != want.Bound || got.Passes != want.Passes {
			t.Errorf("%s by %v, resumed after epoch %d, ends otherwise (error %v)", problem.Loss.Name(), want.Methods, epoch, err)
		}
	}
}

func TestWarmStartSavesPasses(t *testing.T) {
	for _, method := range []string{"sdca", "newton"} {
		problem := problemOf(mediumProblem(0, 2000, 30, 0.3, 1e-3))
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
		_, err := Solve(ctx, problemOf(mediumProblem(2, 500, 10, 1, 1e-6)), Settings{
			Tolerance: 1e-9, Threads: 2, only: method, Observe: func(Progress) error { epochs++; cancel(); return nil },
		})
		if cancel(); !errors.Is(err, context.Canceled) || epochs != 1 {
			t.Errorf("%s: error %v after %d epochs", method, err, epochs)
		}
	}
}
