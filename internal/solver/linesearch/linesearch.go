// Package linesearch finds how far to go along a line on which a convex function falls.
//
// It goes by slopes because, near an optimum, values differ by less than their rounding.
// It is Newton's method for a zero of the slope, inside a bracket.
package linesearch

import (
	"math"
)

// A Probe is what a function is like at some step.
type Probe struct {
	Slope, Curvature float64
	// Lower says that the function is surely lower there than at the start. That is so
	// wherever the slope is not positive, but it may be known elsewhere too.
	Lower bool
}

// A Line is a function to search.
type Line struct {
	Probe func(step float64) Probe
	// Decrement is minus the slope at the start.
	Decrement float64
	// Flatness is the share of that slope at which the search may stop.
	Flatness float64
	// Longest limits the step, and MostProbes the search.
	Longest    float64
	MostProbes int
}

const (
	// Until the slope turns upwards, each step is longer than the last by a factor in this range.
	leastGrowth, mostGrowth = 1.2, 8
	// shrinkage shortens a step of which nothing is known but that it is far too long.
	shrinkage = 16
	// A bracket whose ends differ by more than the factor wide is halved on a logarithmic
	// scale. One whose ends differ by less than the share narrow is as good as a point.
	wide, narrow = 4, 1e-3
	// Newton's steps can creep along one side of the bracket, so every fourth is passed over.
	newtonSteps = 3
	// offTheEnds is the least share of the bracket that the secant must leave on either side.
	offTheEnds = 0.2
)

// An end is one side of a bracket.
type end struct{ step, slope float64 }

// Search returns a step, trying 1 first. It returns 0 if it finds none that lowers the function.
func (l Line) Search() float64 {
	low, high := end{0, -l.Decrement}, end{math.Inf(1), math.Inf(1)}
	step := min(1, l.Longest)
	for probes := 1; probes <= l.MostProbes && !math.IsNaN(step); probes++ {
		p := l.Probe(step)
		isFlat := math.Abs(p.Slope) <= l.Flatness*l.Decrement
		if isFlat && (p.Slope <= 0 || p.Lower) || step == l.Longest && p.Slope <= 0 {
			return step
		}
		if p.Slope < 0 {
			low = end{step, p.Slope}
		} else {
			high = end{step, p.Slope}
		}
		if high.step-low.step <= narrow*low.step {
			break
		}
		newton := step - p.Slope/p.Curvature
		switch {
		case math.IsInf(high.step, 1):
			step = min(max(newton, leastGrowth*step), mostGrowth*step, l.Longest)
		case low.step < newton && newton < high.step && probes%(newtonSteps+1) != 0:
			step = newton
		default:
			step = between(low, high)
		}
	}
	return low.step
}

// between returns a step well inside a bracket.
func between(low, high end) float64 {
	switch {
	case low.step == 0:
		return high.step / shrinkage
	case high.step > wide*low.step:
		return math.Sqrt(low.step * high.step)
	}
	secant := low.slope / (low.slope - high.slope)
	return low.step + (high.step-low.step)*min(max(secant, offTheEnds), 1-offTheEnds)
}
