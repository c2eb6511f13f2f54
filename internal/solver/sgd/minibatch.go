package sgd

import (
	"math"

	"github.com/descent/descent/convex"
	"github.com/descent/descent/internal/matrix"
)

// This file takes ASGD's steps from scores that are a few steps old, which lets threads share each step.

const (
	// The iterate cannot be rescaled while threads share it, so no step may shrink it by more than this share.
	mostShrinking = 0.01
	// Weights are float32s if a step halfway through the run still moves one by about this share.
	leastSingleMove = 1e-5
)

// planMiniBatches reports whether mini-batches are safe from a first step on, and keep as many threads busy as lanes would.
func (m *sgd) planMiniBatches(first float64, lanes int) bool {
	s, lambda, rows := m.setup, m.theory.L2, float64(m.x.Rows)
	if m.plan.Radius > 0 || first*lambda > mostShrinking {
		return false
	}
	isBounded := !math.IsInf(s.Loss.Traits().MaxSlope, 1)
	batches, size := m.x.PlanMiniBatches(s.Alpha, s.Seed, func(row matrix.Example) float64 {
		stiffness := first * s.Curvature * row.Share * rows * row.Norm
		if isBounded { // a longer step overshoots, but no further for being stale
			return min(1, stiffness)
		}
		return stiffness
	})
	if batches == nil || batches.Threads() < lanes {
		return false
	}
	halfway, value := m.scheduleFrom(first).At(1+m.theory.Steps/2), m.x.TypicalValue()
	m.miniBatches = batches
	m.batching = matrix.Batching{
		Rows:   size,
		Single: halfway*s.Curvature*value*value >= leastSingleMove && m.x.SuitsSingles(s.Baseline-s.Least),
	}
	return true
}

// stepInMiniBatches takes a step on each row of an order, until the run ends.
func (m *sgd) stepInMiniBatches(order matrix.Order, seed uint64) {
	lane := m.lanes[0]
	w, last := &lane.w, m.x.Features
	if w.Scale < leastScale {
		w.settle()
	}
	leader := &sharedStepper{lane: lane, lastStep: m.theory.Steps, scalars: w.scalars, intercept: w.v[last], interceptSum: w.sum[last]}
	m.miniBatches.Run(order, seed, m.batching, w.v, leader)
	w.scalars = leader.scalars
	w.v[last], w.sum[last] = leader.intercept, leader.interceptSum
	if leader.divergedAt > 0 {
		lane.err = &convex.DivergedError{Step: leader.divergedAt}
	}
}

// A sharedStepper is one thread's copy of stepEach, with its own copy of all but the vectors.
type sharedStepper struct {
	_        [64]byte // so that no two share a cache line
	lane     *stepper
	lastStep int
	scalars
	intercept, interceptSum float64
	divergedAt              int
	// lagged has the multiples of the rows that the sum is to get.
	lagged [matrix.LargestMiniBatch]float64
}

func (s *sharedStepper) Follower() matrix.Stepper {
	follower := *s
	return &follower
}

func (s *sharedStepper) Step(rows []matrix.Example, _, z []float64, own matrix.Segments) {
	lane, lagged := s.lane, s.lagged[:len(rows)]
	l, n := lane.o.Loss.Scalar(), float64(lane.x.Rows)
	for k := range rows {
		if s.Steps == s.lastStep || s.divergedAt > 0 {
			z[k], lagged[k] = 0, 0
			continue
		}
		s.Steps++
		if s.Steps >= lane.countFrom {
			s.Count++
			s.Lag += s.Scale
			s.interceptSum += s.intercept
		}
		p := s.Scale*z[k] + s.intercept
		if math.IsNaN(p) || math.IsInf(p, 0) {
			s.divergedAt = s.Steps
		}
		eta := lane.sizeOf(s.Steps)
		slope, _ := l.Derivatives(rows[k].Y, p)
		move := -eta * slope * rows[k].Share * n
		s.Scale *= 1 - eta*lane.lambda
		s.intercept += move * lane.interceptNorm
		z[k] = move / s.Scale
		lagged[k] = -s.Lag * z[k]
	}
	if s.Lag != 0 {
		own.AddTransposed(lane.w.sum, lagged)
	}
}
