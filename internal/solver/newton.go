package solver

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
)

// newton is Newton's method with conjugate gradients and a line search. An
// epoch is one step.
//
// A kinked loss has no curvature to use, so it is replaced by the smooth
//
//	max over a of  Dual(y, a) − a·p − width/2·(a − centre)²,
//
// whose maximiser is the loss's own dual step. Each time that problem is nearly
// solved, the centres move to the maximisers and the width shrinks. This is the
// augmented Lagrangian method; it reaches the optimum of the true loss while
// the width is still positive (Li, Sun and Toh 2018).
type newton struct {
	*run
	kinked    bool
	curved    [][]int32 // each part's rows of positive curvature
	direction []float64
	along     perRow // X·direction
	cg        *cgScratch
	moments   []float64 // Σ cᵢxᵢⱼ², once needed
}

// NewtonState is what Newton's method carries from one epoch to the next.
type NewtonState struct {
	Random rand.PCG
	Steps  int

	// At the current weights: the scores, each row's cᵢ·ℓ″ and the gradient.
	Scores, Curvature perRow
	Gradient          []float64
	// Value is the true objective, and RowGap the rows' part of the duality gap.
	Value, RowGap float64

	// Damping is added to the Hessian, times each column's mean square, after a
	// step that had to be cut short (Levenberg and Marquardt).
	Damping float64
	// Forcing is how exactly the next direction is to be found.
	Forcing        float64
	Preconditioner Preconditioner

	Centre      perRow
	Width       float64
	StepsAtThis int // centre

	// LeastGap is the best forecast so far, and Idle the steps since then that
	// were lost in rounding.
	LeastGap float64
	Idle     int
}

func newNewton(r *run) *newton {
	m := &newton{
		run: r, kinked: r.Loss.Traits().Kinked(), curved: make([][]int32, len(r.parts)),
		direction: r.newWeights(), along: r.scores, cg: r.newCGScratch(),
	}
	if r.Newton != nil {
		m.listCurved()
		return m
	}
	s := &NewtonState{
		Random: *rand.NewPCG(r.seed, 1), Forcing: 0.1, LeastGap: math.Inf(1),
		Scores: r.newPerRow(r.Scores), Curvature: r.newPerRow(r.Scores), Gradient: r.newWeights(),
	}
	if r.Ascent != nil { // take over from its best point, which may be none
		clear(r.Weights)
		copy(r.Weights, r.Best)
	}
	if r.Ascent != nil || r.warm {
		r.score(s.Scores, r.Weights)
	}
	r.Ascent, r.Newton = nil, s
	if m.kinked {
		s.Centre, s.Width = r.newPerRow(1), r.Baseline
		m.recentre()
	}
	m.differentiate()
	return m
}

func (m *newton) name() string { return "newton" }

// maxNewtonSteps is far above what any problem has been seen to need.
const maxNewtonSteps = 2000

func (m *newton) epoch() forecast {
	s := m.Newton
	m.findDirection()
	m.score(m.along, m.direction)
	promise := -floats.Dot(s.Gradient, m.direction) // twice the decrease that the model predicts
	step := 0.0
	if promise > 0 {
		step = m.lineSearch(promise)
		m.advance(step)
		m.adaptDamping(step, promise)
	}
	s.Steps++
	s.StepsAtThis++
	scale, goal := m.scale(s.Value), m.goal(s.Value)
	s.Forcing = min(0.1, max(1e-3, math.Sqrt(promise/scale)))

	m.differentiate()
	remaining := promise * max(1, step) // what this smooth problem may still have to give
	recentring := m.kinked && remaining <= s.RowGap/2 && s.RowGap > goal/4
	f := m.forecast(remaining)
	if f.gap < s.LeastGap/2 || remaining > 1e-14*scale || recentring {
		s.LeastGap, s.Idle = min(s.LeastGap, f.gap), 0
	} else {
		s.Idle++
	}
	f.stuck = s.Idle >= 4 || s.Steps >= maxNewtonSteps || math.IsNaN(f.gap)
	if recentring && !f.check {
		m.narrow()
	}
	return f
}

func (m *newton) forecast(remaining float64) forecast {
	s := m.Newton
	if m.L2 == 0 {
		return m.forecastUnpenalised(remaining)
	}
	// With a = −ℓ′, the rest of the gap is ‖∇P‖²/2λ. Balancing a for the
	// intercept moves Σ cᵢaᵢxᵢ by about its slope times a row.
	g, b := m.penalised(s.Gradient), m.intercepts(s.Gradient)
	gap := s.RowGap + (floats.Dot(g, g)+m.meanNorm*floats.Dot(b, b))/(2*m.L2)
	gap = min(gap, s.Value) // 0 is always a bound
	return forecast{gap: gap, check: gap <= m.goal(s.Value-gap) && gap < s.LeastGap}
}

