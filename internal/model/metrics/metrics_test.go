package metrics

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/descent/descent/internal/testkit/modeltest"
	"github.com/descent/descent/loss"
	"github.com/descent/descent/spec"
)

func measure(t *testing.T, l loss.Loss, classes []string, rows []modeltest.Row) (spec.Metrics, error) {
	t.Helper()
	m, data := modeltest.Scoring(t, l, classes, rows)
	meter := NewTuningMeter(m, "macro_auc", nil)
	if err := meter.Add(data); err != nil {
		return spec.Metrics{}, err
	}
	return meter.Metrics()
}

type values = map[string]float64

func expect(t *testing.T, got, want values) {
	t.Helper()
	for name, value := range want {
		actual, ok := got[name]
		if !ok || math.IsNaN(actual) != math.IsNaN(value) || math.Abs(actual-value) > 1e-9 {
			t.Errorf("%s is %v (present: %v), want %v", name, actual, ok, value)
		}
	}
}

func softplus(x float64) float64 { return math.Log1p(math.Exp(x)) }

// Every expected value is worked out from the metric's definition.
func TestMetricsAndBaselines(t *testing.T) {
	two := []string{"0", "1"}
	// 2 true positives, 1 false negative, 2 false positives and 2 true negatives. Of the
	// 12 pairs the positives win 4 + 3 + 1, and tie 2.
	binary := modeltest.Rows([]float64{1, 1, 1, 0, 0, 0, 0}, []float64{3, 2, -1, 2, 1, -1, -2})
	// The residuals are 1, −2, 0 and 3; the targets' mean is 4, and their squares about it add up to 50.
	numbers := modeltest.Rows([]float64{1, 2, 3, 10}, []float64{0, 4, 3, 7})
	for name, c := range map[string]struct {
		loss           loss.Loss
		classes        []string
		rows           []modeltest.Row
		want, baseline values
	}{
		"two classes": {
			loss.Logistic{},
			two, binary,
			values{
				"accuracy": 4.0 / 7, "balanced_accuracy": (2.0/3 + 0.5) / 2, "auc": 9.0 / 12,
				"precision": 0.5, "recall": 2.0 / 3, "f1": 4.0 / 7,
				"log_loss": (softplus(-3) + 2*softplus(-2) + 2*softplus(1) + softplus(2) + softplus(-1)) / 7,
			},
			values{"accuracy": 4.0 / 7, "balanced_accuracy": 0.5, "auc": 0.5, "log_loss": math.Log(7) - (3*math.Log(3)+4*math.Log(4))/7},
		},
		"no probabilities": {loss.Hinge{}, two, binary, values{"log_loss": math.NaN(), "auc": 9.0 / 12}, nil},
		"an unknown label is wrong": {
			loss.Logistic{},
			two, modeltest.Rows([]float64{1, 0, 5}, []float64{1, -1, 1}),
			values{"accuracy": 2.0 / 3, "auc": 1, "log_loss": softplus(-1)},
			values{"accuracy": 1.0 / 3},
		},
		"three weighted classes": {
			loss.Hinge{},
			[]string{"0", "1", "2"},
			[]modeltest.Row{
				{Label: 0, Weight: 3, Scores: []float64{3, 1, 1}},
				{Label: 1, Weight: 1, Scores: []float64{1, 3, 2}},
				{Label: 2, Weight: 1, Scores: []float64{1, 4, 3}},
			},
			values{"accuracy": 0.8, "balanced_accuracy": 2.0 / 3, "macro_f1": (1 + 2.0/3) / 3, "macro_auc": (1 + 0.75 + 1) / 3},
			values{"accuracy": 0.6, "balanced_accuracy": 1.0 / 3},
		},
		"squared": {
			loss.Squared{},
			nil, numbers,
			values{"rmse": math.Sqrt(3.5), "mae": 1.5, "r2": 1 - 14.0/50},
			values{"rmse": math.Sqrt(12.5), "mae": 3, "r2": 0},
		},
		"quantile": {loss.Quantile{Tau: 0.75}, nil, numbers, values{"mean_loss": (0.75*4 + 0.25*2) / 4, "coverage": 0.5}, nil},
		"constant target": {
			loss.Squared{}, nil, modeltest.Rows([]float64{2, 2}, []float64{1, 3}), values{"rmse": 1, "r2": math.NaN()}, nil,
		},
		// The deviance of a count y from a mean μ is 2(y·ln(y/μ) − y + μ).
		"poisson": {
			loss.Poisson{},
			nil, modeltest.Rows([]float64{0, 4}, []float64{0, 1}),
			values{"poisson_deviance": 1 + 4*math.Log(4/math.E) - 4 + math.E, "mae": (5 - math.E) / 2},
			values{"poisson_deviance": 4 * math.Ln2},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := measure(t, c.loss, c.classes, c.rows)
			if err != nil {
				t.Fatal(err)
			}
			expect(t, got.Values, c.want)
			expect(t, got.Baseline.Values, c.baseline)
		})
	}
}

func TestRowsThatCannotBeMeasured(t *testing.T) {
	rows := modeltest.Rows([]float64{3, -2}, []float64{1, 1})
	if _, err := measure(t, loss.Poisson{}, nil, rows); err == nil || !strings.Contains(err.Error(), "row 2: the target -2 is negative") {
		t.Errorf("a negative count gave %v", err)
	}
	if _, err := measure(t, loss.Logistic{}, []string{"a", "b"}, rows); err == nil || !strings.Contains(err.Error(), "(3, -2)") {
		t.Errorf("foreign labels gave %v", err)
	}
}

func TestEveryLossIsTunedByAMetricThatPrefersBetterScores(t *testing.T) {
	for _, l := range loss.All() {
		if p := l.Profile().Parameter; p != nil {
			l = p.With(min(p.Above+0.5, (p.Above+p.Below)/2))
		}
		var classes []string
		right := []float64{l.Traits().Link.Score(1), l.Traits().Link.Score(4)}
		if l.Traits().Classes {
			classes = []string{"1", "4"}
			right = []float64{-1, 1}
		}
		metric := Default(spec.Fit{Loss: l.Name(), Classes: classes})
		labels := []float64{1, 4}
		good, errGood := measure(t, l, classes, modeltest.Rows(labels, right))
		bad, errBad := measure(t, l, classes, modeltest.Rows(labels, []float64{right[1], right[0]}))
		if errGood != nil || errBad != nil {
			t.Fatal(errGood, errBad)
		}
		if gain := Direction(metric) * (good.Values[metric] - bad.Values[metric]); !(gain > 0) || !slices.Contains(Tunable, metric) {
			t.Errorf("%s: the right scores gain %v in %q", l.Name(), gain, metric)
		}
	}
}

func TestCutsAreTheThresholdsFromHighToLow(t *testing.T) {
	var r Ranking
	r.Add(3, true, 1)
	if cuts := r.Cuts(100); cuts != nil {
		t.Errorf("one class gave %v", cuts)
	}
	r.Add(0, false, 1)
	r.Add(math.Copysign(0, -1), true, 3) // ties with 0
	r.Add(-1, false, 3)
	if got, want := r.Cuts(100), []Cut{{3, 0, 0.25, 1, 0.125}, {0, 0.25, 1, 0.8, 0.625}, {-1, 1, 1, 0.5, 1}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
