package lbfgs_test

import (
	"testing"

	"github.com/descent/descent/internal/penalty"
	"github.com/descent/descent/internal/solver/lbfgs"
	"github.com/descent/descent/internal/solver/method"
	"github.com/descent/descent/internal/solver/round"
	"github.com/descent/descent/internal/testkit/methodtest"
	"github.com/descent/descent/internal/testkit/naive"
)

func TestReachesTheOptimumWithAnyPreconditioner(t *testing.T) {
	methodtest.ForEachClusterLoss(t, func(t *testing.T, p naive.Problem) {
		const goal, mostEpochs = 1e-9, 60
		optimum := p.Optimum()
		ask, exchange := methodtest.Cluster(t.Context(), p, 2)
		for ask.Dense = 0; ask.Dense <= p.Features(); ask.Dense++ {
			w := make([]float64, p.Size())
			m, err := lbfgs.Rounds{Ask: ask, Penalty: penalty.New(p.L2, 0), Make: func(w []float64, curvature bool) (*round.Sums, error) {
				ask.Weights, ask.Curvature = w, curvature
				return exchange(ask)
			}}.Start(w, func(float64) float64 { return goal })
			var forecast method.Forecast
			for epoch := 0; err == nil && !forecast.Check && epoch < mostEpochs; epoch++ {
				forecast, err = m.Epoch()
			}
			if value, _ := p.Objective(w); err != nil || !forecast.Check || !(value-optimum <= 10*goal) {
				t.Errorf("with %d dense features it is %g above the optimum: %+v, %v", ask.Dense, value-optimum, forecast, err)
			}
		}
	})
}
