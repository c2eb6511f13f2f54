package naive

import (
	"math"
	"math/rand/v2"
	"testing"
)

// Normals returns n draws from the standard normal distribution.
func Normals(rng *rand.Rand, n int) []float64 {
	draws := make([]float64, n)
	for k := range draws {
		draws[k] = rng.NormFloat64()
	}
	return draws
}

// CheckNear fails the test unless two vectors agree to a relative or an absolute tolerance.
func CheckNear(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s has %d elements, want %d", what, len(got), len(want))
	}
	for k := range want {
		if !(math.Abs(got[k]-want[k]) <= tolerance*(1+math.Abs(want[k]))) {
			t.Fatalf("%s: element %d is %v, want %v", what, k, got[k], want[k])
		}
	}
}

// Rows returns the problem that has only the rows in [from, to).
func (p Problem) Rows(from, to int) Problem {
	p.X, p.Y, p.Weight = p.X[from:to], p.Y[from:to], p.Weight[from:to]
	return p
}
