package solver

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/descent/descent/internal/solver/datafit"
	"github.com/descent/descent/internal/solver/interior"
	"github.com/descent/descent/internal/solver/method"
	"github.com/descent/descent/internal/solver/newton"
	"github.com/descent/descent/internal/solver/proximal"
	"github.com/descent/descent/internal/solver/sdca"
	"github.com/descent/descent/internal/solver/sgd"
	"github.com/descent/descent/internal/solver/workingset"
	"github.com/descent/descent/internal/testkit/naive"
	"github.com/descent/descent/loss"
	"github.com/descent/descent/spec"
)

const tolerance = 1e-4

var hinge, logistic = naive.Kind{Loss: loss.Hinge{}}, naive.Kind{Loss: loss.Logistic{}}

// methods names those that a test may insist on. The first leaves the choice to the solver.
var methods = map[string]method.Starter{
	"any":          nil,
	"sdca":         sdca.Starter(math.Inf(1)),
	"newton":       newton.Start,
	"sparse":       startSparse,
	"working sets": workingset.Starter(startSparse, workingset.Warm),
}

func startSparse(s method.Setup) (method.Method, error) {
	if datafit.IsKinked(s.Loss) {
		return interior.Start(s)
	}
	return proximal.Start(s)
}

func problemOf(p naive.Problem) Problem {
	source := p.Source()
	return Problem{Source: source, Loss: p.Datafit(), Penalty: p.Penalty(source), Intercept: p.Intercept}
}

// checkAgainstNaive solves p and holds the result to its promises.
func checkAgainstNaive(t *testing.T, p naive.Problem, s Settings) {
	t.Helper()
	problem := problemOf(p)
	s.Tolerance, s.Threads = tolerance, 2
	s.Observe = func(p Progress) error {
		if p.Passes > 1e6 {
			return fmt.Errorf("%s is stuck at a gap of %g", p.Solver, p.Gap)
		}
		return nil
	}
	got, err := Solve(t.Context(), problem, s)
	if errors.Is(err, ErrSeparable) && !problem.Penalty.GivesBound() && p.Optimum() < 1e-6 {
		return
	} else if err != nil {
		t.Fatal(err)
	}
	objective, _ := p.Objective(p.Arrange(problem.Data.Schema(), got.Weights))
	atZero, _ := p.Objective(make([]float64, p.Size()))
	optimum := min(p.Optimum(), objective)
	rounding, floor := 1e-9*math.Abs(optimum)+1e-13*atZero, 1e-8*atZero
	if p.Factors != nil { // the twin's free weights may drift to 1e9, where its own scores round
		rounding *= 100
	}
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
	for _, name := range []string{"sdca", "newton"} {
		t.Run(name, func(t *testing.T) {
			naive.ForEachSeed(t, func(t *testing.T, rng *rand.Rand) {
				p := naive.Small(rng, 0.5)
				p.L2 = math.Pow(10, 1-3.5*rng.Float64())
				checkAgainstNaive(t, p, Settings{only: methods[name]})
			})
		})
	}
}

func TestBadlyScaledProblemsAreCertified(t *testing.T) {
	naive.ForEachSeed(t, func(t *testing.T, rng *rand.Rand) {
		p := naive.Small(rng, 6)
		p.L2 = math.Pow(10, -7*rng.Float64())
		checkAgainstNaive(t, p, Settings{})
	})
}

func TestL1IsCertified(t *testing.T) {
	naive.ForEachSeed(t, func(t *testing.T, rng *rand.Rand) {
		p := naive.Small(rng, naive.Pick(rng, 0.5, 6))
		p.L1, p.L2 = math.Pow(10, -4*rng.Float64()), naive.Pick(rng, 0, math.Pow(10, -7*rng.Float64()))
		checkAgainstNaive(t, p, Settings{only: methods[naive.Pick(rng, "any", "any", "sparse", "working sets")]})
	})
}

