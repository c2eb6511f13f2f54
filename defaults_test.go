package descent_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/descent/descent"
	"github.com/descent/descent/datafile"
	"github.com/descent/descent/internal/testkit/testenv"
	"github.com/descent/descent/loss"
)

// normals returns a given number of random features in LIBSVM's form, and the first one's value.
func normals(random *rand.Rand, features int) (pairs string, first float64) {
	first = random.NormFloat64()
	pairs = fmt.Sprintf(" 1:%.4f", first)
	for j := 2; j <= features; j++ {
		pairs += fmt.Sprintf(" %d:%.4f", j, random.NormFloat64())
	}
	return pairs, first
}

func TestOutliersDoNotMoveARobustFit(t *testing.T) {
	for _, c := range []struct{ span, noise float64 }{{10, 1}, {10, 0}, {100, 0.5}} {
		data := parse(t, append([]string{"x,y"}, generate(2000, func(random *rand.Rand, i int) string {
			x := c.span * random.Float64()
			if i%200 == 7 {
				return fmt.Sprint(x, ",99999")
			}
			return fmt.Sprint(x, ",", 10+2*x+c.noise*random.NormFloat64())
		})...), datafile.Options{})
		for _, l := range []loss.Loss{loss.Huber{}, loss.EpsilonInsensitive{}, loss.Absolute{}} {
			m := train(t, data, descent.Options{Loss: l})
			expectNear(t, fmt.Sprint(l.Name(), c, " intercept"), predictText(t, m, "x,y\n0,0\n")[0].Value, 10, 0.15)
			expectNear(t, fmt.Sprint(l.Name(), c, " slope"), weight(m, "x"), 2, 0.03)
		}
	}
}

func TestTheScaleIsTheMedianDeviation(t *testing.T) {
	for _, c := range []struct {
		labels, weights []float64
		deviation       float64
	}{
		{[]float64{-3, -1, 0, 2, 1e9}, []float64{1, 1, 1, 1, 1}, 2},
		{[]float64{0, 0, 0, 0, 0, 4, 5, 1e9}, []float64{1, 1, 1, 1, 1, 1, 1, 1}, 5},
		{[]float64{-9, -8, -5, -1, 1e9}, []float64{1, 1, 1, 9, 0.5}, 7},
	} {
		data, err := parse(t, generate(len(c.labels), func(_ *rand.Rand, i int) string {
			return fmt.Sprint(c.labels[i], " 1:", 1+i%2)
		}), datafile.Options{}).Weighted(c.weights)
		if err != nil {
			t.Fatal(err)
		}
		delta := train(t, data, descent.Options{Loss: loss.Huber{}}).Fit().Delta
		expectNear(t, fmt.Sprint(c.labels), delta, 1.345*1.4826*c.deviation, 1e-3)
	}
}

func TestTuningARareClassIsNoWorseThanNotTuning(t *testing.T) {
	rows := generate(6000, func(random *rand.Rand, _ int) string {
		pairs, x := normals(random, 30)
		return fmt.Sprint(random.Float64() < 1/(1+math.Exp(3.2-0.7*x)), pairs)
	})
	data := parse(t, rows[:1000], datafile.Options{})
	later := parse(t, rows[1000:], datafile.Options{Schema: data.Schema()})
	tuned, _ := tune(t, data, descent.Options{}, descent.Search{})
	if got, untuned := evaluate(t, tuned, later)["log_loss"], evaluate(t, train(t, data, descent.Options{}), later)["log_loss"]; got > untuned {
		t.Errorf("log loss %v, but %v without tuning", got, untuned)
	}
	hinge := descent.Options{Loss: loss.Hinge{}}
	tuned, _ = tune(t, data, hinge, descent.Search{})
	if got, untuned := evaluate(t, tuned, later)["auc"], evaluate(t, train(t, data, hinge), later)["auc"]; got < untuned {
		t.Errorf("AUC %v, but %v without tuning", got, untuned)
	}
}

