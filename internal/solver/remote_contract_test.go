package solver_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/descent/descent/internal/solver"
	"github.com/descent/descent/internal/solver/round"
	"github.com/descent/descent/internal/testkit/methodtest"
	"github.com/descent/descent/internal/testkit/naive"
	"github.com/descent/descent/loss"
)

const remoteTolerance = 1e-6

// solveOnShards also checks that the result claims nothing false, given an objective that some weights attain.
func solveOnShards(t *testing.T, p naive.Problem, attained float64) solver.Result {
	t.Helper()
	ask, exchange := methodtest.Cluster(t.Context(), p, 3)
	result, err := solver.Remote{Ask: ask, L2: p.L2, Tolerance: remoteTolerance, Round: exchange}.Solve(make([]float64, p.Scores()))
	if err != nil {
		t.Fatal(err)
	}
	if !(result.Bound <= attained*(1+1e-12)) {
		t.Errorf("the bound %v is above %v, which can be attained", result.Bound, attained)
	}
	if value, _ := p.Objective(result.Weights); result.Converged && !(value <= attained*(1+remoteTolerance)) {
		t.Errorf("it claims to have converged at %v, but %v can be attained", value, attained)
	}
	return result
}

func TestRemoteProvesTheOptimum(t *testing.T) {
	methodtest.ForEachClusterLoss(t, func(t *testing.T, p naive.Problem) {
		if result := solveOnShards(t, p, p.Optimum()); !result.Converged {
			t.Errorf("it stopped at %v with the bound %v", result.Objective, result.Bound)
		}
	})
}

// Each row has a start and an end, and its label depends on the seconds between them, which float32 loses.
func TestRemoteIsHonestAboutUnixTimes(t *testing.T) {
	methodtest.ForEachClusterLoss(t, func(t *testing.T, p naive.Problem) {
		const epoch, spread = 1.7e9, 1e6
		if !p.Intercept {
			return
		}
		plain := p // the same scores, from columns that are well behaved
		plain.X, plain.L2 = nil, 0
		rng := rand.New(rand.NewPCG(2, 2))
		for _, x := range p.X {
			start, duration := math.Round(spread*rng.Float64()), math.Round(10*(x[0]+x[1]))
			x[0], x[1] = epoch+start, epoch+start+duration
			plain.X = append(plain.X, []float64{start / spread, duration})
		}
		optimum, _ := plain.Minimise(func(w []float64) (float64, []float64) {
			value, gradient := plain.Objective(w)
			for score := range p.Scores() {
				ofEnd := w[p.Scores()+score]
				ofStart := w[score]/spread - ofEnd
				value += p.L2 / 2 * (ofStart*ofStart + ofEnd*ofEnd)
				gradient[score] += p.L2 * ofStart / spread
				gradient[p.Scores()+score] += p.L2 * (ofEnd - ofStart)
			}
			return value, gradient
		})
		result := solveOnShards(t, p, optimum)
		if !result.Converged && len(result.Collinear) == 0 {
			t.Error("it did not converge, and blames no feature")
		}
	})
}

func TestRemoteReturnsTheFailureOfAnyRound(t *testing.T) {
	p := naive.Medium(naive.Kind{Loss: loss.Logistic{}}, 30, 2, 1, 0.1)
	ask, exchange := methodtest.Cluster(t.Context(), p, 2)
	lost := errors.New("a shard was lost")
	for failing := 1; ; failing++ {
		rounds := 0
		remote := solver.Remote{Ask: ask, L2: p.L2, Tolerance: remoteTolerance, Round: func(ask round.Ask) (*round.Sums, error) {
			rounds++
			if rounds == failing {
				return nil, lost
			}
			return exchange(ask)
		}}
		_, err := remote.Solve([]float64{0})
		if rounds < failing {
			return
		}
		if !errors.Is(err, lost) {
			t.Fatalf("round %d failed, and the error is %v", failing, err)
		}
	}
}
