package solver

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/convex"
	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/kernel"
)

// A stepper takes the steps w ← Project((1 − ηλ)·w − η·v), each in the form that
// is cheapest for its batch. The first to diverge sets err.
type stepper struct {
	*task
	w             lazy
	step          convex.Step
	countFrom     int
	coolBy        int // if not 0, steps from half of it on shrink in a line to 0
	radius        float64
	interceptNorm float64 // the square of the intercept's feature
	err           error

	z, dot  []float64
	helpers []*sweeper
}

func newStepper(t *task, w *Iterate) *stepper {
	return &stepper{
		task: t, w: lazy{Iterate: w, features: t.features, k: t.Scores, paged: t.paged},
		z: make([]float64, t.Scores), dot: make([]float64, t.Scores),
	}
}

// begin counts w_t in the mean, if it belongs there, and returns η_t.
func (s *stepper) begin() float64 {
	if s.w.Steps++; s.w.Steps >= s.countFrom {
		s.w.count()
	}
	return s.sizeOf(s.w.Steps)
}

func (s *stepper) sizeOf(t int) float64 {
	if s.coolBy == 0 || 2*t < s.coolBy {
		return s.step.At(t)
	}
	return s.step.At(t) * max(0, 2-2*float64(t)/float64(s.coolBy))
}

func (s *stepper) diverged(x float64) bool {
	if x-x != 0 { // it is infinite or not a number
		s.err = &convex.DivergedError{Step: s.w.Steps}
	}
	return s.err != nil
}

// stepEach takes a step on each row in turn.
func (s *stepper) stepEach(hand []card) {
	t, w := s.task, &s.w
	if t.Scores > 1 || s.radius > 0 {
		for k := 0; k < len(hand) && s.err == nil; k++ {
			kernel.Prefetch(hand[min(k+8, len(hand)-1)].x)
			kernel.PrefetchWeights(hand[min(k+3, len(hand)-1)].x, w.V)
			s.stepSparsely(hand[k : k+1])
		}
		return
	}
	b, n := &w.intercepts()[0], float64(t.rows)
	for k := range hand {
		row, eta := &hand[k], s.begin()
		p := w.Scale*dotAhead(hand, k, w.V) + *b
		if s.diverged(p) {
			return
		}
		slope, _ := t.Loss.Derivatives(row.y, p)
		if w.shrink(1 - eta*t.L2); slope != 0 {
			move := -eta * slope * row.share * n
			*b += move * s.interceptNorm
			s.z[0] = move / w.Scale
			w.add(s.z, row.x)
		}
	}
}

// stepBatch takes one step on the mean gradient of some rows.
func (s *stepper) stepBatch(batch []card) {
	t := s.task
	if size := float64(s.rows) * 4 * float64(t.features) / t.passCost(); len(batch) < max(4, int(size)) {
		s.stepSparsely(batch)
		return
	}
	eta, cost := s.begin(), float64(len(batch))*t.passCost()/float64(t.rows)
	const worthAThread = 1 << 18
	lanes := s.scratch(max(1, min(t.threads, int(cost)*t.Scores/worthAThread, len(batch)/16)))
	parallel.Each(len(lanes), func(lane int) {
		s.sumGradients(lanes[lane], batch[lane*len(batch)/len(lanes):(lane+1)*len(batch)/len(lanes)])
	})
	for _, lane := range lanes[1:] {
		floats.Add(lanes[0].sum, lane.sum)
	}
	s.move(eta, lanes[0].sum, float64(t.rows)/float64(len(batch)))
}

// scratch readies some lanes for a step that works on whole vectors.
func (s *stepper) scratch(lanes int) []*sweeper {
	for len(s.helpers) < lanes {
		s.helpers = append(s.helpers, &sweeper{z: make([]float64, kernel.BatchRows*s.Scores), sum: s.newWeights()})
	}
	if w := &s.w; w.Scale != 1 || w.Lag != 0 {
		floats.AddScaled(w.Sum[:len(w.weights())], w.Lag, w.weights())
		floats.Scale(w.Scale, w.weights())
		w.Scale, w.Lag = 1, 0
	}
	s.w.live = nil
	return s.helpers[:lanes]
}

