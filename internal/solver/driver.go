package solver

import (
	"context"
	"errors"
	"math"
	"slices"
)

// Settings are the choices that do not change the optimum.
type Settings struct {
	// Tolerance bounds (objective − lower bound)/lower bound.
	Tolerance float64
	Seed      uint64
	Threads   int
	// Start, if not nil, is the solution of a nearby problem to start from.
	Start *Start
	// Resume, if not nil, is a State saved from a run with the same arguments.
	Resume *State
	// Observe, if not nil, is called after each epoch. It may save the state,
	// but not change or keep it.
	Observe func(Progress, *State)

	only string // the one method to use, for tests
}

// A Start is a point to start from.
type Start struct {
	Weights []float64
	// Alpha, if not nil, is the dual point that went with them, on the same rows.
	Alpha [][]float64
}

// Progress is where a run stands.
type Progress struct {
	Method string
	Passes float64
	// Gap is the relative duality gap: proven if Certified, else an estimate.
	Gap       float64
	Certified bool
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
	Methods  []string
	Passes   float64
}

// ErrSeparable says that an unpenalised loss falls for ever as the weights grow.
var ErrSeparable = errors.New("the classes are separable, so with no penalty no finite optimum exists")

// State is everything that a run carries from one epoch to the next. It can be
// saved with encoding/gob, and a run resumed from it ends with the same bytes.
type State struct {
	Weights []float64
	Alpha   perRow
	// Work counts the entries visited, and other arithmetic at a like rate.
	// Decisions rest on it and never on the clock.
	Work    float64
	Methods []string

	// Baseline is the objective at w = 0. Objective is the least certified,
	// which Best attains, and Bound the greatest.
	Baseline, Objective, Bound float64
	Best                       []float64
	// CheckedAt and CheckedGap are the work and the gap at the last check.
	CheckedAt, CheckedGap float64

	// Exactly one method is running.
	Ascent *AscentState
	Newton *NewtonState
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
	stationary, receding, separable bool
	// stuck means that rounding lets the method go no further.
	stuck bool
}

// A run is one call of Solve.
type run struct {
	*task
	*State
	tolerance float64 // what it aims for, which may be finer than it was asked
	seed      uint64
	warm      bool
	scores    perRow
}

// Solve minimises the problem until the gap is within the tolerance or no
// method can narrow it.
func Solve(ctx context.Context, p Problem, s Settings) (Result, error) {
	r := &run{State: s.Resume, tolerance: s.Tolerance, seed: s.Seed, warm: s.Start != nil}
	if r.State == nil {
		r.State = &State{}
	}
	r.task = newTask(ctx, p, s.Threads, &r.Work)
	r.scores = r.newPerRow(r.Scores)
	if s.Resume == nil {
		r.start(s.Start)
	}
	polishing := s.only == "" && r.isSmall()
	if polishing {
		r.tolerance = min(r.tolerance, 1e-11)
	}
	m := r.firstMethod(s.only)
	for {
		if !slices.Contains(r.Methods, m.name()) {
			r.Methods = append(r.Methods, m.name())
		}
		f := m.epoch()
		checking := f.check || f.stuck || polishing || r.Ascent != nil && r.checkOverdue()
		if checking {
			f.gap = r.check()
		}
		switch {
		case ctx.Err() != nil:
			return Result{}, context.Cause(ctx)
		case f.separable:
			return Result{}, ErrSeparable
		case checking && (f.stationary || f.stuck || r.within(r.tolerance)):
			return r.result(f, s.Tolerance)
		case checking && r.Ascent != nil && s.only == "" && r.ascentIsSlow(f.gap):
			m = newNewton(r)
		case checking:
			m.checked(r.scores, f.gap)
		}
		if checking {
			r.CheckedAt, r.CheckedGap = r.Work, f.gap
		}
		if s.Observe != nil {
			s.Observe(Progress{m.name(), r.Work / r.passCost(), f.gap / r.scale(r.Objective), checking}, r.State)
		}
	}
}

func (r *run) start(from *Start) {
	r.Weights, r.Alpha = r.newWeights(), r.newPerRow(r.Scores)
	r.Baseline = r.Loss.Value(1, 0)
	r.Objective, r.CheckedGap = r.Baseline, r.Baseline
	if r.L2 == 0 {
		r.Bound = math.Inf(-1)
	}
	if from == nil {
		return
	}
	copy(r.Weights, from.Weights)
	if !r.Intercept {
		clear(r.intercepts(r.Weights))
	}
	if from.Alpha != nil {
		r.each(func(at int, _ *part) { copy(r.Alpha[at], from.Alpha[at]) })
		return
	}
	r.score(r.scores, r.Weights)
	r.each(func(at int, p *part) {
		for i, score := range r.scores[at] {
			slope, _ := r.Loss.Derivatives(p.y[i], score)
			r.Alpha[at][i] = -slope
		}
	})
}

// check certifies the current point, keeps the best of each side, and returns
// the current point's own gap.
func (r *run) check() (gap float64) {
	objective, bound := r.certify(r.Weights, r.Alpha, r.scores, r.Ascent != nil)
	if bound > r.Bound {
		r.Bound = bound
	}
	if r.Ascent != nil { // it never gets stuck, so its earlier points are not worth their memory
		r.Objective = r.Baseline
	}
	if objective <= r.Objective {
		if r.Objective = objective; r.within(r.tolerance) {
			r.Best = r.Weights // the run is over, so they will not change
		} else if r.Ascent == nil {
			r.Best = append(r.Best[:0], r.Weights...)
		}
	}
	return objective - bound
}

// scale returns what a gap is measured against near a given objective. Where
// the optimum is about 0, a relative gap could never close; hence the floor.
func (r *run) scale(objective float64) float64 {
	const floor = 1e-8
	return max(objective, floor*r.Baseline)
}

// goal returns the gap to aim for near a given objective.
func (r *run) goal(objective float64) float64 { return r.tolerance * r.scale(objective) }

func (r *run) within(tolerance float64) bool {
	return r.Objective-r.Bound <= tolerance*r.scale(r.Bound)
}

func (r *run) result(last forecast, tolerance float64) (Result, error) {
	if r.Best == nil { // nothing beat w = 0
		r.Best = r.newWeights()
	}
	return Result{
		Start:     Start{Weights: r.Best, Alpha: r.Alpha},
		Objective: r.Objective,
		Bound:     min(r.Bound, r.Objective), // which rounding alone could cross
		Converged: last.stationary || r.within(tolerance),
		Receding:  last.receding,
		Methods:   r.Methods,
		Passes:    r.Work / r.passCost(),
	}, nil
}
