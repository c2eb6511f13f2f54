package stream

import (
	"iter"
	"math"
	"slices"

	"github.com/descent/descent/internal/model"
)

// Snapshot returns the indices in use, and the state from which to go on. Its live weights and steps hold only until
// the next row. The classes are put in a given order.
func (s *sgd) Snapshot(order []int) (indices []uint32, state *model.Stream) {
	state = &model.Stream{
		Totals: s.Totals, Drift: s.drift, L2: s.L2, PerRow: s.PerRow, L1: s.L1,
		BatchWeight: s.batchWeight, HasAccounts: s.accounts != nil, Arrivals: order, Centres: slices.Clone(s.centres),
	}
	if state.NeverForgets = math.IsInf(s.HalfLife, 1); !state.NeverForgets {
		state.HalfLife = s.HalfLife
	}
	scores, sign := scoresInOrder(order)
	size := s.size()
	state.LiveWeights = inPieces(len(s.indices), func(weights []float64, j uint32) []float64 {
		for _, score := range scores {
			w := s.averageOf(score, j, size)
			if j == 0 {
				w = s.intercept(score, size)
			}
			weights = append(weights, float64(sign)*w+0) // which turns −0 into 0
		}
		return weights
	})
	state.LiveSteps = inPieces(len(s.indices), func(steps []float32, j uint32) []float32 {
		steps = append(steps, s.inverse[j])
		for _, score := range scores {
			w := &s.weights[score][j]
			if steps = append(steps, sign*w.Iterate, sign*w.Lag, w.Squares, w.Count); s.accounts != nil {
				steps = append(steps, sign*s.accounts[score][j].paid, s.accounts[score][j].forgotten)
			}
		}
		return steps
	})
	return slices.Clip(s.indices[1:]), state
}

// inPieces yields what a function appends for each feature, with the intercept last.
func inPieces[T any](features int, add func([]T, uint32) []T) iter.Seq[[]T] {
	const pieceLength = 1 << 15 // which stays in the cache
	return func(yield func([]T) bool) {
		var piece []T
		for j := 1; j < features; j++ {
			if piece = add(piece, uint32(j)); len(piece) > pieceLength {
				if !yield(piece) {
					return
				}
				piece = piece[:0]
			}
		}
		yield(add(piece, 0))
	}
}

// isFinite reports whether every weight is.
func (s *sgd) isFinite() bool {
	zero := 0 * s.base()
	for _, weights := range s.weights {
		for j := range weights {
			zero += float64(0 * (weights[j].Iterate + weights[j].Lag + weights[j].Squares))
		}
	}
	return zero == 0
}

// scoresInOrder returns the learner's score for each of a model's, and its sign there, given the learner's number for each class.
func scoresInOrder(order []int) (scores []int, sign float32) {
	switch {
	case len(order) > 2:
		return order, 1
	case len(order) == 2 && order[0] == 1:
		return []int{0}, -1
	}
	return []int{0}, 1
}

// intercept returns a score's, for features that are not centred.
func (s *sgd) intercept(score int, size float64) float64 {
	sum := s.base() + s.averageOf(score, 0, size)
	for _, c := range s.activeCentres() {
		sum -= c.Mean * s.averageOf(score, c.Feature, size)
	}
	return sum
}

// restore makes a new learner, which has its classes, the one that a model is a snapshot of in some order.
func (s *sgd) restore(m *model.Model, order []int) {
	state := m.Stream
	s.Totals, s.drift, s.batchWeight = state.Totals, state.Drift, state.BatchWeight
	if s.LossWeight > 0 && len(m.Histories) > 0 {
		s.History = slices.Clone(m.Histories[0])
	}
	s.setCentres(slices.Clone(state.Centres))
	for _, index := range m.Schema.Indices() {
		s.addFeature(index)
	}
	scores, sign := scoresInOrder(order)
	for place := range s.indices {
		j := (place + 1) % len(s.indices) // the intercept is last in the model
		steps := state.Steps[place*state.StepsFor(len(scores)):]
		s.inverse[j] = steps[0]
		s.ones = s.ones && steps[0] == 0
		for k, score := range scores {
			own := steps[state.StepsFor(k):]
			s.weights[score][j] = weight{Iterate: sign * own[0], Lag: sign * own[1], Squares: own[2], Count: own[3]}
			if s.accounts != nil && state.HasAccounts {
				s.accounts[score][j] = account{sign * own[4], own[5]}
			}
		}
	}
}
