package descent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/base/build"
	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/solver"
	"github.com/descent/descent/internal/solver/checkpoint"
	"github.com/descent/descent/loss"
)

// A Fit says what problem a model was fitted to, and how well: above all its
// Objective, the LowerBound on the optimum, and whether it Converged.
type Fit = model.Fit

var (
	// ErrSeparable says that the classes can be separated and there is no penalty,
	// so that larger weights are always better and no finite model is best.
	ErrSeparable = solver.ErrSeparable
	// ErrOverlap says that a hard margin was asked of classes that overlap.
	ErrOverlap = solver.ErrOverlap
)

// Train fits a model to data. If it stops short of the tolerance it still
// returns its best model, with Converged false. If the context ends it soon
// returns the context's error.
func Train(ctx context.Context, data *dataset.Dataset, opts Options) (*Model, Fit, error) {
	j, err := newJob(data, opts)
	if err != nil {
		return nil, Fit{}, err
	}
	if j.checkpoint, err = j.openCheckpoint(data); err != nil {
		return nil, Fit{}, err
	}
	defer j.checkpoint.Close()
	var folds []*fold
	if j.Calibrate {
		if folds, err = j.split(DefaultFolds); err != nil {
			return nil, Fit{}, err
		}
	}
	m, err := j.fit(ctx)
	if err == nil && j.Calibrate {
		m.Fit.Calibration, err = j.calibrate(ctx, folds)
	}
	if err != nil {
		return nil, Fit{}, err
	}
	return model.Wrap[Model](m), m.Fit.Clone(), nil
}

func (j *job) fit(ctx context.Context) (*model.Model, error) {
	results, err := j.solveAll(ctx)
	if err != nil {
		return nil, err
	}
	return j.assemble(results), nil
}

func (j *job) openCheckpoint(data *dataset.Dataset) (_ *checkpoint.File, err error) {
	if j.Checkpoint == "" {
		return nil, nil
	}
	set, o := block.Of(data), j.Options
	o.Checkpoint, o.Progress, o.Start, o.Threads = "", nil, nil, parallel.Threads(o.Threads)
	identity := checkpoint.Identity{Options: fmt.Sprintf("%#v %d", o, set.Home().Store.Heap()), Build: build.Version()}
	if identity.Data, err = set.Fingerprint(); err != nil {
		return nil, err
	}
	return checkpoint.Open(j.Checkpoint, identity)
}

// solveAll gives each problem its own threads, so a result does not depend on
// what ran beside it.
func (j *job) solveAll(ctx context.Context) ([]solver.Result, error) {
	n, threads := len(j.problems), parallel.Threads(j.Threads)
	results, errs := make([]solver.Result, n), make([]error, n)
	var reporting sync.Mutex
	parallel.For(threads, n, func(_, k int) {
		s := j.settings(k, max(1, threads/n))
		var done bool
		if results[k], done, s.Resume = j.checkpoint.Recall(k); done {
			return
		}
		s.Observe = func(p solver.Progress) error {
			if err := j.checkpoint.Offer(ctx, k, p.Save); err != nil || j.Progress == nil {
				return err
			}
			reporting.Lock()
			defer reporting.Unlock()
			j.Progress(Progress{k, n, p.Method, p.Passes, p.Gap, p.Certified, p.Done, p.Guarantee, p.Objective})
			return nil
		}
		if results[k], errs[k] = j.solve(ctx, k, s); errs[k] == nil {
			if j.warm != nil {
				j.warm[k] = results[k].Start
			}
			results[k].Start = solver.Start{Weights: results[k].Weights} // which frees the dual point
			j.checkpoint.Finish(k, results[k])
		}
	})
	return results, cmp.Or(errs...)
}

