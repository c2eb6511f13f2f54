package solver

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/loss"
)

// newton is Newton's method with a line search. An epoch is one step.
type newton struct {
	*run
	system    *system
	terms     terms
	smoothing *smoothing // the terms if the loss has kinks, else nil
	along     perRow     // X·direction
	signs     []float64  // with an L1 penalty, the orthant of the step
}

// NewtonState is what Newton's method carries from one epoch to the next.
type NewtonState struct {
	System    SystemState
	Smoothing SmoothingState
	Steps     int

	// At the current weights: the scores, the gradient, the true objective and
	// the rows' part of the duality gap.
	Scores        perRow
	Gradient      []float64
	Value, RowGap float64

	// Forcing is how exactly the next direction is to be found.
	Forcing float64

	// LeastGap is the best forecast so far, and Idle the steps since then that
	// were lost in rounding.
	LeastGap float64
	Idle     int
}

func newNewton(r *run) *newton {
	resumed := r.Newton != nil
	if !resumed {
		r.startNewton()
	}
	m := &newton{run: r, system: newSystem(r.task, &r.Newton.System), terms: r.smoothTerms(), along: r.scores}
	if l, kinked := r.Loss.(loss.PiecewiseLinear); kinked {
		m.smoothing = newSmoothing(r.task, l, &r.Newton.Smoothing)
		if m.terms = m.smoothing; !resumed {
			m.smoothing.recentre(r.Alpha)
		}
	}
	if !resumed {
		m.differentiate()
	}
	return m
}

func (r *run) startNewton() {
	s := &NewtonState{
		System:    SystemState{Random: *rand.NewPCG(r.Seed, 1), Curvature: r.newPerRow(r.Scores)},
		Smoothing: SmoothingState{Width: 1 / r.curvature, Narrowest: 1e-9 / r.curvature},
		Scores:    r.newPerRow(r.Scores), Gradient: r.newWeights(),
		Forcing: r.forcing(1), LeastGap: math.Inf(1),
	}
	if r.L1 > 0 {
		s.System.Damping = 1e-3
	}
	if r.Ascent != nil { // take over from its point, unless that is worse than none
		if !(r.Objective < r.baseline) {
			r.Weights, r.Objective = r.startingWeights(), r.baseline
		}
		r.Best = slices.Clone(r.Weights)
	}
	if r.Ascent != nil || r.warm || r.centre != 0 {
		r.score(s.Scores, r.Weights)
	}
	r.Ascent, r.Newton = nil, s
}

func (m *newton) name() string { return "newton" }

// maxNewtonSteps is far above what any problem has been seen to need.
const maxNewtonSteps = 2000

func (m *newton) epoch() forecast {
	s, direction := m.Newton, m.system.solution
	promise := m.findDirection()
	step := 0.0
	if promise > 0 {
		step = m.lineSearch(direction, promise)
		m.advance(direction, step)
	}
	if m.L1 > 0 && step < 0.05 {
		s.System.Damping = max(2*s.System.Damping, 1e-14)
	}
	s.Steps++
	s.Smoothing.Steps++
	scale := m.scale(s.Value)
	s.Forcing = m.forcing(max(0, promise) / scale)

	m.differentiate()
	remaining := promise * max(1, step) // what this smooth problem may still have to give
	f := m.forecast(remaining)
	recentring := m.smoothing != nil && remaining <= s.RowGap/4 && s.RowGap > 0.7*m.goal(s.Value)
	if f.gap < s.LeastGap/2 || remaining > 1e-14*scale || recentring {
		s.LeastGap, s.Idle = min(s.LeastGap, f.gap), 0
	} else {
		s.Idle++
	}
	f.ended = s.Idle >= 8 || s.Steps >= maxNewtonSteps || math.IsNaN(f.gap)
	switch {
	case f.check || f.ended:
	case recentring:
		m.smoothing.narrow(m.Alpha)
		m.differentiate()
	case m.smoothing != nil && s.Idle > 0:
		m.smoothing.widen(m.Alpha)
		m.differentiate()
	}
	return f
}