func TestTuningChurnIsNoWorseThanNotTuning(t *testing.T) {
	all := readFile(t, testenv.Data(t, "tables/telco-churn.csv"), datafile.Options{Target: "Churn"})
	data, later := all.Subset(func(row int) bool { return row%3 != 0 }), all.Subset(func(row int) bool { return row%3 == 0 })
	for _, l := range []loss.Loss{loss.Logistic{}, loss.Hinge{}} {
		tuned, _ := tune(t, data, descent.Options{Loss: l}, descent.Search{})
		got, untuned := evaluate(t, tuned, later), evaluate(t, train(t, data, descent.Options{Loss: l}), later)
		if got["log_loss"] > untuned["log_loss"]+1e-3 || got["auc"] < untuned["auc"]-2e-3 || got["accuracy"] < untuned["accuracy"]-5e-3 {
			t.Errorf("%s: got %v, but %v without tuning", l.Name(), got, untuned)
		}
	}
}

// Any penalty ranks these rows perfectly, but a strong one calls them all the commonest class.
func TestATunedHingeFindsTheRareClasses(t *testing.T) {
	for classes := 2; classes <= 3; classes++ {
		rows := generate(600, func(random *rand.Rand, i int) string {
			class := min(i%10, classes-1)
			return fmt.Sprintf("%d %d:%v", class, class+1, 1+random.Float64())
		})
		data := parse(t, rows[:300], datafile.Options{})
		later := parse(t, rows[300:], datafile.Options{Schema: data.Schema()})
		m, best := tune(t, data, descent.Options{Loss: loss.Hinge{}}, descent.Search{})
		if got := evaluate(t, m, later)["balanced_accuracy"]; got != 1 || best.Mean != 1 {
			t.Errorf("%d classes: balanced accuracy %v, AUC %v", classes, got, best.Mean)
		}
	}
}

func TestAPerfectMetricEndsTheSearch(t *testing.T) {
	data := parse(t, generate(100, func(random *rand.Rand, i int) string {
		return fmt.Sprintf("%d 1:%v 2:%v", i%2, float64(i%2*4)+random.Float64(), random.Float64())
	}), datafile.Options{})
	m, _ := tune(t, data, descent.Options{}, descent.Search{L1: true, Metric: "accuracy"})
	tuning := m.Fit().Tuning
	if first := slices.IndexFunc(tuning.Curve, func(trial descent.Trial) bool { return trial.Mean == 1 }); tuning.Best != first || len(tuning.Curve) > first+descent.PathLength/10 {
		t.Errorf("%+v", tuning)
	}
}

func TestAHardMarginCannotBeTuned(t *testing.T) {
	err := descent.Search{L1: true}.Check(descent.Options{Loss: loss.Hinge{}, Penalty: descent.C(math.Inf(1))})
	if !errors.Is(err, descent.ErrOptions) {
		t.Errorf("got %v", err)
	}
}

// With 60 distinct rows, chance has a standard error of 0.065.
func TestCopiesShareAFold(t *testing.T) {
	data := parse(t, slices.Repeat(generate(60, func(random *rand.Rand, _ int) string {
		pairs, _ := normals(random, 40)
		return fmt.Sprint(random.IntN(2), pairs)
	}), 4), datafile.Options{})
	grouped, err := data.Grouped(generate(240, func(_ *rand.Rand, i int) string { return fmt.Sprint(i) }))
	if err != nil {
		t.Fatal(err)
	}
	_, plain := tune(t, data, descent.Options{}, descent.Search{Metric: "accuracy"})
	_, acrossGroups := tune(t, grouped, descent.Options{}, descent.Search{Metric: "accuracy"})
	if plain.Mean > 0.7 || acrossGroups.Mean > 0.7 {
		t.Errorf("accuracies of %v and %v on random labels", plain.Mean, acrossGroups.Mean)
	}
	calibrated := train(t, data, descent.Options{Loss: loss.Hinge{}, Calibrate: true})
	// Nothing can be known of new rows, so honest probabilities have a log loss near ln 2.
	later := parse(t, generate(500, func(random *rand.Rand, _ int) string {
		pairs, _ := normals(random, 40)
		return fmt.Sprint(random.IntN(2), pairs)
	})[60:], datafile.Options{Schema: data.Schema()})
	if got := evaluate(t, calibrated, later)["log_loss"]; got > 1.2*math.Ln2 {
		t.Errorf("calibration trusts a memorised fit: log loss %v", got)
	}
}

