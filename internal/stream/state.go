package stream

import (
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
	weights, state = make([]float64, 0, n*k), &model.Stream{Totals: l.Totals, Steps: make([]float64, 0, n*model.StepsFor(k))}
	for place := range n {
		j := (place + 1) % n // the intercept goes last
		state.Steps = append(state.Steps, l.usage[j].count, l.usage[j].inverse)
		for _, score := range scores {
			weights = append(weights, sign*score[j].mean*l.usage[j].inverse)
			state.Steps = append(state.Steps, sign*score[j].iterate, score[j].squares)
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
		l.usage[j] = usage{steps[0], steps[1]}
		for score := 0; score < k && steps[1] > 0; score++ {
			l.weights[score][j] = weight{steps[2+2*score], m.Weights[place*k+score] / steps[1], steps[3+2*score]}
		}
	}
	l.weights[0][0].mean -= l.offset()
	return l
}
