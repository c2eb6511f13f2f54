// Package lbfgs is L-BFGS (Nocedal 1980), for a smooth loss and a ridge penalty, about a preconditioner that is renewed now and
// then. A step nearly always takes one evaluation: a round on a cluster, or one pass over tall rows.
package lbfgs

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/penalty"
	"github.com/descent/descent/internal/solver/certificate"
	"github.com/descent/descent/internal/solver/linesearch"
	"github.com/descent/descent/internal/solver/method"
	"github.com/descent/descent/internal/solver/persist"
)

const (
	// mostSecants is the memory of past steps. Vectors cost nothing beside evaluations.
	mostSecants = 30
	// mostSteps is far above what any problem has been seen to need.
	mostSteps = 1000
	// renewalGrowth is the ratio of the steps at which the preconditioner is renewed.
	renewalGrowth = 3
	// A step is taken if its slope has lost any of its steepness to speak of, and it lowers the
	// objective by a share of what the first slope predicts. These are Wolfe's conditions.
	flatness, sufficientDecrease = 0.9, 1e-4
	// valueRounding is the share of the objective below which values say nothing.
	valueRounding = 1e-14
	mostProbes    = 12
	// After a certificate fails, the forecast must be this much lower for the next.
	warinessGrowth = 4
	// interceptRidge is the share of λ that a free weight gets, in case the rows give it no curvature.
	interceptRidge = 1e-6
)

// A Problem is what the method works on.
type Problem struct {
	matrix.Shape
	Function
	Penalty   penalty.Penalty
	Intercept bool
	// Weights are the start, and are changed in place.
	Weights []float64
	// Goal returns the gap to aim for near an objective.
	Goal func(objective float64) float64
	// FreeSlopes is the objective's. It may be nil if only the intercepts are free.
	FreeSlopes func(w, gradient []float64) []float64
	// FirstRenewal is the step after which the preconditioner is first renewed, unless it AlwaysRenews.
	FirstRenewal int
	// IsExact says that the preconditioner is the Hessian, so that secants could only spoil it.
	AlwaysRenews, IsExact bool
}

// A Function is the mean loss.
type Function interface {
	// Evaluate is told whether Factor may be called next, at the same weights.
	Evaluate(w []float64, curvature bool) (loss float64, gradient []float64, err error)
	// Factor returns a preconditioner for the objective near some weights. It depends on nothing else.
	Factor(w []float64) (Preconditioner, error)
}

// A Preconditioner stands in for the Hessian.
type Preconditioner struct {
	// Solve multiplies a vector by its inverse.
	Solve func(v []float64)
	// MeanNorm is the square of the mean row's length.
	MeanNorm float64
}

// withRidge returns the function that completes a diagonal entry of the rows' Hessian.
func withRidge(shape matrix.Shape, g penalty.Penalty) func(ofRows float64, weight int) float64 {
	return func(ofRows float64, weight int) float64 {
		if weight >= shape.Features*shape.Scores {
			return ofRows + interceptRidge*g.L2
		}
		return ofRows + max(g.Ridge(weight), interceptRidge*g.L2)
	}
}

// A point is some weights, with what was found there.
type point struct {
	Weights, Gradient []float64
	Objective         float64
}

// A secant is a step, the change in the gradient over it, and their product.
type secant struct {
	Step, Change []float64
	Product      float64
}

type lbfgs struct {
	Problem
	here           *point
	preconditioner Preconditioner
	state          struct {
		Secants        []secant
		Steps, RenewAt int
		Wariness       float64
		// FactoredAt has the weights that the preconditioner is for.
		FactoredAt []float64
	}
}

// Start returns the method.
func start(p Problem) (m *lbfgs, err error) {
	m = &lbfgs{Problem: p}
	m.state.RenewAt, m.state.Wariness, m.state.FactoredAt = p.FirstRenewal, 1, slices.Clone(p.Weights)
	if m.here, err = m.visit(m.state.FactoredAt, true); err == nil {
		m.preconditioner, err = m.Factor(m.state.FactoredAt)
	}
	return m, err
}

func (m *lbfgs) Name() string { return "l-bfgs" }

// Persist makes the preconditioner again, before the point and the count of work are restored.
func (m *lbfgs) Persist(c *persist.Codec) {
	factoredAt := m.state.FactoredAt
	persist.Value(c, &m.state)
	if persist.Value(c, m.here); c.Err() == nil && !slices.Equal(factoredAt, m.state.FactoredAt) {
		m.preconditioner, _ = m.Factor(m.state.FactoredAt) // the next epoch meets any error again
	}
}

func (m *lbfgs) Continue(certificate.Certificate) bool {
	m.state.Wariness *= warinessGrowth
	return true
}

