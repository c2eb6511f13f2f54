package fitting

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/problem"
	"github.com/descent/descent/internal/solver/activeset"
	"github.com/descent/descent/loss"
	"github.com/descent/descent/spec"
)

// A labelFitter fits each label against the rest, and keeps only the nonzero weights.
type labelFitter struct {
	*Job
	places [][]int32
	labels [][]float64
	// solvers has one for each thread, unless the problem is not for active sets.
	solvers []*activeset.Solver
	fits    []activeset.Result
	// results have only the intercept for weights.
	results       []result
	done, entries atomic.Int64
	reporting     sync.Mutex
	// rowBytes is the memory that the solvers take.
	rowBytes int64
}

func (j *Job) fitByLabel(ctx context.Context) (*model.Model, error) {
	count, threads := len(j.Problem.Classes), parallel.Threads(j.Options.Threads)
	f := &labelFitter{Job: j, fits: make([]activeset.Result, count), results: make([]result, count)}
	f.places, f.labels = problem.Members(j.Problem.Classes, j.weighted)
	if p := j.Problem; p.Loss == (loss.SquaredHinge{}) && p.L2 > 0 {
		x := matrix.New(ctx, j.subproblem(0).Source, 1, threads)
		defer x.Close()
		if !x.IsDense() { // with no room for active sets, the other methods would take hours
			f.rowBytes = activeset.Bytes(x, threads)
			if err := j.Rows.Home().Store.Afford("the rows of many labels", int64(max(1, j.claim.jobs))*f.rowBytes); err != nil {
				return nil, err
			}
		}
		for rows := activeset.NewRows(x); rows != nil && len(f.solvers) < threads; {
			f.solvers = append(f.solvers, rows.NewSolver(activeset.Problem{L2: p.L2, L1: p.L1, Intercept: p.Intercept, Tolerance: j.Options.Tolerance, Seed: j.Options.Seed}))
		}
	}

	// The commonest go first, so that no thread is left with a long fit at the end.
	order := make([]int, count)
	for k := range order {
		order[k] = k
	}
	slices.SortStableFunc(order, func(a, b int) int { return len(f.places[b]) - len(f.places[a]) })
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	parallel.For(threads, count, func(worker, at int) {
		if ctx.Err() != nil {
			return
		}
		if err := cmp.Or(f.fit(ctx, worker, order[at]), f.account(order[at])); err != nil {
			stop(err)
		}
	})
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	m := j.modelWithout(f.results)
	m.ByFeature = model.Transpose(count, m.Schema.Len(), func(k int) ([]uint32, []float64) { return f.fits[k].Features, f.fits[k].Weights })
	return m, nil
}

func (f *labelFitter) fit(ctx context.Context, worker, k int) (err error) {
	r, own := &f.results[k], &f.fits[k]
	if len(f.places[k]) == f.weighted.Rows() && f.Problem.Intercept { // the intercept alone fits a label that every row has
		r.Weights, r.Converged = []float64{1}, true
		if !f.Problem.Loss.Traits().HasMargin() {
			r.Weights[0] = -absentScore
		}
		r.Objective = f.Problem.Loss.Value(1, r.Weights[0])
		return nil
	}
	if f.solvers != nil {
		if *own = f.solvers[worker].Fit(f.places[k]); own.Converged {
			r.Weights, r.Objective, r.Bound, r.Converged, r.Passes, r.Methods = []float64{own.Intercept}, own.Objective, own.Bound, true, own.Passes, []string{"active set"}
			return nil
		}
	}

	p, signs := f.subproblem(k), map[float64]float64{}
	for _, label := range f.labels[k] {
		signs[label] = 2
	}
	p.Target = func(label float64) float64 { return signs[label] - 1 }
	settings := f.settings(k, max(1, parallel.Threads(f.Options.Threads)/len(f.fits)), nil)
	if *r, err = f.solve(ctx, k, p, settings); err != nil {
		return err
	}
	*own = activeset.Result{}
	for j, w := range r.Weights[:len(r.Weights)-1] {
		if w != 0 {
			own.Features, own.Weights = append(own.Features, uint32(j)), append(own.Weights, w)
		}
	}
	r.Weights, r.History = []float64{r.Weights[len(r.Weights)-1]}, nil
	return nil
}

// account reports a label's fit, and returns an error if the weights are outgrowing the memory.
func (f *labelFitter) account(k int) error {
	const bytesPerWeight = 3 * 12 // with its index: by label, by feature, and as it is saved
	done, entries := f.done.Add(1), f.entries.Add(int64(len(f.fits[k].Weights)))
	if f.Options.Progress != nil {
		f.reporting.Lock()
		defer f.reporting.Unlock()
		f.Options.Progress(spec.Progress{Problems: 1, Solver: fmt.Sprintf("label %d of %d", done, len(f.fits)), Gap: math.NaN(), Done: float64(done) / float64(len(f.fits))})
	}
	if (f.rowBytes+bytesPerWeight*entries)*int64(max(1, f.claim.jobs)) > f.Rows.Home().Store.Room() || entries > math.MaxInt32 {
		return option.Errorf("the weights of %s have outgrown the memory.\nMake more of them 0 with %s, or give more %s",
			text.Plural(int(done), "label"), option.Name("L1"), option.Name("Memory"))
	}
	return nil
}
