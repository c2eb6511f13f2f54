// Package newton is the truncated Newton method (Dembo and Steihaug 1983; Lin, Weng and
// Keerthi 2008), for a ridge penalty or none.
//
// An epoch solves ∇²P·d = −∇P roughly, by conjugate gradients, and searches along d. Its
// dual point is a = −ℓ′. A loss with kinks is minimised through a series of smooth ones.
package newton

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/matrix/hessian"
	"github.com/descent/descent/internal/penalty"
	"github.com/descent/descent/internal/solver/certificate"
	"github.com/descent/descent/internal/solver/cg"
	"github.com/descent/descent/internal/solver/datafit"
	"github.com/descent/descent/internal/solver/linesearch"
	"github.com/descent/descent/internal/solver/method"
	"github.com/descent/descent/internal/solver/objective"
	"github.com/descent/descent/internal/solver/persist"
	"github.com/descent/descent/loss"
)

const (
	// vectors is how many vectors of weights the method and its driver keep.
	vectors = cg.Vectors + 6

	// mostSteps is far above what any problem has been seen to need.
	mostSteps = 2000
	// A step is idle if its decrement is under idleDecrement of the objective, which is rounding. mostIdleSteps is how many in
	// a row may fail to halve the gap before the method stops.
	idleDecrement, mostIdleSteps = 1e-14, 8

	// flatness is the share of its first slope at which the line search stops.
	flatness = 0.1
	// mostProbes lets the line search cross the whole range of a float64 that can matter.
	mostProbes = 60
	// probeCost is the work of a probe, for each row.
	probeCost = matrix.RowOverhead / 2
	// In double precision, a decrement under this share of the objective is beyond the line search.
	unsearchable = 1e-11
	// negligibleShare of a stationary step's decrement is not worth solving for.
	negligibleShare = 0.01
)

// RoughShare is the share of its Cost that a rough solution of least squares takes from a warm start.
const RoughShare = 0.3

// Cost estimates the work of a whole solution, from the counts that are typical of public data sets.
func Cost(o *objective.Objective) float64 {
	steps, iterations := 8.0, 12.0
	if datafit.IsKinked(o.Loss) {
		steps, iterations = 14, 70
	}
	x := o.X
	perStep := iterations * x.PassCost()
	if x.CanHoldHessians() {
		perStep = min(perStep, x.PassCost()+hessian.FactoredCost(x, hessian.SampleSize(x, x.Rows, 1)))
	}
	return steps * perStep
}

type newton struct {
	setup  method.Setup
	x      *matrix.Matrix
	system *cg.System
	terms  terms
	state  state

	// These are at the present weights.
	scores   matrix.PerRow
	gradient []float64
	// along is X·d.
	along matrix.PerRow
}

type state struct {
	Steps int
	// Value is the true objective, and RowGap the rows' part of the duality gap.
	Value, RowGap float64
	// Decrement is the last step's Newton decrement, −∇P·d, as a share of the objective.
	Decrement float64
	// LeastGap is the best forecast so far, and IdleSteps counts those since then.
	LeastGap  float64
	IdleSteps int
}

// Start is the method's Starter.
func Start(s method.Setup) (method.Method, error) {
	if err := s.X.Afford(vectors, 0); err != nil {
		return nil, err
	}
	m := &newton{
		setup: s, x: s.X, system: cg.New(s.Objective, s.Seed), terms: newTerms(s),
		state:  state{Decrement: 1, LeastGap: math.Inf(1)},
		scores: s.X.NewPerRow(s.X.Scores), gradient: s.X.NewWeights(), along: s.Scores,
	}
	if s.Warm || s.Centre != 0 || s.X.HasOffsets() {
		m.x.Score(m.scores, s.Weights)
	}
	if m.differentiate(); s.Abandons(m.state.Value) {
		return Start(s.Cold())
	}
	return m, nil
}

func (m *newton) Name() string                          { return "newton" }
func (m *newton) Continue(certificate.Certificate) bool { return true }

func (m *newton) Persist(c *persist.Codec) {
	persist.Value(c, &m.state)
	persist.Array(c, &m.gradient)
	persist.Rows(c, m.x, m.scores)
	m.system.Persist(c)
	m.terms.persist(c)
}

