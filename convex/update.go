package convex

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"
)

// An Update turns each v_t into the direction that the step goes along. None
// carries a guarantee here. A projection stays Euclidean under all of them.
type Update interface {
	// start returns the function that rewrites v_t, for one run.
	start(dim int) func(v []float64, t int)
}

// defaultMomentum is the customary β, which averages about the last ten steps.
const defaultMomentum = 0.9

// Momentum is Polyak's heavy ball: m ← β·m + v, and the step goes along m.
// Beta is 0.9 by default.
type Momentum struct{ Beta float64 }

func (u Momentum) start(dim int) func([]float64, int) {
	beta := cmp.Or(u.Beta, defaultMomentum)
	m := make([]float64, dim)
	return func(v []float64, _ int) {
		floats.AddScaledTo(m, v, beta, m)
		copy(v, m)
	}
}

// Nesterov is momentum that looks ahead: m ← β·m + v, and the step goes along
// v + β·m, so that the iterates are the points where gradients are taken
// (Sutskever, Martens, Dahl and Hinton 2013). Beta is 0.9 by default.
type Nesterov struct{ Beta float64 }

func (u Nesterov) start(dim int) func([]float64, int) {
	beta := cmp.Or(u.Beta, defaultMomentum)
	m := make([]float64, dim)
	return func(v []float64, _ int) {
		floats.AddScaledTo(m, v, beta, m)
		floats.AddScaled(v, beta, m)
	}
}

// AdaGrad divides each coordinate by the root of the sum of its squares so far
// (Duchi, Hazan and Singer 2011).
type AdaGrad struct{}

func (AdaGrad) start(dim int) func([]float64, int) {
	root := make([]float64, dim)
	return func(v []float64, _ int) {
		for j := range v {
			root[j] = math.Hypot(root[j], v[j])
			if root[j] > 0 {
				v[j] /= root[j]
			}
		}
	}
}

// Adam divides a running mean of each coordinate by the root of a running mean
// of its square, plus Epsilon (Kingma and Ba 2015). The defaults are theirs:
// 0.9, 0.999 and 1e-8.
type Adam struct{ Beta1, Beta2, Epsilon float64 }

func (u Adam) start(dim int) func([]float64, int) {
	beta1, beta2, epsilon := cmp.Or(u.Beta1, 0.9), cmp.Or(u.Beta2, 0.999), cmp.Or(u.Epsilon, 1e-8)
	mean, square := make([]float64, dim), make([]float64, dim)
	return func(v []float64, t int) {
		// Bias correction: the weights of the running means add up to these, not to 1.
		total1, total2 := 1-math.Pow(beta1, float64(t)), 1-math.Pow(beta2, float64(t))
		for j, g := range v {
			mean[j] = beta1*mean[j] + (1-beta1)*g
			square[j] = beta2*square[j] + (1-beta2)*g*g
			v[j] = mean[j] / total1 / (math.Sqrt(square[j]/total2) + epsilon)
		}
	}
}
