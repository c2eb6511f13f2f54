package stream

import (
	"cmp"
	"math"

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
func (s *sgd) Step(row int, y, rowWeight float64) {
	features := s.normalise(row)
	s.score(row, features)
	s.Rows++
	s.Weight += rowWeight
	s.weightSum += rowWeight
	unit := s.noteTarget(y, rowWeight)

	s.steps = s.steps[:0]
	if s.classes > 2 && s.traits.Link == loss.Logit {
		s.differentiateSoftmax(int(y), rowWeight)
	} else {
		s.differentiate(features, y, rowWeight)
	}
	for _, r := range s.steps {
		s.Gradients += r.slope * r.slope * rowWeight * rowWeight / float64(len(s.weights))
	}
	for score, r := range s.steps {
		s.move(s.weights[score], features, r, unit)
	}

	s.rowsSoFar++
	if s.rowsSoFar%historyInterval == 0 {
		s.History.Add(float64(s.rowsSoFar), s.ProgressiveLoss())
	}
}

// score sets a row's scores under the iterate and under the average, and prefetches the
// weights of the row after next.
func (s *sgd) score(row int, features []uint32) {
	offset := s.offset()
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
	s.lossSum += rowWeight * loss.Softmax{}.Probabilities(s.average, class, s.average)
	probabilities := s.iterate
	loss.Softmax{}.Probabilities(probabilities, class, s.iterate)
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
	for score, p := range s.iterate {
		r := rowStep{y: s.targetOf(score, y), p: p, weight: rowWeight}
		s.lossSum += rowWeight * s.Loss.Value(r.y, s.average[score])
		r.slope, r.curvature = s.Loss.Derivatives(r.y, p)
		switch {
		case s.traits.Classes:
		case s.Rows == 1 && s.Intercept: // the slope shows only how far the target is from 0
			r.slope = 0
		case s.isWild(r):
			r.p = s.tame(features, r)
			r.slope, r.curvature = s.Loss.Derivatives(r.y, r.p)
		}
		s.steps = append(s.steps, r)
	}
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

// move takes one score's step. Each weight moves by size·rate times its gradient, where
// rate is AdaGrad's, and size makes a typical row's first step stepSize units long.
func (s *sgd) move(weights []weight, features []uint32, r rowStep, unit float64) {
	gradient := r.slope * r.weight
	typical := s.typicalGradient()
	square := float32(gradient * gradient / (typical*typical + tiny))
	size := stepSize * unit * math.Sqrt(float64(s.Rows)/(s.Length+tiny)) / typical

	// A step of 1 moves the row's own score by reach.
	reach := float64(kernel.Adapt(features, s.z, s.rate, weights, square, caution))
	multiple := 0.0
	if gradient != 0 {
		multiple = size * r.weight * s.implicitSlope(r, size*r.weight*reach+tiny)
	}
	kernel.Advance(features, s.rate, weights, float32(multiple), recency)
	if s.L2 > 0 && s.Gradients > 0 {
		s.shrink(weights, features, size)
	}
}

// implicitSlope returns about −ℓ′ at the score where the step ends, for a step that moves the
// score by reach times that. Such an implicit step cannot overshoot (Toulis and Airoldi 2017).
func (s *sgd) implicitSlope(r rowStep, reach float64) float64 {
	if s.traits.Link == loss.Logit { // one Newton step, which serves the softmax too
		return -r.slope / (1 + reach*r.curvature)
	}
	return s.Loss.DualStep(r.y, 0, r.p, reach)
}

// shrink takes the penalty's step. A feature that is in one row out of n bears n
// rows' penalty each time.
func (s *sgd) shrink(weights []weight, features []uint32, size float64) {
	penalty := size * s.L2
	if !s.PerRow {
		penalty *= s.Weight
	}
	for _, j := range features {
		if j == 0 { // the intercept
			continue
		}
		w := &weights[j]
		inverse := float64(cmp.Or(s.inverse[j], 1))
		rate := penalty * inverse * inverse / (math.Sqrt(float64(w.Squares+caution)) * float64(w.Count))
		step := w.Iterate * float32(rate/(1+rate))
		w.Iterate -= step
		w.Lag += step * (w.Count - 1) / (w.Count + recency)
	}
}
