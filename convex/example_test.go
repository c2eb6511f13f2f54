package convex_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"github.com/descent/descent/convex"
)

// Find the median of three numbers to within 0.01 in mean distance.
func ExampleMiniBatch() {
	points := []float64{-1, 0.5, 0.9}
	distance := func(g, w []float64, i int) { g[0] = math.Copysign(1, w[0]-points[i]) }

	steps, err := convex.StepsFor(1, 1, 0.01)
	if err != nil {
		log.Fatal(err)
	}
	result, err := convex.MiniBatch(context.Background(), 1, len(points), distance,
		convex.Options{Steps: steps, Project: convex.Ball{Radius: 1}, Lipschitz: 1})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f after %d steps, with an expected excess of at most %.2f\n", result.W[0], steps, result.Guarantee)
	// Output: 0.5 after 10000 steps, with an expected excess of at most 0.01
}

// Find the mixed strategy that loses least in the worst case, in a game where
// the two pure strategies risk 1 and 3.
func ExampleMax() {
	risk := func(j int, stake float64) convex.Function {
		return convex.Function{
			Value:       func(w []float64) float64 { return stake * w[j] },
			Subgradient: func(g, _ []float64) { g[j] = stake },
		}
	}
	worst := convex.Max(risk(0, 1), risk(1, 3))
	result, err := convex.GD(context.Background(), 2, worst.Subgradient,
		convex.Options{Steps: 90_000, Project: convex.Simplex{}, Radius: 1, Lipschitz: 3})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f, within %.2f of the best\n", result.W, result.Guarantee)
	// Output: [0.75 0.25], within 0.01 of the best
}

// Learn the mean of a distribution from a stream, by Adam. No theorem applies.
func ExampleOnePass() {
	random := rand.New(rand.NewPCG(1, 1))
	samples := func(yield func(float64) bool) {
		for yield(3 + random.NormFloat64()) {
			continue
		}
	}
	result, err := convex.OnePass(context.Background(), 1, samples,
		func(g, w []float64, z float64) { g[0] = w[0] - z },
		convex.Options{Steps: 20_000, Step: convex.InverseSqrt(1), Update: convex.Adam{}, Average: convex.TailMean})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f; %s\n", result.W[0], result.Void)
	// Output: 3.0; the theorems are for plain steps
}
