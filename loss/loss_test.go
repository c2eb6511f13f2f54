package loss

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// aTarget stands for labels in some unit.
type aTarget struct{ unit float64 }

func (t aTarget) Mean() float64     { return 2 * t.unit }
func (t aTarget) Scale() float64    { return 1.5 * t.unit }
func (aTarget) NoiseShare() float64 { return 0.5 }

// forEachCase calls check for every loss, with parameters, targets and scores that suit it.
func forEachCase(t *testing.T, check func(t *testing.T, l Loss, y, p float64, rng *rand.Rand)) {
	for _, l := range All() {
		t.Run(l.Name(), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(1, 1))
			for range 2000 {
				check(t, withSomeParameter(l, rng), someTarget(l, rng), 3*rng.NormFloat64(), rng)
			}
		})
	}
}

func withSomeParameter(l Loss, rng *rand.Rand) Loss {
	p := l.Profile().Parameter
	if p == nil {
		return l
	}
	width := min(p.Below-p.Above, 2)
	return p.With(p.Above + width*(0.05+0.9*rng.Float64()))
}

func someTarget(l Loss, rng *rand.Rand) float64 {
	if l.Traits().Classes {
		return float64(2*rng.IntN(2) - 1)
	}
	for {
		if y := float64(rng.IntN(17)-8) / 2; l.Profile().Domain.Contains(y) {
			return y
		}
	}
}

// someDual returns a dual value in the loss's range, sometimes at an end of it.
func someDual(l Loss, y float64, rng *rand.Rand) float64 {
	low, high := l.DualRange(y)
	return clamp(rng.NormFloat64(), low, high)
}

func TestValues(t *testing.T) {
	for _, c := range []struct {
		loss       Loss
		y, p, want float64
	}{
		{Logistic{}, 1, 0, math.Ln2},
		{Logistic{}, -1, math.Log(3), math.Log(4)},
		{Logistic{}, 1, -1e4, 1e4},
		{Logistic{}, 1, 50, math.Exp(-50)},
		{Hinge{}, -1, 0.5, 1.5},
		{Hinge{}, 1, 1.5, 0},
		{SquaredHinge{}, 1, -2, 9},
		{Squared{}, 5, 2, 4.5},
		{Absolute{}, 2, 5, 3},
		{Quantile{0.75}, 5, 1, 3},
		{Quantile{0.75}, 1, 5, 1},
		{Huber{2}, 1, 0, 0.5},
		{Huber{2}, 0, 5, 8},
		{EpsilonInsensitive{2}, 0, 5, 3},
		{EpsilonInsensitive{2}, 0, 1, 0},
		{Poisson{}, 2, 0.5, math.Sqrt(math.E) - 1},
		{Gamma{}, 6, math.Ln2, 3 + math.Ln2},
		{Tweedie{}, 6, 2 * math.Ln2, 10},
	} {
		if got := c.loss.Value(c.y, c.p); math.Abs(got-c.want) > 1e-14*c.want {
			t.Errorf("%s(%v, %v) = %v, want %v", c.loss.Name(), c.y, c.p, got, c.want)
		}
	}
}

func TestDerivativesMatchDifferences(t *testing.T) {
	forEachCase(t, func(t *testing.T, l Loss, y, p float64, _ *rand.Rand) {
		const h = 1e-6
		slope, curvature := l.Derivatives(y, p)
		below, _ := l.Derivatives(y, p-h)
		above, _ := l.Derivatives(y, p+h)
		if want := (l.Value(y, p+h) - l.Value(y, p-h)) / (2 * h); math.Abs(slope-want) > 1e-6*(1+math.Abs(want)) {
			t.Fatalf("slope at (%v, %v) is %v, want %v", y, p, slope, want)
		}
		if want := (above - below) / (2 * h); math.Abs(curvature-want) > 1e-6*(1+want) {
			t.Fatalf("curvature at (%v, %v) is %v, want %v", y, p, curvature, want)
		}
		if traits := l.Traits(); math.Abs(slope) > traits.MaxSlope || curvature > traits.MaxCurvature {
			t.Fatalf("slope %v or curvature %v exceeds %+v", slope, curvature, traits)
		}
	})
}

