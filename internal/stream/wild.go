package stream

import (
	"math"
)

// One mistyped feature can put a row's score far off, and under a log link its gradient is
// then millions of times the usual size. AdaGrad would divide every later step of every
// weight by that, and so freeze the model just where it is most wrong.
//
// The optimum deals with such a row by keeping that feature's weight small. So does the
// stream: it pulls the row's score back, mostly by the feature to blame, and holds that
// feature's weight there. The row is then learned like any other.
//
// A row among the first few hundred may come before the weight is large enough to make it
// wild. The model is then the one that the other rows give, and extrapolates on that row.

const (
	// A row is wild if its gradient is wildness times a typical row's, and its slope is
	// wildness times its slope under a constant model. The second shows that the fault
	// is in the score, and not in an unusual target.
	wildness = 10
	// leastRowsToJudge is how many rows it takes to know a typical gradient.
	leastRowsToJudge = 30
	// Holding a weight multiplies its sum of squared gradients by at most holdFactor,
	// which divides its steps by a thousand.
	holdFactor = 1e6
	// bisections find a score to within a rounding error of its distance.
	bisections = 52
)

// isWild reports whether a regression's row is wild under the iterate.
func (s *sgd) isWild(r rowStep) bool {
	gradient := r.slope * r.weight
	if gradient*gradient*float64(s.Rows) <= wildness*wildness*s.Gradients { // as nearly every row is, at little cost
		return false
	}
	return s.Rows > leastRowsToJudge && s.Gradients > 0 && math.Abs(r.slope) > s.tameSlope(r)
}

// tameSlope returns the greatest size of slope at which a row is not wild.
func (s *sgd) tameSlope(r rowStep) float64 {
	ofConstant, _ := s.Loss.Derivatives(r.y, s.constant()+s.rowOffset)
	return wildness * max(s.typicalGradient()/r.weight, math.Abs(ofConstant))
}

// tame moves the iterate, and the average too, until the row is no longer wild.
// It returns the row's new score under the iterate.
func (s *sgd) tame(features []uint32, r rowStep) float64 {
	weights := s.weights[0]
	p := s.nearestTameScore(r, r.p)
	iterateShift := p - r.p
	averageShift := s.nearestTameScore(r, s.average[0]) - s.average[0]

	// The direction is AdaGrad's, for a gradient that is just wild.
	reach := 0.0
	longest := 0
	for k, j := range features {
		z := float64(s.z[k])
		s.rate[k] = float32(z / math.Sqrt(float64(weights[j].Squares+caution)+wildness*wildness*z*z))
		reach += float64(s.rate[k]) * z
		if math.Abs(z) > math.Abs(float64(s.z[longest])) {
			longest = k
		}
	}
	if reach == 0 {
		return r.p
	}
	for k, j := range features {
		share := float64(s.rate[k]) / reach
		weights[j].Iterate += float32(share * iterateShift)
		weights[j].Lag += float32(share * (averageShift - iterateShift))
	}

	// A feature is to blame if it makes the row wildness times as long as a typical one, in squares.
	if z := float64(s.z[longest]); z*z > wildness*s.Length/float64(s.Rows) {
		w := &weights[features[longest]]
		gradient := z * r.slope * r.weight / s.typicalGradient()
		w.Squares += float32(min(gradient*gradient, holdFactor*float64(s.Rows)))
	}
	return p
}

// nearestTameScore returns the score nearest to p at which the row is not wild. It lies
// between p and the constant model's score, where no row is wild.
func (s *sgd) nearestTameScore(r rowStep, p float64) float64 {
	limit := s.tameSlope(r)
	isTame := func(score float64) bool {
		slope, _ := s.Loss.Derivatives(r.y, score)
		return math.Abs(slope) <= limit
	}
	if isTame(p) {
		return p
	}
	tame, wild := s.constant()+s.rowOffset, p
	for range bisections {
		if middle := (tame + wild) / 2; isTame(middle) {
			tame = middle
		} else {
			wild = middle
		}
	}
	return tame
}
