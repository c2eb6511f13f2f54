package solver

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/loss"
)

// A balancer sets out to some consecutive rows' dual values, changed so that over
// all the rows Σ cᵢaᵢ = 0. A free intercept demands that of a dual point.
type balancer func(out, y, alpha []float64)

func unchanged(out, _, alpha []float64) { copy(out, alpha) }

func (t *task) balance(alpha perRow) balancer {
	if !t.Intercept {
		return unchanged
	}
	return t.balancer(t.imbalance(alpha))
}

// imbalance returns the sums over the rows that balancing depends on.
func (t *task) imbalance(alpha perRow) []float64 {
	if t.Scores > 1 {
		return t.classImbalance(alpha)
	}
	sums := t.sums(func(at int, p *part) (sums [4]float64) {
		for i, a := range alpha[at] {
			side, c := 2*(math.Float64bits(a)>>63), t.share(p, i)
			sums[side] += c * math.Abs(a)
			sums[side+1] += c * t.roomOf(p.y[i], a)
		}
		return sums
	})
	return sums[:]
}

func (t *task) balancer(imbalance []float64) balancer {
	switch k := t.Scores; {
	case !t.Intercept || imbalance == nil:
		return unchanged
	case k > 1:
		return balanceClasses(slices.Clone(imbalance[:k]), imbalance[k:])
	}
	return t.trim(imbalance)
}

// roomOf returns a dual value's distance from both 0 and its range's end.
func (t *task) roomOf(y, a float64) float64 {
	low, high := t.Loss.DualRange(y)
	return max(0, min(math.Abs(a), a-low, high-a))
}

// trim moves the values of the heavier sign towards 0. Values inside their range
// go first, since the dual is nearly flat in them.
func (t *task) trim(sums []float64) balancer {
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
				out[i] = (a - sign*ofRoom*t.roomOf(y[i], a)) * (1 - ofRest)
			}
		}
	}
}

// chance returns a class's probability at a softmax's dual point.
func chance(y float64, a []float64, class int) float64 {
	if class == int(y) {
		return 1 - a[class]
	}
	return -a[class]
}

// classImbalance returns each class's need for probability, and then its mass of it.
func (t *task) classImbalance(alpha perRow) []float64 {
	k, sums := t.Scores, make([]float64, 2*t.Scores)
	for at, p := range t.all() {
		for i, y := range p.y {
			a, c := alpha[at][i*k:][:k], t.share(p, i)
			for class := range a {
				sums[class] += c * a[class]
				sums[k+class] += c * chance(y, a, class)
			}
		}
	}
	return sums
}

// balanceClasses makes the softmax's mean probability of each class that class's
// share of the rows. Each class with too much gives up one fraction of it in every
// row, to the classes with too little, in proportion to their need.
func balanceClasses(need, mass []float64) balancer {
	k := len(need)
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
