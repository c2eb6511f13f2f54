package loss

import "math"

var infinity = math.Inf(1)

// marginRange returns the values of a for which α = y·a lies in [0, most].
func marginRange(y, most float64) (low, high float64) {
	if y < 0 {
		return -most, 0
	}
	return 0, most
}

// vee returns the derivatives of the greatest a·r, for a from low to high.
func vee(r, low, high float64) (slope, curvature float64) {
	switch {
	case r > 0:
		return -high, 0
	case r < 0:
		return -low, 0
	}
	return 0, 0
}

// inverseScale is the default penalty of a loss that grows in proportion to the residual.
func inverseScale(t Target) float64 { return 1 / t.Scale() }

// clamp is min(high, max(low, x)) without the cost of ordering NaNs and zeros.
func clamp(x, low, high float64) float64 {
	if x < low {
		return low
	}
	if x > high {
		return high
	}
	return x
}