func (j *job) settings(problem, threads int) solver.Settings {
	s := solver.Settings{Tolerance: cmp.Or(j.Tolerance, DefaultTolerance), Seed: j.Seed, Threads: threads}
	if j.Solver != nil {
		s.Plan = new(j.Solver.plan())
		s.Plan.Pegasos = j.Penalty.named
	}
	if j.warm != nil && j.warm[problem].Weights != nil {
		s.Start = &j.warm[problem]
	} else if j.Start != nil {
		s.Start = &solver.Start{}
		for all := range slices.Chunk(j.Start.model().Weights, len(j.problems)) {
			s.Start.Weights = append(s.Start.Weights, all[problem])
		}
	}
	return s
}

func (j *job) solve(ctx context.Context, problem int, s solver.Settings) (solver.Result, error) {
	solve := solver.Solve
	if j.isHardMargin() {
		solve = solver.HardMargin
	} else if j.isConstant() {
		solve = solver.Constant
	}
	result, err := solve(ctx, j.problems[problem], s)
	switch {
	case errors.Is(err, ErrSeparable):
		err = fmt.Errorf("%w; use a penalty, such as the default", err)
	case errors.Is(err, ErrOverlap):
		err = fmt.Errorf("%w, so there is no hard margin; use a finite C", err)
	}
	if err != nil && ctx.Err() == nil && len(j.problems) > 1 {
		err = fmt.Errorf("class %s against the rest: %w", text.Plain(j.classes[problem]), err)
	}
	return result, err
}

// assemble makes one model of the problems' results.
func (j *job) assemble(results []solver.Result) *model.Model {
	p := j.problems[0]
	fit := Fit{
		Rows: j.rows, Features: p.Data.Schema().Len(), Classes: j.classes, HardMargin: j.isHardMargin(),
		L2: p.L2, L1: p.L1, HasIntercept: p.Intercept, Tolerance: cmp.Or(j.Tolerance, DefaultTolerance),
		Converged: true, Run: sumRuns(results),
	}
	model.SetLoss(&fit, p.Loss)
	var methods []string
	var histories []model.History
	bound := 0.0
	for _, r := range results {
		for _, method := range r.Methods {
			if !slices.Contains(methods, method) {
				methods = append(methods, method)
			}
		}
		if r.History != nil {
			histories = append(histories, r.History)
		}
		fit.Passes, fit.Objective, bound = fit.Passes+r.Passes, fit.Objective+r.Objective, bound+r.Bound
		fit.DoublePrecision = fit.DoublePrecision || r.Double
		for _, feature := range r.Collinear {
			if name := p.Data.Schema().Name(feature); !slices.Contains(fit.Collinear, name) {
				fit.Collinear = append(fit.Collinear, name)
			}
		}
		fit.Converged, fit.Receding = fit.Converged && r.Converged, fit.Receding || r.Receding
	}
	fit.Solver, fit.Passes, fit.LowerBound = strings.Join(methods, "+"), math.Round(10*fit.Passes)/10, model.Finite(bound)
	if p.Loss == (loss.Hinge{}) || fit.HardMargin {
		fit.SupportVectors = countSupport(results)
	}
	return &model.Model{Schema: p.Data.Schema(), Loss: p.Loss, Weights: interleave(results), Fit: fit, Histories: histories}
}

func interleave(results []solver.Result) []float64 {
	if len(results) == 1 {
		return results[0].Weights
	}
	weights := make([]float64, len(results)*len(results[0].Weights))
	for k, r := range results {
		for j, w := range r.Weights {
			weights[j*len(results)+k] = w
		}
	}
	return weights
}

// sumRuns returns the first problem's run, with the guarantee for them all.
func sumRuns(results []solver.Result) *model.Run {
	run := results[0].Run
	for _, r := range results[1:] {
		if run != nil && run.Guarantee != nil {
			*run.Guarantee += *r.Run.Guarantee
		}
	}
	return run
}

func countSupport(results []solver.Result) *model.SupportVectors {
	var count model.SupportVectors
	for _, r := range results {
		count.OnMargin, count.Inside = count.OnMargin+r.Support.OnMargin, count.Inside+r.Support.Inside
	}
	return &count
}
