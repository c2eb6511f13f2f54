package fitting

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/descent/descent/internal/base/build"
	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/penalty"
	"github.com/descent/descent/internal/solver"
	"github.com/descent/descent/internal/solver/checkpoint"
	"github.com/descent/descent/internal/solver/datafit"
	"github.com/descent/descent/internal/solver/sgd"
	"github.com/descent/descent/loss"
)

// A Plan is a set number of gradient steps.
type Plan = sgd.Plan

type (
	result   = solver.Result
	solution = solver.Start
)

// The errors of problems that have no solution.
var (
	ErrSeparable = solver.ErrSeparable
	ErrOverlap   = solver.ErrOverlap
)

func (j *Job) subproblem(k int) solver.Problem {
	p := j.Problem
	l := datafit.Of(p.Loss)
	if p.IsSoftmax() {
		l = datafit.Softmax(len(p.Classes))
	}
	g := penalty.New(p.L2, p.L1).WithSigns(p.Signs.Of(j.Rows.Schema()))
	budget := matrix.Budget{Reserved: j.claim.reservedBytes, Sharers: j.claim.sharers, Lasting: j.claim.lasting}
	return solver.Problem{
		Source: matrix.Source{Data: j.weighted, Target: j.target(k), Budget: budget},
		Loss:   l, Penalty: g.WithFactors(p.Factors.Of(j.Rows.Schema(), l.Scores())), Intercept: p.Intercept,
	}
}

// solveAll gives each subproblem its own threads, so that a result does not depend on
// what ran beside it.
func (j *Job) solveAll(ctx context.Context) ([]result, error) {
	saved, err := j.openCheckpoint()
	if err != nil {
		return nil, err
	}
	defer saved.Close()
	count, start := j.Subproblems(), startFor(j.Options.Initial, j.Rows.Schema(), j.Problem.Classes)
	threads := parallel.Threads(j.Options.Threads)
	results := make([]result, count)
	errs := make([]error, count)
	var reporting sync.Mutex
	parallel.For(threads, count, func(_, k int) {
		settings := j.settings(k, max(1, threads/count), start)
		var finished bool
		results[k], finished, settings.Resume = saved.Recall(k)
		if finished {
			return
		}
		settings.Observe = func(p solver.Progress) error {
			if err := saved.Offer(ctx, k, p.Save); err != nil || j.Options.Progress == nil {
				return err
			}
			reporting.Lock()
			defer reporting.Unlock()
			p.Problem, p.Problems = k, count
			j.Options.Progress(p.Progress)
			return nil
		}
		results[k], errs[k] = j.solve(ctx, k, j.subproblem(k), settings)
		if errs[k] == nil {
			saved.Finish(k, results[k])
		}
	})
	return results, cmp.Or(errs...)
}

// openCheckpoint returns nil, which saves nothing, if the options name no checkpoint.
func (j *Job) openCheckpoint() (*checkpoint.File, error) {
	opts := j.Options
	if opts.Checkpoint == "" {
		return nil, nil
	}
	fingerprint, err := j.given.Fingerprint()
	if err != nil {
		return nil, err
	}
	// A run can be resumed only with the same choices, among those that bear on its bytes.
	bearing := opts.Options
	bearing.Threshold, bearing.Progress, bearing.Checkpoint, bearing.Errors, bearing.Threads = nil, nil, "", "", parallel.Threads(opts.Threads)
	choices := fmt.Sprintf("%#v %v", bearing, j.given.Home().Store.Heap())
	return checkpoint.Open(opts.Checkpoint, checkpoint.Identity{Options: choices, Build: build.Version(), Data: fingerprint})
}

func (j *Job) settings(k, threads int, start *model.Model) solver.Settings {
	opts := j.Options
	settings := solver.Settings{Tolerance: opts.Tolerance, Seed: opts.Seed, Threads: threads, Plan: opts.Plan}
	if start != nil && (j.paths == nil || j.paths[k].Proves) {
		settings.Start = &solution{}
		for ofFeature := range slices.Chunk(start.Weights, j.Subproblems()) {
			settings.Start.Weights = append(settings.Start.Weights, ofFeature[k])
		}
	}
	return settings
}

func (j *Job) solve(ctx context.Context, k int, p solver.Problem, settings solver.Settings) (result, error) {
	solve := solver.Solve
	switch {
	case j.paths != nil:
		solve = j.paths[k].Fit
	case j.Problem.HardMargin:
		solve = solver.HardMargin
	case j.Options.IsConstant():
		solve = solver.Constant
	}
	if j.tails.areLong() {
		solve = j.allowingForTails(solve)
	}
	r, err := solve(ctx, p, settings)
	if err != nil {
		return result{}, j.explain(ctx, k, err)
	}
	r.Start = solution{Weights: r.Weights} // which frees the dual point
	return r, nil
}

// explain adds to a solver's error what to do about it, and the class that it concerns.
func (j *Job) explain(ctx context.Context, k int, err error) error {
	switch {
	case errors.Is(err, ErrSeparable):
		err = fmt.Errorf("%w; use a penalty, such as the default", err)
	case errors.Is(err, ErrOverlap):
		err = fmt.Errorf("%w, so there is no hard margin; use a finite C", err)
	}
	if ctx.Err() == nil && j.Problem.IsOneAgainstRest() {
		err = fmt.Errorf("class %s against the rest: %w", text.Plain(j.Problem.Classes[k]), err)
	}
	return err
}

// LambdaMax returns about the least L2 penalty, and the least L1 penalty, that keep
// the penalised weights near 0.
func (j *Job) LambdaMax(ctx context.Context) (l2, l1 float64, err error) {
	unit := *j
	unit.Problem = new(*j.Problem)
	unit.Problem.L2, unit.Problem.L1 = 0, 1
	for k := range j.Subproblems() {
		ownL2, ownL1, err := solver.MaxPenalties(ctx, unit.subproblem(k), parallel.Threads(j.Options.Threads))
		if err != nil {
			return 0, 0, j.explain(ctx, k, err)
		}
		l2, l1 = max(l2, ownL2), max(l1, ownL1)
	}
	return l2, l1, nil
}

// MeasureGradients returns the greatest, over the subproblems, of the Lipschitz constant
// inside a ball and of the gradient noise scale at w = 0.
func (j *Job) MeasureGradients(ctx context.Context, radius float64) (lipschitz, noiseScale float64, err error) {
	for k := range j.Subproblems() {
		ownLipschitz, ownNoise, err := solver.Measure(ctx, j.subproblem(k), radius, parallel.Threads(j.Options.Threads))
		if err != nil {
			return 0, 0, err
		}
		lipschitz = max(lipschitz, ownLipschitz)
		noiseScale = max(noiseScale, ownNoise)
	}
	return lipschitz, noiseScale, nil
}

// solvePilot returns the weights of a rough regression by least absolute deviations.
func solvePilot(ctx context.Context, rows *block.Set, target func(label float64) float64, l2 float64, intercept bool) ([]float64, error) {
	p := solver.Problem{
		Source: matrix.Source{Data: rows, Target: target},
		Loss:   datafit.Of(loss.Absolute{}), Penalty: penalty.New(l2, 0), Intercept: intercept,
	}
	r, err := solver.Solve(ctx, p, solver.Settings{Tolerance: pilotTolerance, Threads: 1})
	return r.Weights, err
}
