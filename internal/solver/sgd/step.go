package sgd

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/convex"
	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/matrix/stochastic"
	"github.com/descent/descent/internal/solver/objective"
)

// A stepper takes the steps w ← Project((1 − ηλ)·w − η·v), each in the form that
// is cheapest for its batch. The first to diverge sets err.
type stepper struct {
	o      *objective.Objective
	x      *matrix.Matrix
	lambda float64
	w      iterate

	step      convex.Step
	countFrom int // the first step whose iterate is in the mean
	coolBy    int // if not 0, steps from half of it on shrink in a line to 0
	radius    float64
	// interceptNorm is the square of the intercept's feature.
	interceptNorm float64
	err           error

	z, dot  []float64
	workers []*worker
}

// A worker is one thread's part in the gradient of a large batch.
type worker struct {
	batch  kernel.Batch
	z, sum []float64
}

const (
	// A step on whole vectors costs denseCost for each feature, and pays for no batch under fewestDense rows.
	denseCost, fewestDense = 4, 4
	// A thread must get workPerThread and rowsPerThread, to repay waking it at every step.
	workPerThread, rowsPerThread = 1 << 18, 16
	// rowsAtOnceOnDisk is small since rows far apart each map their neighbours too.
	rowsAtOnceOnDisk = 4
)

func newStepper(o *objective.Objective) *stepper {
	return &stepper{
		o: o, x: o.X, lambda: o.Penalty.L2, w: newIterate(o.X),
		z: make([]float64, o.X.Scores), dot: make([]float64, o.X.Scores),
	}
}

// begin counts w_t in the mean, if it belongs there, and returns η_t.
func (s *stepper) begin() float64 {
	s.w.Steps++
	if s.w.Steps >= s.countFrom {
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
func (s *stepper) stepEach(rows []stochastic.Example) {
	w, l := &s.w, s.o.Loss.Scalar()
	if l == nil || s.radius > 0 {
		for k := 0; k < len(rows) && s.err == nil; k++ {
			stochastic.Prefetch(rows, k, w.v)
			s.stepSparsely(rows[k : k+1])
		}
		return
	}
	b, n := &w.intercepts()[0], float64(s.x.Rows)
	for k := range rows {
		row, eta := &rows[k], s.begin()
		p := w.Scale*stochastic.DotAhead(rows, k, w.v) + *b
		if s.diverged(p) {
			return
		}
		slope, _ := l.Derivatives(row.Y, p)
		w.shrink(1 - eta*s.lambda)
		if slope != 0 {
			move := -eta * slope * row.Share * n
			*b += move * s.interceptNorm
			s.z[0] = move / w.Scale
			w.add(s.z, row.X)
		}
	}
}

// stepBatch takes one step on the mean gradient of some rows.
func (s *stepper) stepBatch(batch []stochastic.Example) {
	rowCost := s.x.PassCost() / float64(s.x.Rows)
	cost := float64(len(batch)) * rowCost
	if len(batch) < fewestDense || cost < denseCost*float64(s.x.Features) {
		s.stepSparsely(batch)
		return
	}
	eta := s.begin()
	s.w.settle()
	workers := s.lanesFor(max(1, min(s.x.Threads, int(cost)*s.x.Scores/workPerThread, len(batch)/rowsPerThread)))
	parallel.Each(len(workers), func(own int) {
		s.sumGradients(workers[own], batch[own*len(batch)/len(workers):(own+1)*len(batch)/len(workers)])
	})
	for _, other := range workers[1:] {
		floats.Add(workers[0].sum, other.sum)
	}
	s.move(eta, workers[0].sum, float64(s.x.Rows)/float64(len(batch)))
}

func (s *stepper) lanesFor(threads int) []*worker {
	for len(s.workers) < threads {
		s.workers = append(s.workers, &worker{z: make([]float64, kernel.BatchRows*s.x.Scores), sum: s.x.NewWeights()})
	}
	return s.workers[:threads]
}

// sumGradients sets the worker's sum to Σ cᵢaᵢxᵢ over the rows, for a = −ℓ′.
func (s *stepper) sumGradients(l *worker, rows []stochastic.Example) {
	k, atOnce := s.x.Scores, kernel.BatchRows
	if s.x.IsPaged() {
		atOnce = rowsAtOnceOnDisk
	}
	clear(l.sum)
	for some := range slices.Chunk(rows, atOnce) {
		l.batch.Reset()
		for i := range some {
			s.x.TouchRow(some[i].X)
			l.batch.Add(some[i].X)
		}
		l.batch.Scores(l.z, s.w.v, k)
		for i := range some {
			a := l.z[i*k:][:k]
			s.o.Loss.DualAt(a, some[i].Y, a)
			for score := range a {
				a[score] *= some[i].Share
			}
		}
		l.batch.AddTransposed(l.sum, l.z, k)
	}
}

// stepAll takes one step of gradient descent.
func (s *stepper) stepAll() {
	k, eta := s.x.Scores, s.begin()
	s.w.settle()
	sum := s.lanesFor(1)[0].sum
	s.x.Sweep(matrix.Pass{In: s.w.v, Out: sum, Visit: func(b matrix.Batch) {
		for place, y := range b.Targets() {
			a := b.Z[place*k:][:k]
			s.o.Loss.DualAt(a, y, a)
		}
		b.Weigh(1)
	}})
	s.move(eta, sum, 1)
}

// move finishes a step whose −v is a whole vector times a factor.
func (s *stepper) move(eta float64, sum []float64, factor float64) {
	w := &s.w
	floats.Scale(1-eta*s.lambda, w.weights())
	floats.AddScaled(w.weights(), eta*factor, s.x.Penalised(sum))
	floats.AddScaled(w.intercepts(), eta*factor*s.interceptNorm, s.x.Intercepts(sum))
	w.Norm = floats.Dot(w.weights(), w.weights())
	if !s.diverged(w.Norm + floats.Sum(w.intercepts())) {
		s.project()
	}
}

// stepSparsely takes one step on a few rows, at the cost of their nonzeros.
func (s *stepper) stepSparsely(batch []stochastic.Example) {
	w, k := &s.w, s.x.Scores
	eta, b := s.begin(), w.intercepts()
	s.z = slices.Grow(s.z[:0], len(batch)*k)[:len(batch)*k]
	for i := range batch {
		if len(batch) > 1 {
			kernel.Prefetch(batch[min(i+2, len(batch)-1)].X)
			s.x.TouchRow(batch[i].X)
		}
		kernel.DotWide(s.dot, batch[i].X, w.v)
		a := s.z[i*k:][:k]
		for score := range a {
			a[score] = w.Scale*s.dot[score] + b[score]
			if s.diverged(a[score]) {
				return
			}
		}
		s.o.Loss.DualAt(a, batch[i].Y, a)
	}
	w.shrink(1 - eta*s.lambda)
	dotHolds := len(batch) == 1 && w.Scale != 1 // v has not changed since
	for i := range batch {
		row, a := &batch[i], s.z[i*k:][:k]
		if k == 1 && a[0] == 0 {
			continue
		}
		if len(batch) > 1 {
			s.x.TouchRow(row.X)
		}
		if s.radius > 0 && !dotHolds {
			kernel.DotWide(s.dot, row.X, w.v)
		}
		for score := range a {
			move := eta * a[score] * row.Share * float64(s.x.Rows) / float64(len(batch))
			b[score] += move * s.interceptNorm
			a[score] = move / w.Scale
			w.Norm += a[score] * (2*s.dot[score] + a[score]*row.Norm)
		}
		w.add(a, row.X)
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
