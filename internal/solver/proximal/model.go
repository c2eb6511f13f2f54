package proximal

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/solver/datafit"
	"github.com/descent/descent/internal/solver/method"
	"github.com/descent/descent/internal/solver/objective"
)

const (
	// The model is minimised until its violation has fallen by one of these factors. The first
	// is for an exact Hessian of all the features, which costs no passes to use.
	exactForcing, roughForcing = 1e-4, 0.05
	// mostCycles bounds the visits to each feature in one epoch.
	mostCycles = 50
	// fullStepShare lets a block's step be whole, which keeps its zeros exact, unless the
	// best is under this share of it.
	fullStepShare = 0.75
)

// A quadraticModel is the loss to second order about the present weights, plus the penalty.
type quadraticModel struct {
	m     *proximal
	x     *matrix.Matrix
	block *block
	// columns has the features that the block lacks. It is nil if there are none.
	columns *matrix.Columns
	// diagonal has their second derivatives, for each weight, or 0 until one is needed.
	diagonal []float64
	anderson *anderson

	// These have a number for each row, and are for one score at a time: the model's slope,
	// its curvature, and the change that a step in the block would make.
	slope, curvature, change []float64
	// coupling is Σₖ hₖuₖ over the softmax's scores, through which they affect each other.
	coupling  []float64
	firstRows []int
}

func newQuadraticModel(m *proximal) (*quadraticModel, error) {
	x := m.x
	q := &quadraticModel{m: m, x: x}
	features := blockSize(x)
	if features == x.Features && x.Scores == 1 {
		q.block = newBlock(m, x)
		return q, x.Afford(vectors, 0)
	}
	const arrays = 4 // that are used at random, and so must be on the heap
	if err := x.Afford(vectors+2*andersonMemory, arrays*8*int64(x.Rows)); err != nil {
		return nil, err
	}
	x.Reserve(arrays * 8 * int64(x.Rows))
	rows, _ := x.SelectForOneScore(matrix.First(features), vectors) // it lasts as long as x does
	q.block = newBlock(m, rows)
	if features < x.Features {
		q.columns, q.diagonal = x.Transpose(features), x.NewWeights()
	}
	q.slope, q.curvature, q.change = kernel.Make[float64](x.Rows), kernel.Make[float64](x.Rows), make([]float64, x.Rows)
	if x.Scores > 1 {
		q.coupling = make([]float64, x.Rows)
	}
	q.firstRows, q.anderson = x.FirstRows(), newAnderson(x)
	return q, nil
}

func (q *quadraticModel) persist(c *method.Codec) { q.block.persist(c) }
func (q *quadraticModel) expire()                 { q.block.expire() }
func (q *quadraticModel) drift(share float64)     { q.block.state.Drift += share }

// isOneBlock reports whether the whole model is one matrix.
func (q *quadraticModel) isOneBlock() bool { return q.slope == nil }

// learn takes a step and the change in the gradient over it.
func (q *quadraticModel) learn(step, change []float64) {
	if q.isOneBlock() && !q.block.isExact() && !q.block.isDue() {
		q.block.quadratics[0].update(step, change)
	}
}

// minimise moves the weights to the model's minimum, or near enough. It returns the violation
// that is left, which is +Inf if the Hessian is too rough to tell.
func (q *quadraticModel) minimise(allowed float64) (violation float64) {
	q.block.refresh()
	if !q.isOneBlock() {
		return q.cycle(allowed)
	}
	forcing := roughForcing
	if q.block.isExact() {
		forcing = exactForcing
	}
	_, violation = q.block.quadratics[0].minimise(q.m.setup.Weights, q.m.gradient, allowed, forcing)
	if !q.block.isExact() {
		return math.Inf(1)
	}
	return violation
}

