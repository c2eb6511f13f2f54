package descent

import (
	"cmp"
	"context"

	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/model/calibrate"
)

// DefaultFolds is the number of folds for tuning and for calibration.
const DefaultFolds = 5

// A fold is a job on some rows, and other rows to judge it by. The job is made
// from its own rows alone, so no held-out label sets even a default or a class weight.
type fold struct {
	*job
	heldOut *block.Set
	model   *model.Model
}

// split deals the rows into k folds, as a deal does.
func (j *job) split(k int) ([]*fold, error) {
	d, err := j.newDeal(k)
	if err != nil {
		return nil, err
	}
	folds := make([]*fold, k)
	for f := range folds {
		if folds[f], err = j.newFold(d.rows(f, false), d.rows(f, true), k); err != nil {
			return nil, err
		}
	}
	return folds, nil
}

// newFold returns one of k folds, which are kept side by side and fitted in parallel.
func (j *job) newFold(rows, heldOut *block.Set, k int) (*fold, error) {
	opts, threads := j.Options, parallel.Threads(j.Threads)
	opts.Threads, opts.Loss = max(1, threads/k), cmp.Or(opts.Loss, j.problems[0].Loss)
	opts.Progress, opts.Checkpoint, opts.Start, opts.Calibrate = nil, "", nil, false
	own, err := newJob(block.Wrap[dataset.Dataset](rows), opts)
	if err != nil {
		return nil, err
	}
	kept := 16 * int64(model.ScoresFor(len(j.classes))) * int64(rows.Schema().Len()) // weights, twice
	if !rows.Home().OnDisk() {
		kept += int64(j.rows) * int64(40+8*model.ScoresFor(len(j.classes))) // the views, and the dual point
		if isGrouped(rows) {
			kept += 8 * int64(j.rows)
		}
	}
	for at := range own.problems {
		b := &own.problems[at].Budget
		b.Reserved, b.Sharers, b.Lasting = b.Reserved+int64(k)*kept, max(1, b.Sharers)*min(k, threads), true
	}
	return &fold{job: own, heldOut: heldOut}, nil
}

// fitFolds fits each fold, and then lets it be judged.
func (j *job) fitFolds(ctx context.Context, folds []*fold, judge func(f int) error) error {
	errs := make([]error, len(folds))
	parallel.For(parallel.Threads(j.Threads), len(folds), func(_, f int) {
		if folds[f].model, errs[f] = folds[f].fit(ctx); errs[f] == nil {
			errs[f] = judge(f)
		}
	})
	return cmp.Or(errs...)
}

// calibrate fits probabilities to the scores that the folds give their held-out rows.
func (j *job) calibrate(ctx context.Context, folds []*fold) (*model.Calibration, error) {
	samples := make([]calibrate.Sample, len(folds))
	err := j.fitFolds(ctx, folds, func(f int) error { return samples[f].Add(folds[f].model, folds[f].heldOut) })
	if err != nil {
		return nil, err
	}
	return calibrate.Fit(samples, len(j.classes))
}
