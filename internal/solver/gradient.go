package solver

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/descent/descent/convex"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/kernel/sample"
	"github.com/descent/descent/internal/model"
)

// gradient carries out a Plan. Its iterates are those of convex.MiniBatch on
// the terms n·cᵢ·ℓᵢ, with the intercept as a coordinate that has no penalty.
type gradient struct {
	*run
	lanes   []*stepper // only ASGD has several
	theory  convex.Options
	batches sample.Batches
	locator locator
}

// GradientState is what a Plan carries from one epoch to the next.
type GradientState struct {
	Random   rand.PCG
	Iterates []Iterate // for each lane
	Steps    int
	// First is the first step size, if it was calibrated.
	First float64
}

func newGradient(r *run) (*gradient, error) {
	theory, err := r.theory(*r.Plan)
	if err != nil {
		return nil, err
	}
	lanes := 1
	if r.Plan.Kind == ASGD {
		lanes = r.asgdLanes()
	}
	if err := r.afford(ascentVectors + 3*lanes); err != nil {
		return nil, err
	}
	fresh := r.Gradient == nil
	if fresh {
		r.Gradient = &GradientState{Random: *rand.NewPCG(r.Seed, 2)}
		for range lanes {
			r.Gradient.Iterates = append(r.Gradient.Iterates, Iterate{V: r.newWeights(), Sum: r.newWeights(), Scale: 1})
		}
	}
	m := &gradient{run: r, theory: theory, locator: newLocator(r.task), batches: sample.Batches{
		Terms: r.rows, Size: theory.Batch, Shuffled: r.Plan.Sampling != WithReplacement, Random: &r.Gradient.Random,
	}}
	for k := range r.Gradient.Iterates {
		lane := newStepper(r.task, &r.Gradient.Iterates[k])
		lane.step, lane.countFrom = theory.Schedule(), theory.Average.From(theory.Steps)
		lane.radius, lane.interceptNorm = r.Plan.Radius, r.interceptFeature()
		m.lanes = append(m.lanes, lane)
	}
	if r.Plan.Kind == ASGD {
		m.startASGD(fresh)
	}
	return m, nil
}

func (m *gradient) name() string { return string(m.Plan.Kind) }

func (m *gradient) checked(perRow, float64) {}

func (m *gradient) epoch() (f forecast) {
	for _, lane := range m.lanes {
		lane.w.live = nil // so that a resumed run rescales alike
	}
	if m.Plan.Kind == ASGD {
		m.shuffledEpoch()
	} else {
		m.sampledEpoch(m.lanes[0])
	}
	for _, lane := range m.lanes {
		f.err = cmp.Or(f.err, lane.err)
	}
	if f.err != nil || m.Gradient.Steps < m.theory.Steps {
		return f
	}
	m.publish()
	m.score(m.scores, m.Weights)
	m.setAlpha(m.Alpha, m.scores)
	return forecast{ended: true}
}

func (m *gradient) sampledEpoch(s *stepper) {
	steps, size := min(m.batches.PerEpoch(), m.theory.Steps-m.Gradient.Steps), m.batches.Size
	if m.Gradient.Steps += steps; size == m.rows {
		s.stepAll()
		return
	}
	var rows []int
	var hand []card
	for steps > 0 && s.err == nil && m.ctx.Err() == nil {
		rows = rows[:0]
		for ; steps > 0 && len(rows) < handSize; steps-- {
			rows = m.batches.Append(rows)
		}
		if hand = m.locator.cards(hand[:0], rows); size == 1 && !m.paged {
			s.stepEach(hand)
			continue
		}
		for first := 0; first < len(hand) && s.err == nil; first += size {
			if size > 1 {
				s.stepBatch(hand[first:min(first+size, len(hand))])
				continue
			}
			m.touchRow(hand[first].x)
			s.stepEach(hand[first : first+1])
		}
	}
}

// publish sets the run's weights to the result so far.
func (m *gradient) publish() {
	clear(m.Weights)
	for _, lane := range m.lanes {
		lane.w.addTo(m.Weights, 1/float64(len(m.lanes)))
	}
}

// passes counts the epochs of steps, without the certificate.
func (m *gradient) passes() float64 { return float64(m.Gradient.Steps) / float64(m.batches.PerEpoch()) }

func (m *gradient) progress() (done, guarantee float64) {
	guarantee, err := m.theory.Guarantee(m.Gradient.Steps)
	if err != nil {
		guarantee = math.Inf(1)
	}
	return float64(m.Gradient.Steps) / float64(m.theory.Steps), guarantee
}

// finish adds the account of the run to its result, or refuses a useless one.
func (m *gradient) finish(result Result) (Result, error) {
	steps, zero := m.theory.Steps, m.lossOfConstant(0)
	if math.IsNaN(result.Objective) || math.IsInf(result.Objective, 0) {
		return Result{}, &convex.DivergedError{Step: steps}
	}
	if result.Objective > zero+1e-12*math.Abs(zero) {
		return Result{}, fmt.Errorf("after iteration %s the objective is %.4g, worse than the %.4g of w = 0; "+
			"take shorter steps or more of them, or use the default solver", text.Count(steps), result.Objective, zero)
	}
	first := m.lanes[0]
	result.Passes = m.passes()
	result.Run = &model.Run{
		Steps: steps, Batch: m.theory.Batch, FirstStep: first.sizeOf(1), LastStep: first.sizeOf(first.w.Steps),
		Radius: first.radius, Lipschitz: m.theory.Lipschitz,
	}
	if first.radius > 0 {
		result.Run.Lipschitz += m.L2 * first.radius
	}
	if bound, err := m.theory.Guarantee(steps); err != nil {
		result.Run.Void = err.Error()
	} else {
		result.Run.Guarantee, result.Run.OfRisk = model.Finite(bound), m.Plan.Sampling == Once
	}
	return result, nil
}

// A locator finds a row from its place in the data set.
type locator struct {
	task   *task
	firsts []int   // each part's first row, then the number of rows
	coarse []int32 // the part that holds row k<<shift
	shift  int
}

func newLocator(t *task) locator {
	l := locator{task: t, firsts: []int{0}}
	for t.rows>>l.shift > 8*len(t.parts) {
		l.shift++
	}
	for at, p := range t.parts {
		l.firsts = append(l.firsts, l.firsts[at]+p.Len())
		for len(l.coarse)<<l.shift < l.firsts[at+1] {
			l.coarse = append(l.coarse, int32(at))
		}
	}
	return l
}

func (l *locator) cards(hand []card, rows []int) []card {
	for _, row := range rows {
		at := l.coarse[row>>l.shift]
		for row >= l.firsts[at+1] {
			at++
		}
		p, i := &l.task.parts[at], row-l.firsts[at]
		x := p.Row(i)
		l.task.touchRow(x)
		hand = append(hand, card{x: x, y: p.y[i], share: l.task.share(p, i), norm: p.norm(i, x)})
	}
	return hand
}
