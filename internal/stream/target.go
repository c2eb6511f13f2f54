package stream

import (
	"cmp"
	"math"

	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/problem"
	"github.com/descent/descent/loss"
)

// A regression's scores start from the target's running mean, and its steps are sized by
// the target's running standard deviation.

const (
	// logUnit is the size of a score under a log link. It is below 1 because too long a
	// step costs exponentially.
	logUnit = 0.25
	// winsorLimit is in standard deviations. Up to 1/winsorLimit² of the rows can be
	// outliers before they inflate that deviation without bound.
	winsorLimit = 3
)

// An interval is empty if it is the zero value.
type interval struct{ low, high float64 }

func around(centre, radius float64) interval { return interval{centre - radius, centre + radius} }

// clip returns the nearest number to y in the interval, or y if that is empty.
func (i interval) clip(y float64) float64 {
	if i.low == i.high {
		return y
	}
	return min(max(y, i.low), i.high)
}

// constant returns the score of the best constant so far, for a regression.
func (s *sgd) constant() float64 {
	switch {
	case !s.Intercept || s.traits.Classes:
		return 0
	case s.traits.Link == loss.Log: // which must stay finite while every target is 0
		rate := cmp.Or(s.Mean, 1/float64(s.Rows+1))
		if s.Exposure > 0 {
			rate *= s.Weight / s.Exposure
		}
		return math.Log(rate)
	}
	return s.Mean
}

// base returns what the weights' scores are added to.
func (s *sgd) base() float64 {
	if s.batchWeight > 0 {
		return 0
	}
	return s.constant()
}

// noteTarget adds y to the totals, whose Weight includes this row's already.
func (s *sgd) noteTarget(y, rowWeight float64) {
	if s.traits.Classes {
		return
	}
	if s.HasOffset && s.traits.Link == loss.Log {
		s.Exposure += rowWeight * math.Exp(s.rowOffset)
	}
	variance := s.Spread / (s.Weight - rowWeight + tiny)
	robust := s.resistsOutliers()
	if robust {
		y = s.winsorise(y, math.Sqrt(variance))
	}
	deviation := y - s.Mean
	s.Mean += deviation * rowWeight / s.Weight
	if robust && y == 0 && s.Rows > dataset.FirstRows {
		// If most targets are 0, counting them would shrink the limits until every other
		// target looked like an outlier. So a 0 leaves the variance as it is.
		s.Spread += rowWeight * variance
	} else {
		s.Spread += rowWeight * deviation * (y - s.Mean)
	}
}

// unit returns the size of a score.
func (s *sgd) unit() float64 {
	switch {
	case s.traits.Classes:
		return 1
	case s.traits.Link == loss.Log:
		return logUnit
	case s.Intercept:
		return math.Sqrt(s.Spread / s.Weight)
	}
	return math.Sqrt(s.Spread/s.Weight + s.Mean*s.Mean)
}

// resistsOutliers reports whether the loss is for numbers and has a bounded slope. A wild
// target then barely moves the optimum, so it must not move the start or the steps either.
func (s *sgd) resistsOutliers() bool { return !s.traits.Classes && !math.IsInf(s.traits.MaxSlope, 1) }

// preview looks at the first rows before they are learned, to know their outliers from the start.
func (s *sgd) preview(first *block.Set) {
	if s.resistsOutliers() {
		median, scale := problem.RobustScale(first.LessOffsets())
		s.opening = around(median, winsorLimit*scale)
	}
}

// winsorise clips a target to within winsorLimit deviations of the centre. For the first
// rows those are their median and robust scale, and then the running mean and deviation.
func (s *sgd) winsorise(y, deviation float64) float64 {
	if s.Rows <= dataset.FirstRows {
		return s.opening.clip(y)
	}
	return around(s.Mean, winsorLimit*deviation).clip(y)
}
