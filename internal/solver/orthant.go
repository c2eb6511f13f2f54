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
// Pinning at once every weight that would cross finds most zeros in a few steps,
// but among correlated features it can spoil the step. Pinning one at a time, as
// they are reached, cannot. If too many cross for that, or there are more free
// weights than the rows can determine, the remedy is damping, as by Levenberg and
// Marquardt: with enough, the step is a proximal gradient step.
func (m *newton) findSparseDirection() (promise float64) {
	s := m.system
	// Early on, the signs change too much for an exact solution to be of use.
	s.patience = min(10+2*m.Newton.Steps, mostIterations)
	for {
		promise, rounds := m.solveInOrthant(false)
		if rounds == 1 || m.modelFalls(promise) {
			s.Damping /= [...]float64{1: 10, 3, 3, 1}[rounds]
			return promise
		}
		if s.Preconditioner.Factors == nil && s.Damping < 1e-2 { // careful rounds would each cost many passes
			s.Damping = max(30*s.Damping, 1e-6)
			continue
		}
		if promise, rounds = m.solveInOrthant(true); rounds <= carefulRounds && m.modelFalls(promise) {
			s.Damping *= float64(rounds*rounds) / 16
			return promise
		}
		if s.Damping = max(8*s.Damping, 1e-10); promise > 0 || s.Damping > 1e6 || m.ctx.Err() != nil {
			return promise
		}
	}
}

func (m *newton) modelFalls(promise float64) bool {
	d := m.penalised(m.system.solution)
	return promise > 0 && m.system.curvatureAlong(m.along)+m.L2*floats.Dot(d, d) <= 1.5*promise
}

// These are how often a step may be solved again after pinning.
const boldRounds, carefulRounds = 3, 6

func (m *newton) solveInOrthant(careful bool) (promise float64, rounds int) {
	s, w := m.system, m.Weights
	m.chooseOrthant()
	slope := floats.AddScaledTo(make([]float64, len(w)), m.Newton.Gradient, m.L1, m.signs)
	floats.ScaleTo(s.residual, -1, slope)
	clear(s.solution)
	s.enough = 0
	inside, most := make([]float64, len(w)), boldRounds // a step that crosses nothing
	if careful {
		most = carefulRounds
	}
	for {
		s.solve(m.Newton.Forcing)
		reached := func(j int) float64 { // how far from inside to the solution weight j is 0
			if (w[j]+s.solution[j])*m.signs[j] < 0 {
				return max(0, (w[j]+inside[j])/(inside[j]-s.solution[j]))
			}
			return math.Inf(1)
		}
		share := 1.0
		for j := 0; careful && j < len(w); j++ {
			share = min(share, reached(j))
		}
		correction, crossed := s.search, false
		clear(correction)
		for j := range w {
			if reached(j) <= share {
				correction[j], s.free[j], crossed = -w[j]-s.solution[j], false, true
				s.solution[j], inside[j] = -w[j], -w[j]
			}
			if inside[j] += share * (s.solution[j] - inside[j]); (w[j]+inside[j])*m.signs[j] < 0 { // by rounding
				inside[j] = -w[j]
			}
		}
		if rounds++; !crossed {
			break
		} else if rounds > most {
			copy(s.solution, inside)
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
		s.free[j] = true
		if m.Scores > 1 && s.isWhollyFree(j/m.Scores) { // it would only undo levelWeights
			s.free[j] = false
		} else {
			m.signs[j] = -math.Copysign(1, gradient[j])
		}
	}
}

// levelWeights adds to all of a feature's softmax weights, which changes no
// probability, the amount that makes their penalty least.
func (t *task) levelWeights(w []float64) {
	k, sorted := float64(t.Scores), make([]float64, t.Scores)
	for weights := range slices.Chunk(t.penalised(w), t.Scores) {
		copy(sorted, weights)
		slices.Sort(sorted)
		// With so many weights below the level, the penalty's slope in it is this.
		sum := floats.Sum(sorted)
		slope := func(level float64, below int) float64 { return t.L2*(k*level-sum) + t.L1*(2*float64(below)-k) }
		under, _ := slices.BinarySearch(sorted, 0)
		upTo := under
		for upTo < len(sorted) && sorted[upTo] == 0 {
			upTo++
		}
		if upTo > under && slope(0, under) <= 0 && slope(0, upTo) >= 0 {
			continue
		}
		at := 0
		for slope(sorted[at], at+1) < 0 {
			at++
		}
		floats.AddConst(max(0, slope(sorted[at], at)/(t.L2*k+minDivisor))-sorted[at], weights)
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
	if m.Scores > 1 {
		m.levelWeights(m.Weights)
	}
}
