package solver

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// This file is Newton's method under an L1 penalty. In any one orthant the
// penalty is linear, so a step picks a sign for each weight that may be nonzero,
// solves the smooth problem in those, and pins at 0 the ones that it would carry
// across (Keskar, Nocedal, Öztoprak and Wächter 2016).

// findSparseDirection is findDirection under an L1 penalty.
//
// With more free weights than the rows can determine, the smooth problem has no
// minimum, and where it nearly has none, pinning can spoil the step. So it is
// damped, as by Levenberg and Marquardt. With enough damping the step is a
// proximal gradient step, which always descends.
func (m *newton) findSparseDirection() (promise float64) {
	s := m.system
	for {
		promise, rounds := m.solveInOrthant()
		d := m.penalised(s.solution)
		falls := s.curvatureAlong(m.along)+m.L2*floats.Dot(d, d) <= 1.5*promise
		if rounds == 1 || falls || s.Damping > 1e6 || m.ctx.Err() != nil {
			m.Newton.Rounds = rounds
			return promise
		}
		s.Damping = max(8*s.Damping, 1e-10)
	}
}

// adaptDamping follows a step of a given length.
func (m *newton) adaptDamping(step float64) {
	switch s := m.system; {
	case step < 0.05:
		s.Damping = max(2*s.Damping, 1e-14)
	case m.Newton.Rounds == 1:
		s.Damping /= 10
	case step >= 0.5 && m.Newton.Rounds <= mostRounds:
		s.Damping /= 3
	}
}

// mostRounds is how often a step is solved again after pinning.
const mostRounds = 3

func (m *newton) solveInOrthant() (promise float64, rounds int) {
	s, w := m.system, m.Weights
	m.chooseOrthant()
	slope := floats.AddScaledTo(make([]float64, len(w)), m.Newton.Gradient, m.L1, m.signs)
	floats.ScaleTo(s.residual, -1, slope)
	clear(s.solution)
	s.enough = 0
	for m.ctx.Err() == nil {
		s.solve(m.Newton.Forcing)
		correction, crossed := s.search, false
		clear(correction)
		for j, sign := range m.signs {
			if (w[j]+s.solution[j])*sign < 0 {
				correction[j], s.solution[j], s.free[j], crossed = -w[j]-s.solution[j], -w[j], false, true
			}
		}
		if rounds++; !crossed || rounds > mostRounds {
			break
		}
		s.multiply(s.product, correction)
		floats.Sub(s.residual, s.product)
	}
	m.score(m.along, s.solution)
	return -floats.Dot(slope, s.solution), rounds
}

// chooseOrthant frees the nonzero weights, and the most promising of the zeros
// whose slope outweighs the penalty.
func (m *newton) chooseOrthant() {
	s, gradient := m.system, m.Newton.Gradient
	if m.signs == nil {
		m.signs, s.free = m.newWeights(), make([]bool, m.size())
	}
	var candidates []int
	nonzeros := 0
	for j, w := range m.Weights {
		m.signs[j], s.free[j] = 0, j >= m.features*m.Scores
		switch {
		case s.free[j]: // an intercept
		case w != 0:
			m.signs[j], s.free[j] = math.Copysign(1, w), true
			nonzeros++
		case math.Abs(gradient[j]) > m.L1:
			candidates = append(candidates, j)
		}
	}
	if most := max(nonzeros, 1+s.curvedRows()/32); len(candidates) > most {
		moments := s.columnMoments()
		gain := func(j int) float64 { return (math.Abs(gradient[j]) - m.L1) / math.Sqrt(moments[j]) }
		slices.SortFunc(candidates, func(i, j int) int { return cmp.Or(cmp.Compare(gain(j), gain(i)), i-j) })
		candidates = candidates[:most]
	}
	for _, j := range candidates {
		m.signs[j], s.free[j] = -math.Copysign(1, gradient[j]), true
	}
}

// curvatureAlong returns Σ hᵢuᵢ², for a direction whose scores are u.
func (s *system) curvatureAlong(u perRow) float64 {
	k := s.Scores
	return s.sum(func(at int, p *part) (sum float64) {
		z := make([]float64, k)
		for _, i := range s.curved[at] {
			scores, h := u[at][int(i)*k:][:k], s.Curvature[at][int(i)*k:][:k]
			if copy(z, scores); k == 1 {
				z[0] *= h[0]
			} else {
				multiplySoftmax(z, h, s.share(p, int(i)))
			}
			sum += floats.Dot(z, scores)
		}
		return sum
	})
}

// withinOrthant returns the L1 penalty's slope along a direction, and the longest
// step for which that holds.
func (m *newton) withinOrthant(direction []float64) (slope, longest float64) {
	longest = math.Inf(1)
	for j, sign := range m.signs {
		if slope += m.L1 * sign * direction[j]; sign*direction[j] < 0 {
			longest = min(longest, -m.Weights[j]/direction[j])
		}
	}
	return slope, longest
}

// advanceToZeros takes the step, and makes exactly 0 the weights that it brings there.
func (m *newton) advanceToZeros(direction []float64, step float64) {
	for j, d := range direction {
		if -m.Weights[j]/d == step && m.signs[j] != 0 {
			m.Weights[j] = 0
		} else {
			m.Weights[j] += step * d
		}
	}
}
