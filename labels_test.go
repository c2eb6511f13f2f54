package descent_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent"
	"github.com/descent/descent/datafile"
	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/testkit/testenv"
	"github.com/descent/descent/loss"
)

// tagged returns fastText lines. Each label has four words of its own, which a line has among common ones.
func tagged(seed uint64, count, labels, most int) []string {
	rng, lines := rand.New(rand.NewPCG(seed, 26)), make([]string, count)
	for i := range lines {
		for k := range 1 + rng.IntN(most) {
			label := rng.IntN(labels)
			if k == 0 {
				label = i % labels
			}
			lines[i] += fmt.Sprintf("__label__t%d w%d w%d ", label, 4*label+rng.IntN(4), 4*label+rng.IntN(4))
		}
		for range 6 {
			lines[i] += fmt.Sprintf("c%d ", int(math.Pow(1000, rng.Float64())))
		}
	}
	return lines
}

// The reference fits each label alone, by the methods for two classes and to a far finer tolerance.
func TestEachLabelsBoundsAreTrueOfItsStoredWeights(t *testing.T) {
	for seed := range uint64(24) {
		rng := rand.New(rand.NewPCG(seed, 1))
		count, labels, features := 30+rng.IntN(300), 2+rng.IntN(5), []int{6, 150}[min(1, seed%4)]
		x, scores := cloud(rng, count, features, 6, 0)
		sets, weights := make([][]string, count), make([]float64, count)
		for i, score := range scores {
			weights[i] = float64(1 + rng.IntN(3))
			for label := range labels {
				if i == label || i >= labels && math.Abs(score-float64(label)) < 0.7 {
					sets[i] = append(sets[i], strconv.Itoa(label))
				}
			}
		}
		opts := descent.Options{Loss: classLosses[min(seed%7, 2)], NoIntercept: seed%5 == 0, Tolerance: []float64{1e-2, 1e-4}[seed%2]}
		opts.Penalty = descent.L2(math.Pow(10, -3*rng.Float64())).WithL1(0.003 * float64(seed%3))
		m := reloaded(t, train(t, succeed(dataset.FromMatrix(x, dataset.Options{LabelSets: sets, Weights: weights})), opts))

		var objective, optimum float64
		for k, label := range m.Classes() {
			w, y := succeed(m.Coefficients(k)), make([]float64, count)
			objective += opts.Penalty.L2/2*floats.Dot(w, w) + opts.Penalty.L1*floats.Norm(w, 1)
			for i, set := range sets {
				if y[i] = -1; slices.Contains(set, label) {
					y[i] = 1
				}
				objective += weights[i] / floats.Sum(weights) * opts.Loss.Value(y[i], floats.Dot(w, x.Values[i*features:][:features])+m.Intercepts()[k])
			}
			alone := opts
			alone.Tolerance = 1e-8
			_, fit, err := descent.Train(t.Context(), succeed(dataset.FromMatrix(x, dataset.Options{Labels: y, Weights: weights})), alone)
			if err != nil {
				t.Fatal(err)
			}
			optimum += fit.Objective
		}
		fit := m.Fit()
		expectNear(t, fmt.Sprint("the objective of problem ", seed), fit.Objective, objective, 1e-6*objective)
		if *fit.LowerBound > optimum || objective > optimum*(1+opts.Tolerance) {
			t.Errorf("problem %d, by %s: [%v, %v] against %v", seed, fit.Solver, *fit.LowerBound, objective, optimum)
		}
	}
}

