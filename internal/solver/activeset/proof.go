package activeset

import (
	"math"

	"github.com/descent/descent/internal/base/rank"
	"github.com/descent/descent/internal/kernel"
)

// certify returns the present weights with their proof. It lists the violators that are not active, and returns their loss.
func (s *Solver) certify() (r Result, ofOthers float64) {
	squares, sizes := 0.0, 0.0
	for place, v := range s.v {
		if w := math.Copysign(math.Abs(v)-s.shrinkage, v); math.Abs(v) > s.shrinkage {
			r.Features, r.Weights = append(r.Features, s.features[place]), append(r.Weights, w)
			squares, sizes = squares+w*w, sizes+math.Abs(w)
			s.work += s.columns.Add(int(s.features[place]), w, s.scores)
		}
	}

	// Rounding moves no score by more than doubt, and so the root of the loss by no more than doubt·√ΣC, over the rows that could have any.
	doubt := s.rounding * (math.Sqrt(squares*s.x.LargestNorm) + math.Abs(s.intercept))
	var loss, cost float64
	note := func(row int, slack float64) float64 {
		own, slack := s.shares[row]/s.L2, max(slack, 0)
		loss, cost = loss+own*slack*slack, cost+own
		return own * slack * slack
	}
	for _, m := range s.members[:s.positives] {
		note(int(m.row), 1-s.scores[m.row]-s.intercept)
		s.scores[m.row] = math.Inf(-1)
	}
	s.violators = s.violators[:0]
	least := -1 - s.intercept - doubt
	for row, score := range s.scores {
		if score <= least {
			continue
		}
		slack := 1 + score + s.intercept
		own := note(row, slack)
		if at := s.memberOf[row]; slack > 0 && (at == 0 || !s.members[at-1].isActive) {
			s.violators, ofOthers = append(s.violators, rank.Item{Value: slack, At: row}), ofOthers+own
		}
	}
	clear(s.scores)

	objective, bound := squares/2+s.shrinkage*sizes+loss, s.bound()
	slack := doubt * math.Sqrt(cost) * (2*math.Sqrt(loss) + doubt*math.Sqrt(cost))
	const leastShare = 1e-8 // of the objective at 0, for a label that every row has
	r.Converged = objective+slack-bound <= s.Tolerance*max(bound, leastShare/s.L2)
	r.Intercept, r.Objective, r.Bound, r.Passes = s.intercept, s.L2*objective, s.L2*bound, float64(s.work)/float64(s.x.Entries)
	return r, ofOthers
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