// cycle is block coordinate descent: for each score, the columns one by one and then the block.
func (q *quadraticModel) cycle(allowed float64) (violation float64) {
	w := q.m.setup.Weights
	origin := slices.Clone(w)
	clear(q.diagonal)
	clear(q.coupling)
	q.x.Each(func(at int, _ *matrix.Part) { clear(q.m.along[at]) })
	q.anderson.forget()
	for cycles := 1; ; cycles++ {
		start := slices.Clone(w)
		violation = 0
		for score := range q.x.Scores {
			q.enter(score)
			if cycles == 1 && q.columns != nil { // the columns would otherwise take on the block's work
				violation = max(violation, q.stepBlock(score, allowed))
			}
			violation = max(violation, q.stepColumns(score))
			if ofBlock := q.stepBlock(score, allowed); !q.block.isExact() || q.x.Scores > 1 {
				violation = max(violation, ofBlock)
			}
			q.leave(score)
		}
		if cycles == 1 {
			allowed = max(allowed, roughForcing*violation)
		}
		if !(violation > allowed) || cycles == mostCycles || q.x.Err() != nil {
			return violation
		}
		q.m.setup.Level(w)
		if guess := q.anderson.extrapolate(start, w); guess != nil {
			q.moveIfLower(origin, guess)
		}
	}
}

// moveIfLower moves the weights to a guess, without crossing 0, if the model is lower there.
func (q *quadraticModel) moveIfLower(origin, guess []float64) {
	s, k := q.m.setup, q.x.Scores
	for j, weight := range q.x.Penalised(s.Weights) {
		if !(weight*guess[j] > 0) {
			guess[j] = 0
		}
	}
	// The point's dual values are not needed again until the step is taken.
	along := s.Alpha
	q.x.Score(along, floats.SubTo(make([]float64, len(guess)), guess, origin))
	rise := q.x.Sum(func(at int, p *matrix.Part) (sum float64) {
		// For a quadratic, the rise is the step times the slope at its middle.
		middle := make([]float64, k)
		for i := range p.Len() {
			old, now := q.m.along[at][i*k:][:k], along[at][i*k:][:k]
			for score := range middle {
				middle[score] = (old[score] + now[score]) / 2
			}
			if k == 1 {
				middle[0] *= q.curvature[q.firstRows[at]+i]
			} else {
				datafit.MultiplyHessian(middle, q.m.curvature[at][i*k:][:k], p.Share(i))
			}
			for score, slope := range middle {
				sum += (now[score] - old[score]) * (slope - p.Share(i)*q.m.alpha[at][i*k+score])
			}
		}
		return sum
	})
	for j, weight := range q.x.Penalised(s.Weights) {
		if next := guess[j]; next != weight {
			rise += (next - weight) * (s.Penalty.Ridge()*(next+weight)/2 + s.Penalty.Kink(j).Slope(weight))
		}
	}
	if !(rise < 0) {
		return
	}
	copy(s.Weights, guess)
	q.x.Each(func(at int, p *matrix.Part) {
		copy(q.m.along[at], along[at])
		for i := 0; k > 1 && i < p.Len(); i++ {
			q.coupling[q.firstRows[at]+i] = floats.Dot(q.m.curvature[at][i*k:][:k], along[at][i*k:][:k])
		}
	})
}

// slopeAtOwnZero returns the model's slope in one score of a row, if that score had not moved.
func (q *quadraticModel) slopeAtOwnZero(at, i, score int) float64 {
	k, share := q.x.Scores, q.x.Parts[at].Share(i)
	slope := -share * q.m.alpha[at][i*k+score]
	if k > 1 {
		h, u := q.m.curvature[at][i*k+score], q.m.along[at][i*k+score]
		slope -= h * (q.coupling[q.firstRows[at]+i] - h*u) / share
	}
	return slope
}

// enter fills the rows' slopes and curvatures for one score.
func (q *quadraticModel) enter(score int) {
	k := q.x.Scores
	q.x.AddWork(float64(q.x.Rows))
	q.x.Each(func(at int, p *matrix.Part) {
		slope, curvature := q.slope[q.firstRows[at]:], q.curvature[q.firstRows[at]:]
		for i := range p.Len() {
			curvature[i] = q.m.dampedCurvature(at, i, score)
			slope[i] = q.slopeAtOwnZero(at, i, score) + curvature[i]*q.m.along[at][i*k+score]
		}
	})
}

