package descent_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/descent/descent"
	"github.com/descent/descent/datafile"
	"github.com/descent/descent/dataset"
	"github.com/descent/descent/loss"
)

func TestWithNoEffectOneTestInTwentyIsSignificant(t *testing.T) {
	const trials = 1500 // which put 3% and 7% over three standard errors from 5%
	for _, c := range []struct {
		name                    string
		loss                    loss.Loss
		units, treated, ofAUnit int
		draw                    func(r *rand.Rand, isTreated bool, shared float64) float64
	}{
		{"unequal spread", loss.Squared{}, 1000, 100, 1, func(r *rand.Rand, isTreated bool, _ float64) float64 {
			return map[bool]float64{true: 3, false: 1}[isTreated] * r.NormFloat64()
		}},
		{"six treated rows", loss.Squared{}, 200, 6, 1, func(r *rand.Rand, isTreated bool, _ float64) float64 {
			return map[bool]float64{true: 3, false: 1}[isTreated] * r.NormFloat64()
		}},
		{"overdispersion", loss.Poisson{}, 400, 200, 1, func(r *rand.Rand, _ bool, _ float64) float64 {
			return distuv.Poisson{Lambda: 5 * r.ExpFloat64(), Src: r}.Rand()
		}},
		{"clusters", loss.Squared{}, 80, 40, 12, func(r *rand.Rand, _ bool, shared float64) float64 { return shared + r.NormFloat64() }},
		{"clusters of two classes", loss.Logistic{}, 80, 40, 12, func(r *rand.Rand, _ bool, shared float64) float64 {
			return math.Floor(r.Float64() + 1/(1+math.Exp(-shared)))
		}},
	} {
		r, significant := rand.New(rand.NewPCG(3, 20)), 0.0
		for range trials {
			var opts dataset.Options
			var groups []string
			x := dataset.Dense[float64]{Rows: c.units * c.ofAUnit, Columns: 1}
			for unit := range c.units {
				shared := r.NormFloat64()
				for range c.ofAUnit {
					x.Values = append(x.Values, map[bool]float64{true: 1}[unit < c.treated])
					opts.Labels, groups = append(opts.Labels, c.draw(r, unit < c.treated, shared)), append(groups, strconv.Itoa(unit))
				}
			}
			data := succeed(dataset.FromMatrix(x, opts))
			if c.ofAUnit > 1 {
				data = succeed(data.Grouped(groups))
			}
			if succeed(train(t, data, descent.Options{Loss: c.loss, Penalty: descent.L2(0), Threads: 1}).Inference()).Estimates[1].PValue < 0.05 {
				significant += 1.0 / trials
			}
		}
		t.Logf("%s: %.3f", c.name, significant)
		expectNear(t, c.name, significant, 0.05, 0.02)
	}
}

// The level drifts, and a promotion with no effect comes and goes in runs of about a fortnight.
func TestRowsThatAreAlikeInTimeAreNotTakenAsIndependent(t *testing.T) {
	const trials = 400
	significant := 0.0
	for seed := range uint64(trials) {
		level, isOn := 0.0, false
		rows := table(seed, "day,promotion,y", 700, func(r *rand.Rand, i int) string {
			level, isOn = 0.9*level+r.NormFloat64(), isOn != (r.IntN(14) == 0)
			return fmt.Sprintf("%s,%t,%.3f", day(i), isOn, level)
		})
		if succeed(train(t, parse(t, rows, datafile.Options{}), descent.Options{Penalty: descent.L2(0)}).Inference()).Estimates[2].PValue < 0.05 {
			significant += 1.0 / trials
		}
	}
	expectNear(t, "the share that are significant", significant, 0.05, 0.035)
}

func TestFrequenciesGiveTheErrorsOfTheWholeTable(t *testing.T) {
	whole := table(1, "site,w,a,x,y", 2000, func(r *rand.Rand, _ int) string {
		a, x := r.IntN(3), r.IntN(4)
		return fmt.Sprintf("s%d,%d,a%d,%d,%d", r.IntN(9), 1+r.IntN(2), a, x, r.IntN(2+a+x))
	})
	for _, l := range []loss.Loss{loss.Squared{}, loss.Poisson{}} {
		for _, c := range []struct {
			read   datafile.Options
			errors descent.Errors
		}{{datafile.Options{}, descent.Classical}, {datafile.Options{Weight: "w"}, descent.Robust}, {datafile.Options{Group: "site"}, ""}} {
			opts := descent.Options{Loss: l, Penalty: descent.L2(0), Errors: c.errors}
			want := succeed(train(t, parse(t, whole, c.read), opts).Inference())
			c.read.Frequency = "n"
			got := succeed(reloaded(t, train(t, parse(t, counted(whole), c.read), opts)).Inference())
			for k, e := range want.Estimates {
				expectNear(t, "the error of "+e.Feature, got.Estimates[k].StandardError, e.StandardError, 1e-4*e.StandardError)
				expectNear(t, "the interval of "+e.Feature, got.Estimates[k].High, e.High, 1e-3*e.StandardError)
			}
		}
	}
}

func TestAColumnOfTwoValuesIsMeasuredFromTheFirst(t *testing.T) {
	for _, ofA := range []int{49, 51} {
		rows := table(1, "arm,y", 100, func(r *rand.Rand, i int) string {
			if i < ofA {
				return fmt.Sprintf("A,%.3f", r.NormFloat64())
			}
			return fmt.Sprintf("B,%.3f", 2+r.NormFloat64())
		})
		e := succeed(train(t, parse(t, rows, datafile.Options{}), descent.Options{Penalty: descent.L2(0)}).Inference()).Estimates[1]
		if e.Feature != "arm=B" || e.Against != "arm=A" || e.Weight < 1 {
			t.Errorf("with %d of A: %+v", ofA, e)
		}
	}
}

func TestAnUnboundedWeightAddsNoImportance(t *testing.T) {
	rows := table(1, "town,x,y", 600, func(r *rand.Rand, i int) string {
		x := r.NormFloat64()
		if i < 12 {
			return fmt.Sprintf("tiny,%.3f,1", x)
		}
		return fmt.Sprintf("t%d,%.3f,%.0f", r.IntN(3), x, math.Floor(r.Float64()+1/(1+math.Exp(-x))))
	})
	m := train(t, parse(t, rows, datafile.Options{}), descent.Options{Penalty: descent.L2(0)})
	expectNear(t, "the importance of the town", effectNamed(t, m, "town").Importance, 0, 0.25)
	expectNear(t, "that of x", effectNamed(t, m, "x").Importance, 1, 0.25)
}
