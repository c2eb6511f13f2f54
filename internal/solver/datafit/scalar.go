package datafit

import (
	"math"

	"github.com/descent/descent/loss"
)

// Of returns the view of a loss of one score.
func Of(l loss.Loss) Loss { return scalar{l} }

type scalar struct{ loss loss.Loss }

func (scalar) Scores() int                               { return 1 }
func (s scalar) Traits() loss.Traits                     { return s.loss.Traits() }
func (s scalar) Scalar() loss.Loss                       { return s.loss }
func (s scalar) Value(y float64, p, _ []float64) float64 { return s.loss.Value(y, p[0]) }
func (s scalar) Least(y float64) float64                 { return s.loss.Dual(y, 0) }
func (scalar) Margin(y float64, p []float64) float64     { return y * p[0] }
func (s scalar) Dual(y float64, a []float64) float64     { return s.loss.Dual(y, a[0]) }

// A convex function is greatest at an end of a range.
func (s scalar) WorstRise(y float64, p, _ []float64, distance float64) float64 {
	return max(s.loss.Value(y, p[0]-distance), s.loss.Value(y, p[0]+distance)) - s.loss.Value(y, p[0])
}

func (s scalar) DualAt(a []float64, y float64, p []float64) {
	slope, _ := s.loss.Derivatives(y, p[0])
	a[0] = -slope
}

func (s scalar) DualStep(change []float64, y float64, a, p []float64, q float64) {
	change[0] = s.loss.DualStep(y, a[0], p[0], q) - a[0]
}

func (s scalar) Confine(y, a []float64) {
	for i, target := range y {
		if low, high := s.loss.DualRange(target); !(a[i] >= low) {
			a[i] = max(low, -math.MaxFloat64)
		} else if a[i] > high {
			a[i] = high
		}
	}
}

func (s scalar) Room(rows Rows, a, curvature []float64) {
	for i, y := range rows.Y {
		low, high := s.loss.DualRange(y)
		curvature[i] = rows.Share(i)
		if distance := min(a[i]-low, high-a[i]); distance < math.Inf(1) {
			curvature[i] *= distance
		}
	}
}

func (s scalar) SumValues(rows Rows, p []float64) (sum float64) {
	for i, y := range rows.Y {
		sum += rows.Share(i) * s.loss.Value(y, p[i])
	}
	return sum
}

func (s scalar) SumDuals(rows Rows, a []float64) (sum float64) {
	for i, y := range rows.Y {
		sum += rows.Share(i) * s.loss.Dual(y, a[i])
	}
	return sum
}

func (s scalar) Differentiate(rows Rows, p []float64, out Derivatives) (sum float64) {
	for i, y := range rows.Y {
		share := rows.Share(i)
		slope, curvature := s.loss.Derivatives(y, p[i])
		sum += share * s.loss.Value(y, p[i])
		out.Alpha[i] = -slope
		out.Slope[i] = share * slope
		out.Curvature[i] = share * curvature
	}
	return sum
}

func (s scalar) Along(rows Rows, p, u []float64, step float64) (slope, curvature float64) {
	for i, y := range rows.Y {
		first, second := s.loss.Derivatives(y, p[i]+step*u[i])
		weighted := rows.Share(i) * u[i]
		slope += weighted * first
		curvature += weighted * u[i] * second
	}
	return slope, curvature
}

// The imbalance has two sums for the positive dual values, and then two for the negative.
const (
	mass = iota // Σ cᵢ|aᵢ|
	room        // Σ cᵢ·roomOf(aᵢ)
	sumsPerSign
)

func (s scalar) Imbalance(rows Rows, a []float64) []float64 {
	sums := make([]float64, 2*sumsPerSign)
	for i, y := range rows.Y {
		own := sums[sumsPerSign*(math.Float64bits(a[i])>>63):] // a branch on the sign could not be predicted
		own[mass] += rows.Share(i) * math.Abs(a[i])
		own[room] += rows.Share(i) * s.roomOf(y, a[i])
	}
	return sums
}

// roomOf returns a dual value's distance from both 0 and the end of its range.
func (s scalar) roomOf(y, a float64) float64 {
	low, high := s.loss.DualRange(y)
	return max(0, min(math.Abs(a), a-low, high-a))
}

// Balancer moves the values of the heavier sign towards 0. Values inside their range
// go first, since the dual is nearly flat in them.
func (s scalar) Balancer(imbalance []float64) Balancer {
	heavier, lighter, sign := imbalance[:sumsPerSign], imbalance[sumsPerSign:], 1.0
	if heavier[mass] < lighter[mass] {
		heavier, lighter, sign = lighter, heavier, -1
	}
	excess := heavier[mass] - lighter[mass]
	if excess == 0 {
		return Unchanged
	}
	// Each value gives up a fraction of its room, and then a fraction of the rest.
	ofRoom, ofRest := excess/heavier[room], 0.0
	if excess > heavier[room] {
		ofRoom = 1
		ofRest = min(1, (excess-heavier[room])/(heavier[mass]-heavier[room]))
	}
	return func(out, y, alpha []float64) {
		for i, a := range alpha {
			if a*sign > 0 {
				a = (a - sign*ofRoom*s.roomOf(y[i], a)) * (1 - ofRest)
			}
			out[i] = a
		}
	}
}
