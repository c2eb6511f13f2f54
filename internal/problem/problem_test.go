package problem

import (
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/read/fault"
	"github.com/descent/descent/loss"
	"github.com/descent/descent/spec"
)

// rowsOf returns rows with no features, each of weight 1 unless weights are given.
func rowsOf(labels, weights []float64, names ...string) *block.Set {
	var rows block.Builder
	for i, label := range labels {
		weight := 1.0
		if weights != nil {
			weight = weights[i]
		}
		rows.EndRow(label, weight, i)
	}
	b := rows.Block(block.Allocator{})
	b.Place(fault.Lines("f"), 1)
	return block.NewSet([]*block.Block{b}, feature.NewSchema(nil, feature.Coding{}), names)
}

func pose(t *testing.T, opts Options, rows *block.Set) *Problem {
	t.Helper()
	p, err := New(opts, SourceOf(rows, opts))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestTheLabelsChooseTheClasses(t *testing.T) {
	for _, c := range []struct {
		opts    Options
		rows    *block.Set
		classes []string
	}{
		{Options{}, rowsOf([]float64{0.7, 0.2}, nil), []string{"0.2", "0.7"}},
		{Options{Positive: "0.2"}, rowsOf([]float64{0.7, 0.2}, nil), []string{"0.7", "0.2"}},
		{Options{}, rowsOf([]float64{10, 9, -1, 9}, nil), []string{"-1", "9", "10"}},
		{Options{}, rowsOf([]float64{0, 1, 2}, nil, "c", "a", "b"), []string{"a", "b", "c"}},
		{Options{}, rowsOf([]float64{1, 2, 3.5}, []float64{1, 1, 0}), []string{"1", "2"}},
		{Options{Balanced: true}, rowsOf([]float64{1, 2, 3}, nil), []string{"1", "2", "3"}},
		{Options{}, rowsOf([]float64{1, 2, 3}, nil), nil},
		{Options{}, rowsOf([]float64{1, 2, 2.5, 1}, nil), nil},
		{Options{Loss: loss.Poisson{}}, rowsOf([]float64{0, 1}, nil), nil},
	} {
		p := pose(t, c.opts, c.rows)
		if !slices.Equal(p.Classes, c.classes) || p.Loss.Traits().Classes != (c.classes != nil) {
			t.Errorf("got the classes %q and the %s loss, want %q", p.Classes, p.Loss.Name(), c.classes)
		}
	}
}

// Class 0 weighs 6 and class 1 weighs 2. Balanced, each weighs 4, and class 1 is then tripled.
func TestClassWeightsEnterThePenalty(t *testing.T) {
	opts := Options{Balanced: true, ClassWeights: map[string]float64{"+1": 3}, Penalty: spec.Penalty{Named: true, PerRow: true, L2: 1.0 / 5}}
	p := pose(t, opts, rowsOf([]float64{0, 1, 0}, []float64{1, 2, 5}))
	if !floats.EqualApprox(p.ClassWeights, []float64{4. / 6, 6}, 1e-15) || p.TotalWeight != 16 || p.L2 != 1./80 || p.DefaultL2 != 1./16 {
		t.Errorf("%+v", p)
	}
}

// The labels have the mean 3, and deviate from their median by 1, 1, 2 and 7.
func TestDefaultsFollowTheTarget(t *testing.T) {
	rows := rowsOf([]float64{0, 1, 2, 3, 9}, nil)
	const scale = 1 / normalQuartile
	for _, c := range []struct {
		named, want loss.Loss
		l2          float64
	}{
		{loss.Squared{}, loss.Squared{}, 1. / 5},
		{loss.Poisson{}, loss.Poisson{}, 3. / 5},
		{loss.Quantile{}, loss.Quantile{Tau: 0.5}, 1 / scale / 5},
		{loss.Huber{Delta: 2}, loss.Huber{Delta: 2}, 1. / 5},
	} {
		if p := pose(t, Options{Loss: c.named}, rows); p.Loss != c.want || math.Abs(p.L2-c.l2) > 1e-15 {
			t.Errorf("%#v with λ = %v, want %#v with %v", p.Loss, p.L2, c.want, c.l2)
		}
	}
}

func TestThePilotRunsOnlyForADefaultWidth(t *testing.T) {
	failure := errors.New("the pilot ran")
	for l, runs := range map[loss.Loss]bool{loss.Huber{}: true, loss.EpsilonInsensitive{}: true, loss.Huber{Delta: 1}: false, loss.Quantile{}: false} {
		opts := Options{Loss: l}
		source := SourceOf(rowsOf([]float64{1, 2, 4}, nil), opts)
		source.Pilot = func(_, _ float64) (float64, error) { return 0, failure }
		if _, err := New(opts, source); errors.Is(err, failure) != runs {
			t.Errorf("%#v: error %v", l, err)
		}
	}
}

func TestMergedLabelsAreThoseOfAllTheRows(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, distinct := range []int{1, 2, 7} {
		var labels, weights []float64
		want := Labels{Numbers: map[float64]Count{}}
		for range 300 {
			label, weight := float64(random.IntN(distinct)), float64(random.IntN(3))
			labels, weights = append(labels, label), append(weights, weight)
			if weight > 0 {
				want.Count = want.plus(Count{1, weight})
				want.Sum += weight * label
				want.Numbers[label] = want.Numbers[label].plus(Count{1, weight})
			}
		}
		var got Labels
		for start := 0; start < len(labels); start += 100 {
			var part Labels
			part.Add(rowsOf(labels[start:start+100], weights[start:start+100]), Options{})
			got.Merge(&part)
		}
		if got.Count != want.Count || got.Sum != want.Sum || !maps.Equal(got.Numbers, want.Numbers) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestLabelsThatDoNotSuitAreNamed(t *testing.T) {
	for want, c := range map[string]struct {
		opts Options
		rows *block.Set
	}{
		"f line 2: the target -2 is negative": {Options{Loss: loss.Poisson{}}, rowsOf([]float64{1, -2, -3}, nil)},
		`the label "a" is not a number`:       {Options{Task: spec.Regress}, rowsOf([]float64{0}, nil, "a")},
		"beyond the limit":                    {Options{}, rowsOf([]float64{0.5, 1, 1e300}, nil)},
		"only one class":                      {Options{}, rowsOf([]float64{1, 1}, nil)},
		`"7" is not one of the classes`:       {Options{Positive: "7"}, rowsOf([]float64{0, 1}, nil)},
		"no rows":                             {Options{}, rowsOf([]float64{1}, []float64{0})},
	} {
		if _, err := New(c.opts, SourceOf(c.rows, c.opts)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestStartingInterceptsAreTheBestConstant(t *testing.T) {
	threeToOne := rowsOf([]float64{1, 1, 1, 0}, nil)
	for _, c := range []struct {
		opts Options
		rows *block.Set
		want []float64
	}{
		{Options{}, threeToOne, []float64{math.Log(3)}},
		{Options{Balanced: true}, threeToOne, []float64{0}},
		{Options{NoIntercept: true}, threeToOne, []float64{0}},
		{Options{Loss: loss.SquaredHinge{}}, threeToOne, []float64{0.5}}, // the mean of ±1
		{Options{Loss: loss.Poisson{}}, threeToOne, []float64{math.Log(0.75)}},
		{Options{Task: spec.Classify}, rowsOf([]float64{0, 1, 2}, []float64{1, 2, 4}), []float64{-math.Ln2, 0, math.Ln2}},
	} {
		if got := pose(t, c.opts, c.rows).StartingIntercepts(); !floats.EqualApprox(got, c.want, 1e-12) {
			t.Errorf("%+v: got %v, want %v", c.opts, got, c.want)
		}
	}
}

func TestTheMedianIsThatOfTheSortedLabels(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for count := 1; count < 60; count++ {
		labels := make([]float64, count)
		for i := range labels {
			labels[i] = random.NormFloat64() * math.Pow(10, float64(random.IntN(9)-4))
		}
		got, _ := RobustScale(rowsOf(labels, nil))
		slices.Sort(labels)
		if want := (labels[(count-1)/2] + labels[count/2]) / 2; got != want {
			t.Fatalf("the median of %v is given as %v", labels, got)
		}
	}
}
