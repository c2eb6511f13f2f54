package descent_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/descent/descent"
	"github.com/descent/descent/datafile"
	"github.com/descent/descent/loss"
)

// tableOf returns rows of uniform numbers x0, x1, … from −1 to 1, with a target y.
func tableOf(seed uint64, rows, columns int, target func(x []float64, random *rand.Rand) any) []string {
	random, x := rand.New(rand.NewPCG(seed, 7)), make([]float64, columns)
	lines := []string{"y"}
	for j := range x {
		lines[0] += fmt.Sprint(",x", j)
	}
	for range rows {
		var cells strings.Builder
		for j := range x {
			x[j] = math.Round(2000*random.Float64()-1000) / 1000
			fmt.Fprint(&cells, ",", x[j])
		}
		lines = append(lines, fmt.Sprint(target(x, random), cells.String()))
	}
	return lines
}

func effectsOfKind(m *descent.Model, kind string) (names []string) {
	for _, e := range m.Effects() {
		if e.Kind == kind {
			names = append(names, e.Name)
		}
	}
	return names
}

func effectNamed(t *testing.T, m *descent.Model, name string) descent.Effect {
	t.Helper()
	effects := m.Effects()
	at := slices.IndexFunc(effects, func(e descent.Effect) bool { return e.Name == name })
	if at < 0 {
		t.Fatalf("there is no effect of %s", name)
	}
	return effects[at]
}

func TestTuningKeepsNoExpansionOfNoiseOrOfALine(t *testing.T) {
	for seed := range uint64(6) {
		rows := 300 << (seed % 3 * 2)
		for _, c := range []struct {
			target func(x []float64, random *rand.Rand) any
			best   float64
		}{
			{func(_ []float64, r *rand.Rand) any { return r.IntN(2) == 0 }, math.Ln2},
			{func(_ []float64, r *rand.Rand) any { return r.NormFloat64() }, 1},
			{func(x []float64, r *rand.Rand) any { return 3*x[0] - 2*x[1] + r.NormFloat64() }, 1},
		} {
			m, best := tune(t, parse(t, tableOf(seed, rows, 8, c.target), datafile.Options{}), descent.Options{}, descent.Search{})
			if kept := slices.Concat(effectsOfKind(m, "curve"), effectsOfKind(m, "pair")); kept != nil {
				t.Errorf("seed %d: kept %v", seed, kept)
			}
			expectNear(t, "the held-out loss", best.Mean, c.best, 3/math.Sqrt(2*float64(rows)))
		}
	}
}

// Pairs that were picked with the held-out rows would seem to predict them.
func TestPairsOfNoiseGainNothingOnHeldOutRows(t *testing.T) {
	gain := 0.0
	for seed := range uint64(4) {
		rows := tableOf(seed, 200, 30, func(_ []float64, r *rand.Rand) any { return r.NormFloat64() })
		m, _ := tune(t, parse(t, rows, datafile.Options{Expand: []string{"pairs"}}), descent.Options{}, descent.Search{})
		trial := m.Fit().Tuning.Expansions[0]
		if !trial.Kept || effectsOfKind(m, "pair") == nil {
			t.Errorf("named pairs were left out: %+v", trial)
		}
		gain += (trial.Before - trial.After) / 4
	}
	if gain > 0.003 {
		t.Errorf("the held-out error fell by %v", gain)
	}
}

func TestTuningFindsAKnownCurveAndPair(t *testing.T) {
	const noise = 0.3
	for _, columns := range []int{6, 120} { // the wider has too many pairs to evaluate, and its own two do nothing alone
		rows := tableOf(1, 3000, columns, func(x []float64, r *rand.Rand) any {
			return math.Sin(4*x[0]) + x[1] + 2*x[columns-2]*x[columns-1] + noise*r.NormFloat64()
		})
		m, best := tune(t, parse(t, rows, datafile.Options{}), descent.Options{}, descent.Search{})
		m = reloaded(t, m)
		expectNear(t, "the held-out error", best.Mean, noise, 0.15*noise)

		curve := effectNamed(t, m, "x0")
		for node, x := range curve.Axes[0].Numbers {
			expectNear(t, "the curve", curve.Values[0][node], math.Sin(4*x), 0.2)
		}
		expectNear(t, "its importance", curve.Importance, math.Sqrt(0.5-math.Sin(8)/16), 0.03)
		name := fmt.Sprintf("x%d*x%d", columns-2, columns-1)
		pair := effectNamed(t, m, name)
		expectNear(t, "the pair's importance", pair.Importance, 2.0/3, 0.05)
		for cell, value := range pair.Values[0] {
			a, b := pair.Axes[0].Numbers, pair.Axes[1].Numbers
			expectNear(t, "the pair", value, 2*a[cell/len(b)]*b[cell%len(b)], 0.45)
		}
		if pairs := effectsOfKind(m, "pair"); pairs[0] != name || len(pairs) > 2 {
			t.Errorf("the pairs are %v", pairs)
		}
	}
}

