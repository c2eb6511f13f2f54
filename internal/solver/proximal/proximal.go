// Package proximal is the proximal Newton method (Lee, Sun and Saunders 2014), for a smooth
// loss and a penalty with a kink.
//
// An epoch minimises the penalty plus a quadratic model of the loss, and moves towards that
// minimum. Wherever it can be, the model's Hessian is held as a matrix, and the minimum is found by
// coordinate descent on that. Otherwise only the most used features have one, and conjugate
// gradients do the rest. Where a rough solution will do, coordinate descent on the columns finds it.
//
// The certificate feels the gradient's error in first order, so a = −ℓ′ proves little until
// the fit is far better than it need be. The slopes of the model at its minimum,
// a = −(ℓ′ + ℓ″·Xd), satisfy the optimality conditions at once. The method offers whichever
// of the two dual points it expects to prove more.
package proximal

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/solver/certificate"
	"github.com/descent/descent/internal/solver/datafit"
	"github.com/descent/descent/internal/solver/linesearch"
	"github.com/descent/descent/internal/solver/method"
	"github.com/descent/descent/internal/solver/objective"
	"github.com/descent/descent/internal/solver/persist"
	"github.com/descent/descent/loss"
)

const (
	// vectors is how many vectors of weights the method and its driver keep.
	vectors = 9

	// mostSteps is far above what any problem has been seen to need.
	mostSteps = 1000
	// A step is idle if it lowers the objective by under idleDecrement of it, and leaves gapProgress of the gap. The method
	// stops after mostIdleSteps in a row.
	idleDecrement, gapProgress, mostIdleSteps = 1e-13, 0.9, 8

	// A full step is taken if it gives this share of the decrease that it predicts (Armijo's rule).
	sufficientDecrease = 0.01
	// Otherwise the line search stops at this share of its first slope.
	flatness, mostProbes = 0.1, 60

	// Each row's curvature gains a share of the typical one, as by Levenberg and
	// Marquardt. A step under shortStep raises that share to what would have allowed a full
	// step, but at least to firstDamping times what is left of the baseline. A full step divides it by dampingRelief.
	leastDamping, firstDamping, shortStep, dampingRelief = 1e-12, 1e-3, 0.3, 3
	// It starts at flatDamping if some rows have no curvature, and the rest are under curvedPerFeature for each feature.
	flatDamping, curvedPerFeature = 0.1, 10
	// Under slightDamping, the model's slopes are as good as undamped.
	slightDamping = 1e-6

	// A matrix is minimised until its violation has fallen by one of these factors, by whether it is exact.
	exactForcing, roughForcing = 1e-4, 0.05
	// A step is fast if its decrement is under fastShare of the last one's. A better Hessian could then save little.
	fastShare = 0.1
	// violationShare is the share of the goal that the model's own error may take.
	violationShare = 0.2
)

// spoilt is the drift at which what was measured of the curvature is of no use.
var spoilt = math.Inf(1)

type proximal struct {
	setup method.Setup
	x     *matrix.Matrix
	model minimiser
	state state

	// These are at the present weights. The gradient is of the loss and the ridge.
	scores, alpha, curvature matrix.PerRow
	gradient                 []float64
	// direction is the last step d, and along is X·d.
	direction []float64
	along     matrix.PerRow
}

// A minimiser is one way to minimise the model.
type minimiser interface {
	// minimise moves the weights towards the model's minimum. It returns the violation that is
	// left, or +Inf if it cannot tell.
	minimise() (violation float64)
	// learn takes a step, and the change in the gradient over it.
	learn(step, change []float64)
	persist(c *persist.Codec)
}

func newMinimiser(m *proximal) minimiser {
	if suitsColumns(m.setup) {
		return newCoordinates(m)
	}
	b := newBlock(m)
	b.recall(m.setup.Memo)
	if b.isWholeModel() {
		return b
	}
	return newOrthant(m, b)
}

type state struct {
	// Drift is the share of the curvature that has changed since the minimiser last measured it.
	Drift float64
	// Sweeps counts those over the fields.
	Steps, Sweeps int
	// Loss is the mean loss.
	Loss float64
	// Decrement is the last step's, as a share of the objective.
	Decrement float64
	IsFast    bool
	// Damping is added to the rows' curvature, and Ridge to the weights' in an orthant.
	Damping, Ridge float64
	// LeastGap is the best forecast so far, and IdleSteps counts those since then.
	LeastGap  float64
	IdleSteps int
}

// Start is the method's Starter.
func Start(s method.Setup) (method.Method, error) { return startWith(s, newMinimiser) }

func startWith(s method.Setup, newModel func(*proximal) minimiser) (*proximal, error) {
	x, k := s.X, s.X.Scores
	if err := x.Afford(vectors+orthantVectors, 0); err != nil {
		return nil, err
	}
	m := &proximal{
		setup: s, x: x, state: state{Decrement: 1, Damping: leastDamping, Ridge: firstRidge, LeastGap: math.Inf(1)},
		scores: x.NewPerRow(k), alpha: x.NewPerRow(k), curvature: x.NewPerRow(k),
		gradient: x.NewWeights(), direction: x.NewWeights(), along: s.Scores,
	}
	if s.Tolerance < fineTolerance && s.Warm { // the signs are then nearly right
		m.state.Ridge = leastRidge
	}
	if m.differentiate(); s.Abandons(m.value()) {
		return startWith(s.Cold(), newModel)
	}
	if m.isMostlyFlat() {
		m.state.Damping = flatDamping
	}
	m.model = newModel(m)
	return m, nil
}

