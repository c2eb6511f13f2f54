package fitting

import (
	"context"
	"math"

	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/problem"
	"github.com/descent/descent/internal/solver"
	"github.com/descent/descent/spec"
)

// The absolute, quantile, Huber and ε-insensitive losses are straight far from the target. So a wild target
// moves the weights no more than one that is merely far, but it can be nearly all of the objective, and
// a relative gap then says nothing of the other rows. This file brings such targets in, which moves no optimum, and
// tightens the tolerance until the gap is small beside the loss of the other rows.

// These distances are in multiples of the target's robust spread.
const (
	// A residual beyond farResidual is an outlier's. If no target is beyond farTarget, none is looked for.
	farResidual, farTarget = 10, 30
	// firstReach is where targets are brought in to. It grows by the same factor if a prediction comes near it.
	firstReach = 1e4
)

// tails describe how far a regression's targets lie from their median.
type tails struct {
	median, spread float64
	// farthest is the distance of the farthest target, and reach that to which they are clipped.
	farthest, reach float64
	// tightening multiplies the tolerance.
	tightening float64
}

// findTails returns nil if the targets have no spread.
func findTails(rows *block.Set) *tails {
	const sampled = 4096 // which give the spread to a few per cent
	t := &tails{tightening: 1}
	if t.median, t.spread = problem.RobustScale(rows.Sample(sampled)); t.spread == 0 {
		return nil
	}
	t.reach = firstReach * t.spread
	for _, b := range rows.All() {
		for _, y := range b.Label {
			t.farthest = max(t.farthest, math.Abs(y-t.median))
		}
	}
	return t
}

func (t *tails) areLong() bool { return t != nil && t.farthest > farTarget*t.spread }

func (t *tails) clip(y float64) float64 { return min(max(y, t.median-t.reach), t.median+t.reach) }

// WithoutWildTargets returns other rows with their targets clipped as the job's are, or the same rows if that changes none.
func (j *Job) WithoutWildTargets(rows *block.Set) *block.Set {
	if j.tails == nil {
		return rows
	}
	hasWild := false
	clipped := rows.Relabel(func(b *block.Block, i, _ int) float64 {
		if y := b.Label[i] - b.OffsetOf(i); j.tails.clip(y) != y {
			hasWild = true
			return j.tails.clip(y) + b.OffsetOf(i)
		}
		return b.Label[i]
	})
	if !hasWild {
		return rows
	}
	return clipped
}

type solveFunc = func(context.Context, solver.Problem, solver.Settings) (result, error)

// allowingForTails returns a solver whose objective and bound are of the targets as they were given.
func (j *Job) allowingForTails(solve solveFunc) solveFunc {
	return func(ctx context.Context, p solver.Problem, s solver.Settings) (result, error) {
		t, tolerance, passes := j.tails, s.Tolerance, 0.0
		for {
			s.Tolerance = t.tightening * tolerance
			r, err := solve(ctx, p, s)
			if err != nil {
				return r, err
			}
			passes += r.Passes
			losses, err := j.measureTails(r)
			if err != nil {
				return r, err
			}
			const finest = 1e-12 // a tolerance that double precision can still prove
			penalty := p.Penalty.Value(r.Weights[:len(r.Weights)-1])
			clipped := losses.near + losses.far + penalty
			needed := (losses.near + penalty) / clipped
			if losses.magnification > 0 {
				const margin = 8 // for the factors of 2 below and in restate
				needed = min(needed, (clipped+losses.excess)/clipped/losses.magnification/margin)
			}
			switch needed = max(needed, finest/tolerance); {
			case losses.overshoots:
				t.reach *= firstReach
				for k := range j.paths {
					j.paths[k] = solver.Path{KeepsRows: j.paths[k].KeepsRows, Proves: j.paths[k].Proves} // it has kept the old targets
				}
			case needed < t.tightening/2:
				t.tightening, s.Start = needed, &solution{Weights: r.Weights}
			default:
				r.Passes = passes
				losses.restate(&r, s.Tolerance, tolerance)
				return r, nil
			}
			s.Resume, s.Observe = nil, withoutSaving(s.Observe)
		}
	}
}

// withoutSaving keeps a later fit out of the checkpoint, which is the first one's.
func withoutSaving(observe func(solver.Progress) error) func(solver.Progress) error {
	return func(p solver.Progress) error {
		p.Save = nil
		return observe(p)
	}
}

// tailLosses divide up the mean loss of a fit to clipped targets.
type tailLosses struct {
	// near and far are of the rows with small and large residuals. The true targets add excess.
	near, far, excess float64
	// overshoots says that some prediction is not well short of its clipped target.
	overshoots bool
	// magnification bounds the true gap, as a multiple of the clipped problem's. It is 0 if no target was clipped.
	magnification float64
}

// measureTails rests on this: the duality gap is a sum with a term for each row, which is never negative, and is linear
// in the residual where the loss is. If the loss is straight beyond half of a residual r, then at a residual R
// the term is at most 2R/r times as large.
func (j *Job) measureTails(r result) (sums tailLosses, err error) {
	m := &model.Model{Schema: j.weighted.Schema(), Weights: r.Weights, Fit: spec.Fit{DoublePrecision: r.Double}}
	scored, err := m.Score(j.weighted)
	if err != nil {
		return sums, err
	}
	l, total := j.Problem.Loss, j.weighted.TotalWeight()
	for b, scores := range scored {
		for i, y := range b.Label {
			p, clipped, share := scores[i], j.tails.clip(y), b.WeightOf(i)/total
			if math.Abs(clipped-p) > farResidual*j.tails.spread {
				sums.far += share * l.Value(clipped, p)
			} else {
				sums.near += share * l.Value(clipped, p)
			}
			if clipped == y {
				continue
			}
			atTarget, _ := l.Derivatives(y, p)
			halfway, _ := l.Derivatives((clipped+p)/2, p)
			sums.overshoots = sums.overshoots || halfway != atTarget || math.Abs(p-j.tails.median) > j.tails.reach/2
			sums.excess += share * (l.Value(y, p) - l.Value(clipped, p))
			sums.magnification = max(sums.magnification, 2*(y-p)/(clipped-p))
		}
	}
	return sums, nil
}

// restate turns the result of a clipped problem, solved to some tolerance, into that of the true one.
func (t tailLosses) restate(r *result, solvedTo, wanted float64) {
	if t.magnification == 0 {
		return
	}
	// This gap allows for the rounding of the features, as the solver's own did.
	gap := t.magnification * max(2*(r.Objective-r.Bound), solvedTo*r.Objective)
	r.Objective += t.excess
	if !math.IsInf(r.Bound, -1) {
		r.Bound = max(0, r.Objective-gap)
		r.Converged = r.Converged && gap <= wanted*r.Bound
	}
}