func TestTuningFindsTheHourAndTheWeekday(t *testing.T) {
	start := time.Date(2023, 3, 1, 0, 0, 0, 0, time.UTC)
	rows := append([]string{"when,y"}, generate(3000, func(random *rand.Rand, i int) string {
		when, y := start.Add(time.Duration(i)*time.Hour), random.NormFloat64()/10
		if when.Hour() == 17 {
			y += 5
		}
		if when.Weekday() == time.Sunday {
			y -= 2
		}
		return fmt.Sprint(when.Format(time.DateTime), ",", y)
	})...)
	m, _ := tune(t, parse(t, rows, datafile.Options{}), descent.Options{}, descent.Search{})
	for when, want := range map[string]float64{"2023-08-06 17:00": 3, "2023-08-07 17:59": 5, "2023-08-06": -2, "2023-08-08": 0, "": 5.0/24 - 2.0/7} {
		var p descent.Prediction
		if err := m.PredictRecord(&p, map[string]string{"when": when}); err != nil {
			t.Fatal(err)
		}
		expectNear(t, when, p.Value, want, 0.15)
	}
}

// awkward has heavy tails, ties, three values, gaps, days with no time, thousands of categories and text.
func awkward(rows int) []string {
	return append([]string{"tail,ties,three,gaps,day,many,words,one,y"}, generate(rows, func(r *rand.Rand, i int) string {
		tail, ties, three, many := math.Exp(8*r.NormFloat64()), max(0, r.IntN(300)-280), r.IntN(3), min(r.IntN(3000), r.IntN(3000))
		gap := []string{"", fmt.Sprint(r.Float64())}[min(1, r.IntN(5))]
		y := math.Atan(tail) + float64(three%2*(1+many%2)) + math.Sqrt(float64(ties)) + r.NormFloat64()/5
		day := time.Date(2020, 1, 1+r.IntN(900), 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
		return fmt.Sprintf("%g,%d,%d,%s,%s,k%d,it was word%d and word%d,1,%g", tail, ties, three, gap, day, many, i%50, r.IntN(40), y)
	})...)
}

func TestAwkwardColumnsExpandToASmallCertifiedModel(t *testing.T) {
	rows := awkward(4000)
	for _, opts := range []descent.Options{{}, {NoIntercept: true}, {Penalty: descent.L1(1e-3)}, {Loss: loss.Huber{}}} {
		read := datafile.Options{Expand: []string{"all"}, Cross: [][2]string{{"three", "gaps"}}}
		data := parse(t, rows, read)
		m := train(t, data, opts)
		stored := reloaded(t, m)
		if fit := m.Fit(); !fit.Converged || fit.Features > 8000 || slices.Contains(effectsOfKind(m, "calendar"), "day (hour)") {
			t.Errorf("%+v: %d features, converged %v, %v", opts, fit.Features, fit.Converged, effectsOfKind(m, "calendar"))
		}
		if r2 := evaluate(t, m, data)["r2"]; r2 < 0.85 {
			t.Errorf("%+v: R² is %v", opts, r2)
		}

		// Rows that were expanded in memory, rows read for the model, and single records all agree.
		reread := predict(t, stored, parse(t, rows, datafile.Options{Schema: stored.Schema()}))
		expectSameScores(t, predict(t, stored, data), reread, 1e-5)
		names, p := strings.Split(rows[0], ","), descent.Prediction{}
		for i, row := range rows[1:100] {
			record := map[string]string{}
			for k, cell := range strings.Split(row, ",") {
				record[names[k]] = cell
			}
			if err := stored.PredictRecord(&p, record); err != nil {
				t.Fatal(err)
			}
			expectNear(t, "a record's prediction", p.Value, reread[i].Value, 1e-5)
		}
	}
}

func TestKnotsDependOnNeitherTheOrderNorTheThreads(t *testing.T) {
	rows := append([]string{"x,y"}, generate(60_000, func(r *rand.Rand, _ int) string { return fmt.Sprint(math.Exp(r.NormFloat64()), ",", r.Float64()) })...)
	knots := func(threads int) []float64 {
		data := parse(t, rows, datafile.Options{Expand: []string{"curves"}, Threads: threads})
		return effectNamed(t, train(t, data, descent.Options{}), "x").Axes[0].Numbers
	}
	first := knots(1)
	slices.Sort(rows[1:])
	if sorted := knots(3); !slices.Equal(first, sorted) {
		t.Errorf("%v, and once sorted %v", first, sorted)
	}
	for k := 1; k < len(first)-1; k++ {
		quantile := (1 + math.Erf(math.Log(first[k])/math.Sqrt2)) / 2
		expectNear(t, "a knot's quantile", quantile, float64(k)/float64(len(first)-1), 0.025)
	}
}

// With calibrated probabilities, the threshold that is best for F1 is half that F1 (Lipton et al.
// 2014), and the one for balanced accuracy is the positive class's share.
func TestTuningChoosesTheThreshold(t *testing.T) {
	rare := func(x []float64, r *rand.Rand) any { return r.Float64() < 1/(1+math.Exp(3.5-2*x[0])) }
	data := parse(t, tableOf(1, 12_000, 2, rare), datafile.Options{})
	m, best := tune(t, data, descent.Options{}, descent.Search{Metric: "f1"})
	expectNear(t, "the threshold", *m.Fit().Threshold, best.Mean/2, 0.03)
	later := parse(t, tableOf(2, 12_000, 2, rare), datafile.Options{Schema: m.Schema()})
	expectNear(t, "F1 on later rows", evaluate(t, reloaded(t, m), later)["f1"], best.Mean, 0.03)
	if f1 := evaluate(t, succeed(m.WithThreshold(0.5)), later)["f1"]; f1 != 0 || best.Mean < 0.15 {
		t.Errorf("F1 is %v, and %v at a half", best.Mean, f1)
	}
	for _, opts := range []descent.Options{{}, {Loss: loss.SquaredHinge{}, Calibrate: true}} {
		m, _ = tune(t, data, opts, descent.Search{Metric: "balanced_accuracy"})
		expectNear(t, "the threshold", *m.Fit().Threshold, 0.048, 0.02)
	}
}

func TestWrongExpansionsAndThresholdsAreRefused(t *testing.T) {
	for content, opts := range map[string]datafile.Options{
		"1 1:1\n0 2:1\n":   {Expand: []string{"curves"}},
		"1 |a b\n0 |a c\n": {Expand: []string{"all"}},
		"x,y\n1,2\n":       {Expand: []string{"curves,none"}},
		"x,y\n1,2\n3,4\n":  {Expand: []string{"characters"}, HashBits: 10},
	} {
		if _, err := datafile.ReadFrom(t.Context(), strings.NewReader(content), opts); !errors.Is(err, datafile.ErrOptions) {
			t.Errorf("%q: %v", content, err)
		}
	}
	for content, threshold := range map[string]float64{"a 1:1\nb 2:1\n": 1.5, "a 1:1\nb 2:1\nc 1:2\n": 0.5, "0.5 1:1\n1.5 2:1\n3.1 1:2\n": 0.5} {
		if _, _, err := descent.Train(t.Context(), rows(t, content), descent.Options{Threshold: &threshold}); !errors.Is(err, descent.ErrOptions) {
			t.Errorf("%q: %v", content, err)
		}
	}
}

// The columns are noise by themselves, so the held-out loss rises before the pair can lower it.
func TestTuningFindsAPairBehindARareClass(t *testing.T) {
	rows := tableOf(3, 1500, 8, func(x []float64, r *rand.Rand) any { return x[0]*x[1]+0.15*r.NormFloat64() > 0.75 })
	m, _ := tune(t, parse(t, rows, datafile.Options{}), descent.Options{}, descent.Search{})
	if pairs := effectsOfKind(m, "pair"); !slices.Contains(pairs, "x0*x1") {
		t.Errorf("kept %v", pairs)
	}
}

// The rare class's mean lies well inside the other class, so w = 0 is optimal under any penalty.
func TestAHingeThatIgnoresTheFeaturesIsNotPassedOffAsTuned(t *testing.T) {
	data := parse(t, tableOf(1, 2000, 3, func(x []float64, r *rand.Rand) any { return r.Float64() < 0.02*math.Exp(2.5*x[0]) }), datafile.Options{})
	m, fit, err := descent.Tune(t.Context(), data, descent.Options{Loss: loss.Hinge{}}, descent.Search{})
	if err == nil {
		expectNear(t, "the AUC", evaluate(t, m, data)["auc"], fit.Tuning.Curve[fit.Tuning.Best].Mean, 0.1)
	} else if !strings.Contains(err.Error(), "ClassWeights") {
		t.Error(err)
	}
}

// z matters only where x is missing. So that is the pair's doing, and the effect of z is small and as it is drawn.
func TestAnEffectIsAsDrawnWhereItsPartnerIsMissing(t *testing.T) {
	rows := generate(3000, func(r *rand.Rand, i int) string {
		x, z := r.NormFloat64(), 2*r.Float64()-1
		if i%3 == 0 {
			return fmt.Sprintf("%v,,%v", 6*z+r.NormFloat64(), z)
		}
		return fmt.Sprintf("%v,%v,%v", r.NormFloat64(), x, z)
	})
	m := train(t, parse(t, append([]string{"y,x,z"}, rows...), datafile.Options{Expand: []string{"pairs"}}), descent.Options{})
	z := effectNamed(t, m, "z")
	_, drawn := stat.PopMeanStdDev(z.Values[0], z.Axes[0].Shares)
	expectNear(t, "the importance of z", z.Importance, drawn, 0.1)
	expectNear(t, "the pair's", effectNamed(t, m, "x*z").Importance, 2, 0.2)
}
