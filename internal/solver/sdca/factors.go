package sdca

import (
	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/matrix/stochastic"
	"github.com/descent/descent/internal/solver/objective"
)

// Under penalty factors, wⱼ = vⱼ/λfⱼ, so a step moves each weight 1/fⱼ times as far. A free weight is treated as
// the intercept is: an epoch penalises it about its last value.

// freeStiffness is the least curvature that the rows give a free weight, as a multiple of that penalty's.
// Each epoch then divides the weight's error by one more than this.
const freeStiffness = 4

// planFactors sets the gains, and measures the rows' norms with them.
func (m *sdca) planFactors() {
	s := m.setup
	m.gains = make([]float64, m.x.Size())
	rows := float64(m.x.Rows)
	for j := range m.x.Penalised(m.gains) {
		if f := s.Penalty.Factor(j); f > 0 {
			m.gains[j] = 1 / f
		} else {
			m.gains[j] = max(1, freeStiffness*(m.x.MeanNorm+m.lambda*rows/s.Curvature)/(rows*m.x.Moments()[j]+objective.Tiny))
		}
	}
	m.state.Centres = make([]float64, len(s.Penalty.Free()))
	measured := *s.Objective
	measured.X = m.x.WithMetric(m.gains)
	m.sampler, m.interceptNorm = stochastic.NewSampler(measured.X, s.Alpha), s.InterceptNorm(interceptShare, measured.HarmonicNorm())
}

// applyFactors turns v/λ into the weights. The free ones keep the values that they had.
func (m *sdca) applyFactors(w, before []float64) {
	floats.Mul(w, m.gains)
	for place, j := range m.setup.Penalty.Free() {
		m.state.Centres[place], w[j] = before[j]-w[j], before[j]
	}
}

// recentreFree moves the centre of each free weight's penalty to where the weight is.
func (m *sdca) recentreFree() {
	w, centres := m.setup.Weights, m.state.Centres
	for place, j := range m.setup.Penalty.Free() {
		centres[place], w[j] = w[j], 2*w[j]-centres[place]
	}
}

// addRow adds the outer product of a row and z to the weights, with their gains.
func (m *sdca) addRow(z []float64, x kernel.Row) {
	w := m.setup.Weights
	if m.gains == nil {
		kernel.AxpyWide(z, x, w)
		return
	}
	for entry := range x.Len() {
		j, value := x.Entry(entry)
		floats.AddScaled(w[j*len(z):][:len(z)], value*m.gains[j*len(z)], z)
	}
}
