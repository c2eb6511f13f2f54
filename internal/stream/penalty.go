package stream

import "math"

// An account has the L1 penalty that a weight has paid, with its sign, and the steps that its count has forgotten.
type account struct{ paid, forgotten float32 }

// remembered returns the weight of the rows that a weight's count stands for.
func (s *sgd) remembered(w weight, a account) float64 {
	return (s.Weight + s.batchWeight) * float64(w.Count/max(1, w.Count+a.forgotten))
}

// penalise takes the penalty's step on a row's features.
func (s *sgd) penalise(score int, features []uint32, size float64) {
	for _, j := range features {
		if j == 0 { // the intercept
			continue
		}
		w, a := &s.weights[score][j], &s.accounts[score][j]
		before := w.Iterate
		if s.L2 > 0 {
			w.Iterate = s.afterL2(*w, *a, j, size)
		}
		if s.L1 > 0 {
			w.Iterate, a.paid = s.afterL1(*w, *a, j, size)
		}
		if w.Lag += (before - w.Iterate) * (w.Count - 1) / (w.Count + recency); w.Iterate == 0 {
			w.Lag = 0
		}
	}
}

// afterL2 shrinks an iterate. A feature that is in one row out of n bears n rows' penalty each time.
func (s *sgd) afterL2(w weight, a account, j uint32, size float64) float32 {
	penalty, inverse := s.L2, s.inverseOf(j)
	if !s.PerRow {
		penalty *= s.remembered(w, a)
	}
	rate := size * penalty * inverse * inverse / (math.Sqrt(float64(w.Squares+caution)) * float64(w.Count))
	return w.Iterate / float32(1+rate)
}

// afterL1 is FTRL-Proximal's step (McMahan 2011), written as the cumulative penalty of Tsuruoka, Tsujii and Ananiadou
// (2009). A weight owes λ₁ for each row so far, and pays what it has not yet paid, as far as 0. So it stays at 0 while
// the mean of its gradients is within λ₁, which is the condition for that in a batch fit.
func (s *sgd) afterL1(w weight, a account, j uint32, size float64) (iterate, nowPaid float32) {
	rate, owed := size/math.Sqrt(float64(w.Squares+caution)), s.L1*s.remembered(w, a)*s.inverseOf(j)
	free := float64(w.Iterate)/rate + min(max(float64(a.paid), -owed), owed)
	paid := min(max(free, -owed), owed)
	return float32(rate * (free - paid)), float32(paid)
}

// averageOf returns a weight as a model has it, for its feature's own values. Under L1 it has paid for the rows since its last.
func (s *sgd) averageOf(score int, j uint32, size float64) float64 {
	w := s.weights[score][j]
	if s.L1 > 0 && j > 0 && size > 0 {
		if w.Iterate, _ = s.afterL1(w, s.accounts[score][j], j, size); w.Iterate == 0 {
			return 0
		}
	}
	return (float64(w.Iterate) + float64(w.Lag)) * s.inverseOf(j)
}
