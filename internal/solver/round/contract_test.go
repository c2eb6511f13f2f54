package round_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/testkit/methodtest"
	"github.com/descent/descent/internal/testkit/naive"
)

func TestShardsAddUpToTheDerivatives(t *testing.T) {
	methodtest.ForEachClusterLoss(t, func(t *testing.T, p naive.Problem) {
		p.L2, p.Intercept = 0, true
		ask, exchange := methodtest.Cluster(t.Context(), p, 3)
		ask.Weights = naive.Normals(rand.New(rand.NewPCG(1, 1)), p.Size())
		ask.Curvature, ask.Dense = true, p.Features()
		sums, err := exchange(ask)
		if err != nil {
			t.Fatal(err)
		}
		value, gradient := p.Objective(ask.Weights)
		naive.CheckNear(t, "the loss", []float64{sums.Loss}, []float64{value}, 1e-13)
		floats.Scale(-1, sums.Combination)
		naive.CheckNear(t, "the gradient", sums.Combination, gradient, 1e-13)

		const step = 1e-7
		k, order := p.Scores(), p.Features()+1
		for at := range gradient {
			moved := slices.Clone(ask.Weights)
			moved[at] += step
			_, ahead := p.Objective(moved)
			var want []float64
			for other := at; other < len(gradient); other += k {
				want = append(want, (ahead[other]-gradient[other])/step)
			}
			row := kernel.PaddedMatrix(sums.Hessians[at%k], order, order).Row(at / k)
			naive.CheckNear(t, "the Hessian", row[at/k:], want, 1e-5)
			naive.CheckNear(t, "its diagonal", sums.Diagonal[at:at+1], want[:1], 1e-5)
		}
	})
}