// forcing returns how far to shrink the next residual, given the last step's
// promise as a share of the objective. Exactness is wasted while the kinks or the
// zeros are still changing, and dear for the softmax.
func (t *task) forcing(promise float64) float64 {
	switch {
	case t.kinked():
		return 0.1
	case t.L1 > 0 || t.Scores > 1:
		return min(0.3, max(0.1, math.Sqrt(promise)))
	case t.double: // the certificate feels residuals along long columns that the objective does not
		return min(0.1, max(1e-8, math.Sqrt(promise)))
	}
	return min(0.1, max(1e-3, math.Sqrt(promise)))
}

// findDirection leaves the step's direction in the system's solution and its scores
// in along. It returns how fast the objective falls that way, which is twice the
// decrease that the model predicts.
func (m *newton) findDirection() (promise float64) {
	s := m.system
	if s.reset(); m.L1 > 0 {
		return m.findSparseDirection()
	}
	floats.ScaleTo(s.residual, -1, m.Newton.Gradient)
	s.solve(m.Newton.Forcing)
	m.score(m.along, s.solution)
	return -floats.Dot(m.Newton.Gradient, s.solution)
}

func (m *newton) advance(direction []float64, step float64) {
	if m.L1 > 0 {
		m.advanceToZeros(direction, step)
	} else {
		floats.AddScaled(m.Weights, step, direction)
	}
	m.each(func(at int, _ *part) {
		floats.AddScaled(m.Newton.Scores[at], step, m.along[at])
		if m.smoothing != nil {
			m.smoothing.brace(at, m.Newton.Scores[at], m.along[at], m.system.Curvature[at], step)
		}
	})
}

// differentiate brings the objective, its derivatives and the dual point up to
// the scores.
func (m *newton) differentiate() {
	s := m.Newton
	values, gaps := make([]float64, len(m.parts)), make([]float64, len(m.parts))
	m.sweep(sweep{out: s.Gradient, visit: func(at int, _ *part, rows []int32, z []float64) {
		first := int(rows[0])
		of := func(all perRow) []float64 { return all[at][first*m.Scores:][:len(z)] }
		value, gap := m.terms.differentiate(at, first, of(s.Scores), of(m.Alpha), of(m.system.Curvature), z)
		values[at] += value
		gaps[at] += gap
	}})
	s.Value, s.RowGap = floats.Sum(values)+m.penalty(m.Weights), floats.Sum(gaps)
	floats.AddScaled(m.penalised(s.Gradient), m.L2, m.penalised(m.Weights))
	m.fixIntercepts(s.Gradient)
}

func (m *newton) forecast(remaining float64) forecast {
	s := m.Newton
	if !m.isPenalised() {
		return m.forecastUnpenalised(remaining)
	}
	var gap float64
	if g, b := m.penalised(s.Gradient), m.intercepts(s.Gradient); m.L1 == 0 {
		// With a = −ℓ′, the rest of the gap is ‖∇P‖²/2λ. Balancing a for the
		// intercept moves v by about its slope times a row.
		gap = s.RowGap + (floats.Dot(g, g)+m.meanNorm*floats.Dot(b, b))/(2*m.L2)
	} else {
		minusV := floats.AddScaledTo(m.penalised(m.system.product), g, -m.L2, m.penalised(m.Weights))
		gap = max(0, s.Value-m.newDualFunction(m.Alpha, unchanged).value(minusV, 0)-floats.Dot(b, m.intercepts(m.Weights)))
	}
	gap = min(gap, s.Value-m.least)
	return forecast{gap: gap, check: gap <= m.goal(s.Value-gap) && gap < s.LeastGap}
}

// forecastUnpenalised applies the test of stationarity that stands in for a
// certificate: a full step promises under a thousandth of the tolerance.
func (m *newton) forecastUnpenalised(remaining float64) forecast {
	s := m.Newton
	f := forecast{gap: min(remaining+s.RowGap, s.Value-m.least)}
	f.stationary = remaining <= m.goal(s.Value)/1000 && s.RowGap <= 0.7*m.goal(s.Value) || s.Value-m.least <= m.goal(m.least)
	f.check = f.stationary
	if m.Loss == (loss.Logistic{}) { // it never reaches 0
		if least, _ := m.marginRange(s.Scores); least > 0 {
			f.err = ErrSeparable
		}
		if f.stationary { // did the last step still push margins up, and none down?
			least, most := m.marginRange(m.along)
			f.receding = most > 0.5 && least > -most/100
		}
	}
	return f
}

func (m *newton) checked(perRow, float64) {}
