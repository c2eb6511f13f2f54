package solver

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/descent/descent/internal/base/spill"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/loss"
)

// Settings are the choices that do not change the optimum.
type Settings struct {
	// Tolerance bounds (objective − lower bound)/lower bound.
	Tolerance float64
	Seed      uint64
	Threads   int
	// Plan, if not nil, asks for a set number of gradient steps in place of
	// whichever methods reach the tolerance soonest.
	Plan *Plan
	// Start, if not nil, is the solution of a nearby problem to start from.
	Start *Start
	// Resume, if not nil, has what Progress.Save wrote in a run with the same arguments.
	Resume *bufio.Reader
	// Observe, if not nil, is called after each epoch. An error from it ends the run.
	Observe func(Progress) error

	only string // the one method to use, for tests
	// subproblem marks a run inside another's epoch, which has chosen the precision.
	subproblem, double bool
}

// A Start is a point to start from.
type Start struct {
	Weights []float64
	// Alpha, if not nil, is the dual point that went with them, on the same rows.
	Alpha [][]float64

	space *spill.Space // which Alpha may be in
}

// Progress is where a run stands.
type Progress struct {
	Method string
	Passes float64
	// Gap is the relative duality gap: proven if Certified, else an estimate.
	// Under a Plan it is NaN, and Done is the share of the steps taken.
	Gap       float64
	Certified bool
	Done      float64
	// Guarantee, under a Plan, bounds the present excess. It is +Inf if nothing does.
	Guarantee float64
	// Objective computes the present objective, in a pass that is not counted.
	Objective func() float64
	// Save writes the state. It is nil after the last epoch.
	Save func(io.Writer) error
}

// A Result is the end of a run.
type Result struct {
	Start
	// Objective is P at Weights. Bound is at most the optimum, or −Inf.
	Objective, Bound float64
	Converged        bool
	// Receding is set if, with no penalty, some weights could grow for ever and
	// go on lowering the objective, though by less than the tolerance.
	Receding bool
	// Double is set if the weights need the rows in double precision.
	Double bool
	// Collinear lists the features to blame, if any, for a run that did not converge.
	Collinear []int
	Methods   []string
	Passes    float64
	History   model.History
	// Support counts the dual values inside their range, and at its end.
	Support model.SupportVectors
	// Run is set under a Plan.
	Run *model.Run
}

// ErrSeparable says that an unpenalised loss falls for ever as the weights grow.
var ErrSeparable = errors.New("the classes are separable, so with no penalty no finite optimum exists")

// State is everything that a run carries from one epoch to the next. A run that
// is resumed from it ends with the same bytes.
type State struct {
	Weights []float64
	Alpha   perRow
	// Work counts the entries visited, and other arithmetic at a like rate.
	// Decisions rest on it and never on the clock.
	Work    float64
	Methods []string
	History model.History

	// Objective is the least certified, which Best attains, and Bound the greatest.
	Objective, Bound float64
	Best             []float64
	// Slack is how far rounding may have lowered Objective.
	Slack float64
	// Double is set once the run has moved to double precision.
	Double bool
	// CheckedAt and CheckedGap are the work and the gap at the last check.
	CheckedAt, CheckedGap float64

	// Exactly one method is running.
	Ascent     *AscentState
	Newton     *NewtonState
	WorkingSet *WorkingSetState
	Gradient   *GradientState
}

// A method improves State.Weights and State.Alpha.
type method interface {
	name() string
	epoch() forecast
	// checked tells it that the gap is still too wide, and the exact scores.
	checked(scores perRow, gap float64)
}

// A forecast is what a method thinks of its own progress. It decides only when
// a certificate is worth its pass.
type forecast struct {
	gap   float64
	check bool
	// stationary and receding concern a problem with no penalty.
	stationary, receding bool
	// ended means that the method can go no further.
	ended bool
	err   error
}

// A run is one call of Solve.
type run struct {
	*task
	*State
	Settings
	aim    float64 // the tolerance, or a finer one
	warm   bool
	scores perRow
}

// Solve minimises the problem until the gap is within the tolerance or no
// method can narrow it.
func Solve(ctx context.Context, p Problem, s Settings) (Result, error) {
	c := centre(p, s)
	s = c.settings(s)
	d := decorrelate(ctx, c, s)
	if d.rounds != nil {
		s.Start = nil
	}
	result, err := newRun(ctx, d.Problem, s).solve()
	if err != nil {
		return result, err
	}
	d.restore(result.Weights)
	stored := c.restore(&result)
	if d.rounds != nil || stored.moved {
		result.Double = result.Double || p.Data.IsRounded()
		recheck(ctx, c, s, stored.weights, &result)
	}
	return result, context.Cause(ctx)
}