func (m *proximal) Name() string                          { return "proximal newton" }
func (m *proximal) Continue(certificate.Certificate) bool { return true }

func (m *proximal) Persist(c *persist.Codec) {
	persist.Value(c, &m.state)
	persist.Array(c, &m.gradient)
	for _, numbers := range []matrix.PerRow{m.scores, m.alpha, m.curvature} {
		persist.Rows(c, m.x, numbers)
	}
	m.model.persist(c)
}

func (m *proximal) value() float64 { return m.state.Loss + m.setup.PenaltyAt(m.setup.Weights) }

func (m *proximal) Epoch() (method.Forecast, error) {
	w, before := m.setup.Weights, m.value()
	start, oldGradient := slices.Clone(w), slices.Clone(m.gradient)
	violation := m.model.minimise()
	if m.state.Damping > slightDamping {
		violation = math.Inf(1) // the model's slopes leave the loss's range, so they make no dual point
	}
	floats.SubTo(m.direction, w, start)
	decrement := m.decrement(start)

	m.state.IsFast = decrement < fastShare*m.state.Decrement*m.setup.Scale(before)
	m.state.Decrement = max(0, decrement) / m.setup.Scale(before)
	modelRowGap := m.takeFullStep(violation < m.setup.Penalty.LeastL1())
	step := 1.0
	negligible := idleDecrement * m.setup.Scale(before)
	if !(m.value() <= before-sufficientDecrease*decrement+negligible) {
		step = m.search(start, decrement)
		floats.AddScaledTo(w, start, step, m.direction)
		m.differentiate()
		violation = math.Inf(1) // the model's dual point is of no use
	}
	m.damp(step)
	floats.Scale(step, m.direction)
	m.model.learn(m.direction, floats.SubTo(oldGradient, m.gradient, oldGradient))
	m.level()
	f := m.conclude(violation, modelRowGap, before-m.value() <= negligible)
	f.Decrease = before - m.value()
	if s := m.setup; !s.Penalty.GivesBound() && s.Loss.Traits().Link == loss.Logit && s.Separates(m.scores) {
		return f, method.ErrSeparable
	}
	return f, nil
}

// decrement returns the decrease that the step from start predicts, without its curvature.
func (m *proximal) decrement(start []float64) float64 {
	sum := -floats.Dot(m.gradient, m.direction)
	for j, weight := range m.x.Penalised(m.setup.Weights) {
		if weight != start[j] {
			kink := m.setup.Penalty.Kink(j)
			sum -= kink.Value(weight) - kink.Value(start[j])
		}
	}
	return sum
}

// isMostlyFlat reports whether too few rows have any curvature to hold a step back.
func (m *proximal) isMostlyFlat() bool {
	curved := m.x.Sum(func(at int, _ *matrix.Part) (count float64) {
		for _, h := range m.curvature[at] {
			if h > 0 {
				count++
			}
		}
		return count
	})
	return int(curved) < min(m.x.Rows, curvedPerFeature*m.x.Features)
}

// damp adapts the damping to the last step.
func (m *proximal) damp(step float64) {
	if step < shortStep {
		m.state.Damping = min(1, max(firstDamping*min(1, m.setup.Scale(m.value())/m.setup.Scale(m.setup.Baseline)), m.state.Damping/(step+objective.Tiny)))
		m.state.Drift = spoilt
	} else if step == 1 {
		if m.state.Damping > leastDamping && m.isMostlyFlat() { // the damping is then much of the Hessian
			m.state.Drift += smallDrift
		}
		m.state.Damping = max(leastDamping, m.state.Damping/dampingRelief)
	}
}

// dampedCurvature returns the model's second derivative in one score of a row.
func (m *proximal) dampedCurvature(at, i, score int) float64 {
	share := m.x.Parts[at].Share(i)
	own := datafit.DiagonalOfHessian(m.curvature[at][i*m.x.Scores+score], share, m.x.Scores)
	return own + m.state.Damping*m.setup.Curvature*share
}

// level moves the softmax's weights along the direction that only the penalty feels,
// which a coordinate at a time can only creep along.
func (m *proximal) level() {
	if m.x.Scores == 1 {
		return
	}
	m.addRidge(-1)
	m.setup.Level(m.setup.Weights)
	m.addRidge(1)
}

func (m *proximal) addRidge(sign float64) {
	m.setup.Penalty.AddRidge(m.x.Penalised(m.gradient), sign, m.setup.Weights)
}

// search returns how far to go from start, once the scores have taken the full step.
func (m *proximal) search(start []float64, decrement float64) float64 {
	if !(decrement > 0) {
		return 0
	}
	s := m.setup
	probe := func(step float64) linesearch.Probe {
		m.x.AddWork(float64(m.x.Rows * matrix.RowOverhead))
		slope, curvature := m.x.SumPair(func(at int, p *matrix.Part) (float64, float64) {
			return s.Loss.Along(objective.RowsOf(p), m.scores[at], m.along[at], step-1)
		})
		for j, d := range m.x.Penalised(m.direction) {
			if d == 0 {
				continue
			}
			weight, ridge := start[j]+step*d, s.Penalty.Ridge(j)
			slope += d * (ridge*weight + s.Penalty.Kink(j).Slope(cmp.Or(weight, start[j])))
			curvature += ridge * d * d
		}
		return linesearch.Probe{Slope: slope, Curvature: curvature}
	}
	return linesearch.Line{Probe: probe, Decrement: decrement, Flatness: flatness, Longest: 1, MostProbes: mostProbes}.Search()
}
