package linalg

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/kernel"
)

// With A = XᵀX and b = A·x for some x, the solution must give b back, even if A
// is singular.
func TestFactorAndSolve(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, shape := range [][2]int{{3, 1}, {20, 13}, {90, 48}, {300, 149}, {10, 60}} {
		rows, n := shape[0], shape[1]
		x := kernel.NewMatrix(rows, n)
		for i := range x.Data {
			x.Data[i] = rng.NormFloat64()
		}
		times := func(v []float64) []float64 {
			product := make([]float64, n)
			for i := range rows {
				floats.AddScaled(product, floats.Dot(x.Row(i), v), x.Row(i))
			}
			return product
		}
		a := kernel.NewMatrix(n, n)
		AddGram(a, x, x, 3)
		Factor(a, 3)
		solution := times(x.Row(0))
		Solve(a, solution)
		want := times(x.Row(0))
		if miss := floats.Distance(times(solution), want, math.Inf(1)); !(miss < 1e-8*floats.Norm(want, 2)) {
			t.Errorf("%d×%d: the residual is %v", rows, n, miss)
		}
	}
}
