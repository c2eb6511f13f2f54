package stream

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/loss"
)

// These were chosen on public sets of several kinds, and matter little within a factor of two.
const (
	// stepSize is about how far the first step moves a row's score, in the target's units.
	stepSize = 1
	// caution is how many typical gradients a new weight is taken to have seen.
	caution = 4
	// Step n counts in the average about as n^recency.
	recency = 8
)

const (
	// tiny keeps a divisor above 0.
	tiny = 1e-300
	// historyInterval is the rows between offers to the learning curve, which spares most rows that work.
	historyInterval = 16
)

// A rowStep is one score's part in a step: the loss's y, the iterate's score p, the
// row's weight, and the loss's derivatives at p.
type rowStep struct{ y, p, weight, slope, curvature float64 }

// Step scores a row of the loaded block and then learns from it. Its y is a number,
// or a class from 0.
func (s *sgd) Step(row int, y, rowWeight, offset float64) {
	features := s.normalise(row)
	s.rowOffset = offset
	s.score(row, features)
	s.Rows++
	s.Weight += rowWeight
	s.LossWeight += rowWeight
	s.noteTarget(y, rowWeight)

	s.steps = s.steps[:0]
	if s.classes > 2 && s.traits.Link == loss.Logit {
		s.differentiateSoftmax(int(y), rowWeight)
	} else {
		s.differentiate(features, y, rowWeight)
	}
	for _, r := range s.steps {
		s.Gradients += r.slope * r.slope * rowWeight * rowWeight / float64(len(s.weights))
	}
	size := s.size()
	for score, r := range s.steps {
		s.move(s.weights[score], features, r, size)
		if s.accounts != nil && size > 0 {
			s.penalise(score, features, size)
		}
	}
	if s.Rows <= openingRows {
		s.watchMeans(row)
	}
	if s.drift.Ageing != s.drift.Tiers[len(s.drift.Tiers)-1] {
		s.forget()
	}
	if s.Rows%historyInterval == 0 {
		s.History.Add(float64(s.Rows), s.ProgressiveLoss())
	}
}

// score sets a row's scores under the iterate and under the average, and prefetches the
// weights of the row after next.
func (s *sgd) score(row int, features []uint32) {
	offset := s.base() + s.rowOffset
	last := len(s.ends) - 1
	ahead := s.rows.Index[s.ends[min(row+2, last)]:s.ends[min(row+3, last)]]
	for score, weights := range s.weights {
		kernel.PrefetchAdaptive(ahead, weights)
		sum := kernel.SumAdaptive(features, s.z, weights)
		s.iterate[score] = offset + float64(sum.Iterate)
		s.average[score] = s.iterate[score] + float64(sum.Lag)
	}
}

// differentiateSoftmax adds to the progressive loss, and sets the steps. It takes
// only the diagonal of the Hessian.
func (s *sgd) differentiateSoftmax(class int, rowWeight float64) {
	squaredLag := math.Pow(floats.Distance(s.average, s.iterate, 2), 2)
	ofAverage := loss.Softmax{}.Probabilities(s.average, class, s.average)
	s.LossSum += rowWeight * ofAverage
	probabilities := s.iterate
	s.noteExcess(rowWeight*(ofAverage-loss.Softmax{}.Probabilities(probabilities, class, s.iterate)), squaredLag)
	for score, chance := range probabilities {
		r := rowStep{weight: rowWeight, slope: chance, curvature: chance * (1 - chance)}
		if score == class {
			r.slope--
		}
		s.steps = append(s.steps, r)
	}
}

// differentiate adds to the progressive loss, and sets the steps, for scores that each have a loss of their own.
func (s *sgd) differentiate(features []uint32, y, rowWeight float64) {
	var excess, squaredLag float64 // the first is to second order, which spares computing the loss again
	for score, p := range s.iterate {
		r := rowStep{y: s.targetOf(score, y), p: p, weight: rowWeight}
		s.LossSum += rowWeight * s.Loss.Value(r.y, s.average[score])
		r.slope, r.curvature = s.Loss.Derivatives(r.y, p)
		lag := s.average[score] - p
		excess += lag * (r.slope + lag*r.curvature/2)
		squaredLag += lag * lag
		switch {
		case s.traits.Classes:
		case s.Rows == 1 && s.Intercept: // the slope shows only how far the target is from 0
			r.slope = 0
		case s.isWild(r):
			r.p = s.tame(features, r)
			r.slope, r.curvature = s.Loss.Derivatives(r.y, r.p)
			excess, squaredLag = 0, 0
		}
		s.steps = append(s.steps, r)
	}
	s.noteExcess(rowWeight*excess, squaredLag)
}

// targetOf returns the loss's y for one score of a row: the number, or ±1.
func (s *sgd) targetOf(score int, y float64) float64 {
	if !s.traits.Classes {
		return y
	}
	positive := 1
	if s.classes > 2 {
		positive = score
	}
	if int(y) == positive {
		return 1
	}
	return -1
}

// typicalGradient returns the root mean square of the rows' slopes times their weights.
func (s *sgd) typicalGradient() float64 { return math.Sqrt(s.Gradients/float64(s.Rows)) + tiny }

// size makes a typical row's first step stepSize units long. It is 0 until some row has had a slope.
func (s *sgd) size() float64 {
	if s.Gradients == 0 {
		return 0
	}
	return stepSize * s.unit() * math.Sqrt(float64(s.Rows)/(s.Length+tiny)) / s.typicalGradient()
}

// move takes one score's step. Each weight moves by size·rate times its gradient, where rate is AdaGrad's.
func (s *sgd) move(weights []weight, features []uint32, r rowStep, size float64) {
	gradient := r.slope * r.weight
	square := float32(gradient * gradient * float64(s.Rows) / (s.Gradients + tiny))

	// A step of 1 moves the row's own score by reach.
	reach := float64(kernel.Adapt(features, s.z, s.rate, weights, square, caution))
	multiple := 0.0
	if gradient != 0 {
		multiple = size * r.weight * s.implicitSlope(r, size*r.weight*reach+tiny)
	}
	kernel.Advance(features, s.rate, weights, float32(multiple), recency)
}

// implicitSlope returns about −ℓ′ at the score where the step ends, for a step that moves the
// score by reach times that. Such an implicit step cannot overshoot (Toulis and Airoldi 2017).
func (s *sgd) implicitSlope(r rowStep, reach float64) float64 {
	if s.traits.Link == loss.Logit { // one Newton step, which serves the softmax too
		return -r.slope / (1 + reach*r.curvature)
	}
	return s.Loss.DualStep(r.y, 0, r.p, reach)
}
