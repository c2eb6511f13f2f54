package solver

import (
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/descent/descent/internal/solver/method"
	"github.com/descent/descent/internal/solver/newton"
	"github.com/descent/descent/internal/testkit/naive"
)

// A disguise is a problem whose columns float32 cannot tell apart, together with a
// well-conditioned twin whose columns span the same space.
type disguise struct{ hard, twin naive.Problem }

// disguised draws columns (u, u + d) for a small d that decides the label. The u lie
// near an offset. The twin has the columns (u − offset, d), by exact subtractions.
func disguised(rng *rand.Rand, rows int, offset, spread, difference float64) disguise {
	twin := naive.Pick(rng, naive.Kinds()...).Random(rng, naive.Shape{Rows: rows, Features: 1, Density: 1})
	twin.Intercept = true
	hard := twin
	hard.X = nil
	for i, x := range twin.X {
		u := offset + spread*(1+rng.Float64())
		hard.X = append(hard.X, []float64{u, u + difference*x[0]})
		twin.X[i] = []float64{u - offset, hard.X[i][1] - u}
	}
	return disguise{hard, twin}
}

// objective returns the hard problem's at its weights, with scores that are summed
// exactly from the float64 values and rounded once.
func (d disguise) objective(w []float64) float64 {
	p, k := d.hard, d.hard.Scores()
	exact := func(x float64) *big.Float { return big.NewFloat(x).SetPrec(400) }
	scored := p
	scored.X, scored.Intercept, scored.L2, scored.L1 = nil, false, 0, 0
	for _, x := range p.X {
		scores := make([]float64, k)
		for s := range scores {
			sum := exact(w[len(x)*k+s])
			for j := range x {
				term := exact(x[j])
				sum.Add(sum, term.Mul(term, exact(w[j*k+s])))
			}
			scores[s], _ = sum.Float64()
		}
		scored.X = append(scored.X, scores)
	}
	identity := make([]float64, scored.Size())
	for s := range k {
		identity[s*k+s] = 1
	}
	value, _ := scored.Objective(identity)
	for _, weight := range w[:len(w)-k] {
		value += p.L2/2*weight*weight + p.L1*math.Abs(weight)
	}
	return value
}

// optimum is the hard problem's. The twin's weights (a, b) stand for (a − b, b).
func (d disguise) optimum() float64 {
	twin, k := d.twin, d.twin.Scores()
	twin.L2, twin.L1 = 0, 0
	best, _ := twin.Minimise(func(w []float64) (float64, []float64) {
		value, gradient := twin.Objective(w)
		for s := range k {
			first, second := w[s]-w[k+s], w[k+s]
			value += d.hard.L2/2*(first*first+second*second) + d.hard.L1*(math.Abs(first)+math.Abs(second))
			slope := d.hard.L2*first + math.Copysign(d.hard.L1, first)
			gradient[s] += slope
			gradient[k+s] += d.hard.L2*second + math.Copysign(d.hard.L1, second) - slope
		}
		return value, gradient
	})
	return best
}

// check solves the hard problem, holds the result to its claims, and returns it.
func (d disguise) check(t *testing.T, s Settings) Result {
	problem := problemOf(d.hard)
	s.Tolerance, s.Threads = tolerance, 2
	got, err := Solve(t.Context(), problem, s)
	if errors.Is(err, ErrSeparable) && d.optimum() < 1e-6 {
		return Result{Converged: true}
	} else if err != nil {
		t.Fatal(err)
	}
	objective := d.objective(d.hard.Arrange(problem.Data.Schema(), got.Weights))
	optimum := min(d.optimum(), objective)
	atZero, _ := d.hard.Objective(make([]float64, d.hard.Size()))
	allowed := tolerance*max(optimum-d.hard.Perfect(), 1e-8*atZero) + 1e-9*math.Abs(optimum)
	t.Logf("%s, λ=%g, λ₁=%g, %v: %v in %.0f passes to [%g, %g]; objective %g, optimum %g",
		d.hard.Loss.Name(), d.hard.L2, d.hard.L1, d.hard.X[0], got.Methods, got.Passes, got.Bound, got.Objective, objective, optimum)
	if got.Bound > optimum+1e-9*math.Abs(optimum)+1e-13*atZero {
		t.Error("the bound is above the optimum")
	}
	if got.Converged && (objective-optimum > allowed || math.Abs(got.Objective-objective) > allowed) {
		t.Error("it claims to have converged")
	}
	if !got.Converged && !slices.Equal(got.Collinear, []int{0, 1}) {
		t.Errorf("it did not converge, and blames the features %v", got.Collinear)
	}
	return got
}

