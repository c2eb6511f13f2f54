// Package lbfgs is L-BFGS (Nocedal 1980), for a smooth loss and a ridge penalty on rows
// that can be reached only in rounds that are dear. A step nearly always takes one round.
//
// It works about a preconditioner that is renewed now and then. With few features that
// is the whole Hessian, renewed at every step, and the method is Newton's.
package lbfgs

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/solver/certificate"
	"github.com/descent/descent/internal/solver/cg"
	"github.com/descent/descent/internal/solver/linesearch"
	"github.com/descent/descent/internal/solver/method"
	"github.com/descent/descent/internal/solver/persist"
	"github.com/descent/descent/internal/solver/round"
)

const (
	// mostSecants is the memory of past steps. Vectors cost nothing beside rounds.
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
)

// A Problem is what the method works on.
type Problem struct {
	matrix.Shape
	Ridge     float64
	Intercept bool
	// Dense is how many of the first features have their whole Hessian in a round.
	Dense int
	// Double says that the features are too nearly collinear for that Hessian to be exact.
	Double bool
	// Weights are the start, and are changed in place.
	Weights []float64
	// Evaluate makes a round. The method does not change what it returns.
	Evaluate func(w []float64, curvature bool) (*round.Sums, error)
	// Goal returns the gap to aim for near an objective.
	Goal func(objective float64) float64
}

// A point is some weights, with what a round found there.
type point struct {
	sums              *round.Sums
	weights, gradient []float64
	objective         float64
}

// A secant is a step, the change in the gradient over it, and their product.
type secant struct {
	step, change []float64
	product      float64
}

type lbfgs struct {
	Problem
	here           *point
	preconditioner cg.Preconditioner
	meanNorm       float64 // the square of the mean row's length
	secants        []secant
	steps, renewAt int
	wariness       float64
}

// Start returns the method.
func Start(p Problem) (method.Method, error) {
	m := &lbfgs{Problem: p, renewAt: 1, wariness: 1}
	var err error
	m.here, err = m.visit(slices.Clone(p.Weights), true)
	return m, err
}

func (m *lbfgs) Name() string { return "l-bfgs" }

// Persist does nothing, since a run on a cluster has no checkpoints.
func (m *lbfgs) Persist(*persist.Codec) {}

func (m *lbfgs) Continue(certificate.Certificate) bool {
	m.wariness *= warinessGrowth
	return true
}

func (m *lbfgs) isNewton() bool { return m.Dense == m.Features }

func (m *lbfgs) Epoch() (method.Forecast, error) {
	if m.here.sums.Hessians != nil {
		m.renewPreconditioner()
	}
	m.steps++
	renew := m.steps == m.renewAt
	if renew {
		m.renewAt *= renewalGrowth
	}
	there, err := m.search(m.direction(), renew || m.isNewton())
	if err != nil {
		return method.Forecast{}, err
	}
	if there != nil {
		m.moveTo(there)
	}
	// With a = −ℓ′ the gap is ‖∇P‖²/2λ. Balancing a for the intercept moves v by about the
	// intercept's slope times a mean row.
	g, b := m.Penalised(m.here.gradient), m.Intercepts(m.here.gradient)
	gap := min((floats.Dot(g, g)+m.meanNorm*floats.Dot(b, b))/(2*m.Ridge), m.here.objective)
	return method.Forecast{
		Gap: gap, Check: gap*m.wariness <= m.Goal(m.here.objective-gap), Keep: true,
		Ended: there == nil || m.steps >= mostSteps,
	}, nil
}

func (m *lbfgs) visit(weights []float64, curvature bool) (*point, error) {
	sums, err := m.Evaluate(weights, curvature)
	if err != nil {
		return nil, err
	}
	w := m.Penalised(weights)
	p := &point{sums: sums, weights: weights, objective: sums.Loss + m.Ridge/2*floats.Dot(w, w)}
	p.gradient = floats.ScaleTo(make([]float64, m.Size()), -1, sums.Combination)
	floats.AddScaled(m.Penalised(p.gradient), m.Ridge, w)
	if !m.Intercept {
		clear(m.Intercepts(p.gradient))
	}
	return p, nil
}

// search returns a lower point along a direction, or nil if it finds none.
func (m *lbfgs) search(direction []float64, curvature bool) (*point, error) {
	decrement := -floats.Dot(m.here.gradient, direction)
	if !(decrement > 0) {
		return nil, nil
	}
	visited := map[float64]*point{}
	var err error
	probe := func(step float64) linesearch.Probe {
		if err == nil {
			visited[step], err = m.visit(floats.AddScaledTo(make([]float64, m.Size()), m.here.weights, step, direction), curvature)
		}
		if err != nil {
			return linesearch.Probe{Lower: true} // which ends the search
		}
		slope, rise := floats.Dot(visited[step].gradient, direction), visited[step].objective-m.here.objective
		lower := rise <= -sufficientDecrease*step*decrement || math.Abs(rise) <= valueRounding*m.here.objective
		return linesearch.Probe{Slope: slope, Curvature: (slope + decrement) / step, Lower: lower}
	}
	step := linesearch.Line{Probe: probe, Decrement: decrement, Flatness: flatness, Longest: math.Inf(1), MostProbes: mostProbes}.Search()
	return visited[step], err
}

func (m *lbfgs) moveTo(there *point) {
	s := secant{
		step:   floats.SubTo(make([]float64, m.Size()), there.weights, m.here.weights),
		change: floats.SubTo(make([]float64, m.Size()), there.gradient, m.here.gradient),
	}
	s.product = floats.Dot(s.step, s.change)
	hessianIsExact := m.isNewton() && m.Scores == 1 && !m.Double
	if s.product > 0 && !hessianIsExact {
		m.secants = append(m.secants[max(0, len(m.secants)+1-mostSecants):], s)
	}
	m.here = there
	copy(m.Weights, there.weights)
}

// direction is the two-loop recursion.
func (m *lbfgs) direction() []float64 {
	d := floats.ScaleTo(make([]float64, m.Size()), -1, m.here.gradient)
	shares := make([]float64, len(m.secants))
	for k, s := range slices.Backward(m.secants) {
		shares[k] = floats.Dot(s.step, d) / s.product
		floats.AddScaled(d, -shares[k], s.change)
	}
	m.precondition(d)
	if len(m.secants) > 0 { // scale the preconditioner to fit the last step
		last := m.secants[len(m.secants)-1]
		scaled := slices.Clone(last.change)
		m.precondition(scaled)
		floats.Scale(last.product/floats.Dot(last.change, scaled), d)
	}
	for k, s := range m.secants {
		floats.AddScaled(d, shares[k]-floats.Dot(s.change, d)/s.product, s.step)
	}
	return d
}
