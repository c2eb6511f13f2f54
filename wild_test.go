package descent_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/descent/descent"
	"github.com/descent/descent/datafile"
	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/testkit/naive"
	"github.com/descent/descent/loss"
)

// correlatedRows have targets with a noise of 1, about a sum whose spread is 20.
func correlatedRows(rows int) (dataset.Dense[float64], []float64) {
	const columns = 20
	r := rand.New(rand.NewPCG(1, 20))
	x, targets := dataset.Dense[float64]{Rows: rows, Columns: columns}, make([]float64, rows)
	for i := range targets {
		shared := r.NormFloat64()
		for _, own := range naive.Normals(r, columns) {
			x.Values = append(x.Values, shared+0.3*own)
			targets[i] += shared + 0.3*own
		}
		targets[i] += r.NormFloat64()
	}
	return x, targets
}

// Beyond its prediction, a target's size makes no difference to these losses' optimum.
func TestAWildTargetDoesNotLoosenARobustFit(t *testing.T) {
	x, targets := correlatedRows(5000)
	with := func(wild float64, rows int) *dataset.Dataset {
		labels := slices.Clone(targets)
		for i := range rows {
			labels[i] = wild
		}
		return succeed(dataset.FromMatrix(x, dataset.Options{Labels: labels}))
	}
	for _, l := range []loss.Loss{loss.Absolute{}, loss.Huber{Delta: 1}, loss.Quantile{Tau: 0.8}, loss.EpsilonInsensitive{Tube: 0.5}} {
		for _, c := range []struct {
			wild    float64
			rows    int
			penalty descent.Penalty
		}{{1e12, 1, descent.L2(1e-5)}, {1e6, 50, descent.L2(1e-5)}, {-1e100, 2, descent.L1(1e-4)}, {1e12, 1, descent.L2(0)}} {
			tame := with(math.Copysign(150, c.wild), c.rows)
			best := train(t, tame, descent.Options{Loss: l, Penalty: c.penalty, Tolerance: 1e-8})
			m := train(t, with(c.wild, c.rows), descent.Options{Loss: l, Penalty: c.penalty})
			want, worst := predict(t, best, tame), 0.0
			for i, p := range predict(t, m, tame) {
				worst = max(worst, math.Abs(p.Value-want[i].Value))
			}
			what := fmt.Sprintf("%s with %v: ", l.Name(), c)
			expectNear(t, what+"the worst prediction's error", worst, 0, 0.15)

			// The optimum is the tame one's, and what the wild rows lose besides.
			optimum := best.Fit().Objective
			for i := range c.rows {
				optimum += (l.Value(c.wild, want[i].Value) - l.Value(math.Copysign(150, c.wild), want[i].Value)) / float64(x.Rows)
			}
			fit := m.Fit()
			expectNear(t, what+"the objective", fit.Objective, optimum, 1e-4*optimum)
			if bound := fit.LowerBound; bound != nil && (*bound > optimum || *bound < (1-1e-4)*optimum) {
				t.Errorf("%sthe bound is %v, and the optimum %v", what, *bound, optimum)
			}
		}
	}
}

func TestAFarTargetThatTheFeaturesExplainIsFitted(t *testing.T) {
	rows := generate(500, func(r *rand.Rand, i int) string {
		x := r.NormFloat64()
		if i == 0 {
			x = 1e7
		}
		return fmt.Sprintf("%v 1:%v", 3*x+0.1*r.NormFloat64(), x)
	})
	m := train(t, parse(t, rows, datafile.Options{}), descent.Options{Loss: loss.Absolute{}})
	expectNear(t, "the slope", weight(m, "1"), 3, 1e-4)
}

func TestAWildTargetDoesNotMisleadASearch(t *testing.T) {
	x, targets := correlatedRows(2000)
	clean := succeed(dataset.FromMatrix(x, dataset.Options{Labels: slices.Clone(targets)}))
	targets[0] = 1e18
	m, best := tune(t, succeed(dataset.FromMatrix(x, dataset.Options{Labels: targets})), descent.Options{Loss: loss.Absolute{}}, descent.Search{})
	expectNear(t, "the error on the other rows", evaluate(t, m, clean)["mae"], math.Sqrt(2/math.Pi), 0.05)
	expectNear(t, "the held-out error", best.Mean, 1e18/2000, 1e9)
}

func TestWeightsThatAreSharesDoNotStrengthenTheDefaultPenalty(t *testing.T) {
	weighted := func(weight float64) []string {
		return table(1, "w,x,note,y", 1000, func(r *rand.Rand, _ int) string {
			x, good := r.NormFloat64(), r.IntN(2)
			return fmt.Sprintf("%v,%.3f,a %s day %d,%.3f", weight, x, []string{"bad", "good"}[good], r.IntN(400), 3*x+float64(good)+r.NormFloat64())
		})
	}
	shares, ones := parse(t, weighted(0.001), datafile.Options{Weight: "w"}), parse(t, weighted(1), datafile.Options{Weight: "w"})
	m, want := train(t, shares, descent.Options{}), train(t, ones, descent.Options{})
	expectNear(t, "the slope", weight(m, "x"), 3, 0.1)
	expectNear(t, "the objective", m.Fit().Objective, want.Fit().Objective, 1e-4)
	expectNear(t, "λ under C", train(t, shares, descent.Options{Penalty: descent.C(1)}).Fit().L2, 1, 1e-9)
	expectNear(t, "λ of copies", train(t, parse(t, weighted(2), datafile.Options{Weight: "w"}), descent.Options{}).Fit().L2, 1.0/2000, 1e-12)
}

func TestAWildCellSeparatesNothing(t *testing.T) {
	rng, x := rand.New(rand.NewPCG(1, 2)), dataset.Dense[float64]{Rows: 120_000, Columns: 1}
	var y []float64
	for i := range x.Rows {
		x.Values = append(x.Values, rng.NormFloat64())
		y = append(y, math.Copysign(1, x.Values[i]+4*rng.NormFloat64()))
	}
	x.Values[7], y[7] = 1e7, 1
	if train(t, succeed(dataset.FromMatrix(x, dataset.Options{Labels: y})), descent.Options{Penalty: descent.L2(0)}).Fit().Receding {
		t.Error("the weight is said to have no finite optimum")
	}
}
