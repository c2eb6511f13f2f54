package linalg

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/kernel"
)

// Past a singular matrix's rank, all that is left to factor is rounding. Whether that
// grows is a matter of luck, so one matrix on one processor shows little.
func TestSingularMatricesFactorWhateverTheRounding(t *testing.T) {
	const trials = 40
	rng := rand.New(rand.NewPCG(2, 2))
	for _, shape := range [][2]int{{3, 20}, {10, 60}, {40, 150}} {
		rank, n := shape[0], shape[1]
		failures := 0
		for range trials {
			x := kernel.NewMatrix(rank, n)
			for i := range x.Data {
				x.Data[i] = rng.NormFloat64()
			}
			gramTimes := func(v []float64) []float64 {
				product := make([]float64, n)
				for i := range rank {
					floats.AddScaled(product, floats.Dot(x.Row(i), v), x.Row(i))
				}
				return product
			}
			a := kernel.NewMatrix(n, n)
			AddGram(a, x, x, 1)
			Factor(a, 1)
			want := gramTimes(x.Row(0))
			solution := slices.Clone(want)
			Solve(a, solution)
			if !(floats.Distance(gramTimes(solution), want, 2) < 1e-10*floats.Norm(want, 2)) {
				failures++
			}
		}
		if failures > 0 {
			t.Errorf("rank %d of %d: %d of %d solutions are wrong", rank, n, failures, trials)
		}
	}
}
