package descent_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent"
	"github.com/descent/descent/datafile"
	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/testkit/testenv"
	"github.com/descent/descent/loss"
)

func parse(t *testing.T, rows []string, opts datafile.Options) *dataset.Dataset {
	t.Helper()
	data, err := testenv.Read(t, strings.Join(rows, "\n"), opts)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func tune(t *testing.T, data *dataset.Dataset, opts descent.Options, s descent.Search) (*descent.Model, descent.Trial) {
	t.Helper()
	m, fit, err := descent.Tune(t.Context(), data, opts, s)
	if err != nil || !fit.Converged {
		t.Fatalf("%+v, error %v", fit, err)
	}
	return m, fit.Tuning.Curve[fit.Tuning.Best]
}

// Every row has a feature of its own, so a fit that saw a held-out label would get it right.
func TestTuningOnRandomLabelsFindsChance(t *testing.T) {
	const n = 2000
	data := parse(t, generate(n, func(random *rand.Rand, i int) string {
		return fmt.Sprintf("%d %d:1 %d:1", i%2, 1+random.IntN(300), 1000+i)
	}), datafile.Options{})
	for _, s := range []descent.Search{{Metric: "accuracy"}, {Metric: "accuracy", L1: true, Folds: 3}} {
		if _, best := tune(t, data, descent.Options{}, s); math.Abs(best.Mean-0.5) > 3*0.5/math.Sqrt(n) {
			t.Errorf("%+v: accuracy %v", s, best.Mean)
		}
	}
}

// With weights of variance τ² and noise of variance 1, the best ridge is 1/(nτ²).
func TestTuningFindsTheBayesPenalty(t *testing.T) {
	const n, d, tau = 400, 100, 0.1
	prior, w := rand.New(rand.NewPCG(8, 8)), make([]float64, d)
	for j := range w {
		w[j] = tau * prior.NormFloat64()
	}
	rows := generate(5*n, func(random *rand.Rand, _ int) string {
		y, pairs := random.NormFloat64(), ""
		for j := range w {
			x := random.NormFloat64()
			y, pairs = y+w[j]*x, pairs+fmt.Sprintf(" %d:%.4f", j+1, x)
		}
		return fmt.Sprint(y, pairs)
	})
	data := parse(t, rows[:n], datafile.Options{})
	for _, s := range []descent.Search{{}, {Validation: parse(t, rows[n:], datafile.Options{Schema: data.Schema()})}} {
		m, best := tune(t, data, descent.Options{}, s)
		if ratio := best.Lambda * n * tau * tau; ratio < 0.25 || ratio > 4 || m.Fit().L2 != best.Lambda || !(best.Error > 0) {
			t.Errorf("chose %+v", best)
		}
	}
}

func TestARareClassIsNamed(t *testing.T) {
	data := parse(t, strings.Split(strings.Repeat("a 1:1,b 1:2,", 9)+"rare 1:3", ","), datafile.Options{})
	if _, _, err := descent.Tune(t.Context(), data, descent.Options{}, descent.Search{}); err == nil || !strings.Contains(err.Error(), `"rare" has 1 row`) {
		t.Errorf("got %v", err)
	}
}

// The classes are unit normals about 0, 2 and 4, so Bayes's rule gives their probabilities.
func TestCalibratedProbabilitiesAreTheTrueOnes(t *testing.T) {
	for classes := 2; classes <= 3; classes++ {
		data := parse(t, generate(6000, func(random *rand.Rand, i int) string {
			return fmt.Sprintf("%d 1:%v", i%classes, 2*float64(i%classes)+random.NormFloat64())
		}), datafile.Options{})
		m, _, err := descent.Train(t.Context(), data, descent.Options{Loss: loss.SquaredHinge{}, Calibrate: true})
		if err != nil {
			t.Fatal(err)
		}
		for _, x := range []float64{0, 1, 2.5} {
			want := make([]float64, classes)
			for class := range want {
				want[class] = math.Exp(-math.Pow(x-2*float64(class), 2) / 2)
			}
			floats.Scale(1/floats.Sum(want), want)
			if got := predictions(t, m, fmt.Sprint("1:", x))[0].Probabilities; floats.Distance(got, want, math.Inf(1)) > 0.04 {
				t.Errorf("at %v: got %v, want %v", x, got, want)
			}
		}
	}
}

func TestServingAgreesWithFilesFromManyGoroutines(t *testing.T) {
	for _, c := range []struct {
		rows  []string
		opts  datafile.Options
		later []string
		serve func(*descent.Model, *descent.Prediction) error
	}{
		{[]string{"a 1:1 9:2", "b 4:1", "c 9:-1"}, datafile.Options{}, []string{"4:0.3 7:1 9:2"}, func(m *descent.Model, p *descent.Prediction) error {
			return m.PredictSparse(p, []uint32{9, 7, 4}, []float64{2, 1, 0.3})
		}},
		{[]string{"x,c,y", "1,u,a", "2.5,v,b", ",v,a"}, datafile.Options{}, []string{"c,x", "v,1.5"}, func(m *descent.Model, p *descent.Prediction) error {
			return m.PredictRecord(p, map[string]string{"X": "1,5", "c": "V", "extra": ""})
		}},
		{
			[]string{"1 |a x:2 |b c:red", "0 |a x | z"},
			datafile.Options{Cross: [][2]string{{"a", "b"}}, HashBits: 10},
			[]string{"|a x:3 |b c:red | z"},
			func(m *descent.Model, p *descent.Prediction) error {
				return m.PredictRecord(p, map[string]string{"a^x": "3", "b^c": "red", "z": ""})
			},
		},
	} {
		m, _, err := descent.Train(t.Context(), parse(t, c.rows, c.opts), descent.Options{})
		if err != nil {
			t.Fatal(err)
		}
		var serving sync.WaitGroup
		got := make([]descent.Prediction, 8)
		for k := range got {
			serving.Go(func() {
				if err := c.serve(m, &got[k]); err != nil {
					t.Error(err)
				}
			})
		}
		serving.Wait()
		want := predictions(t, m, c.later...)[0]
		for _, served := range got {
			if served.Class != want.Class || !floats.EqualApprox(served.Probabilities, want.Probabilities, 1e-12) {
				t.Errorf("%v: got %+v, want %+v", c.later, served, want)
			}
		}
	}
}

func TestASparseRowAllocatesNothing(t *testing.T) {
	m, _, err := descent.Train(t.Context(), parse(t, []string{"a 1:1", "b 4:1", "c 9:1"}, datafile.Options{}), descent.Options{})
	var p descent.Prediction
	indices, values := []uint32{4, 5}, []float64{1, 2}
	if n := testing.AllocsPerRun(10, func() { err = m.PredictSparse(&p, indices, values) }); n != 0 || err != nil || p.Class != "b" {
		t.Errorf("%v allocations, class %s, error %v", n, p.Class, err)
	}
}
