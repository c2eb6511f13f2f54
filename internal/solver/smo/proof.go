package smo

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A standing is P and P − D at an intercept, by the sums as they are.
type standing struct {
	intercept, objective, gap float64
	// ofOutliers is the part of the objective that comes of residuals beyond Far. atZero is the objective's size at β = 0.
	ofOutliers, atZero float64
}

// scale returns what the tolerance is a share of.
func (at standing) scale() float64 {
	const leastShare = 1e-8 // for an optimum of about 0
	return max(at.objective-at.gap-at.ofOutliers, leastShare*at.atZero)
}

// measure adds up the gap row by row, in terms that are never negative.
func (s *solver) measure(intercept float64) standing {
	at, far := standing{intercept: intercept}, cmp.Or(s.Far, math.Inf(1))
	for i, beta := range s.beta {
		r := s.Y[i] - s.sums[i] - intercept
		limit, along := s.High[i], beta // the β that the residual asks for, and the row's own, in its direction
		if r < 0 {
			r, limit, along = -r, -s.Low[i], -beta
		}
		if beta == 0 && (limit == 0 || r <= s.Tube) {
			continue
		}
		at.objective += beta * s.sums[i] / 2
		if along < 0 {
			at.gap, along = at.gap-along*(r+s.Tube), 0
		}
		if excess := r - s.Tube; excess > 0 {
			at.objective, at.gap = at.objective+limit*excess, at.gap+(limit-along)*excess
		} else {
			at.gap -= along * excess
		}
		if r > far {
			at.ofOutliers += limit * (r - far)
		}
	}
	at.atZero = cmp.Or(s.Far, 1) * (s.High[0] - s.Low[0])
	return at
}

// errors returns the function that bounds the error of a row's sum in some precision.
func (s *solver) errors(support []int, beta []float64, isDouble bool) func(row int) float64 {
	size, ofSupport := 0.0, 0.0
	for k, i := range support {
		size += math.Abs(beta[k])
		ofSupport += math.Abs(beta[k]) * s.K.Error(i, isDouble)
	}
	// Adding up n terms rounds about as much as a product of depth √n does (Higham and Mary 2019), and the errors allow for at least 16.
	growth := 1.0
	if isDouble {
		growth += math.Sqrt(float64(len(support))) / 8
	}
	return func(row int) float64 { return growth * (size*s.K.Error(row, isDouble) + ofSupport) }
}

// prove computes afresh, in float64, the sums of the support vectors and of any row that could have a loss. It
// allows for their rounding, and keeps the corrections for further rounds.
func (s *solver) prove() (Result, error) {
	support, beta := s.support()
	if s.corrections == nil {
		s.corrections = make([]float64, len(s.beta))
	}
	rough, exact := s.errors(support, beta, s.K.IsDouble), s.errors(support, beta, true)
	isExact, intercept := make([]bool, len(s.beta)), s.intercept()
	for { // until the exact sums' intercept leaves no other row in doubt
		var doubtful []int
		for i := range s.beta {
			r := s.Y[i] - (s.sums[i] - s.corrections[i]) - intercept
			isClear := (s.High[i] == 0 || r+rough(i) <= s.Tube) && (s.Low[i] == 0 || r-rough(i) >= -s.Tube)
			if !isExact[i] && (s.beta[i] != 0 || !isClear) {
				doubtful, isExact[i] = append(doubtful, i), true
			}
		}
		if doubtful == nil {
			break
		}
		if err := s.correct(doubtful, support, beta); err != nil {
			return Result{}, err
		}
		intercept = s.intercept()
	}

	// Σβ is 0 only to rounding, which moves D by that much times the best intercept.
	at, slack := s.measure(intercept), 0.0
	ofDual := math.Abs(floats.SumCompensated(beta)) * (1 + 2*math.Abs(intercept))
	for i := range s.beta {
		if isExact[i] {
			slack += max(s.High[i], -s.Low[i]) * exact(i)
			ofDual += math.Abs(s.beta[i]) * exact(i) / 2
		}
	}
	return Result{
		Beta: s.beta, Intercept: intercept, Objective: at.objective, Bound: max(0, at.objective-at.gap-ofDual), Rows: s.rows,
		Converged: at.gap+slack+2*ofDual <= s.Tolerance*at.scale(),
	}, nil
}

func (s *solver) correct(rows, support []int, beta []float64) error {
	const rowsAtOnce = 1 << 14 // between chances to stop
	for some := range slices.Chunk(rows, rowsAtOnce) {
		sums := make([]float64, len(some))
		s.K.AddExactly(sums, some, support, beta)
		for k, i := range some {
			s.corrections[i], s.sums[i] = s.corrections[i]+sums[k]-s.sums[i], sums[k]
		}
		if err := s.Observe(1); err != nil {
			return err
		}
	}
	return nil
}
