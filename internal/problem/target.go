package problem

import (
	"cmp"
	"errors"
	"math"
)

// A target is a source as a [loss.Target]. It computes each figure when a loss first
// asks for it, since the scale takes many passes over the labels, and the share a fit.
type target struct {
	Source
	median, scale, noiseShare float64
	// err is set if a figure could not be had. The figure is then given as 1.
	err error
}

// rowCount returns the number of rows that the rows stand for.
func (t *target) rowCount() float64 {
	if t.Rows == nil {
		return float64(t.Labels.Rows)
	}
	return t.Rows.TotalFrequency()
}

func (t *target) Mean() float64 { return t.Labels.Sum / t.Labels.Weight }

func (t *target) Scale() float64 {
	if t.Rows == nil {
		t.err = errors.New("this loss takes its defaults from the target's median deviation, which needs all the rows on one machine")
		return 1
	}
	if t.scale == 0 {
		t.median, t.scale = RobustScale(t.Rows.LessOffsets())
		t.scale = cmp.Or(t.scale, math.Abs(t.Mean()), 1) // a constant target has no spread
	}
	return t.scale
}

func (t *target) NoiseShare() float64 {
	if t.Pilot == nil || t.err != nil {
		return 1
	}
	if t.noiseShare == 0 {
		scale := t.Scale()
		t.noiseShare, t.err = t.Pilot(t.median, scale)
	}
	return cmp.Or(t.noiseShare, 1)
}
