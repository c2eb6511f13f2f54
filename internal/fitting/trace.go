package fitting

import (
	"context"
	"errors"
	"math"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/model"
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

// Trace returns the certified model at each penalty of a path, without its zeros.
func (j *Job) Trace(ctx context.Context, g Grid) (models []*model.Model, err error) {
	if j.SetPenalty(g.At(0), g.L1Ratio); g.L1Ratio >= leastL1Ratio {
		j.Options.Initial, err = j.constantModel(ctx)
	}
	progress := j.Options.Progress
	fit := j.tracer(ctx)
	var keptBytes int64
	for k := 0; k < spec.PathLength && err == nil; k++ {
		j.SetPenalty(g.At(k), g.L1Ratio)
		var m *model.Model
		if m, err = fit(); err != nil {
			return nil, err
		}
		models, j.Options.Initial = append(models, m.WithoutZeros(false)), nil
		if keptBytes += 12 * int64(len(models[k].Weights)); progress != nil {
			progress(spec.Progress{Problems: 1, Solver: m.Fit.Solver, Passes: m.Fit.Passes, Gap: math.NaN(), Done: float64(k+1) / spec.PathLength})
		}
		if keptBytes > j.Rows.Home().Store.Room() {
			err = j.Rows.Home().Store.Afford("the path's weights", keptBytes+int64(spec.PathLength-k)*12*int64(len(m.Weights)))
		}
	}
	return models, err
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

// tracer returns the function that fits the job at its present penalties, each time from the last. Least squares on
// many rows works from their moments, and goes back to the rows only where those prove too little.
func (j *Job) tracer(ctx context.Context) func() (*model.Model, error) {
	j.Options.Progress = nil
	j.followProvenPaths()
	if !j.SuitsMoments() || len(j.Problem.Factors) > 0 {
		return func() (*model.Model, error) { return j.Fit(ctx) }
	}
	sums := j.MomentsOf(ctx, j.Rows, j.Problem.StartingIntercepts()[0])
	few, moments := *j, sums.means(j.Rows)
	few.FitTo(j.StandIns(sums))
	few.followProvenPaths()
	few.Options.Tolerance /= 2
	return func() (*model.Model, error) {
		few.Options.Initial = j.Options.Initial
		m, err := few.Fit(ctx)
		if err != nil {
			return nil, err
		}
		r := result{Start: solution{Weights: m.Weights}}
		if moments.Certify(&r, j.subproblem(0).Penalty, j.Problem.Intercept, j.Options.Tolerance); !r.Converged {
			return j.Fit(ctx)
		}
		m.Fit.Objective, m.Fit.LowerBound, m.Fit.Converged = r.Objective, &r.Bound, true
		m.Fit.Tolerance, m.Fit.DoublePrecision, m.Fit.Passes, m.Histories = j.Options.Tolerance, false, 0, nil
		return m, nil
	}
}

func (j *Job) followProvenPaths() {
	j.FollowPaths()
	for k := range j.paths {
		j.paths[k].Proves = true
	}
}
