package solver

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/loss"
)

// A balancer sets out to some consecutive rows' dual values, changed so that over
// all the rows Σ cᵢaᵢ = 0. A free intercept demands that of a dual point.
type balancer func(out, y, alpha []float64)

func unchanged(out, _, alpha []float64) { copy(out, alpha) }

func (t *task) balance(alpha perRow) balancer {
	switch {
	case !t.Intercept:
		return unchanged
	case t.Scores > 1:
		return t.balanceClasses(alpha)
	}
	return t.trim(alpha)
}

// trim moves the values of the heavier sign towards 0. Values inside their range
// go first, since the dual is nearly flat in them.
func (t *task) trim(alpha perRow) balancer {
	roomOf := func(y, a float64) float64 { // the distance from both 0 and the range's end
		low, high := t.Loss.DualRange(y)
		return max(0, min(math.Abs(a), a-low, high-a))
	}
	sums := t.sums(func(at int, p *part) (sums [4]float64) {
		for i, a := range alpha[at] {
			side, c := 2*(math.Float64bits(a)>>63), t.share(p, i)
			sums[side] += c * math.Abs(a)
			sums[side+1] += c * roomOf(p.y[i], a)
		}
		return sums
	})
	sign, excess, mass, room := 1.0, sums[0]-sums[2], sums[0], sums[1]
	if excess < 0 {
		sign, excess, mass, room = -1, -excess, sums[2], sums[3]
	}
	if excess == 0 {
		return unchanged
	}
	ofRoom, ofRest := excess/room, 0.0 // the fractions that each value gives up
	if excess > room {
		ofRoom, ofRest = 1, min(1, (excess-room)/(mass-room))
	}
	return func(out, y, alpha []float64) {
		for i, a := range alpha {
			if out[i] = a; a*sign > 0 {
				out[i] = (a - sign*ofRoom*roomOf(y[i], a)) * (1 - ofRest)
			}
		}
	}
}

// balanceClasses makes the softmax's mean probability of each class that class's
// share of the rows. Each class with too much gives up one fraction of it in every
// row, to the classes with too little, in proportion to their need.
func (t *task) balanceClasses(alpha perRow) balancer {
	k := t.Scores
	chance := func(y float64, a []float64, class int) float64 {
		if class == int(y) {
			return 1 - a[class]
		}
		return -a[class]
	}
	need, mass := make([]float64, k), make([]float64, k)
	for at, p := range t.all() {
		for i, y := range p.y {
			a, c := alpha[at][i*k:][:k], t.share(p, i)
			for class := range a {
				need[class] += c * a[class]
				mass[class] += c * chance(y, a, class)
			}
		}
	}
	gives := make([]float64, k)
	for class := range need {
		if need[class] < 0 {
			gives[class], need[class] = min(1, -need[class]/mass[class]), 0
		}
	}
	total := floats.Sum(need)
	if total == 0 {
		return unchanged
	}
	return func(out, y, alpha []float64) {
		for i := range len(alpha) / k {
			a, pi, freed := alpha[i*k:][:k], out[i*k:][:k], 0.0
			for class := range pi {
				pi[class] = max(0, chance(y[i], a, class))
				freed += pi[class] * gives[class]
			}
			for class := range pi {
				pi[class] += freed*need[class]/total - pi[class]*gives[class]
			}
			loss.Softmax{}.DualAt(pi, int(y[i]), pi)
		}
	}
}
