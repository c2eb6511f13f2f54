package kernel

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestSelectionsFindTheLargest(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for n := 1; n < 1024; n += 1 + n/8 {
		a, b, diagonal, values := guarded[float64](t, rng, n), guarded[float64](t, rng, n), guarded[float64](t, rng, n), guarded[float64](t, rng, n)
		for k := 1; k < n; k += 3 { // as for members at their limits
			b[k] = math.Inf(1)
		}
		a[0] = -8
		sums, gains := make([]float64, n), make([]float64, n)
		for k := range n {
			sums[k] = -a[k] - b[k]
			gains[k] = math.Pow(max(0, 0.5+sums[k]), 2) / max(1+diagonal[k]-2*values[k], 1e-3)
		}
		if got := LargestGain(0.5, 1, 1e-3, a, b, diagonal, values); !near(gains[got], floats.Max(gains)) {
			t.Errorf("of %d gains, %d is not the largest", n, got)
		}
		a[0], sums[0] = 8, -8-b[0]
		if got := LargestSum(-1, a, b); !near(sums[got], floats.Max(sums)) {
			t.Errorf("of %d sums, %d is not the largest", n, got)
		}
	}
}

func TestExpOfNegativeIsWithinItsRoundings(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for n := range 200 {
		powers, values := make([]float64, n), atPageEdge[float32](t, n)
		for k := range values {
			values[k] = float32(-math.Exp(4 * rng.NormFloat64()))
			powers[k] = math.Exp(float64(values[k]))
		}
		ExpOfNegative(values)
		for k, got := range values {
			if !(math.Abs(float64(got)-powers[k]) <= ExpRoundings*0x1p-24) {
				t.Fatalf("got %v, want %v", got, powers[k])
			}
		}
	}
}