// recheck values a result afresh at the weights that it has ended up with, since
// changing variables rounds them.
func recheck(ctx context.Context, c centred, s Settings, w []float64, result *Result) {
	t := newTask(ctx, c.Problem, s.Threads, new(float64))
	defer t.space.Free()
	t.useDouble()
	scores := t.newPerRow(t.Scores)
	t.score(scores, w)
	objective := t.meanLoss(scores) + t.penalty(w)
	slack, _ := t.tightRounding(w, t.newPerRow(t.Scores), scores, unchanged, false)
	floor := result.Bound
	if !t.isPenalised() {
		floor = result.Objective
	}
	result.Objective, result.Bound = objective, min(result.Bound, objective)
	if result.Converged = result.Converged && objective+slack-floor <= s.Tolerance*t.scale(floor); result.Converged {
		return
	}
	if result.Collinear = collinearFeatures(t.gram(), t.Intercept); result.Collinear == nil {
		result.Collinear = c.features()
	}
}

func newRun(ctx context.Context, p Problem, s Settings) *run {
	r := &run{State: &State{}, Settings: s, aim: s.Tolerance, warm: s.Start != nil}
	r.task = newTask(ctx, p, s.Threads, &r.Work)
	r.scores = r.newPerRow(r.Scores)
	if s.Resume == nil {
		r.start()
	}
	return r
}

func (r *run) solve() (Result, error) {
	if r.Resume != nil {
		if err := r.load(r.Resume); err != nil {
			return Result{}, err
		}
	}
	polishing := r.only == "" && r.Plan == nil && r.isSmall()
	if polishing {
		r.aim = min(r.aim, 1e-11)
	}
	if r.Double = r.Double || polishing || r.Settings.double; r.Double {
		r.useDouble()
	}
	m, err := r.firstMethod()
	for err == nil {
		if !slices.Contains(r.Methods, m.name()) {
			r.Methods = append(r.Methods, m.name())
		}
		f := m.epoch()
		var c certificate
		if f.check = f.check || f.ended || polishing; f.check && f.err == nil {
			c = r.check()
			f.gap = c.storedGap
		}
		if r.Plan == nil {
			r.History.Add(r.Work/r.passCost(), f.gap/r.scale(r.baseline))
		}
		switch {
		case r.ctx.Err() != nil:
			return Result{}, context.Cause(r.ctx)
		case f.err != nil || r.store.Err() != nil:
			return Result{Passes: r.Work / r.passCost()}, cmp.Or(r.store.Err(), f.err)
		case f.check && r.needsDouble(c, f):
			r.restartInDouble()
			if m, err = r.firstMethod(); err != nil {
				return Result{}, err
			}
			f.gap = r.CheckedGap
		case f.check && (f.stationary || f.ended || r.within(r.aim)):
			if err := r.report(m, f, nil); err != nil {
				return Result{}, err
			}
			return r.result(m, f)
		case f.check && r.Ascent != nil && r.only == "" && r.ascentIsSlow(f.gap):
			if err := r.afford(newtonVectors); err != nil {
				return Result{}, err
			}
			m = newNewton(r)
		case f.check:
			m.checked(r.scores, f.gap)
		}
		if f.check {
			r.CheckedAt, r.CheckedGap = r.Work, f.gap
		}
		err = r.report(m, f, r.save)
	}
	return Result{}, err
}

func (r *run) report(m method, f forecast, save func(io.Writer) error) error {
	if r.Observe == nil {
		return nil
	}
	p := Progress{
		Method: m.name(), Passes: r.Work / r.passCost(),
		Gap: f.gap / r.scale(r.Objective), Certified: f.check, Guarantee: math.Inf(1), Save: save,
	}
	steps, planned := m.(*gradient)
	if planned {
		p.Passes, p.Gap, p.Certified = steps.passes(), math.NaN(), false
		p.Done, p.Guarantee = steps.progress()
	}
	p.Objective = func() float64 {
		defer func(work float64) { r.Work = work }(r.Work)
		if planned {
			steps.publish()
		}
		r.score(r.scores, r.Weights)
		return r.meanLoss(r.scores) + r.penalty(r.Weights)
	}
	return r.Observe(p)
}

