package activeset

import (
	"cmp"
	"math"
	"slices"

	"github.com/descent/descent/internal/base/rank"
	"github.com/descent/descent/internal/kernel"
)

// certify returns the present weights with their proof. It lists the worst violators that are not active, and returns the loss of all such rows.
func (s *Solver) certify(wanted int) (r Result, ofOthers float64) {
	squares, sizes := 0.0, 0.0
	for place, v := range s.v {
		if w := math.Copysign(math.Abs(v)-s.shrinkage, v); math.Abs(v) > s.shrinkage {
			r.Features, r.Weights = append(r.Features, s.features[place]), append(r.Weights, w)
			squares, sizes = squares+w*w, sizes+math.Abs(w)
			s.work += s.columns.Add(int(s.features[place]), w, s.scores)
		}
	}
	defer clear(s.scores)

	// Rounding moves no score by more than doubt, and so the root of the loss by no more than doubt·√ΣC, over the rows that could have any.
	doubt := s.rounding * (math.Sqrt(squares*s.x.LargestNorm) + math.Abs(s.intercept))
	var loss, cost float64
	for _, at := range s.active {
		m := &s.members[at]
		if slack := 1 - m.y*(s.scores[m.row]+s.intercept); slack > -doubt {
			loss, cost = loss+max(slack, 0)*slack/(2*m.softness), cost+1/(2*m.softness)
		}
		s.scores[m.row] = -2 - s.intercept // which is beyond the margin
	}
	ofOthers = s.findViolators(wanted) / s.L2
	loss += ofOthers

	objective, bound := squares/2+s.shrinkage*sizes+loss, s.bound()
	r.Intercept, r.Objective, r.Bound, r.Passes = s.intercept, s.L2*objective, s.L2*bound, float64(s.work)/float64(s.x.Entries)
	const leastShare = 1e-8 // of the objective at 0
	spare := s.Tolerance*max(bound, leastShare/s.L2) - (objective - bound)
	for row := 0; spare >= 0 && row < len(s.scores); row++ {
		if 1+s.scores[row]+s.intercept > -doubt {
			cost += s.shares[row] / s.L2
		}
	}
	r.Converged = doubt*math.Sqrt(cost)*(2*math.Sqrt(loss)+doubt*math.Sqrt(cost)) <= spare
	return r, ofOthers
}

// findViolators takes every row for a negative. It lists up to a given number of those with the most slack, and returns the mean loss.
func (s *Solver) findViolators(wanted int) (loss float64) {
	found, least, shares, shift := s.violators[:0], 0.0, s.shares[:len(s.scores)], 1+s.intercept
	for row, score := range s.scores {
		slack := score + shift
		twice := slack + math.Abs(slack) // with no branch, which could not be predicted
		if loss += shares[row] * twice * twice; slack > least {
			if found = append(found, rank.Item{Value: slack, At: row}); len(found) == 2*wanted {
				found = rank.Largest(found, wanted)
				least = slices.MinFunc(found, func(a, b rank.Item) int { return cmp.Compare(a.Value, b.Value) }).Value
			}
		}
	}
	s.violators = rank.Largest(found, wanted)
	return loss / 4
}

// bound returns D at α, once the positives' have been scaled so that Σαy is 0.
func (s *Solver) bound() float64 {
	var ofPositives, ofNegatives float64
	for at, m := range s.members {
		if at < s.positives {
			ofPositives += m.alpha
		} else {
			ofNegatives += m.alpha
		}
	}
	scale := 1.0
	if s.Intercept {
		if scale = ofNegatives / ofPositives; !(scale < math.Inf(1)) {
			return 0
		}
	}
	s.balanced = append(s.balanced[:0], make([]float64, len(s.v))...)
	var ofRows, lengths, squares float64
	for at := range s.members {
		m := &s.members[at]
		if alpha := m.alpha; alpha > 0 {
			if at < s.positives {
				alpha *= scale
			}
			ofRows, lengths = ofRows+alpha-m.softness*alpha*alpha/2, lengths+alpha*math.Sqrt(m.square)
			kernel.Axpy(alpha*m.y, s.entriesOf(m), s.balanced)
		}
	}
	for _, v := range s.balanced {
		if excess := math.Abs(v) - s.shrinkage; excess > 0 {
			squares += excess * excess
		}
	}
	length := math.Sqrt(squares) + s.rounding*lengths
	return max(0, ofRows-length*length/2)
}