func TestThousandsOfClassesKeepOnlyTheirNonzeroWeights(t *testing.T) {
	const labels = 1600
	lines := tagged(1, 5*labels, labels, 1)
	table := []string{"y,words"}
	for _, line := range lines {
		table = append(table, strings.Replace(strings.TrimPrefix(line, "__label__"), " ", ",", 1))
	}
	m := reloaded(t, train(t, parse(t, table, datafile.Options{}), descent.Options{}))
	fit, nonzero := m.Fit(), 0
	for k := range labels {
		nonzero += len(maps.Collect(m.Weights(k)))
	}
	if fit.Loss != "squared-hinge" || fit.L1 == 0 || len(fit.Classes) != labels || nonzero > labels*fit.Features/50 {
		t.Errorf("%s loss, L1 %v, %d classes, %d nonzero weights for %d features", fit.Loss, fit.L1, len(fit.Classes), nonzero, fit.Features)
	}
	var p descent.Prediction
	if err := m.PredictRecord(&p, map[string]string{"words": "w28 c1 w29 w30"}); err != nil {
		t.Fatal(err)
	}
	sorted := slices.Sorted(slices.Values(p.Scores))
	for k, ranked := range m.Top(&p, 5) {
		if ranked.Score != sorted[labels-1-k] || ranked.Score != p.Scores[slices.Index(m.Classes(), ranked.Class)] || k == 0 && ranked.Class != "t7" {
			t.Errorf("place %d has %v", k+1, ranked)
		}
	}
}

func TestLabelsThatGoTogetherAreBothPredicted(t *testing.T) {
	for _, content := range []string{
		strings.Repeat("__label__a __label__b good tea\n__label__c bad jam\n", 10),
		strings.Repeat("__label__a __label__b good tea\n__label__b __label__a nice tea\n", 10),
		"y,text\n" + strings.Repeat("a|b,good tea\nc,bad jam\n", 10),
		strings.Repeat(`{"y": ["a", "b"], "text": "good tea"}`+"\n"+`{"y": [], "text": "bad jam"}`+"\n", 10),
	} {
		for _, l := range []loss.Loss{nil, loss.Logistic{}} {
			read := datafile.Options{}
			if content[0] == 'y' {
				read.LabelSeparator = "|"
			}
			m := reloaded(t, train(t, readText(t, content, read), descent.Options{Loss: l}))
			p := predictText(t, m, content)[0]
			if !slices.Equal(slices.Sorted(slices.Values(p.Labels)), []string{"a", "b"}) || l != nil && min(p.Probabilities[0], p.Probabilities[1]) <= 0.5 {
				t.Errorf("%.40q, loss %v: %+v", content, l, p)
			}
		}
	}
}

func TestTuningChoosesTheThresholdOfLabels(t *testing.T) {
	lines := tagged(2, 1500, 100, 3)
	data := parse(t, lines[:500], datafile.Options{})
	tuned, best := tune(t, data, descent.Options{}, descent.Search{})
	later := parse(t, lines[500:], datafile.Options{Schema: tuned.Schema()})
	chosen, atZero := evaluate(t, tuned, later)["micro_f1"], evaluate(t, succeed(tuned.WithThreshold(0)), later)["micro_f1"]
	if chosen <= atZero || math.Abs(chosen-best.Mean) > 0.08 {
		t.Errorf("F1 is %v on later rows, %v on the folds, and %v with no threshold", chosen, best.Mean, atZero)
	}
}

// A vector's numbers are centred and share one scale, so its fit is that of such a matrix.
func TestAVectorKeepsItsGeometry(t *testing.T) {
	x, y := cloud(rand.New(rand.NewPCG(7, 8)), 200, 5, 5, 3)
	forms := [][]string{{"v,y"}, {"v,y"}, nil, {"v,y"}}
	for i, row := range slices.Collect(slices.Chunk(x.Values, 5)) {
		row[0] *= 10
		spaced := fmt.Sprint(row)
		commas := strings.ReplaceAll(spaced, " ", ", ")
		forms[0] = append(forms[0], fmt.Sprintf("%q,%v", commas, y[i]))
		forms[1] = append(forms[1], fmt.Sprintf("\"%s\",%v", strings.Replace(spaced, " ", "\n  ", 2), y[i]))
		printed := fmt.Sprintf([]string{"[[%s]]", "(%s)", "array([%s], dtype=float32)", "tensor([[%s]])"}[i%4], strings.Trim(commas, "[]"))
		forms[3] = append(forms[3], fmt.Sprintf("%q,%v", printed, y[i]))
		forms[2] = append(forms[2], fmt.Sprintf(`{"v": %s, "y": %v}`, commas, y[i]))
	}
	means, squares := make([]float64, 5), 0.0
	for k, value := range x.Values {
		means[k%5] += value / 200
	}
	for k, value := range x.Values {
		squares += (value - means[k%5]) * (value - means[k%5]) / 200
	}
	floats.Scale(1/math.Sqrt(squares), x.Values)
	opts, matrix := descent.Options{Tolerance: 1e-9}, succeed(dataset.FromMatrix(x, dataset.Options{Labels: y}))
	want := predict(t, train(t, matrix, opts), matrix)
	for _, form := range forms {
		m := reloaded(t, train(t, parse(t, form, datafile.Options{}), opts))
		if effects := m.Effects(); len(effects) != 1 {
			t.Errorf("the effects are %v", effects)
		}
		for _, other := range forms {
			expectSameScores(t, predictText(t, m, strings.Join(other, "\n")), want, 1e-4)
		}
	}
}