// Fenchel and Young: Dual(a) ≤ ℓ(p) + a·p, with equality where a = −ℓ′(p).
func TestDualIsTheConjugate(t *testing.T) {
	forEachCase(t, func(t *testing.T, l Loss, y, p float64, rng *rand.Rand) {
		if a := someDual(l, y, rng); l.Dual(y, a) > l.Value(y, p)+a*p+1e-12 {
			t.Fatalf("Dual(%v, %v) is above ℓ + a·p at %v", y, a, p)
		}
		slope, _ := l.Derivatives(y, p)
		if got, want := l.Dual(y, -slope), l.Value(y, p)-slope*p; math.Abs(got-want) > 1e-9*(1+math.Abs(want)) {
			t.Fatalf("Dual(%v, %v) = %v, want %v", y, -slope, got, want)
		}
	})
}

func TestDualStepsClimbToTheMaximum(t *testing.T) {
	forEachCase(t, func(t *testing.T, l Loss, y, p float64, rng *rand.Rand) {
		start, q := someDual(l, y, rng), math.Exp(2*rng.NormFloat64())
		height := func(a float64) float64 { return l.Dual(y, a) - (a-start)*p - q/2*(a-start)*(a-start) }
		low, high := l.DualRange(y)
		a := start
		for range 400 {
			next := l.DualStep(y, a, p+q*(a-start), q)
			if next < low || next > high || height(next) < height(a)-1e-9 {
				t.Fatalf("y %v, p %v, q %v: the step from %v to %v descends or leaves the range", y, p, q, a, next)
			}
			a = next
		}
		for _, h := range []float64{-1e-3, 1e-3} {
			if height(clamp(a+h, low, high)) > height(a)+1e-9 {
				t.Fatalf("y %v, p %v, q %v: steps from %v end at %v, short of the maximum", y, p, q, start, a)
			}
		}
	})
}

func TestKinksAddUpToTheLoss(t *testing.T) {
	forEachCase(t, func(t *testing.T, l Loss, y, p float64, _ *rand.Rand) {
		kinked, ok := l.(PiecewiseLinear)
		if ok != (l.Traits().MaxCurvature == 0) {
			t.Fatal("its traits and its type disagree")
		}
		if !ok {
			return
		}
		sum := 0.0
		for k := range kinked.Kinks() {
			at, low, high := kinked.Kink(y, k)
			sum += max(low*(at-p), high*(at-p))
		}
		if want := l.Value(y, p); math.Abs(sum-want) > 1e-12 {
			t.Fatalf("at (%v, %v) the kinks give %v, want %v", y, p, sum, want)
		}
	})
}

func TestSoftmax(t *testing.T) {
	var l Softmax
	pi, a, change := make([]float64, 3), make([]float64, 3), make([]float64, 3)
	if got := l.Probabilities(pi, 1, []float64{1e300, -1e300, 1e300}); got != 2e300 || pi[0] != 0.5 || pi[2] != 0.5 || pi[1] > 1e-200 {
		t.Errorf("at extreme scores the loss is %v and the probabilities %v", got, pi)
	}
	rng := rand.New(rand.NewPCG(2, 2))
	for range 2000 {
		y, p := rng.IntN(3), []float64{3 * rng.NormFloat64(), 3 * rng.NormFloat64(), 3 * rng.NormFloat64()}
		want := math.Log(math.Exp(p[0])+math.Exp(p[1])+math.Exp(p[2])) - p[y]
		value := l.Probabilities(pi, y, p)
		l.DualAt(a, y, pi)
		if math.Abs(value-want) > 1e-12 || math.Abs(l.Dual(y, a)-want-floats.Dot(a, p)) > 1e-12 {
			t.Fatalf("class %d at %v: the loss is %v, want %v, or its dual is not tight", y, p, value, want)
		}
		p[rng.IntN(3)] += 5 * rng.NormFloat64()
		before, q := l.Dual(y, a), math.Exp(2*rng.NormFloat64())
		l.DualStep(change, y, a, p, q)
		floats.Add(a, change)
		if gain := l.Dual(y, a) - before - floats.Dot(change, p) - q/2*floats.Dot(change, change); !(gain > 0) {
			t.Fatalf("class %d at %v, q = %v: the step gains %v", y, p, q, gain)
		}
	}
}

func TestFastFunctionsMatchTheLibrary(t *testing.T) {
	for x := -499.0; x < 500; x += 0.0137 {
		want := math.Exp(x)
		if got := exp(x); math.Abs(got-want) > 1e-15*want {
			t.Fatalf("exp(%v) = %v, want %v", x, got, want)
		}
		if got, want := log1p(want), math.Log1p(want); math.Abs(got-want) > 1e-15*want {
			t.Fatalf("log1p(e^%v) = %v, want %v", x, got, want)
		}
	}
}