func (r *run) start() {
	r.Weights, r.Alpha = r.startingWeights(), r.newPerRow(r.Scores)
	r.Objective, r.Bound, r.CheckedGap = r.baseline, r.least, r.baseline-r.least
	if !r.isPenalised() {
		r.Bound = math.Inf(-1)
	}
	if r.Start == nil {
		return
	}
	copy(r.Weights, r.Start.Weights)
	if !r.Intercept {
		clear(r.intercepts(r.Weights))
	}
	if r.Scores > 1 && r.isPenalised() {
		r.levelWeights(r.Weights)
	}
	if r.Start.Alpha != nil {
		r.each(func(at int, _ *part) { copy(r.Alpha[at], r.Start.Alpha[at]) })
		return
	}
	r.score(r.scores, r.Weights)
	r.setAlpha(r.Alpha, r.scores)
}

// check certifies the current point, and keeps the best of each side.
func (r *run) check() certificate {
	c := r.certify(r.Weights, r.Alpha, r.scores, r.aim)
	if r.subproblem {
		c.slack, c.bound = 0, c.objective-c.storedGap
	}
	if c.bound > r.Bound {
		r.Bound = c.bound
	}
	switch {
	case r.Gradient != nil: // its result is the one asked for, good or bad
		r.Objective, r.Slack, r.Best = c.objective, c.slack, r.Weights
	case r.Ascent != nil: // it never gets stuck, so its earlier points are not worth their memory
		r.Objective, r.Slack = min(c.objective, r.baseline), c.slack
		if c.objective <= r.baseline && r.within(r.aim) {
			r.Best = r.Weights
		}
	case c.objective <= r.Objective || c.objective+c.slack <= r.Objective+r.Slack:
		r.Objective, r.Slack, r.Best = c.objective, c.slack, append(r.Best[:0], r.Weights...)
	}
	return c
}

// needsDouble reports whether the run has done what it can with the rows in float32,
// and rounding stands in the way of its goal.
func (r *run) needsDouble(c certificate, f forecast) bool {
	goal := r.goal(c.objective)
	switch {
	case r.Double || r.Plan != nil || r.subproblem:
		return false
	case r.isPenalised():
		return !r.within(r.aim) && (f.ended || c.storedGap <= goal && c.roundingCost() > goal/2)
	}
	return f.ended || f.stationary && c.slack > goal/2
}

// restartInDouble goes on from the present point with the rows as they were read.
func (r *run) restartInDouble() {
	r.useDouble()
	r.Ascent, r.Newton, r.WorkingSet = nil, nil, nil
	r.Double, r.warm = true, true
	r.Objective, r.Slack, r.Best = r.baseline, 0, nil
	r.CheckedGap = r.baseline - r.least
	r.score(r.scores, r.Weights)
	if !(r.meanLoss(r.scores)+r.penalty(r.Weights) < r.baseline) {
		r.Weights = r.startingWeights()
	}
}

// goal returns the gap to aim for near a given objective.
func (r *run) goal(objective float64) float64 { return r.aim * r.scale(objective) }

func (r *run) within(tolerance float64) bool {
	return r.Objective+r.Slack-r.Bound <= tolerance*r.scale(r.Bound)
}

func (r *run) result(m method, last forecast) (Result, error) {
	if r.Best == nil { // nothing beat the start
		r.Best = r.startingWeights()
	}
	result := Result{
		Start:     Start{r.Best, r.Alpha, r.space},
		Objective: r.Objective,
		Bound:     min(r.Bound, r.Objective), // which rounding alone could cross
		Double:    r.Double,
		Converged: last.stationary && r.Slack <= r.Tolerance*r.scale(r.Objective) || r.within(r.Tolerance),
		Receding:  last.receding,
		Methods:   r.Methods,
		History:   r.History,
		Passes:    r.Work / r.passCost(),
	}
	for k := range r.History { // it was measured against the start
		r.History[k][1] = float32(min(1e30, float64(r.History[k][1])*r.scale(r.baseline)/r.scale(r.Objective)))
	}
	if r.Loss == (loss.Hinge{}) {
		result.Support = r.countSupport()
	}
	if steps, planned := m.(*gradient); planned {
		return steps.finish(result)
	}
	if !result.Converged && !r.subproblem {
		result.Collinear = collinearFeatures(r.gram(), r.Intercept)
	}
	if math.IsNaN(r.Objective) || math.IsInf(r.Objective, 0) {
		return Result{}, errors.New("the loss is too large to compute; rescale the target")
	}
	return result, nil
}
