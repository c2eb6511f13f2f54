package descent_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/descent/descent"
	"github.com/descent/descent/dataset"
	"github.com/descent/descent/loss"
)

// BenchmarkStep times one projected, averaged step on rows of 20 nonzeros. The
// unused features are all in one extra row, which a step seldom draws.
func BenchmarkStep(b *testing.B) {
	for _, size := range [][2]int{{1_000, 0}, {10_000, 0}, {100_000, 0}, {1_000_000, 0}, {1_000_000, 10_000}, {1_000_000, 1_000_000}} {
		data := stepData(b, size[0], size[1])
		for _, solver := range []struct {
			name  string
			steps int
			descent.Solver
		}{{"sgd", 4e6, descent.SGD{Steps: 4e6, Radius: 1}}, {"gd", 40, descent.GD{Steps: 40, Radius: 1}}} {
			b.Run(fmt.Sprintf("%s/rows=%d/unused=%d", solver.name, size[0], size[1]), func(b *testing.B) {
				for b.Loop() {
					if _, _, err := descent.Train(b.Context(), data, descent.Options{Loss: loss.Hinge{}, Solver: solver.Solver, Threads: 1}); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*solver.steps), "ns/step")
			})
		}
	}
}

func stepData(b *testing.B, rows, unused int) *dataset.Dataset {
	var builder dataset.Builder
	random := rand.New(rand.NewPCG(1, 1))
	add := func(label float64, first, count, spacing int, value float64) {
		indices, values := make([]uint32, count), make([]float64, count)
		for k := range indices {
			indices[k], values[k] = uint32(first+k*spacing+random.IntN(spacing)), value
		}
		if err := builder.Add(label, indices, values); err != nil {
			b.Fatal(err)
		}
	}
	for i := range rows {
		add(float64(i%2), 1+10*(i%2), 20, 50, 0.25)
	}
	add(0, 2000, unused, 1, 1e-6)
	return builder.Dataset()
}
