package newton

import (
	"math"

	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/solver/datafit"
	"github.com/descent/descent/internal/solver/method"
	"github.com/descent/descent/internal/solver/persist"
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
	x *matrix.Matrix
	// There is an array of each of these for each kink of the loss.
	kinks, centres []matrix.PerRow
	widest         float64
	state          struct {
		Width float64
		Steps int // at these centres
	}
}

const (
	// A smooth problem is solved once what it has left to give is under solvedShare of the rows'
	// gap. No other follows if that gap is under rowGapShare of the goal.
	solvedShare, rowGapShare = 0.25, 0.7

	// The fewer steps a smooth problem took, the more the width is divided by for the next.
	easySteps, easyNarrowing   = 3, 4
	usualSteps, usualNarrowing = 8, 2
	hardNarrowing              = 1.2
	// A warm start begins at a width that is divided by warmNarrowing, since a wide one would lead it away from the optimum.
	warmNarrowing = 16
	// narrowest is a share of the first width. Below it the scores' rounding spoils the dual values.
	narrowest = 1e-9
	// widening multiplies the width if that has happened all the same. Once the centres are
	// right, any width has the same optimum.
	widening = 100
)

// A kink is one row's: its place, and the least and the greatest of its dual values.
type kink [3]float64

func kinkOf(kinks []float64, i int) *kink { return (*kink)(kinks[len(kink{})*i:]) }

func (k *kink) at() float64                    { return k[0] }
func (k *kink) value(residual float64) float64 { return max(residual*k[1], residual*k[2]) }
func (k *kink) clamp(a float64) float64        { return min(max(a, k[1]), k[2]) }

func newSmoothing(setup method.Setup, l loss.PiecewiseLinear) *smoothing {
	s := &smoothing{x: setup.X, widest: 1 / setup.Curvature}
	if s.state.Width = s.widest; setup.Warm && !setup.Rough {
		s.state.Width /= warmNarrowing
	}
	for k := range l.Kinks() {
		kinks := s.x.NewPerRow(len(kink{}))
		s.x.Each(func(at int, p *matrix.Part) {
			for i, y := range p.Y {
				own := kinkOf(kinks[at], i)
				own[0], own[1], own[2] = l.Kink(y, k)
			}
		})
		s.kinks = append(s.kinks, kinks)
		s.centres = append(s.centres, s.x.NewPerRow(1))
	}
	s.recentre(setup.Alpha)
	return s
}

func (s *smoothing) persist(c *persist.Codec) {
	persist.Value(c, &s.state)
	for _, centres := range s.centres {
		persist.Rows(c, s.x, centres)
	}
}

// recentre splits each row's dual value among its kinks, whose ranges meet only at 0.
func (s *smoothing) recentre(alpha matrix.PerRow) {
	for k, kinks := range s.kinks {
		s.x.Each(func(at int, _ *matrix.Part) {
			for i, a := range alpha[at] {
				s.centres[k][at][i] = kinkOf(kinks[at], i).clamp(a)
			}
		})
	}
}

// differentiate leaves a row outside its kinks the curvature that moved gave it.
func (s *smoothing) differentiate(b matrix.Batch, scores []float64, out datafit.Derivatives) (value, gap float64) {
	first, steepness := int(b.Rows[0]), 1/s.state.Width
	clear(out.Alpha)
	for k := range s.kinks {
		kinks, centres := s.kinks[k][b.At], b.Of(s.centres[k])
		for i, score := range scores {
			own, share := kinkOf(kinks, first+i), b.Share(first+i)
			residual := own.at() - score
			unclamped := centres[i] + residual*steepness
			a := own.clamp(unclamped)
			if a == unclamped {
				out.Curvature[i] = share * steepness
			}
			out.Alpha[i] += a
			out.Slope[i] = -share * out.Alpha[i]
			value += share * own.value(residual)
			gap += share * (own.value(residual) - a*residual)
		}
	}
	return value, gap
}

func (s *smoothing) along(at int, rows datafit.Rows, scores, direction []float64, step float64) (slope, curvature float64) {
	steepness := 1 / s.state.Width
	for k := range s.kinks {
		kinks, centres := s.kinks[k][at], s.centres[k][at]
		for i, u := range direction {
			own, weighted := kinkOf(kinks, i), rows.Share(i)*u
			unclamped := centres[i] + (own.at()-scores[i]-step*u)*steepness
			a := own.clamp(unclamped)
			slope -= weighted * a
			if a == unclamped {
				curvature += weighted * u
			}
		}
	}
	return slope, curvature * steepness
}

func (s *smoothing) isSolved(remaining, rowGap, goal float64) bool {
	return remaining <= solvedShare*rowGap && rowGap > rowGapShare*goal
}

func (s *smoothing) revise(alpha matrix.PerRow, solved, stalled bool) bool {
	s.state.Steps++
	switch {
	case solved:
		s.state.Width = max(s.state.Width/narrowing(s.state.Steps), narrowest*s.widest)
	case stalled:
		s.state.Width = min(widening*s.state.Width, s.widest)
	default:
		return false
	}
	s.state.Steps = 0
	s.recentre(alpha)
	return true
}

func narrowing(steps int) float64 {
	switch {
	case steps <= easySteps:
		return easyNarrowing
	case steps <= usualSteps:
		return usualNarrowing
	}
	return hardNarrowing
}

// These were tuned on badly conditioned SVMs, for the fewest passes.
const (
	// A step under shortStep was cut short. Rows that a step lookahead times as long would have met lie just ahead.
	shortStep, lookahead = 0.5, 30
	// Lent curvature is multiplied by one of these after each step.
	fadeAfterShortStep, fadeAfterFullStep = 0.5, 0.1
	// It is dropped below a share of the row's parabola, which grows at this rate with the
	// distance from the kink, between two limits.
	dropRate, leastDropped, mostDropped = 0.05, 1e-6, 0.2
)

// moved lends curvature to rows outside their kinks' rounded parts. With a small
// penalty, directions that no rounded part constrains are nearly flat, so each
// step would stop at the first kink it met and learn of that one alone.
//
// After a step that was cut short, each row that lay just ahead gets the
// curvature of the parabola through its kink. That, and the curvature of a row
// that has left its kink, fades within a few steps. So this is damping in the
// manner of Levenberg and Marquardt, but only where needed, and blind to scale.
func (s *smoothing) moved(at int, rows datafit.Rows, scores, direction, curvature []float64, step float64) {
	fade, ahead := fadeAfterFullStep, 0.0
	if step < shortStep {
		fade, ahead = fadeAfterShortStep, min(1, lookahead*step)-step
	}
	steepness := 1 / s.state.Width
	for i, h := range curvature {
		if h == 0 && ahead == 0 {
			continue
		}
		widthsAway, isAhead := math.Inf(1), false // from the nearest kink
		for k := range s.kinks {
			own := kinkOf(s.kinks[k][at], i)
			unclamped := s.centres[k][at][i] + (own.at()-scores[i])*steepness
			a := own.clamp(unclamped)
			widthsAway = min(widthsAway, math.Abs(a-unclamped))
			isAhead = isAhead || own.clamp(unclamped-ahead*direction[i]*steepness) != a
		}
		parabola := rows.Share(i) * steepness / (1 + widthsAway)
		h *= fade
		if isAhead {
			h = max(h, parabola)
		} else if h < parabola*min(mostDropped, max(leastDropped, dropRate*widthsAway*s.state.Width)) {
			h = 0
		}
		curvature[i] = h
	}
}
