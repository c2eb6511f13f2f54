package descent_test

import (
	"bytes"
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

func streamed(t *testing.T, rows []string, read datafile.Options, opts descent.Options) *descent.Model {
	t.Helper()
	if opts.Start != nil {
		read.Schema = opts.Start.Schema()
	}
	learner := succeed(descent.NewLearner(opts))
	if err := datafile.StreamFrom(t.Context(), strings.NewReader(strings.Join(rows, "\n")), read, learner.Learn); err != nil {
		t.Fatal(err)
	}
	return succeed(learner.Model())
}

func batch(t *testing.T, rows []string, read datafile.Options, opts descent.Options) *descent.Model {
	t.Helper()
	m, _, err := descent.Train(t.Context(), succeed(testenv.Read(t, strings.Join(rows, "\n"), read)), opts)
	return succeed(m, err)
}

func fileOf(t *testing.T, m *descent.Model) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := m.Write(&file); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func measured(t *testing.T, m *descent.Model, rows []string) map[string]float64 {
	t.Helper()
	return succeed(m.Evaluate(succeed(testenv.Read(t, strings.Join(rows, "\n"), datafile.Options{Schema: m.Schema()})))).Values
}

// click is a row of VW data with three fields, of which one is noise. Its chance has the log odds level ± 1 ± ½.
func click(random *rand.Rand, level float64) string {
	a, b, label := random.IntN(20), random.IntN(6), -1
	if random.Float64() < 1/(1+math.Exp(-level-float64(a%2*2-1)-float64(b%2)+0.5)) {
		label = 1
	}
	return fmt.Sprintf("%d |f a=%d b=%d noise=%d", label, a, b, random.IntN(5000))
}

func clicks(rows, skipped int, level float64) []string {
	return generate(skipped+rows, func(random *rand.Rand, _ int) string { return click(random, level) })[skipped:]
}

func TestAStreamFollowsAShiftAndLosesNothingWithoutOne(t *testing.T) {
	steady, never := clicks(200_000, 0, -3), descent.Options{HalfLife: math.Inf(1)}
	later := clicks(50_000, 200_000, -3)
	following, fixed := streamed(t, steady, datafile.Options{}, descent.Options{}), streamed(t, steady, datafile.Options{}, never)
	if a, b := measured(t, following, later)["log_loss"], measured(t, fixed, later)["log_loss"]; a > b+2e-4 {
		t.Errorf("on a steady stream the loss is %v, and %v without forgetting", a, b)
	}
	shifted := clicks(58_000, 0, -2)
	for start, isRight := range map[*descent.Model]bool{following: true, fixed: false} {
		m := streamed(t, shifted[:8000], datafile.Options{}, descent.Options{Start: start})
		if ratio := measured(t, m, shifted[8000:])["predicted_over_actual"]; math.Abs(ratio-1) < 0.1 != isRight {
			t.Errorf("it predicts %v of the clicks; following: %v", ratio, isRight)
		}
	}
}

func TestAHalfLifeForgetsASlope(t *testing.T) {
	for _, noise := range []float64{0, 0.5} {
		m := streamed(t, generate(101_000, func(random *rand.Rand, i int) string {
			x := random.NormFloat64()
			return fmt.Sprintf("%v 1:%v", math.Copysign(1, 99_999.5-float64(i))*x+noise*random.NormFloat64(), x)
		}), datafile.Options{}, descent.Options{HalfLife: 100})
		if slope := succeed(m.Coefficients(0))[0]; math.Abs(slope+1) > 0.1 {
			t.Errorf("with noise of %v the slope is %v", noise, slope)
		}
	}
}

func TestAStreamCentresColumnsThatAreFarFromZero(t *testing.T) {
	rows := generate(25_000, func(random *rand.Rand, _ int) string {
		a, b, c := random.NormFloat64(), random.NormFloat64(), random.NormFloat64()
		return fmt.Sprintf("%v 1:%v 2:%v 3:%v", a-2*b+c+0.1*random.NormFloat64(), 37+a, 2000+b, -500+c)
	})
	if r2 := measured(t, streamed(t, rows[:20_000], datafile.Options{}, descent.Options{}), rows[20_000:])["r2"]; r2 < 0.99 {
		t.Errorf("R² is %v", r2)
	}
}

func TestAStreamUsesACategoryOfManyValues(t *testing.T) {
	rows := generate(250_000, func(random *rand.Rand, i int) string {
		shop := random.IntN(10_000)
		return fmt.Sprintf("s%d,r%d,%v", shop, i, float64(shop%7)+random.NormFloat64()/2)
	})
	m := streamed(t, append([]string{"shop,row,y"}, rows...), datafile.Options{}, descent.Options{})
	if r2 := measured(t, m, append([]string{"shop,row,y"}, rows[:5000]...))["r2"]; r2 < 0.8 || m.Fit().Features > 10_000 {
		t.Errorf("R² is %v, with %d features", r2, m.Fit().Features)
	}
}

func TestAStreamCutInTwoGivesTheSameBytes(t *testing.T) {
	shifting := append(clicks(6000, 0, -3), clicks(6000, 0, 0)...)
	classes := generate(12_000, func(random *rand.Rand, i int) string {
		class := random.IntN(2 + i/4000)
		return fmt.Sprintf("%c 1:%v 2:%v %d:1", "dcab"[class], float64(class)+random.NormFloat64(), 100+random.Float64(), 3+random.IntN(50))
	})
	for name, opts := range map[string]descent.Options{
		"plain": {}, "l1": {Penalty: descent.L1(1e-3)}, "both": {Penalty: descent.L2(1e-3).WithL1(1e-4), HalfLife: 300}, "hinge": {Loss: loss.Hinge{}},
	} {
		for _, rows := range [][]string{shifting, classes} {
			whole := streamed(t, rows, datafile.Options{}, opts)
			first := reloaded(t, streamed(t, rows[:6789], datafile.Options{}, opts))
			if !bytes.Equal(fileOf(t, whole), fileOf(t, streamed(t, rows[6789:], datafile.Options{}, descent.Options{Start: first}))) {
				t.Errorf("%s, %q: the files differ", name, rows[0])
			}
		}
	}
}

func TestAStreamsL1IsTheBatchFitsAndMakesSmallFiles(t *testing.T) {
	rows, opts := clicks(100_000, 0, -1), descent.Options{Penalty: descent.L1(1e-3)}
	m, best := streamed(t, rows, datafile.Options{}, opts), batch(t, rows, datafile.Options{}, opts)
	objective, nonzeros := measured(t, m, rows)["log_loss"], 0
	for _, w := range m.Weights(0) {
		objective, nonzeros = objective+1e-3*math.Abs(w), nonzeros+1
	}
	if optimum := best.Fit().Objective; objective > 1.005*optimum || nonzeros > 26 {
		t.Errorf("the objective is %v with %d weights, and the optimum is %v", objective, nonzeros, optimum)
	}
	for _, whole := range []*descent.Model{m, best} {
		if size := len(fileOf(t, whole.Compact())); size > 3000 || !slices.EqualFunc(predictions(t, whole, rows[:50]...), predictions(t, reloaded(t, whole.Compact()), rows[:50]...), haveOneScore) {
			t.Errorf("the compact model has %d bytes, or scores otherwise", size)
		}
	}
	if size := len(fileOf(t, best)); size > 4000 {
		t.Errorf("the batch model has %d bytes", size)
	}
}

func haveOneScore(a, b descent.Prediction) bool { return math.Abs(a.Scores[0]-b.Scores[0]) < 1e-12 }

func TestAStreamTakesAnExposure(t *testing.T) {
	rows := append([]string{"x,years,y"}, generate(30_000, func(random *rand.Rand, _ int) string {
		x, years, count := random.NormFloat64(), math.Exp(4*random.Float64()), -1
		for elapsed := 0.0; elapsed < years; count++ {
			elapsed += random.ExpFloat64() / math.Exp(0.5*x-2)
		}
		return fmt.Sprintf("%v,%v,%d", x, years, count)
	})...)
	m := streamed(t, rows, datafile.Options{Exposure: "years"}, descent.Options{})
	if slope, b := succeed(m.Coefficients(0))[0], m.Intercepts()[0]; math.Abs(slope-0.5) > 0.02 || math.Abs(b+2) > 0.02 || m.Fit().Loss != "poisson" {
		t.Errorf("the %s fit has the slope %v and the intercept %v", m.Fit().Loss, slope, b)
	}
}

func TestAStreamGoesOnFromABatchFit(t *testing.T) {
	sales := func(rows, cities int) []string {
		return append([]string{"x,city,y"}, generate(rows, func(random *rand.Rand, _ int) string {
			x, city := 4*random.Float64(), random.IntN(cities)
			return fmt.Sprintf("%v,c%d,%v", x, city, 1000+x*x+float64(3*city)+random.NormFloat64()/4)
		})...)
	}
	history := batch(t, sales(20_000, 3), datafile.Options{Expand: []string{"curves"}, Cross: [][2]string{{"x", "city"}}}, descent.Options{})
	if rmse := measured(t, streamed(t, sales(5, 3), datafile.Options{}, descent.Options{Start: history}), sales(2000, 3))["rmse"]; rmse > 0.26 {
		t.Errorf("after five rows the error is %v", rmse)
	}
	m := reloaded(t, streamed(t, sales(5000, 4), datafile.Options{}, descent.Options{Start: reloaded(t, history)}))
	if rmse := measured(t, reloaded(t, m.Compact()), sales(2000, 4))["rmse"]; rmse > 0.5 {
		t.Errorf("with a new city the error is %v", rmse)
	}
	for _, penalty := range []descent.Penalty{{}, descent.L1(1e-3)} {
		start, later := reloaded(t, batch(t, clicks(30_000, 0, -1), datafile.Options{}, descent.Options{Penalty: penalty})), clicks(10_000, 30_300, -1)
		m = streamed(t, clicks(300, 30_000, -1), datafile.Options{}, descent.Options{Start: start})
		if before, after := measured(t, start, later)["log_loss"], measured(t, m, later)["log_loss"]; after > before+1e-3 {
			t.Errorf("the loss rose from %v to %v", before, after)
		}
	}
}

func TestAClassThatIsAbsentTodayStays(t *testing.T) {
	for _, l := range []loss.Loss{loss.Logistic{}, loss.Hinge{}} {
		start := batch(t, []string{"a 1:1", "b 2:1", "c 3:1"}, datafile.Options{}, descent.Options{Loss: l})
		today := []string{"a 1:1", "a 1:2", "d 4:1", "d 4:3"}
		warm, cold := reloaded(t, batch(t, today, datafile.Options{}, descent.Options{Loss: l, Start: start})), batch(t, today, datafile.Options{}, descent.Options{Loss: l})
		if !slices.Equal(warm.Classes(), []string{"a", "b", "c", "d"}) {
			t.Errorf("the classes are %v", warm.Classes())
		}
		for k, p := range predictions(t, warm, today...) {
			if want := predictions(t, cold, today...)[k]; p.Class != want.Class || p.Probabilities != nil && math.Abs(p.Probabilities[0]-want.Probabilities[0]) > 0.01 {
				t.Errorf("%+v, but without the start %+v", p, want)
			}
		}
	}
}

func TestLabelsThatAreWrittenAnewAreRefused(t *testing.T) {
	opts := descent.Options{Start: streamed(t, clicks(2000, 0, 0), datafile.Options{}, descent.Options{})}
	today := "1 |f a=1\n0 |f a=2\n"
	learner := succeed(descent.NewLearner(opts))
	_, _, ofBatch := descent.Train(t.Context(), succeed(testenv.Read(t, today, datafile.Options{})), opts)
	ofStream := datafile.StreamFrom(t.Context(), strings.NewReader(today), datafile.Options{Schema: opts.Start.Schema()}, learner.Learn)
	for _, err := range []error{ofBatch, ofStream} {
		if err == nil || !strings.Contains(err.Error(), `may be the class "-1"`) {
			t.Error(err)
		}
	}
}
