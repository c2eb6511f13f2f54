package penalty

import "math"

// signed is another penalty, plus +Inf wherever a weight has the wrong sign. A weight that may
// not be negative is held at 0 by any pull downwards, so the conjugate is the other's at
// max(0, vⱼ).
type signed struct {
	Penalty
	signs []int8
}

// WithSigns returns a penalty that also keeps each weight to the side of 0 that its sign has. A
// sign of 0 leaves it free, as nil does them all.
func WithSigns(g Penalty, signs []int8) Penalty {
	if len(signs) == 0 {
		return g
	}
	return signed{g, signs}
}

func (signed) IsSmooth() bool { return false }

func (s signed) Value(w []float64) float64 {
	for j, weight := range w {
		if weight*float64(s.signs[j]) < 0 {
			return math.Inf(1)
		}
	}
	return s.Penalty.Value(w)
}

func (s signed) Kink(j int) Kink {
	kink := s.Penalty.Kink(j)
	if s.signs[j] > 0 {
		kink.Low = math.Inf(-1)
	} else if s.signs[j] < 0 {
		kink.High = math.Inf(1)
	}
	return kink
}

func (s signed) Subset(weights []int) Penalty {
	signs := make([]int8, len(weights))
	for k, j := range weights {
		signs[k] = s.signs[j]
	}
	return signed{s.Penalty.Subset(weights), signs}
}

func (s signed) Conjugate(v Estimate) float64 { return s.Penalty.Conjugate(s.clip(v)) }
func (s signed) Shrinkage(v Estimate) float64 { return s.Penalty.Shrinkage(s.clip(v)) }

// clip returns the most that each element can pull its weight in a direction that is allowed.
// That moves no two vectors further apart, so the radius still holds.
func (s signed) clip(v Estimate) Estimate {
	sizes := make([]float64, len(v.V))
	for j, sign := range s.signs {
		sizes[j] = v.size(j)
		if float64(sign)*v.V[j] < 0 {
			sizes[j] = max(0, v.errorOf(j)-math.Abs(v.V[j]))
		}
	}
	return Estimate{V: sizes, Radius: v.Radius}
}