// forecastUnpenalised applies the test of stationarity that stands in for a
// certificate: a full step promises under a thousandth of the tolerance.
func (m *newton) forecastUnpenalised(remaining float64) forecast {
	s := m.Newton
	f := forecast{gap: min(remaining+s.RowGap, s.Value)}
	f.stationary = remaining <= m.goal(s.Value)/1000 && s.RowGap <= m.goal(s.Value)/4 || s.Value <= m.goal(0)
	f.check = f.stationary
	if _, curvature := m.Loss.Derivatives(1, 2); curvature > 0 { // the loss never reaches 0
		least, _ := m.marginRange(s.Scores)
		f.separable = least > 0
		if f.stationary { // did the last step still push margins up, and none down?
			least, most := m.marginRange(m.along)
			f.receding = most > 0.5 && least > -most/100
		}
	}
	return f
}

func (m *newton) marginRange(scores perRow) (least, most float64) {
	least, most = math.Inf(1), math.Inf(-1)
	for at, p := range m.parts {
		for i, score := range scores[at] {
			least, most = min(least, p.y[i]*score), max(most, p.y[i]*score)
		}
	}
	return least, most
}

func (m *newton) checked(perRow, float64) {}

func (m *newton) advance(step float64) {
	floats.AddScaled(m.Weights, step, m.direction)
	m.each(func(at int, _ *part) { floats.AddScaled(m.Newton.Scores[at], step, m.along[at]) })
}

// adaptDamping eases the damping after a full step. After a short one it adds
// the curvature that would have made that step a full one.
func (m *newton) adaptDamping(step, promise float64) {
	s := m.Newton
	switch {
	case step > 0.7:
		s.Damping /= 10
	case step < 0.1 && step > 0:
		size := 0.0
		for j, moment := range m.columnMoments() {
			size += moment * m.direction[j] * m.direction[j]
		}
		s.Damping += 0.1 * (1/step - 1) * promise / size
	}
}

// narrow starts the next smooth problem, the narrower if this one was easy.
func (m *newton) narrow() {
	s := m.Newton
	switch {
	case s.StepsAtThis <= 3:
		s.Width /= 5
	case s.StepsAtThis <= 8:
		s.Width /= 2.5
	default:
		s.Width /= 1.5
	}
	s.Width, s.StepsAtThis = max(s.Width, 1e-9*m.Baseline), 0
	m.recentre()
	m.differentiate()
}

func (m *newton) recentre() {
	m.each(func(at int, _ *part) { copy(m.Newton.Centre[at], m.Alpha[at]) })
}

// smooth returns a = −ℓ′ and ℓ″ of the smoothed loss for row i of a part.
func (m *newton) smooth(at, i int, y, p float64) (a, curvature float64) {
	if !m.kinked {
		slope, curvature := m.Loss.Derivatives(y, p)
		return -slope, curvature
	}
	a = m.Loss.DualStep(y, m.Newton.Centre[at][i], p, m.Newton.Width)
	if a != 0 {
		if low, high := m.Loss.DualRange(y); low < a && a < high {
			return a, 1 / m.Newton.Width
		}
	}
	return a, 0
}

// differentiate brings the dual point and the derivatives up to the scores.
func (m *newton) differentiate() {
	s := m.Newton
	values, gaps := make([]float64, len(m.parts)), make([]float64, len(m.parts))
	m.sweep(sweep{out: s.Gradient, visit: func(at int, p *part, rows []int32, z []float64) {
		var value, gap float64
		for k, i := range rows {
			y, score, c := p.y[i], s.Scores[at][i], m.share(p, int(i))
			a, curvature := m.smooth(at, int(i), y, score)
			m.Alpha[at][i], s.Curvature[at][i], z[k] = a, c*curvature, -c*a
			loss := m.Loss.Value(y, score)
			if value += c * loss; m.kinked {
				gap += c * (loss - m.Loss.Dual(y, a) + a*score)
			}
		}
		values[at] += value
		gaps[at] += gap
	}})
	s.Value, s.RowGap = floats.Sum(values)+m.penalty(m.Weights), floats.Sum(gaps)
	floats.AddScaled(m.penalised(s.Gradient), m.L2, m.penalised(m.Weights))
	m.fixIntercepts(s.Gradient)
	m.listCurved()
}

// fixIntercepts zeroes v's part along intercepts that the problem lacks.
func (t *task) fixIntercepts(v []float64) {
	if !t.Intercept {
		clear(t.intercepts(v))
	}
}

func (m *newton) listCurved() {
	m.each(func(at int, _ *part) {
		curved := m.curved[at][:0]
		for i, curvature := range m.Newton.Curvature[at] {
			if curvature > 0 {
				curved = append(curved, int32(i))
			}
		}
		m.curved[at] = curved
	})
}
