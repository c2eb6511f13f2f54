package solver

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// lineSearch returns a step at which the slope along the direction has fallen to
// a tenth of its start, −promise. It needs no pass over the features, and goes
// by slopes because, near the optimum, values differ by less than their rounding.
func (m *newton) lineSearch(direction []float64, promise float64) float64 {
	w, d := m.penalised(m.Weights), m.penalised(direction)
	wd, dd := m.L2*floats.Dot(w, d), m.L2*floats.Dot(d, d)
	lasso, longest := m.withinOrthant(direction)

	// Where slopes too are lost in rounding, the quadratic model is the better guide. The
	// step can no longer lower the objective, but it still improves the dual point.
	if m.Double && m.smoothing == nil && promise < 1e-11*m.scale(m.Newton.Value) {
		return min(1, longest)
	}

	low, lowSlope := 0.0, -promise
	high, highSlope := math.Inf(1), math.Inf(1)
	step := 1.0
	for try := range 60 {
		slope, curvature := m.slopeAt(step)
		slope, curvature = slope+wd+step*dd+lasso, curvature+dd
		if step == longest && slope <= 0 {
			return step
		}
		// A slight upward slope may follow a long climb, unless the line still curves.
		if (math.Abs(slope) <= promise/10 || step == longest && slope <= promise/2) && (slope <= 0 || curvature*step >= promise/4) {
			return step
		}
		if slope < 0 {
			low, lowSlope = step, slope
		} else {
			high, highSlope = step, slope
		}
		if high-low <= 1e-3*low {
			break
		}
		next := step - slope/curvature
		switch inside := low < next && next < high; {
		case math.IsInf(high, 1):
			step = min(max(next, 1.2*step), 8*step, longest)
		case inside && try%4 != 3:
			step = next
		case low > 0 && high > 4*low:
			step = math.Sqrt(low * high)
		case low == 0:
			step = high / 16
		default: // the secant, kept off the ends
			fraction := lowSlope / (lowSlope - highSlope)
			step = low + (high-low)*min(max(fraction, 0.2), 0.8)
		}
		if math.IsNaN(step) {
			break
		}
	}
	return low
}

// slopeAt returns the derivatives of the mean loss along the direction.
func (m *newton) slopeAt(step float64) (slope, curvature float64) {
	m.Work += float64(m.rows * rowOverhead / 2)
	sums := m.sums(func(at int, _ *part) (sums [4]float64) {
		sums[0], sums[1] = m.terms.along(at, m.Newton.Scores[at], m.along[at], step)
		return sums
	})
	return sums[0], sums[1]
}
