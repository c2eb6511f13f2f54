package solver

import (
	"math"

	"github.com/descent/descent/loss"
)

// This file chooses between dual ascent, whose epochs are cheap but many if the
// problem is badly conditioned, and Newton's method, whose cost is higher but
// hardly depends on conditioning. Costs are in entries visited.

// ascentPenalty is how much longer ascent takes over an entry than a pass does,
// since it visits rows out of order and one at a time.
const ascentPenalty = 2

// newtonCost estimates a whole solution by Newton's method. The constants are
// typical counts on public data sets.
func (t *task) newtonCost() float64 {
	steps, iterations := 8.0, 12.0
	if t.kinked() {
		steps, iterations = 14, 70
	}
	perStep := iterations * t.passCost()
	if t.canFactor() {
		perStep = min(perStep, t.passCost()+t.factorCost())
	}
	return steps * perStep
}

// isSmall reports whether the exact optimum is a few milliseconds away. There
// is then no reason to stop short of it.
func (t *task) isSmall() bool { return t.canFactor() && t.newtonCost() < 3e6 }

func (r *run) firstMethod() (method, error) {
	if r.Plan != nil {
		return newGradient(r)
	}
	start, vectors := func() method { return newAscent(r) }, ascentVectors
	// With more rows than features, ascent takes about this many epochs.
	epochs := 5 * (1 + r.curvature*r.meanNorm/(r.L2*float64(r.rows)))
	switch {
	case r.Ascent != nil || r.only == "sdca":
	case r.WorkingSet != nil || r.only == "working set" || r.only == "" && r.suitsWorkingSets():
		start, vectors = func() method { return newWorkingSet(r) }, ascentVectors+1
	case r.Newton != nil || r.only == "newton" || r.L2 == 0 || r.L1 > 0 || r.features == 0 || r.isSmall(),
		r.fitsNewton && r.rows > 4*r.features && ascentPenalty*epochs*r.passCost() > r.newtonCost():
		start, vectors = func() method { return newNewton(r) }, newtonVectors
	}
	if err := r.afford(vectors); err != nil {
		return nil, err
	}
	return start(), nil
}

// suitsWorkingSets reports whether most features are likely to end at 0, and
// worth leaving out.
func (t *task) suitsWorkingSets() bool { return t.L1 > 0 && t.features > 2*firstWorkingSet }

// checkOverdue reports whether so much work has gone by that the resting rows,
// and the choice of method, are worth another look.
func (r *run) checkOverdue() bool {
	return r.Work-r.CheckedAt > max(12*r.passCost(), r.Work/3)
}

// ascentIsSlow reports whether Newton's method is likely to finish sooner, if
// the gap goes on closing as it has since the last check. If that method does
// not fit in memory, it is worth asking for more only if it is far sooner.
func (r *run) ascentIsSlow(gap float64) bool {
	rate := math.Log(r.CheckedGap/gap) / (r.Work - r.CheckedAt)
	remaining := math.Log(gap/r.goal(r.Objective)) / rate
	newton := r.newtonCost() / ascentPenalty
	if !r.fitsNewton {
		newton *= 30
	}
	return math.IsNaN(gap) || r.Work > 2*newton || r.Work > newton/4 && !(rate > 0 && remaining < newton)
}

func (t *task) kinked() bool {
	_, kinked := t.Loss.(loss.PiecewiseLinear)
	return kinked
}
