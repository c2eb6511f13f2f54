package solver

import (
	"math"

	"github.com/descent/descent/loss"
)

// smoothing stands in for a piecewise linear loss, which has no curvature for
// Newton's method to use. It rounds each kink into
//
//	max over a in [low, high] of  a·(at − p) − width/2·(a − centre)².
//
// Each time that problem is nearly solved, the centres move to the maximisers
// and the width shrinks. This is the augmented Lagrangian method; it reaches the
// optimum of the true loss while the width is still positive (Li, Sun and Toh 2018).
type smoothing struct {
	*task
	*SmoothingState
	kinks []perRow // for each kink of the loss, a kink for each row
}

// SmoothingState is the present rounding.
type SmoothingState struct {
	Centres          []perRow // for each kink of the loss
	Width, Narrowest float64
	Steps            int // at these centres
}

// A kink is its place, and the range of its dual values.
type kink [3]float64

func kinkOf(kinks []float64, i int) *kink { return (*kink)(kinks[3*i:]) }

func (k *kink) at() float64                    { return k[0] }
func (k *kink) value(residual float64) float64 { return max(residual*k[1], residual*k[2]) }
func (k *kink) clamp(a float64) float64        { return min(max(a, k[1]), k[2]) }

func newSmoothing(t *task, l loss.PiecewiseLinear, state *SmoothingState) *smoothing {
	s := &smoothing{task: t, SmoothingState: state, kinks: make([]perRow, l.Kinks())}
	for k := range s.kinks {
		s.kinks[k] = t.newPerRow(len(kink{}))
		t.each(func(at int, p *part) {
			for i, y := range p.y {
				own := kinkOf(s.kinks[k][at], i)
				own[0], own[1], own[2] = l.Kink(y, k)
			}
		})
	}
	return s
}

// recentre splits each row's dual value among its kinks, whose ranges meet only at 0.
func (s *smoothing) recentre(alpha perRow) {
	for k, kinks := range s.kinks {
		if k == len(s.Centres) {
			s.Centres = append(s.Centres, s.newPerRow(1))
		}
		s.each(func(at int, _ *part) {
			for i, a := range alpha[at] {
				s.Centres[k][at][i] = kinkOf(kinks[at], i).clamp(a)
			}
		})
	}
}

func (s *smoothing) differentiate(at, first int, scores, alpha, curvature, slope []float64) (value, gap float64) {
	p, steepness := &s.parts[at], 1/s.Width
	clear(alpha)
	for k, kinks := range s.kinks {
		kinks, centres := kinks[at], s.Centres[k][at][first:][:len(scores)]
		for i, score := range scores {
			kink, c := kinkOf(kinks, first+i), s.share(p, first+i)
			r := kink.at() - score
			free := centres[i] + r*steepness
			a, loss := kink.clamp(free), kink.value(r)
			if a == free {
				curvature[i] = c * steepness
			}
			alpha[i] += a
			slope[i] = -c * alpha[i]
			value += c * loss
			gap += c * (loss - a*r)
		}
	}
	return value, gap
}

func (s *smoothing) along(at int, scores, direction []float64, step float64) (slope, curvature float64) {
	p, steepness := &s.parts[at], 1/s.Width
	for k, kinks := range s.kinks {
		kinks, centres, scores := kinks[at], s.Centres[k][at][:len(direction)], scores[:len(direction)]
		for i, u := range direction {
			kink, cu := kinkOf(kinks, i), p.WeightOf(i)*u
			free := centres[i] + (kink.at()-scores[i]-step*u)*steepness
			a := kink.clamp(free)
			if slope -= cu * a; a == free {
				curvature += cu * u
			}
		}
	}
	return slope * s.perWeight, curvature * steepness * s.perWeight
}

// narrow starts the next smooth problem, the narrower if this one was easy.
func (s *smoothing) narrow(alpha perRow) {
	switch {
	case s.Steps <= 3:
		s.Width /= 4
	case s.Steps <= 8:
		s.Width /= 2
	default:
		s.Width /= 1.2
	}
	s.Width, s.Steps = max(s.Width, s.Narrowest), 0
	s.recentre(alpha)
}

// widen starts the next smooth problem far wider. A dual value is a score over
// the width, so a narrow one magnifies the scores' rounding; and once the
// centres are right, any width has the same optimum.
func (s *smoothing) widen(alpha perRow) {
	s.Width, s.Steps = min(100*s.Width, 1/s.curvature), 0
	s.recentre(alpha)
}

// brace lends curvature to rows outside their kinks' rounded parts. With a small
// penalty, directions that no rounded part constrains are nearly flat, so each
// step would stop at the first kink it met and learn of that one alone.
//
// After a step that was cut short, each row that lay just ahead gets the
// curvature of the parabola through its kink. That, and the curvature of a row
// that has left its kink, fades within a few steps. So this is damping in the
// manner of Levenberg and Marquardt, but only where needed, and blind to scale.
func (s *smoothing) brace(at int, scores, direction, curvature []float64, step float64) {
	fade, ahead := 0.1, 0.0
	if step < 0.5 {
		fade, ahead = 0.5, min(1, 30*step)-step
	}
	p, steepness := &s.parts[at], 1/s.Width
	for i, h := range curvature {
		if h == 0 && ahead == 0 {
			continue
		}
		outside, blocks := math.Inf(1), false // in widths, from the nearest kink
		for k, kinks := range s.kinks {
			kink := kinkOf(kinks[at], i)
			free := s.Centres[k][at][i] + (kink.at()-scores[i])*steepness
			a, then := kink.clamp(free), kink.clamp(free-ahead*direction[i]*steepness)
			outside, blocks = min(outside, math.Abs(a-free)), blocks || then != a
		}
		parabola := s.share(p, i) * steepness / (1 + outside)
		switch h *= fade; {
		case blocks:
			h = max(h, parabola)
		case h < parabola*min(0.2, max(1e-6, 0.05*outside*s.Width)):
			h = 0
		}
		curvature[i] = h
	}
}