func (d *disguise) penalise(rng *rand.Rand, difference float64) {
	switch rng.IntN(4) {
	case 0:
	case 1:
		d.hard.L1 = 1e-3 * difference
	default:
		d.hard.L2 = 1e-3 * difference * difference
	}
}

// secondOrderMethod names a method half of the time, which keeps a problem this small from
// starting in double precision.
func (d disguise) secondOrderMethod(rng *rand.Rand) method.Starter {
	switch {
	case rng.IntN(2) == 0:
		return nil
	case d.hard.L1 > 0:
		return startSparse
	}
	return newton.Start
}

func TestLargeOffsetsAreCertified(t *testing.T) {
	naive.ForEachSeed(t, func(t *testing.T, rng *rand.Rand) {
		offset := math.Pow(10, float64(6+rng.IntN(7)))
		d := disguised(rng, 20+rng.IntN(40), offset, 86400, 30)
		d.penalise(rng, 30)
		if got := d.check(t, Settings{only: d.secondOrderMethod(rng)}); !got.Converged {
			t.Error("it did not converge")
		}
	})
}

func TestColumnsThatDifferInTheirLastDigits(t *testing.T) {
	naive.ForSomeSeeds(t, 3, func(t *testing.T, rng *rand.Rand) {
		digits := 5 + rng.IntN(11)
		difference := math.Pow(10, -float64(digits))
		d := disguised(rng, 20+rng.IntN(40), 0, 1, difference)
		if d.penalise(rng, difference); digits > 13 && d.hard.L1 == 0 {
			d.hard.L2 = 1e-3 * difference * difference // with no penalty such columns count as equal
		}
		// Under L1 the proof needs a gradient that is right to a small share of λ₁, which at 6 digits is as small as float64's rounding.
		if got := d.check(t, Settings{only: d.secondOrderMethod(rng)}); !got.Converged && (digits <= 5 || digits <= 8 && d.hard.L1 == 0) {
			t.Error("it did not converge")
		}
	})
}

func TestResumingAcrossTheMoveToDoublePrecision(t *testing.T) {
	d := disguised(rand.New(rand.NewPCG(1, 1)), 300, 0, 1, 1e-7)
	d.hard.L2 = 1e-17
	if got := d.check(t, Settings{only: newton.Start}); !got.Double {
		t.Error("it stayed in float32")
	}
	checkResuming(t, problemOf(d.hard), Settings{only: newton.Start})
}

func TestOrdinaryDataStaysInFloat32(t *testing.T) {
	for _, l := range naive.Kinds() {
		p := naive.Medium(l, 3000, 60, 0.5, 1e-2)
		for _, x := range p.X {
			for j := range x {
				x[j] *= 1.1 * math.Pow(10, float64(j%3))
			}
		}
		got, err := Solve(t.Context(), problemOf(p), Settings{Tolerance: tolerance, Threads: 2})
		if err != nil || !got.Converged || got.Double {
			t.Errorf("%s: converged %v, in double precision %v, error %v", p.Loss.Name(), got.Converged, got.Double, err)
		}
	}
}

// Columns that depend on each other in decimals do not quite do so in binary.
func TestExactDependenceConvergesWithNoPenalty(t *testing.T) {
	regressions := slices.DeleteFunc(naive.Kinds(), func(k naive.Kind) bool { return k.Loss.Traits().Classes })
	naive.ForEachSeed(t, func(t *testing.T, rng *rand.Rand) {
		twin := naive.Pick(rng, regressions...).Random(rng, naive.Shape{Rows: 60, Features: 2, Density: 1})
		twin.Intercept = true
		p := twin
		p.X = nil
		for _, x := range twin.X {
			a, b := math.Round(100*x[0]), math.Round(100*x[1])
			x[0], x[1] = a/100, b/100
			p.X = append(p.X, []float64{x[0], x[1], (a + b) / 100, (18*a + 3200) / 1000})
		}
		got, err := Solve(t.Context(), problemOf(p), Settings{Tolerance: tolerance, Threads: 1, only: naive.Pick(rng, nil, method.Starter(newton.Start))})
		if optimum := twin.Optimum(); err != nil || !got.Converged || math.Abs(got.Objective-optimum) > tolerance*max(1e-6, optimum-twin.Perfect()) {
			t.Errorf("%s: objective %v for the optimum %v, converged %v, error %v", p.Loss.Name(), got.Objective, optimum, got.Converged, err)
		}
	})
}
