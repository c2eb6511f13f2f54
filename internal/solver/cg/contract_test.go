package cg_test

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/solver/cg"
	"github.com/descent/descent/internal/testkit/naive"
	"github.com/descent/descent/loss"
)

// The shapes lead to an exact factor, to a sampled one, and to the diagonal.
func TestSolvesNewtonsEquations(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, shape := range [][2]int{{30, 4}, {6000, 3}, {20, 300}} {
		for _, intercept := range []bool{true, false} {
			p := naive.Medium(naive.Kind{Loss: loss.Squared{}}, shape[0], shape[1], 0.3, 0.05)
			p.Intercept = intercept
			o := p.InOrder(t.Context())
			system := cg.New(o, 1)
			for range 2 { // the second matrix meets the first one's preconditioner
				// A squared loss with weights h has the Hessian Σ h·xxᵀ/Σh + λI.
				for i := range p.Weight {
					p.Weight[i] = float64(rng.IntN(4))
				}
				h := floats.ScaleTo(make([]float64, len(p.Weight)), 1/floats.Sum(p.Weight), p.Weight)
				for _, part := range system.Curvature {
					h = h[copy(part, h):]
				}
				system.Reset()
				_, gradient := p.Objective(make([]float64, p.Size()))
				_, left := p.Objective(system.Solve(-1, gradient, cg.Goal{Forcing: 1e-10}))
				naive.CheckNear(t, "the gradient after Newton's step", left, make([]float64, p.Size()), 1e-7)
			}
		}
	}
}
