package certificate_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/solver/certificate"
	"github.com/descent/descent/internal/solver/datafit"
	"github.com/descent/descent/internal/solver/objective"
	"github.com/descent/descent/internal/testkit/naive"
	"github.com/descent/descent/loss"
)

// certify takes the dual point a = −ℓ′ at the scores of w plus some noise.
func certify(o *objective.Objective, w []float64, rng *rand.Rand, noise, goal float64) certificate.Certificate {
	scores, alpha := o.X.NewPerRow(o.X.Scores), o.X.NewPerRow(o.X.Scores)
	o.X.Score(scores, w)
	for _, part := range scores {
		floats.AddScaled(part, noise, naive.Normals(rng, len(part)))
	}
	o.SetAlpha(alpha, scores)
	return certificate.NewLocal(o, scores).Certify(w, alpha, func(float64) float64 { return goal })
}

func TestBoundHoldsForAnyDualPoint(t *testing.T) {
	naive.ForSomeSeeds(t, 2, func(t *testing.T, rng *rand.Rand) {
		p := naive.Pick(rng, naive.Small, naive.SmallRestricted)(rng, 0)
		p.L2, p.L1 = naive.Pick(rng, 0.01, 1), naive.Pick(rng, 0, 0.05)
		if p.L1 > 0 && rng.IntN(2) == 0 {
			p.L2 = 0
		}
		o := p.InOrder(t.Context())
		optimum, w := p.Minimise(p.Objective)
		o.FixIntercepts(w)
		for _, noise := range []float64{0, 1e-3, 0.1, 3} {
			c := certify(o, w, rng, noise, 1e-9)
			if !(c.Bound <= optimum+1e-12*(1+math.Abs(optimum))) {
				t.Errorf("with noise %v the bound %v is above the optimum %v", noise, c.Bound, optimum)
			}
			if noise == 0 && p.L1 == 0 && !datafit.IsKinked(o.Loss) && !(c.Gap() <= 1e-7) {
				t.Errorf("the gap at the optimum is %v", c.Gap())
			}
		}
	})
}

// The weights and the dual point are the optimum of the rounded rows, whose own gap is about 0.
// So only the allowance for rounding can make the certificate true of the rows as they were read.
func TestRoundedRowsAreCertifiedAsTheyWereRead(t *testing.T) {
	naive.ForSomeSeeds(t, 8, func(t *testing.T, rng *rand.Rand) {
		kind := naive.Pick(rng, naive.Softmax, naive.Kind{Loss: loss.Squared{}}, naive.Kind{Loss: loss.Logistic{}})
		p := kind.Random(rng, naive.Shape{Rows: 12, Features: 2, Density: 1})
		p.L2, p.Intercept = 0.1, true
		w := p.Minimiser()
		for _, x := range p.X {
			for j := range x {
				x[j] *= 1 + (rng.Float64()-0.5)*0x1p-24 // too little to change its float32
			}
		}
		o := p.InOrder(t.Context())
		if !o.X.IsRounded() {
			t.Fatal("nothing was rounded")
		}
		value, _ := p.Objective(w)
		optimum := p.Optimum()
		for _, goal := range []float64{1, 1e-10} { // the rough allowance, and the tight one
			c := certify(o, w, rng, 0, goal)
			if !(c.Bound <= optimum && value <= c.Objective+c.Slack && c.Gap() < 1e-5) {
				t.Errorf("[%v, %v] is not a close bracket of [%v, %v]", c.Bound, c.Objective+c.Slack, optimum, value)
			}
		}
	})
}
