package methodtest

import (
	"context"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/solver/round"
	"github.com/descent/descent/internal/testkit/naive"
	"github.com/descent/descent/loss"
)

// Cluster deals a problem's rows to some shards in this process. It returns what every
// round must be told, and the means to make one.
func Cluster(ctx context.Context, p naive.Problem, shards int) (round.Ask, func(round.Ask) (*round.Sums, error)) {
	common := round.Ask{
		Loss: p.Loss.Name(), Shape: matrix.Shape{Features: p.Features(), Scores: p.Scores()},
		Intercept: p.Intercept, TotalWeight: floats.Sum(p.Weight),
	}
	sets := make([]*block.Set, shards)
	for k := range sets {
		sets[k] = p.Rows(k*len(p.Y)/shards, (k+1)*len(p.Y)/shards).InBlocks(len(p.Y), block.Home{}).Data
	}
	return common, func(ask round.Ask) (total *round.Sums, err error) {
		for _, rows := range sets {
			sums, err := round.Answer(ctx, rows, ask)
			if err != nil {
				return nil, err
			}
			if total == nil {
				total = sums
			} else {
				total.Add(sums)
			}
		}
		return total, nil
	}
}

// ForEachClusterLoss runs a test on a small weighted problem with each of some smooth losses,
// with an intercept and without.
func ForEachClusterLoss(t *testing.T, test func(t *testing.T, p naive.Problem)) {
	rng := rand.New(rand.NewPCG(6, 6))
	for _, kind := range []naive.Kind{naive.Softmax, {Loss: loss.Logistic{}}, {Loss: loss.Squared{}}, {Loss: loss.SquaredHinge{}}} {
		for _, intercept := range []bool{true, false} {
			p := kind.Random(rng, naive.Shape{Rows: 45, Features: 2, Density: 0.8, Weighted: true})
			p.L2, p.Intercept = 0.02, intercept
			t.Run(kind.String(), func(t *testing.T) { test(t, p) })
		}
	}
}
