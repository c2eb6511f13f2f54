package stream

import (
	"cmp"
	"slices"

	"github.com/descent/descent/internal/model"
)

// Snapshot returns the indices in use, their weights as a model has them, and the
// state from which to go on. The classes are put in a given order.
func (l *Learner) Snapshot(order []int) (indices []uint32, weights []float64, state *model.Stream) {
	scores, sign := l.weights, 1.0
	if len(order) > 2 {
		scores = nil
		for _, class := range order {
			scores = append(scores, l.weights[class])
		}
	} else if len(order) == 2 && order[0] == 1 {
		sign = -1
	}
	n, k := len(l.indices), len(scores)
	weights, state = make([]float64, 0, n*k), &model.Stream{Totals: l.Totals, Steps: make([]float32, 0, n*model.StepsFor(k))}
	for place := range n {
		j := (place + 1) % n // the intercept goes last
		state.Steps = append(state.Steps, l.inverse[j])
		for _, score := range scores {
			w := score[j]
			weights = append(weights, sign*(float64(w.Iterate)+float64(w.Lag))*float64(cmp.Or(l.inverse[j], 1)))
			state.Steps = append(state.Steps, float32(sign)*w.Iterate, float32(sign)*w.Lag, w.Squares, w.Count)
		}
	}
	weights[len(weights)-1] += l.offset()
	return slices.Clone(l.indices[1:]), weights, state
}

// Resume returns the learner that a streamed model is a snapshot of.
func Resume(p Problem, m *model.Model) *Learner {
	l, k := New(p, m.Schema.Coding().Size()), m.Scores()
	l.Totals = m.Stream.Totals
	for range m.Classes() {
		l.AddClass()
	}
	for _, index := range m.Schema.Indices() {
		l.addFeature(index)
	}
	for place := range l.indices {
		j, steps := (place+1)%len(l.indices), m.Stream.Steps[place*model.StepsFor(k):]
		l.inverse[j], l.ones = steps[0], l.ones && steps[0] == 0
		for score, weights := range l.weights {
			own := steps[1+4*score:]
			weights[j] = weight{Iterate: own[0], Lag: own[1], Squares: own[2], Count: own[3]}
		}
	}
	return l
}
