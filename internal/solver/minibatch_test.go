package solver

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/matrix/stochastic"
	"github.com/descent/descent/internal/penalty"
	"github.com/descent/descent/internal/solver/datafit"
	"github.com/descent/descent/internal/solver/newton"
	"github.com/descent/descent/internal/solver/sdca"
	"github.com/descent/descent/internal/solver/sgd"
	"github.com/descent/descent/loss"
	"github.com/descent/descent/spec"
)

// longSparseRows returns enough rows, with little enough in common, for mini-batches on three
// threads. Every other block has only ones, and a few rows are empty.
func longSparseRows(ordered bool) matrix.Source {
	const rows, rowsPerBlock, fields, levels = 4000, 500, 200, 100
	random := rand.New(rand.NewPCG(3, 4))
	var raw []block.Raw
	var builder block.Builder
	for i := range rows {
		score := random.NormFloat64()
		for place := 0; place < fields && i%1000 != 7; place++ {
			field, value := place, 1.0
			if !ordered {
				field = (place + i) % fields
			}
			if len(raw)%2 == 0 {
				value += random.Float64()
			}
			index := 1 + field*levels + int(levels*math.Pow(random.Float64(), 1.3))
			builder.Add(uint32(index), value)
			score += value * math.Sin(float64(index))
		}
		builder.EndRow(math.Copysign(1, score), 1, builder.Rows())
		if builder.Rows() == rowsPerBlock {
			raw = append(raw, builder.Raw(block.Allocator{}))
		}
	}
	blocks, schema, err := block.Number(raw, feature.Coding{}, block.Home{}, 1)
	if err != nil {
		panic(err)
	}
	return matrix.Source{Data: block.NewSet(blocks, schema, nil), Target: func(label float64) float64 { return label }}
}

func longSparseProblem(source matrix.Source, l loss.Loss) Problem {
	return Problem{Source: source, Loss: datafit.Of(l), Penalty: penalty.New(0.02, 0), Intercept: true}
}

func solveOrFail(t *testing.T, p Problem, s Settings) Result {
	t.Helper()
	result, err := Solve(t.Context(), p, s)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestOnlyOrderedRowsWithLittleInCommonAreShared(t *testing.T) {
	for ordered, want := range map[bool]int{true: 3, false: 1} {
		x := matrix.New(t.Context(), longSparseRows(ordered), 1, 16)
		batches, _ := stochastic.PlanMiniBatches(x, x.NewPerRow(1), 1, func(stochastic.Example) float64 { return 1 })
		if batches == nil || batches.Threads() != want {
			t.Errorf("ordered is %v, and the mini-batches are not for %d threads", ordered, want)
		}
		if batches, _ := stochastic.PlanMiniBatches(x, x.NewPerRow(1), 1, func(stochastic.Example) float64 { return 30 }); batches != nil {
			t.Error("steps that interfere are taken in mini-batches")
		}
	}
}

func TestMiniBatchesGiveTheSameBytesOnAnyProcessorsAndWhenResumed(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	source, dualAscent := longSparseRows(true), sdca.Starter(math.Inf(1))
	for name, c := range map[string]struct {
		loss.Loss
		Settings
	}{
		"hinge":   {loss.Hinge{}, Settings{Tolerance: 1e-3, only: dualAscent}},
		"float64": {loss.Logistic{}, Settings{Tolerance: 5e-7, only: dualAscent}},
		"asgd":    {loss.Logistic{}, Settings{Plan: &sgd.Plan{Kind: sgd.ASGD, SGD: spec.SGD{Steps: 38_000}}}},
	} {
		t.Run(name, func(t *testing.T) {
			problem, settings := longSparseProblem(source, c.Loss), c.Settings
			settings.Threads = 3
			var saved bytes.Buffer
			saving := settings
			saving.Observe = func(p Progress) error {
				if saved.Len() > 0 {
					return nil
				}
				return p.Save(&saved)
			}
			runtime.GOMAXPROCS(3)
			first := solveOrFail(t, problem, saving)
			if settings.Plan == nil && !first.Converged || first.Objective > 1.02*first.Bound {
				t.Errorf("the objective is %v, and the bound %v", first.Objective, first.Bound)
			}

			runtime.GOMAXPROCS(1)
			if alone := solveOrFail(t, problem, settings); !slices.Equal(alone.Weights, first.Weights) {
				t.Error("on one processor it ends elsewhere")
			}
			runtime.GOMAXPROCS(2)
			settings.Resume = bufio.NewReader(&saved)
			if resumed := solveOrFail(t, problem, settings); !slices.Equal(resumed.Weights, first.Weights) {
				t.Error("resumed on two processors, it ends elsewhere")
			}
		})
	}
}

// Newton's method on one thread uses neither the shares nor float32 weights.
func TestMiniBatchesBracketTheOptimumOfNewtonsMethod(t *testing.T) {
	problem := longSparseProblem(longSparseRows(true), loss.Squared{})
	best := solveOrFail(t, problem, Settings{Tolerance: 1e-6, Threads: 1, only: newton.Start})
	got := solveOrFail(t, problem, Settings{Tolerance: 1e-4, Threads: 2, only: sdca.Starter(math.Inf(1))})
	if got.Bound > best.Objective || got.Objective < best.Bound || got.Objective > (1+1e-4)*best.Objective {
		t.Errorf("it brackets the optimum %v by %v and %v", best.Objective, got.Bound, got.Objective)
	}
}

func TestMiniBatchesCanBeCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	settings := Settings{Threads: 2, Plan: &sgd.Plan{Kind: sgd.ASGD, SGD: spec.SGD{Epochs: 1e6}}, Observe: func(Progress) error {
		go cancel()
		return nil
	}}
	if _, err := Solve(ctx, longSparseProblem(longSparseRows(true), loss.Logistic{}), settings); !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}
}
