package stream

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/descent/descent/datafile"
	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/problem"
	"github.com/descent/descent/internal/testkit/testenv"
	"github.com/descent/descent/loss"
	"github.com/descent/descent/spec"
)

// streamed returns the model that a learner makes of the rows of a VW file.
func streamed(t *testing.T, opts problem.Options, count int, row func(random *rand.Rand, i int) string) *model.Model {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	var file strings.Builder
	for i := range count {
		fmt.Fprintln(&file, row(random, i))
	}
	learner, err := New(opts, nil)
	if err != nil {
		t.Fatal(err)
	}
	read := datafile.Options{HashBits: 12}
	err = datafile.Stream(t.Context(), []string{testenv.File(t, file.String())}, read, func(rows *dataset.Dataset) error {
		return learner.Learn(block.Of(rows))
	})
	if err != nil {
		t.Fatal(err)
	}
	m, err := learner.Model()
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func predict(t *testing.T, m *model.Model, features map[string]string) float64 {
	t.Helper()
	entries, err := m.Schema.EncodeRecord(features)
	if err != nil {
		t.Fatal(err)
	}
	score := m.Intercepts()[0]
	for k, index := range entries.Index {
		if j, known := m.Schema.Feature(index); known {
			score += m.Weights[j] * entries.Value[k]
		}
	}
	return m.Value(score)
}

// The mean is 100·e^x. Feature b is nearly a copy of x, but is mistyped in one row.
func TestOneWildRowDoesNotSpoilALogLink(t *testing.T) {
	const rows = 20_000
	for _, wildRow := range []int{1000, 3000, 12_000} {
		m := streamed(t, problem.Options{Loss: loss.Poisson{}}, rows, func(random *rand.Rand, i int) string {
			x := random.NormFloat64() / 2
			b := x + random.NormFloat64()/20
			if i == wildRow {
				x, b = 0, 40
			}
			mean := 100 * math.Exp(x)
			return fmt.Sprintf("%.0f | x:%.4f b:%.4f", max(0, mean+math.Sqrt(mean)*random.NormFloat64()), x, b)
		})
		if got, want := predict(t, m, map[string]string{"x": "0.5", "b": "0.5"}), 100*math.Exp(0.5); math.Abs(got/want-1) > 0.05 {
			t.Errorf("wild row %d: an ordinary row is predicted %v, want %v", wildRow, got, want)
		}
		if got := predict(t, m, map[string]string{"b": "40"}); got > 10_000 {
			t.Errorf("wild row %d: it is predicted %v, and its target is about 100", wildRow, got)
		}
	}
}

func TestOutliersDoNotMoveARobustLoss(t *testing.T) {
	for _, l := range []loss.Loss{loss.Huber{}, loss.Absolute{}, loss.Quantile{}} {
		for _, every := range []int{200, 25} {
			m := streamed(t, problem.Options{Loss: l}, 10_000, func(random *rand.Rand, i int) string {
				x := 10 * random.Float64()
				if i%every == 0 {
					return fmt.Sprintf("99999 | x:%.4f", x)
				}
				return fmt.Sprintf("%.4f | x:%.4f", 10+2*x+random.NormFloat64()/10, x)
			})
			// Each outlier pulls Huber's optimum by δ, which is about 10.
			allowed := 0.1
			if l == (loss.Huber{}) {
				allowed += 12 / float64(every)
			}
			if got := predict(t, m, map[string]string{"x": "5"}); math.Abs(got-20) > allowed {
				t.Errorf("%s, with one outlier in %d: %v for 20", l.Name(), every, got)
			}
		}
	}
}

// Only the rare feature's rows have a target other than 0, and it first appears late.
func TestARareTargetIsNotTakenForAnOutlier(t *testing.T) {
	m := streamed(t, problem.Options{Loss: loss.Absolute{}}, 60_000, func(_ *rand.Rand, i int) string {
		if i%100 == 7 {
			return fmt.Sprintf("50 | rare%d", i/40_000)
		}
		return "0 | common"
	})
	if got := predict(t, m, map[string]string{"rare1": "1"}); math.Abs(got-50) > 2.5 {
		t.Errorf("got %v, want 50", got)
	}
}

func TestAModelGoesOnOnlyWithItsOwnLoss(t *testing.T) {
	start := streamed(t, problem.Options{Loss: loss.Quantile{Tau: 0.9}}, 50, func(random *rand.Rand, _ int) string {
		return fmt.Sprintf("%.3f | a", random.Float64())
	})
	for _, c := range []struct {
		opts    problem.Options
		allowed bool
	}{
		{problem.Options{}, true},
		{problem.Options{Task: spec.Regress}, true},
		{problem.Options{Loss: loss.Quantile{}}, true},
		{problem.Options{Loss: loss.Quantile{Tau: 0.9}}, true},
		{problem.Options{Loss: loss.Quantile{Tau: 0.8}}, false},
		{problem.Options{Loss: loss.Huber{}}, false},
		{problem.Options{Task: spec.Classify}, false},
		{problem.Options{NoIntercept: true}, false},
	} {
		if _, err := New(c.opts, start); (err == nil) != c.allowed {
			t.Errorf("%+v: error %v", c.opts, err)
		}
	}
}

func TestOrderTellsSortedClassesFromRareOnes(t *testing.T) {
	for name, c := range map[string]struct {
		classOf func(row int) int
		sorted  bool
	}{
		"alternating":       {func(row int) int { return row % 2 }, false},
		"one rare class":    {func(row int) int { return row % 2000 / 1999 }, false},
		"sorted":            {func(row int) int { return row / 5000 }, true},
		"five sorted files": {func(row int) int { return row / 1000 % 2 }, true},
	} {
		var order Order
		for row := range 10_000 {
			order.Add(c.classOf(row))
		}
		if sorted, _, _ := order.Sorted(); sorted != c.sorted {
			t.Errorf("%s: sorted is %v", name, sorted)
		}
	}
}
