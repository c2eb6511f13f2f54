package fitting

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/penalty"
	"github.com/descent/descent/internal/solver"
	"github.com/descent/descent/spec"
)

// A Grid is the penalties of a path, which are glmnet's: they fall by equal ratios from the least that keeps every weight at 0.
type Grid struct {
	first, ratio float64
	// L1Ratio is the share of each that is λ₁. The rest is added to λ.
	L1Ratio float64
}

const (
	// A path ends at this share of its first penalty: the first if there are fewer rows than features.
	wideEnd, tallEnd = 1e-2, 1e-4
	// With less than leastL1Ratio no penalty gives zeros, so a path starts where that one's would.
	leastL1Ratio = 1e-3
)

// ErrNothingToPenalise says that every penalty has the same model.
var ErrNothingToPenalise = errors.New("no feature bears on the target, so there is no penalty to choose")

// Grid returns the job's, for some share of L1.
func (j *Job) Grid(ctx context.Context, l1Ratio float64) (Grid, error) {
	_, l1Max, err := j.LambdaMax(ctx)
	end := tallEnd
	if j.Rows.Rows() < j.Rows.Schema().Len() {
		end = wideEnd
	}
	if err == nil && !(l1Max > 0 && l1Max < math.Inf(1)) {
		err = ErrNothingToPenalise
	}
	return Grid{l1Max / max(l1Ratio, leastL1Ratio), math.Pow(end, 1.0/(spec.PathLength-1)), l1Ratio}, err
}

// At returns the kth penalty. They go on beyond the path's end.
func (g Grid) At(k int) float64 { return g.first * math.Pow(g.ratio, float64(k)) }

// PerDecade returns how many penalties there are to a factor of ten.
func (g Grid) PerDecade() float64 { return -1 / math.Log10(g.ratio) }

// CheckL1Ratio refuses a share that is none, or that conflicts with a penalty that is named.
func CheckL1Ratio(ratio *float64, named spec.Penalty) error {
	switch {
	case ratio == nil:
	case !(0 <= *ratio && *ratio <= 1):
		return option.Invalid("%s must be from 0 to 1", option.Name("L1Ratio"))
	case named.Named && *ratio < 1:
		return option.Invalid("%s shares the penalty between L1 and L2, so neither can also be named", option.Name("L1Ratio"))
	}
	return nil
}

// SetPenalty gives the problem a share of λ as λ₁, and the rest as its L2 penalty, unless that was named.
func (j *Job) SetPenalty(lambda, l1Ratio float64) {
	if j.Problem.L1 = l1Ratio * lambda; !j.Options.Penalty.Named {
		j.Problem.L2 = (1 - l1Ratio) * lambda
	}
}

// A tracer fits a job along a grid.
type tracer struct {
	*Job
	grid   Grid
	models []*model.Model
	bytes  int64
	// few, if not nil, is the job on rows that have the moments of its own.
	few     *Job
	moments solver.Moments
	report  func(spec.Progress)
}

// Trace returns the certified model at each penalty of a path, without its zeros.
func (j *Job) Trace(ctx context.Context, g Grid) (_ []*model.Model, err error) {
	t := &tracer{Job: j, grid: g, report: j.Options.Progress}
	j.Options.Progress = nil
	if j.SetPenalty(g.At(0), g.L1Ratio); g.L1Ratio >= leastL1Ratio {
		if j.Options.Initial, err = j.constantModel(ctx); err != nil {
			return nil, err
		}
	}
	j.followProvenPaths()
	if j.SuitsMoments() && len(j.Problem.Factors) == 0 {
		sums := j.MomentsOf(ctx, j.Rows, j.Problem.StartingIntercepts()[0])
		t.few, t.moments = new(*j), sums.means(j.Rows)
		t.few.FitTo(j.StandIns(sums.Spread()))
		t.few.followProvenPaths()
	}
	if j.Subproblems() == 1 && j.tails == nil && j.Options.Initial != nil && solver.SuitsScreening(j.subproblem(0)) {
		err = t.screen(ctx)
	} else {
		err = t.stride(ctx)
	}
	return t.models, err
}

// penaltyAt moves the problem to a place on the grid.
func (t *tracer) penaltyAt(k int) penalty.Penalty {
	t.SetPenalty(t.grid.At(k), t.grid.L1Ratio)
	return t.subproblem(0).Penalty
}

func (t *tracer) screen(ctx context.Context) error {
	var penalties []penalty.Penalty
	for k := range spec.PathLength {
		penalties = append(penalties, t.penaltyAt(k))
	}
	all, err := solver.Screen(ctx, t.subproblem(0), penalties, t.settings(0, parallel.Threads(t.Options.Threads), t.Options.Initial))
	for k := 0; k < len(all) && err == nil; k++ {
		err = t.keep(ctx, all[k:k+1])
	}
	return err
}

