package solver

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/convex"
	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/kernel/sample"
)

// This file is ASGD: shuffled epochs with steps tuned after Bottou (2012). On
// large data each of a few threads takes a random share of an epoch with its own
// copy of w, and the copies are then averaged (local SGD; Stich 2019).

// asgdLanes returns how many copies repay the averaging.
func (t *task) asgdLanes() int {
	const most = 4 // with more, each epoch gains less
	return max(1, min(t.threads, most, int(t.passCost())/(1<<20+4*t.features), t.rows/(4*handSize)))
}

func (m *gradient) startASGD(fresh bool) {
	s, n := m.Gradient, len(m.lanes)
	for _, lane := range m.lanes {
		lane.interceptNorm = m.interceptLength(0.1)
	}
	if fresh {
		s.First = m.lanes[0].calibrate(&m.locator, &s.Random, n)
	}
	// The steps fall as 1/(λt) does, but at least by half over four epochs. Over the
	// later half they also cool to 0, and the last tenth of the iterates are averaged.
	m.theory.Step = convex.InverseTimeFrom(s.First, max(m.L2, 1/(4*s.First*float64(m.rows))))
	steps := m.theory.Steps / n
	for _, lane := range m.lanes {
		if lane.step, lane.coolBy, lane.countFrom = m.theory.Step, steps+1, steps-steps/10; fresh {
			lane.w.intercepts()[0] = m.centre
		}
	}
}

func (m *gradient) shuffledEpoch() {
	s, n := m.Gradient, len(m.lanes)
	steps, left := min(m.rows, m.theory.Steps-s.Steps), slices.Repeat([]int{math.MaxInt}, n)
	for k := 0; steps < m.rows && k < n; k++ {
		left[k] = (steps + k) / n
	}
	for window := range m.windows(&s.Random) {
		seed, order := s.Random.Uint64(), m.shuffleRuns(window, nil, &s.Random, nil)
		parallel.Each(n, func(k int) {
			lane, d := m.lanes[k], deck{task: m.task}
			for hand := range d.deal(order.share(k, n), m.Alpha, rand.NewPCG(seed, uint64(k))) {
				hand = hand[:min(len(hand), left[k])]
				if lane.stepEach(hand); lane.err != nil {
					return
				}
				left[k] -= len(hand)
			}
		})
	}
	if s.Steps += steps; n > 1 {
		m.averageLanes()
	}
}

func (m *gradient) averageLanes() {
	share, n := 1/float64(len(m.lanes)), m.features*m.Scores
	merge := func(from, to int, scale func(w *lazy) float64) {
		mean := m.lanes[0].w.V[from:to]
		floats.Scale(share*scale(&m.lanes[0].w), mean)
		for _, lane := range m.lanes[1:] {
			floats.AddScaled(mean, share*scale(&lane.w), lane.w.V[from:to])
		}
		for _, lane := range m.lanes[1:] {
			copy(lane.w.V[from:to], mean)
		}
	}
	const cached = 1 << 11
	parallel.Ranges(m.threads, n, 1<<15, func(first, last int) {
		for from := first; from < last; from += cached {
			to := min(from+cached, last)
			for _, lane := range m.lanes {
				if w := &lane.w; w.Lag != 0 {
					floats.AddScaled(w.Sum[from:to], w.Lag, w.V[from:to])
				}
			}
			merge(from, to, func(w *lazy) float64 { return w.Scale })
		}
	})
	merge(n, m.size(), func(*lazy) float64 { return 1 })
	for _, lane := range m.lanes {
		lane.w.Scale, lane.w.Lag = 1, 0
	}
}

// calibrate returns the first step size: the power of two times a safe one that
// does best on a sample of rows, each scored before it is learned, times the
// number of lanes that will be averaged. It leaves the iterate at the start.
func (s *stepper) calibrate(find *locator, random *rand.PCG, lanes int) float64 {
	t := s.task
	rows := make([]int, min(max(t.rows, 200), 1000))
	for k := range rows {
		rows[k] = sample.Below(random, t.rows)
	}
	hand, scores := find.cards(nil, rows), make([]float64, t.Scores)
	restart := func() {
		s.w.zero()
		s.w.intercepts()[0], s.w.Steps, s.err = t.centre, 0, nil
	}
	defer restart()
	s.countFrom = math.MaxInt
	try := func(eta float64) (sum float64) {
		restart()
		s.step = convex.Constant(eta)
		for k := 0; k < len(hand) && s.err == nil; k++ {
			t.touchRow(hand[k].x)
			s.w.score(scores, hand[k].x)
			sum += hand[k].share * t.rowLoss(hand[k].y, scores, scores)
			s.stepEach(hand[k : k+1])
		}
		if s.err != nil || math.IsNaN(sum) {
			return math.Inf(1)
		}
		return sum
	}

	best := 1 / cmp.Or(t.curvature*(t.meanNorm+s.interceptNorm)+t.L2, 1)
	most := 1 / (t.L2 + minDivisor)
	if math.IsInf(t.Loss.Traits().MaxSlope, 1) { // one row that the sample missed could then undo everything
		longest, weight := t.extremes()
		most = 2 / (t.curvature*(longest+s.interceptNorm)*weight + t.L2)
	}
	best = min(best, most)
	least := try(best)
	for _, factor := range []float64{0.5, 2} {
		for tries := 0; tries < 40 && best*factor <= most; tries++ {
			sum := try(best * factor)
			if sum >= least && !math.IsInf(least, 1) {
				break
			}
			best, least = best*factor, sum
		}
	}
	return min(best*float64(lanes), most)
}
