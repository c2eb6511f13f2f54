package sdca

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/matrix/stochastic"
	"github.com/descent/descent/internal/solver/datafit"
)

// Under a loss with kinks, two rows that are nearly alike undo each other's steps, and take
// many epochs to settle. Until they do, their moves disturb every other row's score and hold
// the gap up. So the few rows that moved far more than the rest get extra steps, as in
// Glasmachers and Doğan (2013).

const (
	// A straggler's last step moved its score by at least stragglerDeviations typical moves.
	stragglerDeviations = 4
	// There is at most one for rowsPerStraggler active rows, and never more than fit in a cache.
	rowsPerStraggler, mostStragglers = 256, 512
	// While there are more, the bar is raised by this factor.
	raising = 1.25
	// extraSteps are taken on each.
	extraSteps = 32
)

// planStragglers makes their lists if rows have little in common as a rule. Otherwise all are slow alike.
func (m *sdca) planStragglers() {
	if !datafit.IsKinked(m.setup.Loss) || m.miniBatches == nil || m.x.IsPaged() {
		return
	}
	m.stragglers = make(matrix.RowLists, len(m.x.Parts))
}

// noteDuals keeps the dual point for findStragglers, in the scratch space of the scores.
func (m *sdca) noteDuals() {
	m.x.Each(func(at int, _ *matrix.Part) { copy(m.setup.Scores[at], m.setup.Alpha[at]) })
}

// findStragglers lists the rows that have moved furthest since noteDuals.
func (m *sdca) findStragglers(typicalMove float64) {
	move := func(at int, row int32) float64 {
		p, i := &m.x.Parts[at], int(row)
		return math.Abs(m.setup.Alpha[at][i]-m.setup.Scores[at][i]) * p.Share(i) * p.Norm(i) / m.lambda
	}
	least := stragglerDeviations * typicalMove
	m.x.Each(func(at int, _ *matrix.Part) {
		far := m.stragglers[at][:0]
		for _, row := range m.active[at] {
			if move(at, row) > least {
				far = append(far, row)
			}
		}
		m.stragglers[at] = far
	})
	for most := min(mostStragglers, m.active.Count()/rowsPerStraggler); m.stragglers.Count() > most; {
		least = max(raising*least, math.SmallestNonzeroFloat32)
		for at, rows := range m.stragglers {
			m.stragglers[at] = slices.DeleteFunc(rows, func(row int32) bool { return move(at, row) <= least })
		}
	}
}

// stepStragglers takes the extra steps. It may mark rows as shrunk, but only in the stragglers' lists.
func (m *sdca) stepStragglers() {
	var steps tally
	for window := range m.x.Windows(&m.state.Random) {
		stochastic.Shuffle(m.x, &m.order, window, m.stragglers, &m.state.Random)
		for batch := range m.sampler.Batches(m.order, &m.state.Random) {
			for range extraSteps {
				m.stepScalar(batch, &steps)
			}
		}
	}
	m.x.AddWork(float64(steps.entries))
}