func TestNoPenaltyReachesTheOptimum(t *testing.T) {
	naive.ForEachSeed(t, func(t *testing.T, rng *rand.Rand) {
		checkAgainstNaive(t, naive.Small(rng, naive.Pick(rng, 0.5, 6)), Settings{})
	})
}

func TestOffsetsAndSignsAreCertified(t *testing.T) {
	naive.ForEachSeed(t, func(t *testing.T, rng *rand.Rand) {
		for range 3 {
			p := naive.SmallRestricted(rng, naive.Pick(rng, 0.5, 3))
			p.L1, p.L2 = naive.Pick(rng, 0, math.Pow(10, -4*rng.Float64())), naive.Pick(rng, 0, math.Pow(10, -6*rng.Float64()))
			checkAgainstNaive(t, p, Settings{})
		}
	})
}

func TestPenaltyFactorsAreCertified(t *testing.T) {
	naive.ForEachSeed(t, func(t *testing.T, rng *rand.Rand) {
		for _, p := range []naive.Problem{naive.Small(rng, 0.5), naive.Small(rng, 3), naive.SmallRestricted(rng, 0.5)} {
			p.L1, p.L2 = math.Pow(10, -3*rng.Float64()), math.Pow(10, -4*rng.Float64())
			*naive.Pick(rng, &p.L1, &p.L2, new(float64)) = 0
			for range p.Features() {
				p.Factors = append(p.Factors, naive.Pick(rng, 0, 0, 0.01, 1, 30))
			}
			checkAgainstNaive(t, p, Settings{})
		}
	})
}

func TestFreeWeightsAtMostDoubleThePasses(t *testing.T) {
	for _, l := range []naive.Kind{logistic, hinge, {Loss: loss.Squared{}}, {Loss: loss.Logistic{}, Classes: 3}} {
		for _, p := range []naive.Problem{naive.Medium(l, 5000, 40, 1, 0), naive.Medium(l, 2500, 2500, 0.02, 0)} {
			for _, g := range [][2]float64{{1e-2, 0}, {0, 3e-3}} {
				p.L2, p.L1, p.Intercept = g[0], g[1], true
				var results [2]Result
				for k, factors := range [][]float64{nil, append([]float64{0, 0, 0, 5}, slices.Repeat([]float64{1}, p.Features()-4)...)} {
					p.Factors = factors
					results[k], _ = Solve(t.Context(), problemOf(p), Settings{Tolerance: tolerance, Threads: 2})
				}
				if got := results[1]; !got.Converged || got.Passes > 2*results[0].Passes {
					t.Errorf("%v, %d features, %v: %v takes %.0f passes, against %.0f (converged: %v)", l, p.Features(), g, got.Methods, got.Passes, results[0].Passes, got.Converged)
				}
			}
		}
	}
}

// The wide problem has too many features for one Hessian. A bound proves the optimum, so these need no twin.
func TestLargerProblemsWithSignsAreCertified(t *testing.T) {
	for _, l := range naive.Kinds()[1:] {
		for _, p := range []naive.Problem{naive.Medium(l, 3000, 40, 1, 1e-3), naive.Medium(l, 300, 2500, 0.01, 1e-2)} {
			for seed, l1 := range []float64{0, 0, 1e-3} {
				p.L1, p.Offset, p.Signs = l1, nil, nil
				p.Restrict(rand.New(rand.NewPCG(uint64(seed), 1)))
				problem := problemOf(p)
				got, err := Solve(t.Context(), problem, Settings{Tolerance: tolerance, Threads: 2})
				if err != nil {
					t.Fatal(err)
				}
				objective, _ := p.Objective(p.Arrange(problem.Data.Schema(), got.Weights))
				if !got.Converged || !(objective-got.Bound <= 1.01*tolerance*(objective-p.Perfect())) {
					t.Errorf("%v, %d rows, seed %d: %v has the objective %v and the bound %v after %.0f passes", l, len(p.X), seed, got.Methods, objective, got.Bound, got.Passes)
				}
			}
		}
	}
}

