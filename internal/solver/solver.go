// Package solver minimises a penalised mean loss, and proves how close to the optimum it came.
//
// A fit is rows × loss × penalty × method. One driver runs the epochs of whichever methods
// were chosen, and stops on a certificate. Package method has the contract between them.
package solver

import (
	"bufio"
	"context"
	"io"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/penalty"
	"github.com/descent/descent/internal/solver/basis"
	"github.com/descent/descent/internal/solver/certificate"
	"github.com/descent/descent/internal/solver/datafit"
	"github.com/descent/descent/internal/solver/method"
	"github.com/descent/descent/internal/solver/objective"
	"github.com/descent/descent/internal/solver/sgd"
	"github.com/descent/descent/spec"
)

// A Problem is an objective to minimise. Its weights are laid out as matrix.Shape says.
type Problem struct {
	matrix.Source
	Loss      datafit.Loss
	Penalty   penalty.Penalty
	Intercept bool
}

// objective makes the problem ready for passes over its rows.
func (p Problem) objective(ctx context.Context, threads int) *objective.Objective {
	return objective.New(matrix.New(ctx, p.Source, p.Loss.Scores(), threads), p.Loss, p.Penalty, p.Intercept)
}

// Settings are the choices that do not change the optimum.
type Settings struct {
	// Tolerance bounds (objective − lower bound)/lower bound.
	Tolerance float64
	Seed      uint64
	Threads   int
	// Plan, if not nil, asks for a set number of gradient steps in place of
	// whichever methods reach the tolerance soonest.
	Plan *sgd.Plan
	// Start, if not nil, is the solution of a nearby problem to start from.
	Start *Start
	// Resume, if not nil, has what Progress.Save wrote in a run with the same arguments.
	Resume *bufio.Reader
	// Observe, if not nil, is called after each epoch. An error from it ends the run.
	Observe func(Progress) error

	// rough says that the run needs no proof.
	rough bool
	// double starts the run in double precision.
	double bool
	// only, if not nil, is the one method to use. It is for tests.
	only method.Starter
}

// A Start is a point to start from.
type Start struct {
	Weights []float64
	// Alpha, if not nil, is the dual point that went with them, on the same rows.
	Alpha [][]float64

	keeper matrix.Keeper // of Alpha
}

// Progress is where a run stands.
type Progress struct {
	spec.Progress
	// Save writes the state. It is nil after the last epoch.
	Save func(io.Writer) error
}

// A Result is the end of a run.
type Result struct {
	Start
	// Objective is P at Weights. Bound is at most the optimum, or −Inf.
	Objective, Bound float64
	// On the rows as they were read, P is at most Objective + Slack. Least is what a relative gap is measured from.
	Slack, Least float64
	Converged    bool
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
	// Support is set for an SVM.
	Support spec.SupportVectors
	// Run is set under a Plan.
	Run *spec.Run
}

// ErrSeparable says that an unpenalised loss falls for ever as the weights grow.
var ErrSeparable = method.ErrSeparable

// Solve minimises the problem until the gap is within the tolerance or no method can narrow it.
func Solve(ctx context.Context, p Problem, s Settings) (Result, error) {
	if s.Plan != nil { // its steps are defined on the features as they are
		return newLocal(ctx, p, s).solve()
	}
	centring := basis.Centre(p.Source, p.Loss, p.Intercept, s.Threads)
	p.Source = centring.Source
	if s.Start != nil {
		s.Start = &Start{Weights: centring.Enter(s.Start.Weights), Alpha: s.Start.Alpha, keeper: s.Start.keeper}
	}
	var decorrelation basis.Decorrelation
	solved := p
	if p.Penalty.IsNone() {
		decorrelation = basis.Decorrelate(ctx, centring, p.Intercept, s.Threads)
		solved.Source = decorrelation.Source
	}
	if decorrelation.ChangedAny() {
		s.Start = nil
	}
	result, err := newLocal(ctx, solved, s).solve()
	if err != nil {
		return result, err
	}

	decorrelation.Leave(result.Weights, p.Loss.Scores())
	centred := result.Weights
	result.Weights = centring.Leave(centred)
	result.Double = result.Double || centring.NeedsDouble || decorrelation.NeedsDouble
	if decorrelation.ChangedAny() || centring.Rounds(centred) {
		result.recheck(p.objective(ctx, s.Threads), centring, s.Tolerance)
	}
	return result, context.Cause(ctx)
}

