package proximal

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/penalty"
	"github.com/descent/descent/internal/solver/method"
	"github.com/descent/descent/internal/solver/objective"
	"github.com/descent/descent/loss"
)

// A violation is how far a weight's slope is from what its optimality needs. One of δ shrinks
// the dual point by a share s of about δ/λ₁. That costs s times the kinks' value, and s² times the loss.

// shrinkingCost returns the factor of s in that cost. Dual values at an end of their range, such
// as those of Huber's outliers, make the loss cost in first order too.
func (m *proximal) shrinkingCost() float64 {
	cost := m.setup.Penalty.KinksValue(m.x.Penalised(m.setup.Weights))
	if traits := m.setup.Loss.Traits(); traits.Link == loss.Identity && traits.MaxSlope < math.Inf(1) {
		cost += m.state.Loss
	}
	return cost
}

// gapOfViolation returns what a violation adds to the gap.
func (m *proximal) gapOfViolation(violation float64) float64 {
	share := min(1, violation/m.setup.Penalty.LeastL1())
	return share*m.shrinkingCost() + share*share*(m.state.Loss-m.setup.Least)
}

// allowedViolation returns one that the goal can afford.
func (m *proximal) allowedViolation() float64 {
	gap := violationShare * m.setup.Goal(m.value())
	return m.setup.Penalty.LeastL1() * min(1, gap/(m.shrinkingCost()+objective.Tiny), math.Sqrt(gap/max(objective.Tiny, m.state.Loss-m.setup.Least)))
}

// gapOfSlopes estimates the gap at a = −ℓ′, which is g(w) + g*(v) − v·w.
func (m *proximal) gapOfSlopes() float64 {
	s := m.setup
	w, imbalance := m.x.Penalised(s.Weights), floats.Norm(s.FreeSlopes(s.Weights, m.gradient), math.Inf(1))
	v := floats.ScaleTo(m.x.Penalised(m.direction), -1, m.x.Penalised(m.gradient))
	s.Penalty.AddRidge(v, 1, w)
	for _, j := range s.Penalty.Free() {
		v[j] = 0
	}
	estimate := penalty.Estimate{V: v, Radius: imbalance * m.x.TypicalValue()} // balancing a moves v by about that
	value, product := s.Penalty.Value(w), floats.Dot(v, w)

	// Shrinking a also costs the rows, in second order.
	gap := value + s.Penalty.Conjugate(estimate) - product
	if shrink := s.Penalty.Shrinkage(estimate); shrink > 0 {
		gap = min(gap, value-product+(1-shrink)*m.shrinkingCost()+(1-shrink)*(1-shrink)*(m.state.Loss-s.Least))
	}
	return max(0, gap) + imbalance*imbalance/s.Curvature
}

// remainingDecrease stands in for the gap under signs alone, which give no bound. It is what the last step
// predicted, plus what moving each weight by itself would give at the typical curvature.
func (m *proximal) remainingDecrease(value float64) float64 {
	s := m.setup
	sum := m.state.Decrement * s.Scale(value)
	for j, moment := range m.x.Moments() {
		violation := math.Abs(m.gradient[j])
		if j < m.x.Features*m.x.Scores {
			violation = s.Penalty.Kink(j).Violation(s.Weights[j], m.gradient[j])
		}
		sum += violation * violation / (s.Curvature*moment + objective.Tiny)
	}
	return sum
}

// conclude leaves the better dual point in the setup, and returns the forecast.
func (m *proximal) conclude(modelViolation, modelRowGap float64, noDecrease bool) method.Forecast {
	s, value := &m.state, m.value()
	gap := m.gapOfSlopes()
	if ofModel := modelRowGap + m.gapOfViolation(modelViolation); ofModel < gap && modelViolation < m.setup.Penalty.LeastL1() {
		gap = ofModel
	} else {
		m.x.Each(func(at int, _ *matrix.Part) { copy(m.setup.Alpha[at], m.alpha[at]) })
	}
	hasBound := m.setup.Penalty.GivesBound()
	if !hasBound {
		gap = m.remainingDecrease(value)
	}
	gap = min(gap, value-m.setup.Least)

	s.Steps++
	s.IdleSteps++
	if !noDecrease || gap < gapProgress*s.LeastGap {
		s.IdleSteps = 0
	}
	s.LeastGap = min(s.LeastGap, gap)
	f := method.Forecast{
		Gap: gap, Check: gap <= m.setup.Goal(value-gap), Keep: true,
		Ended: s.IdleSteps >= mostIdleSteps || s.Steps >= mostSteps || math.IsNaN(gap),
	}
	if !hasBound {
		f.Stationary = gap <= method.StationaryShare*m.setup.Goal(value) || m.setup.IsPerfect(value)
		f.Check = f.Stationary
	}
	return f
}