// These sizes span several blocks and threads, and reach the sampled and the
// diagonal preconditioners. Each method's bound must hold for the other.
func TestMethodsAgreeOnLargerProblems(t *testing.T) {
	for _, l := range naive.Kinds() {
		for _, p := range []naive.Problem{naive.Medium(l, 5000, 40, 1, 1e-1), naive.Medium(l, 100, 5000, 0.01, 1e-1)} {
			t.Run(fmt.Sprint(l, "-", len(p.X)), func(t *testing.T) {
				agree(t, p, "sdca", "newton")
				p.L1, p.L2 = 3e-3, 0
				if len(p.X) == 100 { // without working sets, this many features would take seconds
					p = naive.Medium(l, 100, 300, 0.1, 0)
					p.L1 = 3e-3
				}
				agree(t, p, "working sets", "sparse")
			})
		}
	}
}

func agree(t *testing.T, p naive.Problem, names ...string) {
	problem := problemOf(p)
	var results []Result
	for _, name := range names {
		got, err := Solve(t.Context(), problem, Settings{Tolerance: tolerance, Threads: 3, only: methods[name]})
		t.Logf("%s, %d rows, λ₁=%g, by %s: %.0f passes to [%v, %v]", p.Loss.Name(), len(p.X), p.L1, name, got.Passes, got.Bound, got.Objective)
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
	for _, l := range []naive.Kind{logistic, naive.Softmax, hinge} {
		p := naive.Medium(l, 2000, 30, 0.3, 1e-3)
		for _, s := range []Settings{
			{},
			{only: methods["sdca"]},
			{only: newton.Start},
			{Plan: &sgd.Plan{Kind: sgd.ASGD, SGD: spec.SGD{Epochs: 4}}},
			{Plan: &sgd.Plan{Kind: sgd.SGD, SGD: spec.SGD{Epochs: 4, Radius: 1}}},
			{Plan: &sgd.Plan{Kind: sgd.SGD, SGD: spec.SGD{Epochs: 4, Batch: 64, Sampling: spec.Shuffled}}},
			{Plan: &sgd.Plan{Kind: sgd.GD, SGD: spec.SGD{Steps: 4}}},
		} {
			checkResuming(t, problemOf(p), s)
		}
		p.L1 = 1e-2
		checkResuming(t, problemOf(p), Settings{only: startSparse})
		checkResuming(t, problemOf(p), Settings{only: methods["working sets"]})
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
			t.Errorf("%v by %v, resumed after epoch %d, ends otherwise (error %v)", problem.Loss, want.Methods, epoch, err)
		}
	}
}

func TestWarmStartSavesPasses(t *testing.T) {
	for _, name := range []string{"sdca", "newton"} {
		problem := problemOf(naive.Medium(logistic, 2000, 30, 0.3, 1e-3))
		settings := Settings{Tolerance: tolerance, Threads: 1, only: methods[name]}
		cold, err := Solve(t.Context(), problem, settings)
		if err != nil {
			t.Fatal(err)
		}
		settings.Start = &cold.Start
		warm, err := Solve(t.Context(), problem, settings)
		if err != nil || !warm.Converged || warm.Passes > cold.Passes/2 {
			t.Errorf("%s: %.1f passes warm and %.1f cold, error %v", name, warm.Passes, cold.Passes, err)
		}
	}
}

func TestCancellation(t *testing.T) {
	for _, name := range []string{"sdca", "newton"} {
		ctx, cancel := context.WithCancel(t.Context())
		epochs := 0
		_, err := Solve(ctx, problemOf(naive.Medium(hinge, 500, 10, 1, 1e-6)), Settings{
			Tolerance: 1e-9, Threads: 2, only: methods[name], Observe: func(Progress) error { epochs++; cancel(); return nil },
		})
		if cancel(); !errors.Is(err, context.Canceled) || epochs != 1 {
			t.Errorf("%s: error %v after %d epochs", name, err, epochs)
		}
	}
}
