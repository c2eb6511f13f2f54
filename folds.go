package descent

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/block"
	"github.com/descent/descent/internal/calibrate"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/parallel"
	"github.com/descent/descent/internal/sample"
	"github.com/descent/descent/internal/text"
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

// split deals the rows into k folds, each class evenly.
func (j *job) split(k int) ([]*fold, error) {
	stratum, counts := func(float64) float64 { return 0 }, make([]int, max(1, len(j.classes)))
	if j.classes != nil {
		stratum = j.place()
	}
	for _, b := range j.data.All() {
		for _, label := range b.Label {
			counts[int(stratum(label))]++
		}
	}
	for class, n := range counts {
		if n < k && j.classes == nil {
			return nil, fmt.Errorf("%s cannot fill %d folds", text.Plural(n, "row"), k)
		} else if n < k {
			return nil, fmt.Errorf("class %s has %s, too few to put one in each of %d folds; give it more rows, or leave it out",
				text.Quote(j.classes[class]), text.Plural(n, "row"), k)
		}
	}
	// Each run of k rows of a class goes to the k folds in a random order. Dealing
	// again from the same seed spares a record of every row's fold.
	rows := func(f int, heldOut bool) *block.Set {
		random, turn, chosen := rand.NewPCG(j.Seed, 3), make([]int, len(counts)), make([]int, len(counts))
		order := make([]int, k)
		return j.data.Filter(func(b *block.Block, i, _ int) bool {
			class := int(stratum(b.Label[i]))
			if turn[class]%k == 0 {
				for place := range order {
					order[place] = place
				}
				sample.Shuffle(random, order)
				chosen[class] = order[f]
			}
			turn[class]++
			return (turn[class]-1)%k == chosen[class] == heldOut
		})
	}
	folds := make([]*fold, k)
	for f := range folds {
		var err error
		if folds[f], err = j.newFold(rows(f, false), rows(f, true), k); err != nil {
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
	own, err := newJob((*dataset.Dataset)(rows), opts)
	if err != nil {
		return nil, err
	}
	kept := 16 * int64(model.ScoresFor(len(j.classes))) * int64(rows.Schema().Len()) // weights, twice
	if !rows.Home().OnDisk() {
		kept += int64(j.rows) * int64(40+8*model.ScoresFor(len(j.classes))) // the views, and the dual point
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