// leave records how far a score has moved, which its slopes show.
func (q *quadraticModel) leave(score int) {
	k := q.x.Scores
	q.x.Each(func(at int, p *matrix.Part) {
		for i := range p.Len() {
			row, u := q.firstRows[at]+i, &q.m.along[at][i*k+score]
			moved := (q.slope[row] - q.slopeAtOwnZero(at, i, score)) / q.curvature[row]
			if k > 1 {
				q.coupling[row] += q.m.curvature[at][i*k+score] * (moved - *u)
			}
			*u = moved
		}
	})
}

// stepColumns moves each weight outside the block to its own minimum. It returns the largest violation that it met.
func (q *quadraticModel) stepColumns(score int) (largest float64) {
	g, w, ridge := q.m.setup.Penalty, q.m.setup.Weights, q.m.setup.Penalty.Ridge()
	for feature := q.block.x.Features; feature < q.x.Features; feature++ {
		j := feature*q.x.Scores + score
		kink, slope := g.Kink(j), q.columns.Dot(feature, q.slope)+ridge*w[j]
		violation := violationOf(kink, w[j], slope)
		if violation == 0 {
			continue
		}
		largest = max(largest, violation)
		if q.diagonal[j] == 0 {
			q.diagonal[j] = q.columns.DotSquares(feature, q.curvature) + ridge + objective.Tiny
		}
		next := kink.Excess(q.diagonal[j]*w[j]-slope) / q.diagonal[j]
		q.columns.AddWeighted(feature, next-w[j], q.curvature, q.slope)
		w[j] = next
	}
	return largest
}

// stepBlock moves the block's weights, and the intercept, to their minimum. It returns the violation that they had.
func (q *quadraticModel) stepBlock(score int, allowed float64) (violation float64) {
	rows, ridge := q.block.x, q.m.setup.Penalty.Ridge()
	of := func(b matrix.Batch, numbers []float64) []float64 {
		return numbers[q.firstRows[b.At]+int(b.Rows[0]):][:len(b.Z)]
	}
	start, gradient := q.block.weightsOf(score), make([]float64, rows.Size())
	rows.Sweep(matrix.Pass{Out: gradient, Visit: func(b matrix.Batch) { copy(b.Z, of(b, q.slope)) }})
	floats.AddScaled(rows.Penalised(gradient), ridge, rows.Penalised(start))
	if !q.m.setup.Intercept {
		clear(rows.Intercepts(gradient))
	}
	quadratic, end := q.block.quadratics[score], slices.Clone(start)
	if violation, _ = quadratic.minimise(end, gradient, allowed/2, roughForcing); slices.Equal(start, end) {
		return violation
	}

	direction, curvatures := floats.SubTo(make([]float64, len(start)), end, start), make([]float64, len(rows.Parts))
	rows.Sweep(matrix.Pass{In: direction, Visit: func(b matrix.Batch) {
		change := floats.MulTo(of(b, q.change), b.Z, of(b, q.curvature))
		curvatures[b.At] += floats.Dot(change, b.Z)
	}})
	// The block's Hessian may be only an estimate, but along one line the model's is known.
	d := rows.Penalised(direction)
	decrement := quadratic.kinksOf(start) - quadratic.kinksOf(end) - floats.Dot(gradient, direction)
	step := 1.0
	if best := decrement / (floats.Sum(curvatures) + ridge*floats.Dot(d, d)); best < fullStepShare && !q.block.isExact() {
		step = max(0, best)
		floats.AddScaledTo(end, start, step, direction)
	}
	q.block.setWeights(score, end)
	floats.AddScaled(q.slope, step, q.change)
	return violation
}
