package convex

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

func parabola(g, w []float64) { g[0] = w[0] }

// Three steps on w²/2 from 8, worked by hand.
func TestIterates(t *testing.T) {
	half := Constant(0.5)
	for name, c := range map[string]struct {
		o    Options
		want float64
	}{
		"mean":      {Options{Step: half}, (8 + 4 + 2) / 3.},
		"tail":      {Options{Step: half, Average: TailMean}, (4 + 2) / 2.},
		"last":      {Options{Step: half, Average: Last}, 1},
		"sqrt":      {Options{Step: InverseSqrt(0.5), Average: Last}, 4 * (1 - 0.5/math.Sqrt2) * (1 - 0.5/math.Sqrt(3))},
		"from":      {Options{Step: InverseTimeFrom(0.5, 1), Average: Last}, 8 * (1 / 2.) * (2 / 3.) * (3 / 4.)},
		"projected": {Options{Step: half, Project: Box{2, 6}}, (6 + 3 + 2) / 3.},
		"momentum":  {Options{Step: half, Average: Last, Update: Momentum{0.5}}, 8 - 4 - 4 - 2},
		"nesterov":  {Options{Step: half, Average: Last, Update: Nesterov{0.5}}, 8 - 6 - 2.5 - 0.375},
		"adagrad":   {Options{Step: Constant(2), Update: AdaGrad{}}, (8 + 6 + 4.8) / 3},
		"adam":      {Options{Step: Constant(2), Update: Adam{0.5, 0.5, 1e-300}}, (8 + 6 + 6 - 2*(5/0.75)/math.Sqrt(34/0.75)) / 3},
	} {
		c.o.Steps, c.o.Start = 3, []float64{8}
		if got := must(t)(GD(t.Context(), 1, parabola, c.o)).W[0]; !near(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestInverseTimeEqualsItsClosedForm(t *testing.T) {
	const lambda = 0.3
	sum := 0.0
	must(t)(SGD(t.Context(), 1, func(g, w []float64, random *rand.Rand) {
		g[0] = math.Sin(w[0]) + random.NormFloat64()
		sum += g[0]
	}, Options{Steps: 50, L2: lambda, Step: InverseTime(lambda), Observe: func(step int, w []float64) {
		if want := -sum / (lambda * float64(step-1)); step > 1 && !near(w[0], want) {
			t.Fatalf("w_%d is %v, want %v", step, w[0], want)
		}
	}}))
}

func TestABatchOfAllIsGradientDescent(t *testing.T) {
	o := Options{Steps: 30, Step: Constant(0.37)}
	want := must(t)(GD(t.Context(), 1, func(g, w []float64) { g[0] = w[0] - 2 }, o))
	o.Batch = 5
	got := must(t)(MiniBatch(t.Context(), 1, 5, func(g, w []float64, i int) { g[0] = w[0] - float64(i) }, o))
	if !near(got.W[0], want.W[0]) {
		t.Errorf("got %v, want %v", got.W, want.W)
	}
}

// With a step of 1, successive iterates differ by the batch's gradient.
func TestBatchGradientsAreUnbiasedWithTheStatedVariance(t *testing.T) {
	terms := []float64{1, 2, 3, 5, 8, 13, 21, 34}
	mean, variance := stat.PopMeanVariance(terms, nil)
	for _, b := range []int{1, 3, 7} {
		const steps = 40_000
		var gradients []float64
		previous := 0.0
		must(t)(MiniBatch(t.Context(), 1, len(terms), func(g, _ []float64, i int) { g[0] = terms[i] },
			Options{Steps: steps, Step: Constant(1), Batch: b, Observe: func(_ int, w []float64) {
				gradients, previous = append(gradients, previous-w[0]), w[0]
			}}))
		want := variance * float64(len(terms)-b) / float64(b*(len(terms)-1))
		gotMean, got := stat.MeanVariance(gradients[1:], nil)
		if math.Abs(gotMean-mean) > 4*math.Sqrt(want/steps) || math.Abs(got/want-1) > 0.03 {
			t.Errorf("batch %d: mean %v and variance %v, want %v and %v", b, gotMean, got, mean, want)
		}
	}
}

func TestAShuffledEpochTakesEachTermOnce(t *testing.T) {
	var seen []int
	must(t)(MiniBatch(t.Context(), 1, 7, func(_, _ []float64, i int) { seen = append(seen, i) },
		Options{Steps: 6, Step: Constant(1), Batch: 3, Shuffle: true}))
	for epoch := range slices.Chunk(seen, 7) {
		if slices.Equal(seen[:7], seen[7:]) || !slices.Equal(slices.Sorted(slices.Values(epoch)), []int{0, 1, 2, 3, 4, 5, 6}) {
			t.Fatalf("got %v", seen)
		}
	}
}

func TestFailures(t *testing.T) {
	calls := 0
	_, err := GD(t.Context(), 1, func(g, _ []float64) {
		if calls++; calls == 3 {
			g[0] = math.NaN()
		}
	}, Options{Steps: 9, Step: Constant(1)})
	if d, ok := errors.AsType[*DivergedError](err); !ok || *d != (DivergedError{3, true}) {
		t.Errorf("an oracle's NaN: got %v", err)
	}
	_, err = GD(t.Context(), 1, parabola, Options{Steps: 9, Step: Constant(1e100), Start: []float64{1}})
	if d, ok := errors.AsType[*DivergedError](err); !ok || *d != (DivergedError{4, false}) {
		t.Errorf("overflow: got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	if _, err = GD(ctx, 1, func(_, _ []float64) { cancel() }, Options{Steps: 9, Step: Constant(1)}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelling: got %v", err)
	}
	if _, err = OnePass(t.Context(), 1, slices.Values([]int{1}), distance, Options{Steps: 2, Step: Constant(1)}); err == nil {
		t.Error("too few samples pass")
	}
	for _, o := range []Options{
		{Step: Constant(1)},
		{Steps: 1},
		{Steps: 1, Step: Constant(-1)},
		{Steps: 1, Step: InverseTime(0)},
		{Steps: 1, Step: Constant(1), Start: []float64{1, 2}},
		{Steps: 1, Step: Constant(1), Project: Box{1, 0}},
		{Steps: 1, Step: Constant(1), Batch: 2},
	} {
		if _, err := GD(t.Context(), 1, parabola, o); err == nil {
			t.Errorf("%+v passes", o)
		}
	}
}

// p is the projection of w exactly if it is in the set and ⟨w − p, u − p⟩ ≤ 0
// for every u there.
func TestProjections(t *testing.T) {
	const slack = 1e-12
	random := rand.New(rand.NewPCG(1, 1))
	for set, contains := range map[Projection]func([]float64) bool{
		Ball{2}:    func(w []float64) bool { return floats.Norm(w, 2) <= 2+slack },
		L1Ball{2}:  func(w []float64) bool { return floats.Norm(w, 1) <= 2+slack },
		Box{-1, 3}: func(w []float64) bool { return floats.Min(w) >= -1 && floats.Max(w) <= 3 },
		Simplex{}:  func(w []float64) bool { return floats.Min(w) >= 0 && math.Abs(floats.Sum(w)-1) <= slack },
	} {
		draw := func() (w, p []float64) {
			w = make([]float64, 4)
			for j, scale := 0, math.Exp(3*random.NormFloat64()); j < len(w); j++ {
				w[j] = scale * random.NormFloat64()
			}
			p = slices.Clone(w)
			set.Project(p)
			return w, p
		}
		for range 3000 {
			w, p := draw()
			_, u := draw()
			floats.Sub(w, p)
			floats.Sub(u, p)
			if !contains(p) || floats.Dot(w, u) > slack*(1+length(w)) {
				t.Fatalf("%#v: %v is not the nearest point", set, p)
			}
		}
	}
}

func TestCheck(t *testing.T) {
	corner := func(slope float64) Function {
		return Function{
			Value:       func(w []float64) float64 { return math.Abs(w[0]) + 100*w[1]*w[1] },
			Subgradient: func(g, w []float64) { g[0], g[1] = slope, 200*w[1] },
		}
	}
	for _, c := range []struct {
		slope, at float64
		right     bool
	}{{-1, 0, true}, {0.3, 0, true}, {1.001, 0, false}, {1, 2, true}, {0.999, 2, false}, {math.NaN(), 0, false}} {
		if err := corner(c.slope).Check([]float64{c.at, 0.7}); (err == nil) != c.right {
			t.Errorf("the slope %v at %v: got %v", c.slope, c.at, err)
		}
	}
}