// stride fits some of the penalties, and interpolates between those as far as that can be proven.
func (t *tracer) stride(ctx context.Context) error {
	last, err := t.solveAt(ctx, 0)
	if err != nil {
		return err
	}
	for from, steps := 0, 1; ; {
		if err := t.keep(ctx, last); err != nil || from == spec.PathLength-1 {
			return err
		}
		to := min(from+steps, spec.PathLength-1)
		next, err := t.solveAt(ctx, to)
		for k := from + 1; k < to && err == nil; k++ {
			err = t.keep(ctx, t.between(last, next, from, to, t.grid.At(k)))
		}
		if err != nil {
			return err
		}
		steps = t.nextSteps(last, next, from, to)
		last, from = next, to
	}
}

// nextSteps returns how far to go after a stride. What interpolating adds to the gap grows with the square of that.
func (t *tracer) nextSteps(a, b []result, from, to int) int {
	// Interpolating may take a share of the tolerance. Strides stay short enough to show when each weight enters.
	const interpolatedShare, mostSteps = 0.6, 8
	added := 0.0
	for k, middle := range t.between(a, b, from, to, (t.grid.At(from)+t.grid.At(to))/2) {
		if middle.Double || t.few != nil { // such fits are too quick or too delicate
			return 1
		}
		added = max(added, middle.RelativeGap()-(a[k].RelativeGap()+b[k].RelativeGap())/2)
	}
	if steps := float64(to-from) * math.Sqrt(interpolatedShare*t.Options.Tolerance/added); steps >= 1 {
		return int(min(steps, float64(2*(to-from)), mostSteps))
	}
	return 1
}

func (t *tracer) between(a, b []result, from, to int, lambda float64) (results []result) {
	ofA, ofB, share := t.penaltyAt(from), t.penaltyAt(to), (t.grid.At(from)-lambda)/(t.grid.At(from)-t.grid.At(to))
	t.SetPenalty(lambda, t.grid.L1Ratio)
	p := t.subproblem(0)
	for k := range a {
		results = append(results, solver.Between(a[k], b[k], ofA, ofB, p.Penalty, share, t.Options.Tolerance, p.Loss.Scores()))
	}
	return results
}

// solveAt solves to half the tolerance, which leaves room to interpolate. It goes to the rows only where their moments prove too little.
func (t *tracer) solveAt(ctx context.Context, k int) (results []result, err error) {
	g, tolerance := t.penaltyAt(k), t.Options.Tolerance
	defer func() { t.Options.Initial, t.Options.Tolerance = nil, tolerance }()
	if t.Options.Tolerance /= 2; t.few != nil {
		t.few.Options = t.Options
		if results, err = t.few.solveAll(ctx); err != nil {
			return nil, err
		}
		if t.moments.Certify(&results[0], g, t.Problem.Intercept, tolerance); results[0].Converged {
			return results, nil
		}
	}
	results, err = t.solveAll(ctx)
	for k := range results {
		results[k].Converged = results[k].Converged || results[k].RelativeGap() <= tolerance
	}
	return results, err
}

// keep adds the next penalty's model. It fits that afresh if the results are not proven.
func (t *tracer) keep(ctx context.Context, results []result) (err error) {
	k := len(t.models)
	if slices.ContainsFunc(results, func(r result) bool { return !r.Converged }) {
		if results, err = t.solveAt(ctx, k); err != nil {
			return err
		}
	}
	t.penaltyAt(k)
	m := t.modelOf(results).WithoutZeros(false)
	if t.models = append(t.models, m); t.report != nil {
		t.report(spec.Progress{Problems: 1, Solver: m.Fit.Solver, Passes: m.Fit.Passes, Gap: math.NaN(), Done: float64(k+1) / spec.PathLength})
	}
	const bytesPerWeight = 12 // with its index
	bytes, store := bytesPerWeight*int64(len(m.Weights)), t.Rows.Home().Store
	if t.bytes += bytes; t.bytes > store.Room() {
		return store.Afford("the path's weights", t.bytes+int64(spec.PathLength-k)*bytes)
	}
	return nil
}

// constantModel returns the model in which only the free weights are not 0.
func (j *Job) constantModel(ctx context.Context) (*model.Model, error) {
	const tolerance = 1e-12 // so that its slopes are those of λmax
	results := make([]result, j.Subproblems())
	for k := range results {
		var err error
		if results[k], err = solver.Constant(ctx, j.subproblem(k), solver.Settings{Tolerance: tolerance, Threads: parallel.Threads(j.Options.Threads)}); err != nil {
			return nil, j.explain(ctx, k, err)
		}
	}
	return Assemble(j.Problem, j.Rows.Schema(), results), nil
}

func (j *Job) followProvenPaths() {
	j.FollowPaths()
	for k := range j.paths {
		j.paths[k].Proves = true
	}
}
