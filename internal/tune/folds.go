package tune

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/fitting"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
)

// A fold is a job on some rows, and other rows to judge it by. The job is made from its
// own rows alone, so no held-out label affects even a default or a class weight.
type fold struct {
	job     *fitting.Job
	heldOut *block.Set
	// model is that of the latest fit.
	model *model.Model
}

// split returns the folds of a cross-validation.
func split(ctx context.Context, whole *fitting.Job, count int) ([]*fold, error) {
	a, err := assign(whole.Rows, whole.Problem.Classes, count, whole.Options.Seed)
	if err != nil {
		return nil, err
	}
	folds := make([]*fold, count)
	for k := range folds {
		if folds[k], err = newFold(ctx, whole, a.trainingRows(k), a.heldOutRows(k), k, count); err != nil {
			return nil, err
		}
	}
	return folds, nil
}

// validationFold returns a single fold, which learns from all the rows and is judged by others.
func validationFold(ctx context.Context, whole *fitting.Job, validation *block.Set) ([]*fold, error) {
	heldOut, err := validation.As(whole.Rows.Schema(), parallel.Threads(whole.Options.Threads))
	if err != nil {
		return nil, err
	}
	f, err := newFold(ctx, whole, whole.Rows, heldOut, 0, 1)
	return []*fold{f}, err
}

// newFold returns the kth of so many folds, which are kept side by side and fitted in parallel.
func newFold(ctx context.Context, whole *fitting.Job, training, heldOut *block.Set, k, count int) (*fold, error) {
	threads := parallel.Threads(whole.Options.Threads)
	opts := fitting.Options{
		Options: whole.Options.Options, Plan: whole.Options.Plan, Tolerance: whole.Options.Tolerance,
		Seed: whole.Options.Seed, Threads: threadsOfFold(k, count, threads),
	}
	opts.Loss = cmp.Or(opts.Loss, whole.Problem.Loss) // which gives the fold the same task
	job, err := fitting.New(ctx, training, opts)
	if err != nil {
		return nil, err
	}
	job.ShareMemory(count, int64(count)*keptBytes(whole, training), min(count, threads))
	return &fold{job: job, heldOut: heldOut}, nil
}

// threadsOfFold shares out the threads. The folds are fitted in rounds of one for each thread,
// and those of a last, short round take the threads that would be idle.
func threadsOfFold(k, count, threads int) int {
	inShortRound := count % threads
	if k < count-inShortRound {
		return 1
	}
	return threads / inShortRound
}

// keptBytes returns the memory that a fold holds between its fits.
func keptBytes(whole *fitting.Job, training *block.Set) int64 {
	const (
		viewBytes  = 40 // for each row, in the views of the training and held-out rows
		dualBytes  = 8  // for each row and score
		trendBytes = 8  // for each row, to extrapolate those
		groupBytes = 8  // for each row, if the rows have groups
	)
	if training.Home().OnDisk() {
		return whole.WeightBytes()
	}
	perRow := viewBytes + trendBytes + dualBytes*model.ScoresFor(len(whole.Problem.Classes))
	if isGrouped(training) {
		perRow += groupBytes
	}
	return whole.WeightBytes() + int64(whole.GivenRows())*int64(perRow)
}

// meanModel returns the mean of the folds' latest models, which is near that of all the rows.
func meanModel(folds []*fold) *model.Model {
	mean := *folds[0].model
	mean.Weights = make([]float64, len(mean.Weights))
	for _, f := range folds {
		floats.AddScaled(mean.Weights, 1/float64(len(folds)), f.model.Weights)
	}
	return &mean
}

// fitFolds fits the folds in parallel, and calls judge with the position of each once it is fitted.
func fitFolds(ctx context.Context, whole *fitting.Job, folds []*fold, judge func(k int) error) error {
	errs := make([]error, len(folds))
	parallel.For(parallel.Threads(whole.Options.Threads), len(folds), func(_, k int) {
		folds[k].model, errs[k] = folds[k].job.Fit(ctx)
		if errs[k] == nil {
			errs[k] = judge(k)
		}
	})
	return cmp.Or(errs...)
}