// The label follows from the category, which can be learned only from equal rows.
func TestRowsEqualByChanceAreNotCopies(t *testing.T) {
	for _, c := range []struct{ levels, columns int }{{3, 1}, {40, 1}, {20, 3}, {4, 12}} {
		data := parse(t, generate(600, func(random *rand.Rand, _ int) string {
			level := random.IntN(c.levels)
			row := fmt.Sprint(level % 2)
			for column := range c.columns {
				row += fmt.Sprintf(" %d:1", 1+column*c.levels+level)
			}
			return row
		}), datafile.Options{})
		if _, best := tune(t, data, descent.Options{}, descent.Search{Metric: "accuracy"}); best.Mean < 0.99 {
			t.Errorf("%+v: accuracy %v", c, best.Mean)
		}
	}
}

// Each patient has a feature of their own and a random label.
func TestAGroupStaysInOneFold(t *testing.T) {
	const n, patients = 400, 100
	data := parse(t, generate(n, func(random *rand.Rand, i int) string {
		return fmt.Sprintf("%d 1:%v %d:1", i%2, random.Float64(), 2+i%patients)
	}), datafile.Options{})
	accuracy := func(groupOf func(row int) int, s descent.Search) (float64, error) {
		grouped, err := data.Grouped(generate(n, func(_ *rand.Rand, i int) string { return fmt.Sprint(groupOf(i)) }))
		if err != nil {
			t.Fatal(err)
		}
		s.Metric = "accuracy"
		_, fit, err := descent.Tune(t.Context(), grouped, descent.Options{}, s)
		if err != nil {
			return 0, err
		}
		return fit.Tuning.Curve[fit.Tuning.Best].Mean, nil
	}
	if got, err := accuracy(func(i int) int { return i }, descent.Search{}); err != nil || got < 0.9 {
		t.Errorf("by visit: %v, %v", got, err)
	}
	if got, err := accuracy(func(i int) int { return i % patients }, descent.Search{}); err != nil || got > 0.6 {
		t.Errorf("by patient: %v, %v", got, err)
	}
	for _, c := range []struct {
		groupOf func(int) int
		search  descent.Search
		want    string
	}{
		{func(i int) int { return i % 3 }, descent.Search{}, "3 groups cannot fill 5 folds"},
		{func(i int) int { return i % 2 * i }, descent.Search{}, `class "0" is in only one group`},
		{func(i int) int { return i }, descent.Search{Validation: data}, "groups are for folds"},
	} {
		if _, err := accuracy(c.groupOf, c.search); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestMetricsHaveABaselineAndEachClass(t *testing.T) {
	data := readText(t, "a 1:1\na 1:1\na 1:1\nb 1:1\nb 2:1\n", datafile.Options{})
	got, err := train(t, data, descent.Options{Penalty: descent.C(100)}).Evaluate(data)
	want := []descent.ClassMetrics{{Class: "a", Rows: 3, Precision: 0.75, Recall: 1}, {Class: "b", Rows: 2, Precision: 1, Recall: 0.5}}
	if err != nil || !slices.Equal(got.Classes, want) || got.Baseline.Class != "a" || got.Baseline.Values["accuracy"] != 0.6 {
		t.Errorf("%+v, error %v", got, err)
	}
	expectNear(t, "entropy", got.Baseline.Values["log_loss"], -0.6*math.Log(0.6)-0.4*math.Log(0.4), 1e-12)

	data = readText(t, "1 1:1\n2 1:2\n6 1:3\n", datafile.Options{})
	if got, err = train(t, data, descent.Options{Loss: loss.Poisson{}}).Evaluate(data); err != nil || got.Baseline.Mean != 3 {
		t.Fatalf("%+v, error %v", got, err)
	}
	deviance := 2 * (math.Log(1.0/3) + 2*math.Log(2.0/3) + 6*math.Log(2)) / 3
	for name, want := range map[string]float64{"rmse": math.Sqrt(14.0 / 3), "mae": 2, "poisson_deviance": deviance} {
		expectNear(t, name, got.Baseline.Values[name], want, 1e-12)
	}
}
