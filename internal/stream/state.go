package stream

import (
	"cmp"
	"slices"

	"github.com/descent/descent/internal/model"
)

// Snapshot returns the indices in use, their weights as a model has them, and the
// state from which to go on. The classes are put in a given order.
func (s *sgd) Snapshot(order []int) (indices []uint32, weights []float64, state *model.Stream) {
	scores, sign := s.weights, 1.0
	if len(order) > 2 {
		scores = nil
		for _, class := range order {
			scores = append(scores, s.weights[class])
		}
	} else if len(order) == 2 && order[0] == 1 {
		sign = -1
	}
	n, k := len(s.indices), len(scores)
	weights = make([]float64, 0, n*k)
	state = &model.Stream{Totals: s.Totals, L2: s.L2, PerRow: s.PerRow, Steps: make([]float32, 0, n*model.StepsFor(k))}
	for place := range n {
		j := (place + 1) % n // the intercept goes last
		state.Steps = append(state.Steps, s.inverse[j])
		for _, score := range scores {
			w := score[j]
			weights = append(weights, sign*(float64(w.Iterate)+float64(w.Lag))*float64(cmp.Or(s.inverse[j], 1)))
			state.Steps = append(state.Steps, float32(sign)*w.Iterate, float32(sign)*w.Lag, w.Squares, w.Count)
		}
	}
	weights[len(weights)-1] += s.offset()
	return slices.Clone(s.indices[1:]), weights, state
}

// resumeSGD returns the learner that a streamed model is a snapshot of.
func resumeSGD(p objective, m *model.Model) *sgd {
	s := newSGD(p, m.Schema.Coding().Size())
	k := m.Scores()
	s.Totals = m.Stream.Totals
	for range m.Classes() {
		s.AddClass()
	}
	for _, index := range m.Schema.Indices() {
		s.addFeature(index)
	}
	for place := range s.indices {
		j := (place + 1) % len(s.indices) // the intercept is last in the model
		steps := m.Stream.Steps[place*model.StepsFor(k):]
		s.inverse[j] = steps[0]
		s.ones = s.ones && steps[0] == 0
		for score, weights := range s.weights {
			own := steps[1+4*score:]
			weights[j] = weight{Iterate: own[0], Lag: own[1], Squares: own[2], Count: own[3]}
		}
	}
	return s
}
