package solver

import (
	"errors"
	"testing"

	"github.com/descent/descent/convex"
	"github.com/descent/descent/internal/solver/sgd"
	"github.com/descent/descent/internal/testkit/naive"
	"github.com/descent/descent/loss"
	"github.com/descent/descent/spec"
)

func TestUntunedStepsAreUseful(t *testing.T) {
	for _, l := range naive.Kinds() {
		p := naive.Medium(l, 2000, 20, 0.5, 1e-3)
		problem := problemOf(p)
		best, err := Solve(t.Context(), problem, Settings{Tolerance: tolerance, Threads: 1})
		if err != nil {
			t.Fatal(err)
		}
		atZero, _ := p.Objective(make([]float64, p.Size()))
		for kind, share := range map[sgd.Kind]float64{sgd.GD: 0.25, sgd.SGD: 0.1, sgd.ASGD: 0.02} {
			got, err := Solve(t.Context(), problem, Settings{Plan: &sgd.Plan{Kind: kind}, Threads: 1})
			if left := (got.Objective - best.Objective) / (atZero - best.Objective); err != nil || left > share || got.Bound > best.Objective {
				t.Errorf("%s by %s leaves %.3f of the way, with the bound %v and the error %v", p.Loss.Name(), kind, left, got.Bound, err)
			}
		}
	}
}

func TestASGDOnSeveralThreadsIsRepeatableAndClose(t *testing.T) {
	problem := problemOf(naive.Medium(hinge, 20_000, 150, 1, 1e-3))
	best, err := Solve(t.Context(), problem, Settings{Tolerance: tolerance, Threads: 2})
	if err != nil {
		t.Fatal(err)
	}
	settings := Settings{Plan: &sgd.Plan{Kind: sgd.ASGD, SGD: spec.SGD{Epochs: 8}}, Threads: 2}
	if got, err := Solve(t.Context(), problem, settings); err != nil || got.Objective > 1.02*best.Objective {
		t.Errorf("it reaches %v against %v (error %v)", got.Objective, best.Objective, err)
	}
	checkResuming(t, problem, settings)
}

func TestDivergenceNamesItsIteration(t *testing.T) {
	problem := problemOf(naive.Medium(naive.Kind{Loss: loss.Squared{}}, 200, 5, 1, 0))
	for _, plan := range []sgd.Plan{{Kind: sgd.GD}, {Kind: sgd.SGD}, {Kind: sgd.SGD, SGD: spec.SGD{Batch: 2}}, {Kind: sgd.SGD, SGD: spec.SGD{Batch: 50}}} {
		plan.Step, plan.Steps = convex.Constant(1e3), 5000
		_, err := Solve(t.Context(), problem, Settings{Plan: &plan, Threads: 1})
		if d, ok := errors.AsType[*convex.DivergedError](err); !ok || d.Step > 200 {
			t.Errorf("%+v: got %v", plan, err)
		}
	}
}
