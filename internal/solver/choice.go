package solver

import "math"

// This file chooses between dual ascent, whose epochs are cheap but many if the
// problem is badly conditioned, and Newton's method, whose cost is higher but
// hardly depends on conditioning. Costs are in entries visited.

// newtonCost estimates a whole solution by Newton's method.
func (t *task) newtonCost() float64 {
	steps, passesPerStep := 8.0, 6.0
	if t.Loss.Traits().Kinked() {
		steps = 30
	}
	if factor := t.factorCost(); t.canFactor() && factor < passesPerStep*t.passCost() {
		return steps * (t.passCost() + factor)
	}
	return steps * passesPerStep * t.passCost()
}

// isSmall reports whether the exact optimum is a few milliseconds away. There
// is then no reason to stop short of it.
func (t *task) isSmall() bool { return t.canFactor() && t.newtonCost() < 3e6 }

func (r *run) firstMethod(only string) method {
	switch {
	case r.Ascent != nil || only == "sdca":
		return newAscent(r)
	case r.Newton != nil || only == "newton" || r.L2 == 0 || r.isSmall():
		return newNewton(r)
	}
	// With more rows than features, ascent takes about this many epochs.
	stiffness := r.Loss.Traits().MaxCurvature * r.meanNorm / (r.L2 * float64(r.rows))
	if r.rows > 4*r.features && 5*(1+stiffness)*r.passCost() > r.newtonCost() {
		return newNewton(r)
	}
	return newAscent(r)
}

// checkOverdue reports whether so much work has gone by that the resting rows,
// and the choice of method, are worth another look.
func (r *run) checkOverdue() bool {
	return r.Work-r.CheckedAt > max(12*r.passCost(), r.Work/3)
}

// ascentIsSlow reports whether Newton's method is likely to finish sooner, if
// the gap goes on closing as it has since the last check.
func (r *run) ascentIsSlow(gap float64) bool {
	rate := math.Log(r.CheckedGap/gap) / (r.Work - r.CheckedAt)
	remaining := math.Log(gap/r.goal(r.Objective)) / rate
	newton := r.newtonCost()
	return math.IsNaN(gap) || r.Work > 2*newton || r.Work > newton/4 && !(rate > 0 && remaining < newton)
}
