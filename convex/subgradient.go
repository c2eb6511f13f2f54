package convex

import (
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
)

// A Function is a convex function with a subgradient oracle.
type Function struct {
	Value func(w []float64) float64
	// Subgradient is given a zeroed g, and sets it to a subgradient at w.
	Subgradient func(g, w []float64)
}

// Max returns the pointwise maximum of convex functions. Its subgradient is
// that of the first one to attain the maximum.
func Max(first Function, others ...Function) Function {
	greatest := func(w []float64) (Function, float64) {
		best, most := first, first.Value(w)
		for _, f := range others {
			if value := f.Value(w); value > most || math.IsNaN(value) {
				best, most = f, value
			}
		}
		return best, most
	}
	return Function{
		Value: func(w []float64) float64 {
			_, most := greatest(w)
			return most
		},
		Subgradient: func(g, w []float64) {
			best, _ := greatest(w)
			best.Subgradient(g, w)
		},
	}
}

// Check tests the definition f(u) ≥ f(w) + ⟨u − w, g⟩ for f's subgradient g at
// w. It tries points u at many distances, along each axis, along g and in random
// directions, and reports the first that refutes it. So an error is proof that g
// is wrong or f is not convex, and nil is only evidence.
func (f Function) Check(w []float64) error {
	value := f.Value(w)
	g := make([]float64, len(w))
	f.Subgradient(g, w)
	if !isSize(length(g)) || !isSize(math.Abs(value)) {
		return fmt.Errorf("the value %v or the subgradient %v is not finite", value, g)
	}
	const (
		randomDirections = 32
		// Distances, relative to 1 + ‖w‖, run from the square root of the rounding error to far away.
		nearest, farthest, growth = 1e-8, 1e4, 4
		// relativeError allows for rounding in the caller's function.
		relativeError = 1e-12
	)
	random := rand.New(rand.NewPCG(0, 0))
	along, u := make([]float64, len(w)), make([]float64, len(w))
	for k := range len(w) + 1 + randomDirections {
		clear(along)
		switch {
		case k < len(w):
			along[k] = 1
		case k == len(w):
			copy(along, g)
		default:
			for j := range along {
				along[j] = random.NormFloat64()
			}
		}
		for size := nearest; size < farthest; size *= growth {
			for _, signed := range []float64{size, -size} {
				floats.AddScaledTo(u, w, signed*(1+length(w)), along)
				plane := value
				for j := range u {
					plane += (u[j] - w[j]) * g[j]
				}
				rounding := relativeError * (math.Abs(value) + math.Abs(plane) + length(g)*(length(w)+length(u)))
				if actual := f.Value(u); actual < plane-rounding {
					return fmt.Errorf("%v is not a subgradient at %v: it puts f(%v) at %v or more, but that is %v", g, w, u, plane, actual)
				}
			}
		}
	}
	return nil
}