func (m *newton) Epoch() (method.Forecast, error) {
	m.system.Reset()
	goal := cg.Goal{Forcing: m.forcing()}
	if m.setup.MayBeSingular() {
		goal.Negligible = negligibleShare * method.StationaryShare * m.setup.Goal(m.state.Value)
	}
	if m.setup.Rough && !datafit.IsKinked(m.setup.Loss) {
		const margin = 0.5 // for iterations that pause before they go on
		goal.Excess = margin * m.setup.Goal(m.state.Value)
	}
	direction := m.system.Solve(-1, m.gradient, goal)
	decrement := -floats.Dot(m.gradient, direction)
	if !(decrement >= 0) || math.IsInf(decrement, 0) {
		direction = m.system.Approximate(-1, m.gradient)
		decrement = -floats.Dot(m.gradient, direction)
	}
	m.x.Multiply(m.along, direction)
	step := 0.0
	if decrement > 0 {
		step = m.search(direction, decrement)
		m.move(direction, step)
	}
	m.state.Steps++
	m.state.Decrement = max(0, decrement) / m.setup.Scale(m.state.Value)
	before := m.state.Value
	m.differentiate()
	decrease := before - m.state.Value
	f, err := m.conclude(decrement * max(1, step))
	if !datafit.IsKinked(m.setup.Loss) { // whose steps descend on another function
		f.Decrease = decrease
		// Where the model foretold the step, what it has left to give is what the objective has.
		if left := m.system.Remaining() + math.Abs(decrease-decrement/2); m.setup.Rough && left < f.Gap {
			f.Gap = left
		}
	}
	return f, err
}

// forcing returns how far the next residual is to shrink. Going by the root of the
// decrement makes the convergence superlinear.
func (m *newton) forcing() float64 {
	finest, roughest := 1e-3, 0.1
	switch {
	case datafit.IsKinked(m.setup.Loss): // exactness is wasted while rows enter and leave their kinks
		finest = 0.1
	case m.x.IsDouble(): // the certificate feels residuals along long columns that the objective does not
		finest = 1e-8
	case m.setup.Loss.Scalar() == loss.Squared{} && !m.setup.MayBeSingular(): // the model is exact, and starting again would lose what the iterations learned
		const margin = 0.5
		gap := m.setup.Penalty.Conjugate(penalty.Estimate{V: m.x.Penalised(m.gradient)})
		return min(roughest, margin*math.Sqrt(m.setup.Goal(m.state.Value)/gap))
	case m.x.Scores > 1: // the softmax's preconditioner is rough, so exactness is dear
		finest, roughest = 0.1, 0.3
	}
	return min(roughest, max(finest, math.Sqrt(m.state.Decrement)))
}

// search returns how far to go. It needs no pass over the features.
func (m *newton) search(direction []float64, decrement float64) float64 {
	// Such a step cannot lower the objective, but it still improves the dual point.
	if m.x.IsDouble() && !datafit.IsKinked(m.setup.Loss) && decrement < unsearchable*m.setup.Scale(m.state.Value) {
		return 1
	}
	w, d := m.x.Penalised(m.setup.Weights), m.x.Penalised(direction)
	ridgeSlope, ridgeCurvature := m.setup.Penalty.RidgeProduct(w, d), m.setup.Penalty.RidgeProduct(d, d)
	probe := func(step float64) linesearch.Probe {
		m.x.AddWork(float64(m.x.Rows * probeCost))
		slope, curvature := m.x.SumPair(func(at int, p *matrix.Part) (float64, float64) {
			return m.terms.along(at, objective.RowsOf(p), m.scores[at], m.along[at], step)
		})
		curvature += ridgeCurvature
		// A slight upward slope may follow a long climb, unless the line still curves about as it did.
		return linesearch.Probe{Slope: slope + ridgeSlope + step*ridgeCurvature, Curvature: curvature, Lower: curvature*step >= decrement/4}
	}
	return linesearch.Line{Probe: probe, Decrement: decrement, Flatness: flatness, Longest: math.Inf(1), MostProbes: mostProbes}.Search()
}

func (m *newton) move(direction []float64, step float64) {
	floats.AddScaled(m.setup.Weights, step, direction)
	m.x.Each(func(at int, p *matrix.Part) {
		floats.AddScaled(m.scores[at], step, m.along[at])
		m.terms.moved(at, objective.RowsOf(p), m.scores[at], m.along[at], m.system.Curvature[at], step)
	})
}

// differentiate brings the objective, its derivatives and the dual point up to the scores.
func (m *newton) differentiate() {
	s := m.setup
	values, gaps := make([]float64, len(m.x.Parts)), make([]float64, len(m.x.Parts))
	m.x.Sweep(matrix.Pass{Out: m.gradient, Visit: func(b matrix.Batch) {
		out := datafit.Derivatives{Alpha: b.Of(s.Alpha), Slope: b.Z, Curvature: b.Of(m.system.Curvature)}
		value, gap := m.terms.differentiate(b, b.Of(m.scores), out)
		values[b.At] += value
		gaps[b.At] += gap
	}})
	m.state.Value = floats.Sum(values) + s.PenaltyAt(s.Weights)
	m.state.RowGap = floats.Sum(gaps)
	s.Penalty.AddRidge(m.x.Penalised(m.gradient), 1, s.Weights)
	s.FixIntercepts(m.gradient)
}