// sumGradients sets the lane's sum to Σ cᵢaᵢxᵢ over the rows, for a = −ℓ′.
func (s *stepper) sumGradients(lane *sweeper, rows []card) {
	k := s.Scores
	clear(lane.sum)
	atOnce := kernel.BatchRows
	if s.paged { // rows far apart each map their neighbours too
		atOnce = 4
	}
	for some := range slices.Chunk(rows, atOnce) {
		lane.batch.Reset()
		for i := range some {
			s.touchRow(some[i].x)
			lane.batch.Add(some[i].x)
		}
		lane.batch.Scores(lane.z, s.w.V, k)
		for i := range some {
			a := lane.z[i*k:][:k]
			s.rowAlpha(a, some[i].y, a)
			for score := range a {
				a[score] *= some[i].share
			}
		}
		lane.batch.AddTransposed(lane.sum, lane.z, k)
	}
}

// stepAll takes one step of gradient descent.
func (s *stepper) stepAll() {
	t, eta := s.task, s.begin()
	sum := s.scratch(1)[0].sum
	t.sweep(sweep{in: s.w.V, out: sum, visit: func(_ int, p *part, rows []int32, z []float64) {
		for k, i := range rows {
			a := z[k*t.Scores:][:t.Scores]
			t.rowAlpha(a, p.y[i], a)
		}
		t.weigh(p, rows, z, 1)
	}})
	s.move(eta, sum, 1)
}

// move finishes a step whose −v is a whole vector times a factor.
func (s *stepper) move(eta float64, sum []float64, factor float64) {
	t, w := s.task, &s.w
	floats.Scale(1-eta*t.L2, w.weights())
	floats.AddScaled(w.weights(), eta*factor, t.penalised(sum))
	floats.AddScaled(w.intercepts(), eta*factor*s.interceptNorm, t.intercepts(sum))
	w.Norm = floats.Dot(w.weights(), w.weights())
	if !s.diverged(w.Norm + floats.Sum(w.intercepts())) {
		s.project()
	}
}

// stepSparsely takes one step on a few rows, at the cost of their nonzeros.
func (s *stepper) stepSparsely(batch []card) {
	t, w, k := s.task, &s.w, s.Scores
	eta, b := s.begin(), w.intercepts()
	if len(s.z) < len(batch)*k {
		s.z = make([]float64, len(batch)*k)
	}
	for i := range batch {
		kernel.Prefetch(batch[min(i+2, len(batch)-1)].x)
		if len(batch) > 1 {
			t.touchRow(batch[i].x)
		}
		kernel.DotWide(s.dot, batch[i].x, w.V)
		a := s.z[i*k:][:k]
		for score := range a {
			if a[score] = w.Scale*s.dot[score] + b[score]; s.diverged(a[score]) {
				return
			}
		}
		t.rowAlpha(a, batch[i].y, a)
	}
	w.shrink(1 - eta*t.L2)
	dotHolds := len(batch) == 1 && w.Scale != 1 // V has not changed since
	for i := range batch {
		row, a := &batch[i], s.z[i*k:][:k]
		if k == 1 && a[0] == 0 {
			continue
		}
		if len(batch) > 1 {
			t.touchRow(row.x)
		}
		if s.radius > 0 && !dotHolds {
			kernel.DotWide(s.dot, row.x, w.V)
		}
		for score := range a {
			move := eta * a[score] * row.share * float64(t.rows) / float64(len(batch))
			b[score] += move * s.interceptNorm
			a[score] = move / w.Scale
			w.Norm += a[score] * (2*s.dot[score] + a[score]*row.norm)
		}
		w.add(a, row.x)
	}
	s.project()
}

func (s *stepper) project() {
	if s.radius == 0 {
		return
	}
	w, b := &s.w, s.w.intercepts()
	square := w.Scale * w.Scale * w.Norm
	for _, intercept := range b {
		square += intercept * intercept
	}
	if square > s.radius*s.radius && !s.diverged(square) {
		factor := s.radius / math.Sqrt(square)
		w.shrink(factor)
		for score := range b {
			b[score] *= factor
		}
	}
}
