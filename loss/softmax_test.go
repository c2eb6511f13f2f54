package loss

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// The scores and q range widely, and the first step is from a = 0, where all other classes have probability 0.
func TestSoftmaxDualStepsStayProbabilitiesAndNeverLose(t *testing.T) {
	const classes, rounding = 6, 1e-12
	var l Softmax
	rng := rand.New(rand.NewPCG(3, 3))
	for range 3000 {
		a, p, change := make([]float64, classes), make([]float64, classes), make([]float64, classes)
		y, q, spread := rng.IntN(classes), math.Pow(10, 14*rng.Float64()-4), math.Pow(10, 4*rng.Float64()-1)
		for range 4 {
			for k := range p {
				p[k] = spread * rng.NormFloat64()
			}
			before := l.Dual(y, a)
			l.DualStep(change, y, a, p, q)
			floats.Add(a, change)
			gain := l.Dual(y, a) - before - floats.Dot(change, p) - q/2*floats.Dot(change, change)
			if !(gain >= -rounding*spread) || math.Abs(floats.Sum(a)) > rounding || a[y] > 1+rounding || floats.Max(a) > a[y]+rounding {
				t.Fatalf("class %d at %v, q = %v: the step to %v gains %v", y, p, q, a, gain)
			}
		}
	}
}
