package proximal

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/solver/datafit"
	"github.com/descent/descent/internal/solver/objective"
)

// differentiate brings the scores and all that follows from them up to the weights.
func (m *proximal) differentiate() {
	m.sweep(m.setup.Weights, func(b matrix.Batch) float64 {
		b.AddOffsets()
		copy(b.Of(m.scores), b.Z)
		return m.differentiateBatch(b)
	})
	m.state.Drift++
}

func (m *proximal) differentiateBatch(b matrix.Batch) (sum float64) {
	out := datafit.Derivatives{Alpha: b.Of(m.alpha), Slope: b.Z, Curvature: b.Of(m.curvature)}
	return m.setup.Loss.Differentiate(objective.RowsIn(b), b.Of(m.scores), out)
}

// sweep sets the loss and the gradient, from a visit that turns the scores of a vector into slopes.
func (m *proximal) sweep(in []float64, visit func(b matrix.Batch) (loss float64)) {
	losses := make([]float64, len(m.x.Parts))
	m.x.Sweep(matrix.Pass{In: in, Out: m.gradient, Visit: func(b matrix.Batch) { losses[b.At] += visit(b) }})
	m.x.AddWork(float64(m.x.Rows * matrix.RowOverhead))
	m.state.Loss = floats.Sum(losses)
	m.addRidge(1)
	m.setup.FixIntercepts(m.gradient)
}

// takeFullStep is differentiate for weights that have moved by the direction, which
// nearly always proves right. If asked, it also sets the point's dual values to the
// model's, and returns an estimate of their rows' part of the gap.
func (m *proximal) takeFullStep(extrapolate bool) (rowGap float64) {
	parts := make([]comparison, len(m.x.Parts))
	m.sweep(m.direction, func(b matrix.Batch) float64 {
		copy(b.Of(m.along), b.Z)
		floats.Add(b.Of(m.scores), b.Z)
		if extrapolate {
			m.extrapolateAlpha(b)
		}
		part := &parts[b.At]
		part.oldCurvature = append(part.oldCurvature[:0], b.Of(m.curvature)...)
		sum := m.differentiateBatch(b)
		part.addDrift(b.Of(m.curvature))
		if extrapolate {
			m.compareDuals(b, part)
		}
		return sum
	})
	var change, total float64
	for _, part := range parts {
		rowGap += part.rowGap
		change += part.change
		total += part.total
	}
	m.state.Drift += change / (total + objective.Tiny)
	return rowGap
}

// extrapolateAlpha sets the point's dual values to −(ℓ′ + ℓ″·u), for the batch's changes of score u.
func (m *proximal) extrapolateAlpha(b matrix.Batch) {
	old, extrapolated := b.Of(m.alpha), b.Of(m.setup.Alpha)
	for place, i := range b.Rows {
		extrapolated[place] = old[place] - m.dampedCurvature(b.At, int(i), 0)*b.Z[place]/b.Share(int(i))
	}
}

// A comparison is what one part finds of the model and the truth after a step.
type comparison struct {
	oldCurvature []float64 // of the present batch
	// rowGap is Σ (cᵢ·Δaᵢ)²/2hᵢ, for the difference Δa between the two dual points.
	rowGap float64
	// change is how much of the total curvature has changed.
	change, total float64
}

func (c *comparison) addDrift(curvature []float64) {
	for at, now := range curvature {
		c.change += math.Abs(now - c.oldCurvature[at])
		c.total += now
	}
}

// compareDuals also confines the model's dual values to the loss's range.
func (m *proximal) compareDuals(b matrix.Batch, part *comparison) {
	exact, extrapolated, curvature := b.Of(m.alpha), b.Of(m.setup.Alpha), b.Of(m.curvature)
	m.setup.Loss.Confine(b.Targets(), extrapolated)
	for place := range extrapolated {
		difference := b.Share(int(b.Rows[place])) * (extrapolated[place] - exact[place])
		if both := part.oldCurvature[place] + curvature[place]; both > 0 {
			part.rowGap += difference * difference / both
		}
	}
}
