package newton

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/penalty"
	"github.com/descent/descent/internal/solver/datafit"
	"github.com/descent/descent/internal/solver/method"
	"github.com/descent/descent/internal/solver/objective"
	"github.com/descent/descent/loss"
)

// conclude ends an epoch, given what the present smooth function may still have to give.
func (m *newton) conclude(remaining float64) (method.Forecast, error) {
	s, goal := &m.state, m.setup.Goal(m.state.Value)
	f, err := m.forecast(remaining, goal)
	f.Keep = true

	solved := m.terms.isSolved(remaining, s.RowGap, goal)
	if solved || f.Gap < s.LeastGap/2 || remaining > idleDecrement*m.setup.Scale(s.Value) {
		s.LeastGap, s.IdleSteps = min(s.LeastGap, f.Gap), 0
	} else {
		s.IdleSteps++
	}
	f.Ended = s.IdleSteps >= mostIdleSteps || s.Steps >= mostSteps || math.IsNaN(f.Gap)

	goesOn := !f.Check && !f.Ended
	if m.terms.revise(m.setup.Alpha, goesOn && solved, goesOn && s.IdleSteps > 0) {
		m.differentiate()
	}
	return f, err
}

func (m *newton) forecast(remaining, goal float64) (method.Forecast, error) {
	s := m.setup
	if s.Penalty.IsNone() {
		return m.forecastUnpenalised(remaining, goal)
	}
	// With a = −ℓ′, the rest of the gap is ‖∇P‖²/2λ. Balancing a for the intercept moves v by
	// about the intercept's slope times a row.
	b := s.FreeSlopes(s.Weights, m.gradient)
	gap := m.state.RowGap + s.Penalty.Conjugate(penalty.Estimate{V: m.x.Penalised(m.gradient)}) + m.x.MeanNorm*floats.Dot(b, b)/(2*s.Penalty.L2)
	gap = min(gap, m.state.Value-s.Least)
	isDue := gap <= s.Goal(m.state.Value-gap) && gap < m.state.LeastGap
	postpone := isDue && m.gainsDigits(gap, remaining, goal)
	return method.Forecast{Gap: gap, Check: isDue && !postpone, Postpone: postpone}, nil
}

// gainsDigits reports whether a fit to full precision should take another step. Its weights
// have only half as many right digits as its objective, and a step on a smooth loss doubles them.
func (m *newton) gainsDigits(gap, remaining, goal float64) bool {
	const fineTolerance, settledShare = 1e-10, 1e-7
	return m.setup.Tolerance < fineTolerance && !datafit.IsKinked(m.setup.Loss) && min(gap, remaining) > settledShare*goal
}

// forecastUnpenalised applies the test of stationarity that stands in for a certificate.
func (m *newton) forecastUnpenalised(remaining, goal float64) (method.Forecast, error) {
	s := m.setup
	if !datafit.IsKinked(s.Loss) {
		remaining = max(remaining, m.coordinateDecrease())
	}
	f := method.Forecast{Gap: min(remaining+m.state.RowGap, m.state.Value-s.Least)}
	f.Stationary = remaining <= method.StationaryShare*goal && m.state.RowGap <= rowGapShare*goal || s.IsPerfect(m.state.Value)
	f.Check = f.Stationary
	if s.Loss.Traits().Link != loss.Logit { // only such a loss never reaches 0
		return f, nil
	}
	if s.Separates(m.scores) {
		return f, method.ErrSeparable
	}
	if f.Stationary {
		// Along a direction of recession a Newton step raises some margins by about 1, and lowers none.
		const raised, lowered = 0.5, 0.01
		least, most := s.MarginRange(m.scores, m.along)
		f.Receding = most > raised && least > -lowered*most
	}
	return f, nil
}

// coordinateDecrease returns about the most that moving one weight would give. Where the Hessian
// is singular, rounding can spoil a step so that its decrement is less than that.
func (m *newton) coordinateDecrease() (most float64) {
	for j, moment := range m.x.Moments() {
		most = max(most, m.gradient[j]*m.gradient[j]/(2*m.setup.Curvature*moment+objective.Tiny))
	}
	return most
}