// recheck values a result afresh, since changing variables has rounded its weights.
func (r *Result) recheck(centred *objective.Objective, centring basis.Centring, tolerance float64) {
	x := centred.X
	defer x.Close()
	x.UseDouble()
	goalNear := func(objective float64) float64 { return tolerance * centred.Scale(objective) }
	c := certificate.NewLocal(centred, x.NewPerRow(x.Scores)).Certify(centring.Enter(r.Weights), r.Alpha, goalNear)
	floor := r.Bound
	if centred.Penalty.IsNone() { // the stationary value stands in for a bound
		floor = r.Objective
	}
	r.Objective, r.Bound = c.Objective, min(r.Bound, c.Objective)
	r.Converged = r.Converged && c.Objective+c.Slack-floor <= goalNear(floor)
	if r.Converged {
		return
	}
	r.Collinear = basis.Collinear(basis.Gram(x), centred.Intercept)
	if r.Collinear == nil {
		r.Collinear = centring.Features()
	}
}

// MaxPenalties returns about the least λ, and the least λ₁ (λmax), that keep a problem's
// penalised weights near 0. The problem must have λ₁ = 1.
func MaxPenalties(ctx context.Context, p Problem, threads int) (l2, l1 float64, err error) {
	o := p.objective(ctx, threads)
	x, k := o.X, o.X.Scores
	defer x.Close()
	w, v, mean := x.NewWeights(), x.NewWeights(), make([]float64, k)
	o.SetToStart(w)
	if o.Penalty.Free() != nil {
		null, err := Constant(ctx, p, Settings{Tolerance: fullPrecision, Threads: threads})
		if w = null.Weights; err != nil {
			return 0, 0, err
		}
	}
	for range 2 { // the second time, less the slope that an intercept would absorb
		x.Sweep(matrix.Pass{In: w, Out: v, Visit: func(b matrix.Batch) {
			b.AddOffsets()
			for place, y := range b.Targets() {
				a := b.Z[place*k:][:k]
				o.Loss.DualAt(a, y, a)
				floats.Sub(a, mean)
			}
			b.Weigh(1)
		}})
		o.FixIntercepts(v)
		copy(mean, x.Intercepts(v))
	}
	for j, slope := range x.Penalised(v) {
		if o.Penalty.Factor(j) > 0 && o.Penalty.L1 > 0 {
			l1 = max(l1, o.Penalty.Kink(j).KKTRatio(slope))
		}
	}
	return o.Curvature * x.MeanNorm, l1, x.Err()
}

// Measure is sgd.Measure for a problem.
func Measure(ctx context.Context, p Problem, radius float64, threads int) (lipschitz, noiseScale float64, err error) {
	o := p.objective(ctx, threads)
	defer o.X.Close()
	lipschitz, noiseScale = sgd.Measure(o, radius)
	return lipschitz, noiseScale, o.X.Err()
}

// Between returns the result at a share of the way from one penalty's to another's, where the penalty is g, with no pass. The
// loss is convex in the weights, and the optimum is concave in the penalty. So its objective is an upper bound, and its bound holds.
func Between(a, b Result, ofA, ofB, g penalty.Penalty, share, tolerance float64, scores int) Result {
	mix := func(x, y float64) float64 { return x + share*(y-x) }
	r, n := b, len(b.Weights)-scores
	r.Weights, r.Passes, r.History = make([]float64, len(b.Weights)), 0, nil
	for j := range r.Weights {
		r.Weights[j] = mix(a.Weights[j], b.Weights[j])
	}
	r.Objective = mix(a.Objective-ofA.Value(a.Weights[:n]), b.Objective-ofB.Value(b.Weights[:n])) + g.Value(r.Weights[:n])
	r.Slack, r.Bound = mix(a.Slack, b.Slack), mix(a.Bound, b.Bound)
	r.Converged = r.RelativeGap() <= tolerance
	return r
}

// RelativeGap returns what a tolerance is compared with.
func (r Result) RelativeGap() float64 {
	return (r.Objective + r.Slack - r.Bound) / max(r.Bound-r.Least, 0)
}
