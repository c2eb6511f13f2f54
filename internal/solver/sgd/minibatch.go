package sgd

import (
	"math"

	"github.com/descent/descent/convex"
	"github.com/descent/descent/internal/matrix/stochastic"
)

// This file takes ASGD's steps from scores that are a few steps old, which lets threads share each step.

const (
	// The iterate cannot be rescaled while threads share it, so no step may shrink it by more than this share.
	mostShrinking = 0.01
	// Weights are float32s if a step halfway through the run still moves one by about this share.
	leastSingleMove = 1e-5
)

// planMiniBatches reports whether mini-batches are safe from a first step on, and keep as many threads busy as workers would.
func (m *sgd) planMiniBatches(first float64, workers int) bool {
	s, lambda, rows := m.setup, m.theory.L2, float64(m.x.Rows)
	if m.plan.Radius > 0 || first*lambda > mostShrinking {
		return false
	}
	isBounded := !math.IsInf(s.Loss.Traits().MaxSlope, 1)
	batches, size := stochastic.PlanMiniBatches(m.x, s.Alpha, s.Seed, func(row stochastic.Example) float64 {
		stiffness := first * s.Curvature * row.Share * rows * row.Norm
		if isBounded { // a longer step overshoots, but no further for being stale
			return min(1, stiffness)
		}
		return stiffness
	})
	if batches == nil || batches.Threads() < workers {
		return false
	}
	halfway, value := m.scheduleFrom(first).At(1+m.theory.Steps/2), m.x.TypicalValue()
	m.miniBatches = batches
	m.batching = stochastic.Batching{
		Rows:   size,
		Single: halfway*s.Curvature*value*value >= leastSingleMove && stochastic.SuitsSingles(m.x, s.Baseline-s.Least),
	}
	return true
}

// stepInMiniBatches takes a step on each row of an order, until the run ends.
func (m *sgd) stepInMiniBatches(order stochastic.Order, seed uint64) {
	worker := m.workers[0]
	w, last := &worker.w, m.x.Features
	if w.Scale < leastScale {
		w.settle()
	}
	leader := &sharedStepper{worker: worker, lastStep: m.theory.Steps, scalars: w.scalars, intercept: w.v[last], interceptSum: w.sum[last]}
	m.miniBatches.Run(order, seed, m.batching, w.v, leader)
	w.scalars = leader.scalars
	w.v[last], w.sum[last] = leader.intercept, leader.interceptSum
	if leader.divergedAt > 0 {
		worker.err = &convex.DivergedError{Step: leader.divergedAt}
	}
}

// A sharedStepper is one thread's copy of stepEach, with its own copy of all but the vectors.
type sharedStepper struct {
	_        [64]byte // so that no two share a cache line
	worker   *stepper
	lastStep int
	scalars
	intercept, interceptSum float64
	divergedAt              int
	// lagged has the multiples of the rows that the sum is to get.
	lagged [stochastic.LargestMiniBatch]float64
}

func (s *sharedStepper) Follower() stochastic.Stepper {
	follower := *s
	return &follower
}

func (s *sharedStepper) Step(rows []stochastic.Example, _, z []float64, own stochastic.Segments) {
	worker, lagged := s.worker, s.lagged[:len(rows)]
	l, n := worker.o.Loss.Scalar(), float64(worker.x.Rows)
	for k := range rows {
		if s.Steps == s.lastStep || s.divergedAt > 0 {
			z[k], lagged[k] = 0, 0
			continue
		}
		s.Steps++
		if s.Steps >= worker.countFrom {
			s.Count++
			s.Lag += s.Scale
			s.interceptSum += s.intercept
		}
		p := s.Scale*z[k] + s.intercept
		if math.IsNaN(p) || math.IsInf(p, 0) {
			s.divergedAt = s.Steps
		}
		eta := worker.sizeOf(s.Steps)
		slope, _ := l.Derivatives(rows[k].Y, p)
		move := -eta * slope * rows[k].Share * n
		s.Scale *= 1 - eta*worker.lambda
		s.intercept += move * worker.interceptNorm
		z[k] = move / s.Scale
		lagged[k] = -s.Lag * z[k]
	}
	if s.Lag != 0 {
		own.AddTransposed(worker.w.sum, lagged)
	}
}