func (m *lbfgs) Epoch() (f method.Forecast, err error) {
	s := &m.state

	s.Steps++
	renew := s.Steps == s.RenewAt
	if renew {
		s.RenewAt *= renewalGrowth
	}
	renew = renew || m.AlwaysRenews
	there, err := m.search(m.direction(), renew)
	if err != nil {
		return f, err
	}
	if there != nil {
		m.moveTo(there)
	}
	// With a = −ℓ′ the gap is ‖∇P‖²/2λ. Balancing a for the intercept moves v by about the
	// intercept's slope times a mean row.
	b := m.Intercepts(m.here.Gradient)
	if m.FreeSlopes != nil {
		b = m.FreeSlopes(m.here.Weights, m.here.Gradient)
	}
	gap := m.Penalty.Conjugate(penalty.Estimate{V: m.Penalised(m.here.Gradient)}) + m.preconditioner.MeanNorm*floats.Dot(b, b)/(2*m.Penalty.L2)
	if renew && there != nil {
		s.FactoredAt = there.Weights
		m.preconditioner, err = m.Factor(s.FactoredAt)
	}
	return method.Forecast{
		Gap: gap, Check: gap*s.Wariness <= m.Goal(m.here.Objective-gap), Keep: true,
		Ended: there == nil || s.Steps >= mostSteps,
	}, err
}

func (m *lbfgs) visit(weights []float64, curvature bool) (*point, error) {
	loss, gradient, err := m.Evaluate(weights, curvature)
	if err != nil {
		return nil, err
	}
	m.Penalty.AddRidge(m.Penalised(gradient), 1, weights)
	if !m.Intercept {
		clear(m.Intercepts(gradient))
	}
	return &point{Weights: weights, Gradient: gradient, Objective: loss + m.Penalty.Value(m.Penalised(weights))}, nil
}

// precondition multiplies v by the preconditioner's inverse.
func (m *lbfgs) precondition(v []float64) {
	m.preconditioner.Solve(v)
	m.RemoveLevels(v)
	if !m.Intercept {
		clear(m.Intercepts(v))
	}
}

// search returns a lower point along a direction, or nil if it finds none.
func (m *lbfgs) search(direction []float64, curvature bool) (*point, error) {
	decrement := -floats.Dot(m.here.Gradient, direction)
	if !(decrement > 0) {
		return nil, nil
	}
	visited := map[float64]*point{}
	var err error
	probe := func(step float64) linesearch.Probe {
		if err == nil {
			visited[step], err = m.visit(floats.AddScaledTo(make([]float64, m.Size()), m.here.Weights, step, direction), curvature)
		}
		if err != nil {
			return linesearch.Probe{Lower: true} // which ends the search
		}
		slope, rise := floats.Dot(visited[step].Gradient, direction), visited[step].Objective-m.here.Objective
		lower := rise <= -sufficientDecrease*step*decrement || math.Abs(rise) <= valueRounding*m.here.Objective
		return linesearch.Probe{Slope: slope, Curvature: (slope + decrement) / step, Lower: lower}
	}
	step := linesearch.Line{Probe: probe, Decrement: decrement, Flatness: flatness, Longest: math.Inf(1), MostProbes: mostProbes}.Search()
	return visited[step], err
}

func (m *lbfgs) moveTo(there *point) {
	s := secant{
		Step:   floats.SubTo(make([]float64, m.Size()), there.Weights, m.here.Weights),
		Change: floats.SubTo(make([]float64, m.Size()), there.Gradient, m.here.Gradient),
	}
	s.Product = floats.Dot(s.Step, s.Change)
	if s.Product > 0 && !m.IsExact {
		m.state.Secants = append(m.state.Secants[max(0, len(m.state.Secants)+1-mostSecants):], s)
	}
	m.here = there
	copy(m.Weights, there.Weights)
}

// direction is the two-loop recursion.
func (m *lbfgs) direction() []float64 {
	d := floats.ScaleTo(make([]float64, m.Size()), -1, m.here.Gradient)
	shares := make([]float64, len(m.state.Secants))
	for k, s := range slices.Backward(m.state.Secants) {
		shares[k] = floats.Dot(s.Step, d) / s.Product
		floats.AddScaled(d, -shares[k], s.Change)
	}
	m.precondition(d)
	if len(m.state.Secants) > 0 { // scale the preconditioner to fit the last step
		last := m.state.Secants[len(m.state.Secants)-1]
		scaled := slices.Clone(last.Change)
		m.precondition(scaled)
		floats.Scale(last.Product/floats.Dot(last.Change, scaled), d)
	}
	for k, s := range m.state.Secants {
		floats.AddScaled(d, shares[k]-floats.Dot(s.Change, d)/s.Product, s.Step)
	}
	return d
}
