package solver

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/descent/descent/internal/testkit/naive"
)

// followPath fits a problem at falling penalties, and calls visit with each one's weights.
func followPath(t *testing.T, p naive.Problem, ofL1, keepsRows bool, tolerance float64, visit func(p naive.Problem, weights []float64)) {
	t.Helper()
	path := Path{KeepsRows: keepsRows}
	for step := range 6 {
		p.L2, p.L1 = 0.1*math.Pow(10, -float64(step)/2), 0
		if ofL1 {
			p.L2, p.L1 = 0, p.L2
		}
		problem := problemOf(p)
		got, err := path.Fit(t.Context(), problem, Settings{Tolerance: tolerance, Threads: 2})
		if err != nil {
			t.Fatal(err)
		}
		visit(p, p.Arrange(problem.Data.Schema(), got.Weights))
	}
}

// A path proves nothing, so it is held to a few times its tolerance, above a certified bound.
func TestAPathStaysNearTheOptima(t *testing.T) {
	const tolerance, slack = 1e-3, 10
	for _, kind := range naive.Kinds() {
		for _, ofL1 := range []bool{false, true} {
			t.Run(fmt.Sprintf("%v, L1 %v", kind, ofL1), func(t *testing.T) {
				for _, keepsRows := range []bool{false, true} {
					followPath(t, naive.Medium(kind, 300, 20, 0.5, 0), ofL1, keepsRows, tolerance, func(p naive.Problem, weights []float64) {
						exact, err := Solve(t.Context(), problemOf(p), Settings{Tolerance: 1e-6, Threads: 1})
						objective, _ := p.Objective(weights)
						if excess := (objective - exact.Bound) / (exact.Bound - p.Perfect()); err != nil || !(excess <= slack*tolerance) {
							t.Errorf("λ = %g, λ₁ = %g, rows kept %v: the excess is %g, error %v", p.L2, p.L1, keepsRows, excess, err)
						}
					})
				}
			})
		}
	}
}

func TestAWidePathStaysNearTheOptimaAndRepeats(t *testing.T) {
	const tolerance, slack = 1e-3, 10
	wide := naive.Medium(logistic, 300, 2500, 0.02, 0)
	for _, ofL1 := range []bool{false, true} {
		var first, second []float64
		followPath(t, wide, ofL1, true, tolerance, func(p naive.Problem, weights []float64) {
			first = append(first, weights...)
			exact, err := Solve(t.Context(), problemOf(p), Settings{Tolerance: 1e-5, Threads: 1})
			objective, _ := p.Objective(weights)
			if excess := objective/exact.Bound - 1; err != nil || !(excess <= slack*tolerance) {
				t.Errorf("λ = %g, λ₁ = %g: the excess is %g, error %v", p.L2, p.L1, excess, err)
			}
		})
		followPath(t, wide, ofL1, true, tolerance, func(_ naive.Problem, weights []float64) { second = append(second, weights...) })
		if !slices.Equal(first, second) {
			t.Errorf("L1 %v: two runs differ", ofL1)
		}
	}
}

func TestAPathThatKeepsItsRowsHeedsEachFitsContext(t *testing.T) {
	problem, settings := problemOf(naive.Medium(logistic, 100, 5, 1, 0.1)), Settings{Tolerance: 1e-3, Threads: 1}
	path := Path{KeepsRows: true}
	if _, err := path.Fit(t.Context(), problem, settings); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := path.Fit(ctx, problem, settings); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled fit gave %v", err)
	}
}
