package sgd

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/convex"
	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/kernel/sample"
	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/matrix/stochastic"
	"github.com/descent/descent/internal/solver/objective"
)

// This file is ASGD: shuffled epochs with steps tuned after Bottou (2012). On
// large data that does not suit mini-batches, each of a few threads takes a random share of an epoch with its own
// copy of w, and the copies are then averaged (local SGD; Stich 2019).

const (
	// mostWorkers is low since each epoch gains less with more copies.
	mostWorkers = 4
	// A copy must get workPerWorker and batchesPerWorker, besides the cost of averaging each feature.
	workPerWorker, batchesPerWorker, averagingCost = 1 << 20, 4, 4

	// interceptShare is the square of the intercept's feature, as a share of a row's.
	interceptShare = 0.1
	// The steps fall as 1/(λt) does, but at least by half over halvingEpochs.
	halvingEpochs = 4
	// One part in averagedPart of the iterates, the last, are averaged.
	averagedPart = 10

	// The first step is calibrated on fewestTrialRows to mostTrialRows, by doubling or halving it up to mostTrials times.
	fewestTrialRows, mostTrialRows, mostTrials = 200, 1000, 40
)

// asgdWorkers returns how many copies repay the averaging.
func asgdWorkers(x *matrix.Matrix) int {
	byWork := int(x.PassCost()) / (workPerWorker + averagingCost*x.Features)
	return max(1, min(x.Threads, mostWorkers, byWork, x.Rows/(batchesPerWorker*stochastic.BatchSize)))
}

// startASGD chooses the steps, and between mini-batches and a given number of workers.
func (m *sgd) startASGD(workers int) {
	interceptNorm := m.setup.InterceptNorm(interceptShare, m.setup.X.MeanNorm)
	m.workers[0].interceptNorm = interceptNorm
	first, longest := m.workers[0].calibrate(m.locator, &m.state.Random)
	if !m.planMiniBatches(first, workers) {
		for len(m.workers) < workers {
			m.addWorker()
		}
		first = min(first*float64(workers), longest) // averaging will divide the workers' moves
	}
	m.theory.Step = m.scheduleFrom(first)
	steps := m.theory.Steps / len(m.workers)
	for _, worker := range m.workers {
		worker.interceptNorm = interceptNorm
		worker.step = m.theory.Step
		worker.coolBy = steps + 1
		worker.countFrom = steps - steps/averagedPart
		worker.w.intercepts()[0] = m.setup.Centre
	}
}

// scheduleFrom returns the steps that follow a first one, before they are cooled.
func (m *sgd) scheduleFrom(first float64) convex.Step {
	return convex.InverseTimeFrom(first, max(m.theory.L2, 1/(halvingEpochs*first*float64(m.x.Rows))))
}

func (m *sgd) shuffledEpoch() {
	s, workers := &m.state, len(m.workers)
	steps, left := min(m.x.Rows, m.theory.Steps-s.Steps), slices.Repeat([]int{math.MaxInt}, workers)
	for k := 0; steps < m.x.Rows && k < workers; k++ {
		left[k] = (steps + k) / workers
	}
	var order stochastic.Order
	for window := range m.x.Windows(&s.Random) {
		seed := s.Random.Uint64()
		stochastic.Shuffle(m.x, &order, window, nil, &s.Random)
		if m.miniBatches != nil {
			m.stepInMiniBatches(order, seed)
			continue
		}
		parallel.Each(workers, func(k int) {
			for batch := range stochastic.NewSampler(m.x, m.setup.Alpha).Batches(order.Share(k, workers), rand.NewPCG(seed, uint64(k))) {
				batch = batch[:min(len(batch), left[k])]
				m.workers[k].stepEach(batch)
				if m.workers[k].err != nil {
					return
				}
				left[k] -= len(batch)
			}
		})
	}
	s.Steps += steps
	if workers > 1 {
		m.averageWorkers()
	}
}

func (m *sgd) averageWorkers() {
	const worthAThread, cached = 1 << 15, 1 << 11 // weights
	penalised := m.x.Features * m.x.Scores
	parallel.Ranges(m.x.Threads, penalised, worthAThread, func(first, last int) {
		for from := first; from < last; from += cached {
			to := min(from+cached, last)
			for _, worker := range m.workers {
				if w := &worker.w; w.Lag != 0 {
					floats.AddScaled(w.sum[from:to], w.Lag, w.v[from:to])
				}
			}
			m.average(from, to, func(w *iterate) float64 { return w.Scale })
		}
	})
	m.average(penalised, m.x.Size(), func(*iterate) float64 { return 1 })
	for _, worker := range m.workers {
		worker.w.Scale, worker.w.Lag = 1, 0
	}
}

// average gives every worker the mean of some of their weights.
func (m *sgd) average(from, to int, scale func(w *iterate) float64) {
	share, mean := 1/float64(len(m.workers)), m.workers[0].w.v[from:to]
	floats.Scale(share*scale(&m.workers[0].w), mean)
	for _, worker := range m.workers[1:] {
		floats.AddScaled(mean, share*scale(&worker.w), worker.w.v[from:to])
	}
	for _, worker := range m.workers[1:] {
		copy(worker.w.v[from:to], mean)
	}
}

// calibrate returns the first step size: the power of two times a safe one that
// does best on a sample of rows. It also returns the longest that is allowed, and
// leaves the iterate at the start.
func (s *stepper) calibrate(locator *stochastic.Locator, random *rand.PCG) (best, longest float64) {
	rows := make([]int, min(max(s.x.Rows, fewestTrialRows), mostTrialRows))
	for k := range rows {
		rows[k] = sample.Below(random, s.x.Rows)
	}
	examples := locator.Append(nil, rows)
	s.countFrom = math.MaxInt
	defer s.restart()

	longest = s.longestStep()
	best = min(longest, 1/cmp.Or(s.o.Curvature*(s.x.MeanNorm+s.interceptNorm)+s.lambda, 1))
	least := s.progressiveLoss(examples, best)
	for _, factor := range []float64{0.5, 2} {
		for trials := 0; trials < mostTrials && best*factor <= longest; trials++ {
			value := s.progressiveLoss(examples, best*factor)
			if value >= least && !math.IsInf(least, 1) {
				break
			}
			best, least = best*factor, value
		}
	}
	return best, longest
}

// longestStep bounds the first step. If the loss's slope has no bound, one row that the
// sample missed could otherwise undo everything.
func (s *stepper) longestStep() float64 {
	if !math.IsInf(s.o.Loss.Traits().MaxSlope, 1) {
		return 1 / (s.lambda + objective.Tiny)
	}
	norm, weight := extremes(s.o)
	return 2 / (greatestCurvature(s.o, s.o.Centre)*(norm+s.interceptNorm)*weight + s.lambda)
}

func (s *stepper) restart() {
	s.w.zero()
	s.w.intercepts()[0] = s.o.Centre
	s.w.Steps, s.err = 0, nil
}

// progressiveLoss runs from the start with a constant step, and scores each row before it is learned.
func (s *stepper) progressiveLoss(examples []stochastic.Example, eta float64) (sum float64) {
	s.restart()
	s.step = convex.Constant(eta)
	scores := make([]float64, s.x.Scores)
	for k := 0; k < len(examples) && s.err == nil; k++ {
		row := &examples[k]
		s.x.TouchRow(row.X)
		s.w.score(scores, row.X)
		sum += row.Share * s.o.Loss.Value(row.Y, scores, scores)
		s.stepEach(examples[k : k+1])
	}
	if s.err != nil || math.IsNaN(sum) {
		return math.Inf(1)
	}
	return sum
}