func TestVectorsThatAreFaultyOrMissing(t *testing.T) {
	const good = "v,y\n\"[0.1, 0.2]\",1.5\n\"[0.3, 0.1]\",2.5\n\"[0.5, 0.7]\",0.2\n"
	for cell, want := range map[string]string{"[0.1 ... 0.9]": "in place of most", "[0.1 0.2 0.3]": "3 numbers, but the first in training has 2", "[0.1 nan]": "finite"} {
		if _, err := testenv.Read(t, good+cell+",1\n", datafile.Options{}); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "line 5") {
			t.Errorf("%s: %v", cell, err)
		}
	}
	m := train(t, readText(t, good, datafile.Options{}), descent.Options{})
	for _, p := range predictText(t, m, `{"v": []}`+"\n"+`{"v": null, "y": 1}`+"\n") {
		expectNear(t, "a missing vector's prediction, which is the mean", p.Value, 1.4, 1e-6)
	}
}

func TestWholeNumbersAndTruthValuesMakeVectorsToo(t *testing.T) {
	var lines []string
	for i := range 40 {
		lines = append(lines, fmt.Sprintf(`{"q": [%d, 41, 42, 43, 44, 45, 46, 47], "b": [%t, true, false], "tags": [%d, 9], "y": %d.5}`, i, i%2 == 0, i%3, i))
	}
	names := succeed(train(t, parse(t, lines, datafile.Options{}), descent.Options{}).FeatureNames())
	if !slices.Contains(names, "q[0]") || !slices.Contains(names, "b[0]") || !slices.Contains(names, "tags=2") {
		t.Error(names)
	}
}

func TestLabelsAsPythonPrintsThem(t *testing.T) {
	content := "y,x\n" + strings.Repeat(`"['sci fi', ""kid's""]",1`+"\n"+`"['b,c' 'sci fi']",2`+"\n[plain],3\n,4\n", 3)
	for _, separator := range []string{"|", ","} {
		fit := train(t, readText(t, content, datafile.Options{LabelSeparator: separator}), descent.Options{}).Fit()
		if !slices.Equal(fit.Classes, []string{"b,c", "kid's", "plain", "sci fi"}) || fit.Rows != 12 {
			t.Errorf("%d rows, with the labels %q", fit.Rows, fit.Classes)
		}
	}
}

// BenchmarkTop ranks one short text's classes, among two and among thousands.
func BenchmarkTop(b *testing.B) {
	for _, classes := range []int{2, 4123} {
		lines := tagged(3, 40_000, classes, 1)
		m, _, err := descent.Train(b.Context(), succeed(testenv.Read(b, strings.Join(lines, "\n"), datafile.Options{})), descent.Options{})
		if err != nil {
			b.Fatal(err)
		}
		b.Run(strconv.Itoa(classes), func(b *testing.B) {
			var p descent.Prediction
			_, words, _ := strings.Cut(lines[1], " ")
			record := map[string]string{"text": words}
			for b.Loop() {
				if err := m.PredictRecord(&p, record); err != nil || m.Top(&p, 5)[0].Class != "t1" {
					b.Fatal(p.Class, err)
				}
			}
		})
	}
}
