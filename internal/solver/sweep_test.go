package solver

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/descent/descent/internal/penalty"
	"github.com/descent/descent/internal/testkit/naive"
)

var sweepScale = flag.Int("scale", 1, "multiplies the sizes of the sweep's problems; -v then shows each one's time")

// oneHot returns rows with one of a given number of values in each of five fields.
func oneHot(rng *rand.Rand, kind naive.Kind, rows, values int) naive.Problem {
	const fields = 5
	p := kind.Random(rng, naive.Shape{Rows: rows, Features: fields, Density: 1})
	for i, x := range p.X {
		p.X[i] = make([]float64, fields*values)
		for field, value := range x { // which bears on the label, so its bin does too
			p.X[i][field*values+int(float64(values)/(1+math.Exp(1-value)))] = 1
		}
	}
	return p
}

// correlated returns rows in which each feature is mostly the one before it.
func correlated(rng *rand.Rand, kind naive.Kind, rows, features int) naive.Problem {
	p := kind.Random(rng, naive.Shape{Rows: rows, Features: features, Density: 1})
	for _, x := range p.X {
		for j := 1; j < len(x); j++ {
			x[j] = 0.98*x[j-1] + 0.2*x[j]
		}
	}
	return p
}

func TestEveryShapeLossAndPenaltyIsCertified(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds")
	}
	n := *sweepScale
	random := func(rows, features int, density float64) func(*rand.Rand, naive.Kind) naive.Problem {
		return func(rng *rand.Rand, kind naive.Kind) naive.Problem {
			return kind.Random(rng, naive.Shape{Rows: rows, Features: features, Density: density})
		}
	}
	for shape, draw := range map[string]func(*rand.Rand, naive.Kind) naive.Problem{
		"tall":        random(2000*n, 15*n, 1),
		"wide":        random(40*n, 300*n, 1),
		"wide sparse": random(150*n, 2500*n, 0.01/float64(n)),
		"one-hot":     func(rng *rand.Rand, kind naive.Kind) naive.Problem { return oneHot(rng, kind, 600*n, 60*n) },
		"correlated":  func(rng *rand.Rand, kind naive.Kind) naive.Problem { return correlated(rng, kind, 500*n, 50*n) },
	} {
		for _, kind := range naive.Kinds() {
			p := draw(rand.New(rand.NewPCG(1, 2)), kind)
			p.Intercept = true
			problem := problemOf(p)
			problem.Penalty = penalty.New(0, 1)
			_, largest, _ := MaxPenalties(t.Context(), problem, 2)
			l2, l1 := 1/float64(len(p.X)), largest/100
			for name, g := range map[string][2]float64{"L1": {0, l1}, "L2": {l2, 0}, "both": {l2, l1}} {
				t.Run(fmt.Sprint(shape, "/", kind, "/", name), func(t *testing.T) {
					p.L2, p.L1 = g[0], g[1]
					problem.Penalty = penalty.New(p.L2, p.L1)
					got, err := Solve(t.Context(), problem, Settings{Tolerance: tolerance, Threads: 2})
					if err != nil || !got.Converged {
						t.Fatalf("%v stopped at [%v, %v] after %.0f passes (error %v)", got.Methods, got.Bound, got.Objective, got.Passes, err)
					}
					objective, _ := p.Objective(p.Arrange(problem.Data.Schema(), got.Weights))
					if objective-got.Bound > tolerance*(got.Bound-p.Perfect()) {
						t.Errorf("the objective is really %v, against the bound %v", objective, got.Bound)
					}
				})
			}
		}
	}
}
