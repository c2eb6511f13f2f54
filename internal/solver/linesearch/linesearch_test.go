package linesearch_test

import (
	"math"
	"testing"

	"github.com/descent/descent/internal/solver/linesearch"
)

// lineTo returns the line exp(t/best) − e·t/best, which is least at t = best.
func lineTo(best, longest float64) linesearch.Line {
	probe := func(step float64) linesearch.Probe {
		growth := math.Exp(step / best)
		return linesearch.Probe{Slope: (growth - math.E) / best, Curvature: growth / best / best}
	}
	return linesearch.Line{Probe: probe, Decrement: (math.E - 1) / best, Flatness: 0.1, Longest: longest, MostProbes: 60}
}

func TestFindsAMinimumAtAnyScale(t *testing.T) {
	for best := 1e-12; best < 1e12; best *= 3.7 {
		// The slope is a tenth of the first at 0.934 of the way.
		if step := lineTo(best, math.Inf(1)).Search(); !(0.93*best <= step && step <= best*(1+1e-12)) {
			t.Errorf("the step is %v, and the minimum at %v", step, best)
		}
	}
}

func TestStopsAtTheLongestStep(t *testing.T) {
	for _, longest := range []float64{0.25, 1, 30} {
		if step := lineTo(1000, longest).Search(); step != longest {
			t.Errorf("the step is %v, want %v", step, longest)
		}
	}
}

func TestStaysPutIfNothingIsLower(t *testing.T) {
	for _, slope := range []float64{1, math.NaN()} {
		line := lineTo(1, 1)
		line.Probe = func(float64) linesearch.Probe { return linesearch.Probe{Slope: slope} }
		if step := line.Search(); step != 0 {
			t.Errorf("with slope %v the step is %v", slope, step)
		}
	}
}
