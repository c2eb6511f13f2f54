// Package sgd takes a set number of gradient steps: gradient descent and SGD exactly as
// Shalev-Shwartz and Ben-David (2014, chapter 14) state them, and ASGD as practitioners tune it.
//
// The iterates are those of convex.MiniBatch on the terms n·cᵢ·ℓᵢ, with the intercept as a
// coordinate that has no penalty.
package sgd

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/descent/descent/convex"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/kernel/sample"
	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/matrix/stochastic"
	"github.com/descent/descent/internal/solver/certificate"
	"github.com/descent/descent/internal/solver/method"
	"github.com/descent/descent/internal/solver/persist"
	"github.com/descent/descent/loss"
	"github.com/descent/descent/spec"
)

// vectorsPerWorker is how many vectors of weights a stepper keeps: the iterate, their sum and a gradient.
const vectorsPerWorker = 3

type sgd struct {
	setup  method.Setup
	x      *matrix.Matrix
	plan   Plan
	theory convex.Options
	state  state

	workers []*stepper // only ASGD has several
	batches sample.Batches
	locator *stochastic.Locator
	// miniBatches, if not nil, share the steps of ASGD's one worker among the threads.
	miniBatches *stochastic.MiniBatches
	batching    stochastic.Batching
}

type state struct {
	Random rand.PCG
	Steps  int
}

// Start is the plan's Starter.
func (p Plan) Start(s method.Setup) (method.Method, error) {
	theory, err := p.theory(s.Objective)
	if err != nil {
		return nil, err
	}
	workers := 1
	if p.Kind == ASGD {
		workers = asgdWorkers(s.X)
	}
	if err := s.X.Afford(method.DriverVectors+vectorsPerWorker*workers, 0); err != nil {
		return nil, err
	}
	m := &sgd{setup: s, x: s.X, plan: p, theory: theory, state: state{Random: *rand.NewPCG(s.Seed, 2)}, locator: stochastic.NewLocator(s.X)}
	m.batches = sample.Batches{Terms: s.X.Rows, Size: theory.Batch, Shuffled: p.Sampling != spec.WithReplacement, Random: &m.state.Random}
	m.addWorker()
	if p.Kind == ASGD {
		m.startASGD(workers)
	}
	return m, nil
}

func (m *sgd) addWorker() {
	worker := newStepper(m.setup.Objective)
	worker.step, worker.countFrom = m.theory.Schedule(), m.theory.Average.From(m.theory.Steps)
	worker.radius, worker.interceptNorm = m.plan.Radius, interceptFeature(m.setup.Objective)
	m.workers = append(m.workers, worker)
}

func (m *sgd) Name() string                          { return string(m.plan.Kind) }
func (m *sgd) Continue(certificate.Certificate) bool { return true }

func (m *sgd) Persist(c *persist.Codec) {
	persist.Value(c, &m.state)
	for _, worker := range m.workers {
		worker.w.persist(c)
	}
}

func (m *sgd) Epoch() (method.Forecast, error) {
	for _, worker := range m.workers {
		worker.w.forgetLive() // so that a resumed run rescales alike
	}
	if m.plan.Kind == ASGD {
		m.shuffledEpoch()
	} else {
		m.sampledEpoch(m.workers[0])
	}
	for _, worker := range m.workers {
		if worker.err != nil {
			return method.Forecast{}, worker.err
		}
	}
	f := method.Forecast{Gap: math.NaN(), Ended: m.state.Steps >= m.theory.Steps, Schedule: m.schedule()}
	if !f.Ended {
		return f, nil
	}
	f.Schedule.Run = m.account()
	return f, m.finish()
}

func (m *sgd) sampledEpoch(s *stepper) {
	steps, size := min(m.batches.PerEpoch(), m.theory.Steps-m.state.Steps), m.batches.Size
	m.state.Steps += steps
	if size == m.x.Rows {
		s.stepAll()
		return
	}
	var rows []int
	var examples []stochastic.Example
	for steps > 0 && s.err == nil && m.x.Err() == nil {
		rows = rows[:0]
		for ; steps > 0 && len(rows) < stochastic.BatchSize; steps-- {
			rows = m.batches.Append(rows)
		}
		examples = m.locator.Append(examples[:0], rows)
		if size == 1 && !m.x.IsPaged() {
			s.stepEach(examples)
			continue
		}
		for batch := range slices.Chunk(examples, size) {
			if size > 1 {
				s.stepBatch(batch)
			} else {
				m.x.TouchRow(batch[0].X)
				s.stepEach(batch)
			}
			if s.err != nil {
				return
			}
		}
	}
}

// publish sets the point's weights to the result so far.
func (m *sgd) publish() {
	clear(m.setup.Weights)
	for _, worker := range m.workers {
		worker.w.addTo(m.setup.Weights, 1/float64(len(m.workers)))
	}
}

func (m *sgd) schedule() *method.Schedule {
	guarantee, err := m.theory.Guarantee(m.state.Steps)
	if err != nil {
		guarantee = math.Inf(1)
	}
	steps := float64(m.state.Steps)
	return &method.Schedule{
		Passes: steps / float64(m.batches.PerEpoch()), Done: steps / float64(m.theory.Steps),
		Guarantee: guarantee, Publish: m.publish,
	}
}

// finish sets the point to the result, or refuses a useless one.
func (m *sgd) finish() error {
	s := m.setup
	m.publish()
	value := s.Value(s.Weights, s.Scores)
	s.SetAlpha(s.Alpha, s.Scores)
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return &convex.DivergedError{Step: m.theory.Steps}
	}
	m.x.Each(func(at int, _ *matrix.Part) { clear(s.Scores[at]) })
	const rounding = 1e-12
	if atZero := s.MeanLoss(s.Scores); value > atZero+rounding*math.Abs(atZero) {
		return fmt.Errorf("after iteration %s the objective is %.4g, worse than the %.4g of w = 0; "+
			"take shorter steps or more of them, or use the default solver", text.Count(m.theory.Steps), value, atZero)
	}
	// Under a log link, w = 0 predicts 1, which may be so far off that a useless model beats it.
	const farWorse = 2
	if s.Loss.Traits().Link == loss.Log && value-s.Least > farWorse*(s.Baseline-s.Least)+rounding*math.Abs(s.Least) {
		return fmt.Errorf("after iteration %s the fit is far worse than the target's mean, since it starts from a prediction of 1; "+
			"rescale the target to a mean near 1, take more steps, or use the default solver", text.Count(m.theory.Steps))
	}
	return nil
}

func (m *sgd) account() *spec.Run {
	first := m.workers[0]
	run := &spec.Run{
		Steps: m.theory.Steps, Batch: m.theory.Batch, FirstStep: first.sizeOf(1), LastStep: first.sizeOf(first.w.Steps),
		Radius: m.plan.Radius, Lipschitz: m.theory.Lipschitz + m.theory.L2*m.plan.Radius,
	}
	if bound, err := m.theory.Guarantee(m.theory.Steps); err != nil {
		run.Void = err.Error()
	} else if !math.IsInf(bound, 1) {
		run.Guarantee, run.OfRisk = &bound, m.plan.Sampling == spec.Once
	}
	return run
}
