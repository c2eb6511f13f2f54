package penalty

import "math"

// A Kink has the slopes of a penalty just below and just above 0. An infinite one forbids that side.
type Kink struct{ Low, High float64 }

// IsFlat reports whether there is no kink after all.
func (k Kink) IsFlat() bool { return k.Low == k.High }

// Project returns the allowed weight that is nearest to w.
func (k Kink) Project(w float64) float64 {
	if math.IsInf(k.Slope(w), 0) {
		return 0
	}
	return w
}

// Value returns the kink's part of the penalty on one weight.
func (k Kink) Value(w float64) float64 { return k.Slope(w) * w }

// Slope returns the kink's slope on w's side of 0, and 0 at 0.
func (k Kink) Slope(w float64) float64 {
	switch {
	case w > 0:
		return k.High
	case w < 0:
		return k.Low
	}
	return 0
}

// SoftThreshold returns how far v lies beyond the kink's slopes. The w that minimises
// h/2·w² − v·w plus the kink, which is the proximal step, is SoftThreshold(v)/h.
func (k Kink) SoftThreshold(v float64) float64 {
	switch {
	case v > k.High:
		return v - k.High
	case v < k.Low:
		return v - k.Low
	}
	return 0
}

// KKTRatio returns |v|/λ₁, where v is minus the loss's gradient. A zero weight is optimal while it is at most 1.
func (k Kink) KKTRatio(v float64) float64 {
	if v == 0 {
		return 0
	}
	return math.Abs(v / k.Slope(v))
}

// Violation returns the size of the least subgradient at a weight, given the gradient of all but the kink.
func (k Kink) Violation(weight, gradient float64) float64 {
	if weight == 0 {
		return math.Abs(k.SoftThreshold(-gradient))
	}
	return math.Abs(gradient + k.Slope(weight))
}
