package convex

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func must(t *testing.T) func(Result, error) Result {
	return func(r Result, err error) Result {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return r
	}
}

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-12*(1+math.Abs(b)) }

// holds checks that an excess is under its bound, and above a share of it.
func holds(t *testing.T, excess, bound, share float64) {
	t.Helper()
	t.Logf("the excess is %.2f of the bound", excess/bound)
	if !(excess <= bound && excess >= share*bound) || math.IsInf(bound, 0) {
		t.Errorf("the excess is %v and the bound %v", excess, bound)
	}
}

// Nemirovski's function ρ·max wⱼ, in as many dimensions as steps, has the least
// value −Bρ/√T in the ball, and every iterate has a coordinate of 0.
func TestGradientDescentMeetsItsBoundOnTheWorstFunction(t *testing.T) {
	const steps, radius, rho = 400, 2, 3
	result := must(t)(GD(t.Context(), steps, func(g, w []float64) { g[floats.MaxIdx(w)] = rho },
		Options{Steps: steps, Radius: radius, Lipschitz: rho}))
	if !near(result.Guarantee, 0.3) {
		t.Errorf("the guarantee is %v, not Bρ/√T", result.Guarantee)
	}
	holds(t, rho*floats.Max(result.W)+0.3, result.Guarantee*(1+1e-12), 0.999)
}

// A coin with a bias of about 1/√T is the hardest to tell from a fair one. The
// risk of ℓ(w, z) = z·w on [−1, 1] is bias·w.
func TestTrueRiskBoundHoldsOnABarelyBiasedCoin(t *testing.T) {
	const steps, seeds, bias = 400, 500, 0.07
	excess, bound := 0.0, 0.0
	for seed := range uint64(seeds) {
		random := rand.New(rand.NewPCG(seed, 1))
		tosses := func(yield func(float64) bool) {
			for yield(math.Copysign(1, (1+bias)/2-random.Float64())) {
				continue
			}
		}
		result := must(t)(OnePass(t.Context(), 1, tosses, func(g, _ []float64, z float64) { g[0] = z },
			Options{Steps: steps, Project: Ball{1}, Lipschitz: 1}))
		excess, bound = excess+bias*(result.W[0]+1)/seeds, result.Guarantee
	}
	holds(t, excess, bound, 0.5)
}

// The mean of |w − i| over i = 0…4 is least at 2, where it is 1.2.
func distances(w float64) (mean float64) {
	for i := range 5 {
		mean += math.Abs(w-float64(i)) / 5
	}
	return mean
}

func distance(g, w []float64, i int) { g[0] = math.Copysign(1, w[0]-float64(i)) }

func TestStochasticBoundsHoldInTheMean(t *testing.T) {
	for name, c := range map[string]struct {
		o             Options
		optimum, want float64
	}{
		"best step":    {Options{Radius: 2}, 1.2, 2 / 10.},
		"batch":        {Options{Radius: 2, Batch: 3}, 1.2, 2 / 10.},
		"other step":   {Options{Radius: 2, Step: Constant(0.05)}, 1.2, 4/10. + 0.025},
		"other start":  {Options{Radius: 5, Start: []float64{7}}, 1.2, 5 / 10.},
		"outside box":  {Options{Radius: 1, Project: Box{2.5, 9}, Start: []float64{-1}}, 1.3, 1 / 10.},
		"ball":         {Options{Project: Ball{1}}, 1.4, 1 / 10.},
		"penalty":      {Options{Project: Ball{1}, L2: 0.4}, 1.6, 1.4 / 10},
		"inverse time": {Options{L2: 0.4, Step: InverseTime(0.4)}, 1.6, 2 * (1 + math.Log(100)) / 40},
	} {
		t.Run(name, func(t *testing.T) {
			const seeds = 200
			excess := 0.0
			c.o.Steps, c.o.Lipschitz = 100, 1
			for c.o.Seed = range uint64(seeds) {
				result := must(t)(MiniBatch(t.Context(), 1, 5, distance, c.o))
				if w := result.W[0]; near(result.Guarantee, c.want) {
					excess += (distances(w) + c.o.L2/2*w*w - c.optimum) / seeds
				} else {
					t.Fatalf("the guarantee is %v (%s), want %v", result.Guarantee, result.Void, c.want)
				}
			}
			holds(t, excess, c.want, 0)
		})
	}
}

func TestNoGuaranteeOutsideTheTheorems(t *testing.T) {
	for _, c := range []struct {
		o   Options
		why string
	}{
		{Options{Radius: 2, Lipschitz: 0.9}, "length 1, more than"},
		{Options{Radius: 2, Lipschitz: 0.9, Batch: 5, Start: []float64{2}}, "length 1, more than"},
		{Options{Radius: 2, Lipschitz: 1, Update: Momentum{}}, "plain steps"},
		{Options{Radius: 2, Lipschitz: 1, Average: Last}, "mean of all"},
		{Options{Radius: 2, Lipschitz: 1, Average: TailMean}, "mean of all"},
		{Options{Radius: 2, Lipschitz: 1, Shuffle: true}, "with replacement"},
		{Options{Radius: 2, Lipschitz: 1, Step: InverseSqrt(1)}, "constant step"},
		{Options{Radius: 2, Lipschitz: 1, Step: Constant(1), L2: 1}, "inside a ball"},
		{Options{Radius: 2, Step: Constant(1)}, "Lipschitz"},
		{Options{Lipschitz: 1, Step: Constant(1)}, "radius"},
		{Options{Lipschitz: 1, Step: InverseTime(1), L2: 2}, "penalty's λ"},
		{Options{Lipschitz: 1, Step: InverseTime(1), L2: 1, Project: Box{5, 6}}, "start at 0"},
	} {
		c.o.Steps = 10
		if r := must(t)(MiniBatch(t.Context(), 1, 5, distance, c.o)); !math.IsInf(r.Guarantee, 1) || !strings.Contains(r.Void, c.why) {
			t.Errorf("%+v: the guarantee is %v (%s)", c.o, r.Guarantee, r.Void)
		}
	}
}

func TestStepsFor(t *testing.T) {
	for _, c := range [][4]float64{{3, 1, 0.1, 900}, {0.1, 3, 0.01, 900}, {1, 1, 0.3, 12}, {1, 1, 5, 1}, {1e-200, 1, 1, 1}} {
		if got, err := StepsFor(c[0], c[1], c[2]); err != nil || got != int(c[3]) {
			t.Errorf("%v: got %d, error %v", c, got, err)
		}
	}
	for _, epsilon := range []float64{0, -1, math.NaN(), 1e-30} {
		if _, err := StepsFor(1, 1, epsilon); err == nil {
			t.Errorf("ε = %v is accepted", epsilon)
		}
	}
}
