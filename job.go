package descent

import (
	"errors"
	"math"
	"slices"

	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/solver"
	"github.com/descent/descent/internal/solver/checkpoint"
	"github.com/descent/descent/loss"
)

// A job is options and data, turned into problems for the solver.
type job struct {
	Options
	target
	rows int
	data *block.Set // the rows that count, before any class weights
	// classWeights has a factor for each class, or is nil.
	classWeights []float64
	// There is one problem, unless each class is fitted against the rest.
	problems   []solver.Problem
	checkpoint *checkpoint.File
	// warm, if not nil, keeps each problem's solution, for its next fit to start from.
	warm []solver.Start
}

func newJob(data *dataset.Dataset, opts Options) (*job, error) {
	if err := opts.Check(); err != nil {
		return nil, err
	}
	if block.Of(data).Schema().IsOpen() {
		return nil, errors.New("these rows are from a stream, and are for a Learner")
	}
	rows := countingRows(block.Of(data))
	if rows.Rows() == 0 {
		return nil, errors.New("there are no rows to train on")
	}
	if opts.NoIntercept && rows.Schema().Coding().IsCentred() {
		return nil, invalid("a model with no intercept needs a table that was read with Uncentred")
	}
	t, err := findTarget(rows, opts)
	if err != nil {
		return nil, err
	}
	factors, err := t.classFactors(rows, opts)
	if err != nil {
		return nil, err
	}
	counting := rows
	rows = t.weighClasses(rows, factors)
	if opts.Start != nil && (!feature.Same(opts.Start.model().Schema, rows.Schema()) || !slices.Equal(opts.Start.Classes(), t.classes)) {
		return nil, errors.New("the model to start from has another schema or other classes than the data")
	}
	total := rows.TotalWeight()
	if math.IsInf(total, 1) || math.IsInf(1/total, 1) {
		return nil, errors.New("the weights of the rows are too large or too small to add up; rescale them")
	}

	j := &job{Options: opts, target: t, rows: data.Rows(), data: counting, classWeights: factors}
	p := solver.Problem{Data: rows, Scores: 1, Loss: t.complete(opts.Loss), L1: opts.Penalty.l1, Intercept: !opts.NoIntercept}
	p.L2 = j.lambda(p.Loss, total)
	switch {
	case t.classes == nil:
		p.Target = func(label float64) float64 { return label }
	case len(t.classes) == 2:
		p.Target = t.against(1)
	case p.Loss == loss.Logistic{}:
		p.Target, p.Scores = t.place(), len(t.classes)
	default: // each result is kept, and then copied into the model
		k := len(t.classes)
		p.Budget = solver.Budget{Reserved: 16 * int64(k) * int64(rows.Schema().Len()), Sharers: min(k, parallel.Threads(opts.Threads))}
		for class := range t.classes {
			p.Target = t.against(class)
			j.problems = append(j.problems, p)
		}
		return j, nil
	}
	j.problems = []solver.Problem{p}
	return j, nil
}

// countingRows returns the rows whose weight is not 0.
func countingRows(data *block.Set) *block.Set {
	for _, b := range data.All() {
		if slices.Contains(b.Weight, 0) {
			return data.Filter(func(b *block.Block, i, _ int) bool { return b.WeightOf(i) > 0 })
		}
	}
	return data
}

func (j *job) lambda(l loss.Loss, totalWeight float64) float64 {
	switch p := j.Penalty; {
	case p.perRow:
		return p.l2 / totalWeight
	case p.named || j.Solver != nil && j.Solver.plan().Radius > 0:
		return p.l2
	}
	return j.defaultPenalty(l) / totalWeight
}
