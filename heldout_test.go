package descent_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/descent/descent"
	"github.com/descent/descent/datafile"
	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/testkit/naive"
	"github.com/descent/descent/loss"
)

// datedTable returns 900 days to learn from, in a random order, and the next 200.
func datedTable(seed uint64, header string, levelOn func(r *rand.Rand, day int) float64) (past, later []string) {
	rows := table(seed, header+",x,y", 1100, func(r *rand.Rand, i int) string {
		x := r.NormFloat64()
		return fmt.Sprintf("%s,%.3f,%.3f", day(i), x, 100+levelOn(r, i)+2*x+r.NormFloat64())
	})
	past, later = rows[:901], slices.Concat(rows[:1], rows[901:])
	rand.New(rand.NewPCG(seed, 1)).Shuffle(900, func(i, j int) { past[i+1], past[j+1] = past[j+1], past[i+1] })
	return past, later
}

func wandering() func(*rand.Rand, int) float64 {
	level := 0.0
	return func(r *rand.Rand, _ int) float64 {
		level += 0.5 * r.NormFloat64()
		return level
	}
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func TestTheErrorOnLaterRowsIsNearThatReported(t *testing.T) {
	const trials = 15
	for name, levels := range map[string]func() func(*rand.Rand, int) float64{
		"a wandering level": wandering,
		"a trend that ends": func() func(*rand.Rand, int) float64 {
			return func(_ *rand.Rand, day int) float64 { return float64(min(day, 300)) / 10 }
		},
		"seasons": func() func(*rand.Rand, int) float64 {
			return func(_ *rand.Rand, day int) float64 {
				return 5*math.Sin(2*math.Pi*float64(day)/365.25) + float64(day%7/5) + float64(day)/200
			}
		},
	} {
		var ratios, errors []float64
		covered := 0.0
		for seed := range uint64(trials) {
			past, later := datedTable(seed, "day", levels())
			m := tuneTable(t, past)
			tuning, test := m.Fit().Tuning, parse(t, later, datafile.Options{Schema: m.Schema()})
			if tuning.Split != "time" || tuning.Time != "day" {
				t.Fatalf("%s: the split is %s", name, tuning.Split)
			}
			errors = append(errors, evaluate(t, m, test)["rmse"])
			ratios = append(ratios, errors[seed]/tuning.Curve[tuning.Best].Mean)
			covered += stat.Mean(coverage(t, m, later), nil) / trials
		}
		t.Logf("%s: the later error is %.2f, or %.2f times that reported; 90%% intervals cover %.2f", name, median(errors), median(ratios), covered)
		if ratio := median(ratios); ratio > 1.5 || ratio < 1/1.5 || covered < 0.8 {
			t.Errorf("%s: the later error is %.2f times that reported, and intervals cover %.2f", name, ratio, covered)
		}
	}
}

func TestFoldsGoForwardOnlyInTheRowsTime(t *testing.T) {
	splitOf := func(rows []string, opts descent.Options, s descent.Search) string {
		m, _ := tune(t, parse(t, rows, datafile.Options{}), opts, s)
		return m.Fit().Tuning.Split
	}
	expect := func(what, got, want string) {
		t.Helper()
		if got != want {
			t.Errorf("%s: the split is %s, want %s", what, got, want)
		}
	}
	for seed := range uint64(20) {
		rows, _ := datedTable(seed, "signup", func(_ *rand.Rand, day int) float64 { return float64(seed%2) * float64(day) / 100 })
		expect("a date with no effect, or a straight one", splitOf(rows, descent.Options{}, descent.Search{}), "random")
	}
	for _, header := range []string{"born", "dob", "DateOfBirth", "patientDOB"} {
		rows, _ := datedTable(1, header, func(_ *rand.Rand, day int) float64 { return math.Abs(float64(day-400)) / 20 })
		expect(header, splitOf(rows, descent.Options{}, descent.Search{}), "random")
	}
	rows, _ := datedTable(1, "day", wandering())
	expect("none", splitOf(rows, descent.Options{}, descent.Search{Time: descent.NoTime}), "random")
	expect("a number", splitOf(rows, descent.Options{}, descent.Search{Time: "x"}), "time")

	// These have many rows on each day, and are sorted by their label.
	classes := func(drift float64) []string {
		rows := table(3, "y,day,x", 4000, func(r *rand.Rand, _ int) string {
			on, x := r.IntN(40), r.NormFloat64()
			return fmt.Sprintf("%t,%s,%.3f", x+drift*math.Sin(float64(on)/4)+r.NormFloat64() > 1, day(on), x)
		})
		slices.Sort(rows[1:])
		return rows
	}
	for _, opts := range []descent.Options{{}, {Loss: loss.Hinge{}, Calibrate: true}} {
		expect("classes that drift", splitOf(classes(1), opts, descent.Search{}), "time")
		expect("classes that do not", splitOf(classes(0), opts, descent.Search{}), "random")
	}
}

// Each row has a feature that it shares only with the rows of its own week, so only a fold that
// learned from the week that it is tested on could do better than chance.
func TestNoFoldLearnsFromItsOwnTime(t *testing.T) {
	labels := naive.Normals(rand.New(rand.NewPCG(1, 1)), 200)
	rows := generate(4000, func(r *rand.Rand, _ int) string {
		week := r.IntN(200)
		return fmt.Sprintf("%.3f 1:%d %d:1", labels[week], week, 2+week)
	})
	data := parse(t, rows, datafile.Options{})
	_, forward := tune(t, data, descent.Options{Task: descent.Regress}, descent.Search{Time: "1"})
	expectNear(t, "the error going forward", forward.Mean, 1, 0.15)
}

func TestNearCopiesShareAFold(t *testing.T) {
	noise := func(rows, columns int, cell func(r *rand.Rand) any) (header string, all []string) {
		for j := range columns {
			header += fmt.Sprint("x", j, ",")
		}
		return header + "y", table(5, "", rows, func(r *rand.Rand, i int) (row string) {
			for range columns {
				row += fmt.Sprint(cell(r), ",")
			}
			return row + fmt.Sprint(i%2 == 0)
		})[1:]
	}
	copied := func(header string, rows []string, copies int, stamps func(round, serial int) string) []string {
		return table(1, header, copies*len(rows), func(_ *rand.Rand, i int) string { return rows[i%len(rows)] + stamps(i/len(rows), i) })
	}
	wide, numbers := noise(60, 60, func(r *rand.Rand) any { return r.IntN(100000) })
	narrow, letters := noise(200, 10, func(r *rand.Rand) any { return string(rune('a' + r.IntN(3))) })
	for name, rows := range map[string][]string{
		"an export time":   copied(wide+",exported", numbers, 4, func(round, _ int) string { return "," + day(round) }),
		"a serial number":  copied(wide+",serial", numbers, 4, func(_, serial int) string { return fmt.Sprint(",", serial) }),
		"both":             copied(wide+",exported,serial", numbers, 4, func(_, serial int) string { return fmt.Sprint(",", day(serial), ",", serial) }),
		"a few categories": copied(narrow, letters, 8, func(int, int) string { return "" }),
		"those, numbered":  copied(narrow+",serial", letters, 8, func(_, serial int) string { return fmt.Sprint(",", serial) }),
	} {
		_, best := tune(t, parse(t, rows, datafile.Options{}), descent.Options{}, descent.Search{Metric: "accuracy"})
		if best.Mean > 0.68 {
			t.Errorf("%s: noise is predicted with an accuracy of %.2f", name, best.Mean)
		}
	}

	// These rows are equal because a town has one code, and later rows will be of the same towns.
	towns := table(1, "town,code,kind,y", 1000, func(r *rand.Rand, _ int) string {
		town := r.IntN(50)
		return fmt.Sprintf("t%d,c%d,k%d,%t", town, town, r.IntN(2), town%2 == 0)
	})
	_, best := tune(t, parse(t, towns, datafile.Options{}), descent.Options{}, descent.Search{Metric: "accuracy"})
	expectNear(t, "the accuracy on towns", best.Mean, 1, 0.01)
}

func TestAColumnFilledForOneOutcomeIsNamedAsALeak(t *testing.T) {
	rows := table(1, "age,exit_reason,refund,note,phone,y", 600, func(r *rand.Rand, _ int) string {
		phone := []string{"", "ios", "android"}[r.IntN(3)]
		if r.IntN(5) > 0 {
			return fmt.Sprintf("%d,,,still with us %d,%s,stayed", 20+r.IntN(60), r.IntN(1000), phone)
		}
		return fmt.Sprintf("%d,%s,%.2f,,%s,left", 20+r.IntN(60), []string{"price", "moved"}[r.IntN(2)], r.Float64(), phone)
	})
	if leaks := tuneTable(t, rows).Fit().Leaks; !slices.Equal(leaks, []string{"exit_reason", "refund", "note"}) {
		t.Errorf("the leaks are %v", leaks)
	}
}

func TestF1IsOfTheRarerClassUnlessTheLabelsSayOtherwise(t *testing.T) {
	labelled := func(rare, common string) *dataset.Dataset {
		return parse(t, table(1, "x,y", 4000, func(r *rand.Rand, _ int) string {
			if r.IntN(100) < 3 {
				return fmt.Sprintf("%.3f,%s", 2+r.NormFloat64(), rare)
			}
			return fmt.Sprintf("%.3f,%s", r.NormFloat64(), common)
		}), datafile.Options{})
	}
	data := labelled("fraud", "legit")
	m, best := tune(t, data, descent.Options{}, descent.Search{Metric: "f1"})
	second, ofSecond := tune(t, data, descent.Options{Positive: "fraud"}, descent.Search{Metric: "f1"})
	expectNear(t, "the held-out F1", best.Mean, ofSecond.Mean, 0.01)
	expectNear(t, "the threshold", *m.Fit().Threshold, 1-*second.Fit().Threshold, 0.01)
	for _, metric := range []string{"f1", "precision", "recall"} {
		expectNear(t, metric, evaluate(t, reloaded(t, m), data)[metric], evaluate(t, second, data)[metric], 0.01)
	}
	if !slices.Equal(m.Classes(), []string{"fraud", "legit"}) || weight(m, "x") > 0 {
		t.Errorf("the classes are %v, and the weight is %v", m.Classes(), weight(m, "x"))
	}
	for _, c := range [][4]string{{"0", "1", "", "1"}, {"no", "Yes", "", "Yes"}, {"False", "True", "", "True"}, {"fraud", "legit", "legit", "legit"}, {"z", "a", "", "z"}} {
		if got := train(t, labelled(c[0], c[1]), descent.Options{Positive: c[2]}).Fit().MeasuredClass; got != c[3] {
			t.Errorf("%v: the measured class is %s", c, got)
		}
	}
}

// A table of counts has eight rows, which would all be in every fold's training rows if they were spread evenly.
func TestFrequenciesAreFoldedAsTheWholeTableIs(t *testing.T) {
	whole := table(1, "a,b,y", 3000, func(r *rand.Rand, _ int) string {
		a, b := r.IntN(2), r.IntN(2)
		return fmt.Sprintf("a%d,b%d,%t", a, b, r.Float64() < 0.2+0.5*float64(a))
	})
	_, want := tune(t, parse(t, whole, datafile.Options{}), descent.Options{}, descent.Search{})
	_, got := tune(t, parse(t, counted(whole), datafile.Options{Frequency: "n"}), descent.Options{}, descent.Search{})
	expectNear(t, "the held-out loss", got.Mean, want.Mean, 0.003)
}

// counted returns a table's distinct rows, with their number as n.
func counted(whole []string) []string {
	counts := map[string]int{}
	for _, row := range whole[1:] {
		counts[row]++
	}
	rows := []string{whole[0] + ",n"}
	for _, row := range slices.Sorted(maps.Keys(counts)) {
		rows = append(rows, fmt.Sprint(row, ",", counts[row]))
	}
	return rows
}

// The noise is uniform over a width of 0.1, and the target's spread ten million times its own.
func TestTheHeldOutErrorOfANearlyExactFit(t *testing.T) {
	rng, lines := rand.New(rand.NewPCG(1, 2)), []string{"a,b,y"}
	for range 10_000 {
		a, b := rng.IntN(1e6), rng.IntN(1e6)
		lines = append(lines, fmt.Sprintf("%d,%d,%.3f", a, b, float64(a+b)+0.1*rng.Float64()))
	}
	_, best := tune(t, parse(t, lines, datafile.Options{Expand: []string{"none"}}), descent.Options{}, descent.Search{})
	expectNear(t, "the held-out rmse", best.Mean, 0.1/math.Sqrt(12), 0.002)
}
