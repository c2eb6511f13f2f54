package sdca

import (
	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/matrix/stochastic"
	"github.com/descent/descent/internal/solver/certificate"
	"github.com/descent/descent/internal/solver/datafit"
	"github.com/descent/descent/internal/solver/objective"
)

// This file takes the steps of several rows from the same weights, where the rows have so
// little in common that their steps hardly interfere (Takáč et al. 2013).

// Weights are float32s until the gap is the first share of what it is at w = 0, or until
// their rounding accounts for the second share of the gap.
const finestSingleGap, mostDrift = 1e-6, 0.25

func (m *sdca) planMiniBatches() {
	s, b := m.setup, &m.state.Batching
	m.miniBatches, b.Rows = stochastic.PlanMiniBatches(m.x, s.Alpha, s.Seed, m.stiffness)
	b.Single = b.Rows > 0 && s.Tolerance >= finestSingleGap && stochastic.SuitsSingles(m.x, s.Baseline-s.Least)
}

// stiffness returns how much of the error in a row's score its own step removes.
func (m *sdca) stiffness(row stochastic.Example) float64 {
	if datafit.IsKinked(m.setup.Loss) {
		return 1
	}
	return 1 - 1/(1+m.setup.Curvature*row.Share*row.Norm/m.lambda)
}

// reviewMiniBatches grows more careful if a certificate shows the need.
func (m *sdca) reviewMiniBatches(c certificate.Certificate) {
	b := &m.state.Batching
	if !(c.StoredGap < m.state.Checks.Gap) {
		b.Rows /= 2
	}
	if b.Rows < stochastic.SmallestMiniBatch {
		b.Rows = 0
	}
	if !b.Single {
		return
	}
	isFine := c.StoredGap < finestSingleGap*(m.setup.Baseline-m.setup.Least)
	if b.Rows == 0 || isFine || m.drift(c.Combination) > mostDrift*c.StoredGap {
		b.Single = false
		m.matchWeights()
	}
}

// drift returns the part of the gap that is owed to w not being v/λ.
func (m *sdca) drift(v []float64) float64 {
	squares := 0.0
	for j, weight := range m.x.Penalised(m.setup.Weights) {
		difference := m.lambda*weight - v[j]
		squares += difference * difference
	}
	return squares / (2 * m.lambda)
}

// stepInMiniBatches takes a step on each row of the order.
func (m *sdca) stepInMiniBatches(steps *tally) {
	w, s := m.setup.Weights, &m.state
	leader := &stepper{sdca: m, leads: true, intercept: w[m.x.Features], imbalance: s.Imbalance[0], steps: *steps}
	m.miniBatches.Run(m.order, s.Random.Uint64(), s.Batching, w, leader)
	w[m.x.Features] = leader.intercept
	s.Imbalance[0] = leader.imbalance
	*steps = leader.steps
}

// A stepper is one thread's copy of stepScalar. Only the leader records what the steps do.
type stepper struct {
	_                    [64]byte // so that no two share a cache line
	sdca                 *sdca
	leads                bool
	intercept, imbalance float64
	steps                tally
}

func (s *stepper) Follower() stochastic.Stepper {
	return &stepper{sdca: s.sdca, intercept: s.intercept}
}

func (s *stepper) Step(rows []stochastic.Example, alpha, z []float64, _ stochastic.Segments) {
	m := s.sdca
	l, perLambda := m.setup.Loss.Scalar(), 1/m.lambda
	moved := 0.0 // the sum of the rows' multiples
	for k := range rows {
		row, p := &rows[k], z[k]+s.intercept
		gain := row.Share * perLambda
		q := gain*(row.Norm+m.interceptNorm) + objective.Tiny
		a := l.DualStep(row.Y, alpha[k], p, q)
		change := a - alpha[k]
		z[k] = change * gain
		moved += z[k]
		if !s.leads {
			continue
		}
		s.steps.entries += row.X.Len() + matrix.RowOverhead
		if change != 0 {
			*row.Alpha = a
			s.imbalance += change * row.Share
			s.steps.moves++
			s.steps.squares += change * change * q * q
		} else if m.canShrink(l, row.Y, a, p) {
			*row.Listed = shrunk
			s.steps.shrunk++
		}
	}
	s.intercept += moved * m.interceptNorm
}
