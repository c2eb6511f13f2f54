package datafit

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/loss"
)

// Softmax returns the view of the softmax loss. A row's y is its class, from 0.
func Softmax(classes int) Loss { return softmax{classes: classes} }

type softmax struct {
	loss    loss.Softmax
	classes int
}

func (s softmax) Scores() int                         { return s.classes }
func (s softmax) Traits() loss.Traits                 { return s.loss.Traits() }
func (softmax) Scalar() loss.Loss                     { return nil }
func (softmax) Least(float64) float64                 { return 0 }
func (s softmax) Dual(y float64, a []float64) float64 { return s.loss.Dual(int(y), a) }

// row returns the numbers of row i.
func (s softmax) row(numbers []float64, i int) []float64 { return numbers[i*s.classes:][:s.classes] }

func (s softmax) Value(y float64, p, scratch []float64) float64 {
	return s.loss.Probabilities(scratch, int(y), p)
}

// The worst is for the row's own score to fall while all the others rise.
func (s softmax) WorstRise(y float64, p, scratch []float64, distance float64) float64 {
	value := s.Value(y, p, scratch)
	copy(scratch, p)
	scratch[int(y)] -= 2 * distance
	return s.Value(y, scratch, scratch) - value
}

func (softmax) Margin(y float64, p []float64) float64 {
	least := math.Inf(1)
	for class, score := range p {
		if class != int(y) {
			least = min(least, p[int(y)]-score)
		}
	}
	return least
}

func (s softmax) DualAt(a []float64, y float64, p []float64) {
	s.loss.Probabilities(a, int(y), p)
	s.loss.DualAt(a, int(y), a)
}

func (s softmax) DualStep(change []float64, y float64, a, p []float64, q float64) {
	s.loss.DualStep(change, int(y), a, p, q)
}

// Confine makes the other classes' probabilities add up to at most 1, and gives the row's own the rest.
func (s softmax) Confine(y, alpha []float64) {
	for i, target := range y {
		a, own := s.row(alpha, i), int(target)
		a[own] = 0
		for class, value := range a {
			a[class] = min(0, value)
		}
		others := -floats.Sum(a)
		if others > 1 {
			floats.Scale(1/others, a)
		}
		a[own] = min(1, others)
	}
}

func (s softmax) SumValues(rows Rows, p []float64) (sum float64) {
	scratch := make([]float64, s.classes)
	for i, y := range rows.Y {
		sum += rows.Share(i) * s.Value(y, s.row(p, i), scratch)
	}
	return sum
}

func (s softmax) SumDuals(rows Rows, a []float64) (sum float64) {
	for i, y := range rows.Y {
		sum += rows.Share(i) * s.Dual(y, s.row(a, i))
	}
	return sum
}

// A row's Hessian is cᵢ·(diag π − ππᵀ) for its probabilities π, so its curvature is cᵢ·π.
func (s softmax) Differentiate(rows Rows, p []float64, out Derivatives) (sum float64) {
	for i, y := range rows.Y {
		share, a, pi := rows.Share(i), s.row(out.Alpha, i), s.row(out.Slope, i)
		sum += share * s.loss.Probabilities(pi, int(y), s.row(p, i))
		s.loss.DualAt(a, int(y), pi)
		if out.Curvature != nil {
			kernel.ScaleTo(s.row(out.Curvature, i), share, pi)
		}
		kernel.ScaleTo(pi, -share, a)
	}
	return sum
}

// The derivatives are the mean and the variance, under π, of each score's gain on the row's own.
func (s softmax) Along(rows Rows, p, u []float64, step float64) (slope, curvature float64) {
	pi := make([]float64, s.classes)
	for i, y := range rows.Y {
		own := s.row(u, i)
		s.loss.Probabilities(pi, int(y), floats.AddScaledTo(pi, s.row(p, i), step, own))
		var mean, square float64
		for class, chance := range pi {
			gain := own[class] - own[int(y)]
			mean += chance * gain
			square += chance * gain * gain
		}
		slope += rows.Share(i) * mean
		curvature += rows.Share(i) * max(0, square-mean*mean)
	}
	return slope, curvature
}

// probability returns that of a class at a dual point.
func probability(y float64, a []float64, class int) float64 {
	if class == int(y) {
		return 1 - a[class]
	}
	return -a[class]
}

func (s softmax) Room(rows Rows, a, curvature []float64) {
	for i, y := range rows.Y {
		for class := range s.classes {
			s.row(curvature, i)[class] = rows.Share(i) * probability(y, s.row(a, i), class)
		}
	}
}

// Imbalance returns how much probability each class lacks, and then how much it has.
func (s softmax) Imbalance(rows Rows, alpha []float64) []float64 {
	sums := make([]float64, 2*s.classes)
	for i, y := range rows.Y {
		a, share := s.row(alpha, i), rows.Share(i)
		for class := range a {
			sums[class] += share * a[class]
			sums[s.classes+class] += share * probability(y, a, class)
		}
	}
	return sums
}

// Balancer makes each class's mean probability equal its share of the rows. A class with
// too much gives up one fraction of it in every row, to the classes with too little, in
// proportion to what they lack.
func (s softmax) Balancer(imbalance []float64) Balancer {
	lacks, gives := make([]float64, s.classes), make([]float64, s.classes)
	for class, lack := range imbalance[:s.classes] {
		if lack < 0 {
			gives[class] = min(1, -lack/imbalance[s.classes+class])
		} else {
			lacks[class] = lack
		}
	}
	total := floats.Sum(lacks)
	if total == 0 {
		return Unchanged
	}
	return func(out, y, alpha []float64) {
		for i := range len(alpha) / s.classes {
			a, pi, freed := s.row(alpha, i), s.row(out, i), 0.0
			for class := range pi {
				pi[class] = max(0, probability(y[i], a, class))
				freed += pi[class] * gives[class]
			}
			for class := range pi {
				pi[class] += freed*lacks[class]/total - pi[class]*gives[class]
			}
			s.loss.DualAt(pi, int(y[i]), pi)
		}
	}
}
