package descent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/block"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/parallel"
	"github.com/descent/descent/internal/solver"
	"github.com/descent/descent/loss"
)

// A Fit says what problem a model was fitted to, and how well: above all its
// Objective, the LowerBound on the optimum, and whether it Converged.
type Fit = model.Fit

// ErrSeparable says that the classes can be separated and there is no penalty,
// so that larger weights are always better and no finite model is best.
var ErrSeparable = solver.ErrSeparable

// Train fits a model to data. If rounding stops it short of the tolerance it
// still returns its best model, with Converged false. If the context ends it
// soon returns the context's error.
func Train(ctx context.Context, data *dataset.Dataset, opts Options) (*Model, Fit, error) {
	if err := opts.Check(); err != nil {
		return nil, Fit{}, err
	}
	rows, totalWeight := weightedRows((*block.Set)(data))
	if rows.Rows() == 0 {
		return nil, Fit{}, errors.New("there are no rows to train on")
	}
	t, err := findTarget(rows, opts)
	if err != nil {
		return nil, Fit{}, err
	}
	problem := solver.Problem{
		Data: rows, Target: t.against(1), Scores: 1, Loss: cmp.Or[loss.Loss](opts.Loss, loss.Logistic{}),
		L2: opts.Penalty.lambda(totalWeight), Intercept: !opts.NoIntercept,
	}
	settings, err := opts.settings(rows, t)
	if err != nil {
		return nil, Fit{}, err
	}
	result, err := solver.Solve(ctx, problem, settings)
	if errors.Is(err, ErrSeparable) {
		err = fmt.Errorf("%w; use a penalty, such as the default", err)
	}
	if err != nil {
		return nil, Fit{}, err
	}
	fit := Fit{
		Rows: data.Rows(), Features: rows.Schema().Len(), Classes: t.classes,
		Loss: problem.Loss.Name(), L2: problem.L2, HasIntercept: problem.Intercept, Tolerance: settings.Tolerance,
		Solver: strings.Join(result.Methods, "+"), Passes: math.Round(10*result.Passes) / 10,
		Objective: result.Objective, LowerBound: model.Finite(result.Bound),
		Converged: result.Converged, Receding: result.Receding,
	}
	if problem.Loss == (loss.Hinge{}) {
		fit.SupportVectors = countSupport(result.Alpha)
	}
	m := &Model{&model.Model{Schema: rows.Schema(), Loss: problem.Loss, Weights: result.Weights, Fit: fit}}
	return m, m.Fit(), nil
}

// weightedRows returns the rows that count, and their total weight.
func weightedRows(data *block.Set) (rows *block.Set, totalWeight float64) {
	rows = data
	for _, b := range data.Blocks() {
		if b.Weight == nil {
			totalWeight += float64(b.Len())
			continue
		}
		totalWeight += floats.Sum(b.Weight)
		if rows == data && slices.Contains(b.Weight, 0) {
			rows = data.Filter(func(b *block.Block, i, _ int) bool { return b.WeightOf(i) > 0 })
		}
	}
	return rows, totalWeight
}

func (o Options) settings(rows *block.Set, t target) (solver.Settings, error) {
	s := solver.Settings{Tolerance: cmp.Or(o.Tolerance, DefaultTolerance), Seed: o.Seed, Threads: parallel.Threads(o.Threads)}
	if o.Progress != nil {
		s.Observe = func(p solver.Progress, _ *solver.State) {
			o.Progress(Progress{p.Method, p.Passes, p.Gap, p.Certified})
		}
	}
	if o.Start != nil {
		if !feature.Same(o.Start.Schema(), rows.Schema()) || !slices.Equal(o.Start.Classes(), t.classes) {
			return s, errors.New("the model to start from has another schema or other classes than the data")
		}
		s.Start = &solver.Start{Weights: o.Start.inner.Weights}
	}
	return s, nil
}

// countSupport counts support vectors from a dual point, in which |a| is α/C.
func countSupport(alpha [][]float64) *model.SupportVectors {
	var count model.SupportVectors
	for _, part := range alpha {
		for _, a := range part {
			const rounding = 1e-9
			if a = math.Abs(a); a >= 1-rounding {
				count.Inside++
			} else if a > rounding {
				count.OnMargin++
			}
		}
	}
	return &count
}
