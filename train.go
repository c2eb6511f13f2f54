package descent

import (
	"context"

	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/fitting"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/tune"
)

var (
	// ErrSeparable says that the classes can be separated and there is no penalty,
	// so that larger weights are always better and no finite model is best.
	ErrSeparable = errSeparable
	// ErrOverlap says that a hard margin was asked of classes that overlap.
	ErrOverlap = errOverlap
)

var errSeparable, errOverlap = fitting.ErrSeparable, fitting.ErrOverlap

// Train fits a model to data. If it stops short of the tolerance it still
// returns its best model, with Converged false. If the context ends it soon
// returns the context's error.
func Train(ctx context.Context, data *dataset.Dataset, opts Options) (*Model, Fit, error) {
	job, err := newJob(ctx, data, opts)
	if err != nil {
		return nil, Fit{}, err
	}
	return withFit(tune.Train(ctx, job, DefaultFolds))
}

func newJob(ctx context.Context, data *dataset.Dataset, opts Options) (*fitting.Job, error) {
	if err := opts.Check(); err != nil {
		return nil, err
	}
	rows, err := block.Open(data)
	if err != nil {
		return nil, err
	}
	converted := opts.resolved()
	if rows, err = fitting.Adapt(rows, converted); err != nil {
		return nil, err
	}
	return fitting.New(ctx, rows, converted)
}

// withFit returns a fitted model as Train and Tune do.
func withFit(fitted *model.Model, err error) (*Model, Fit, error) {
	if err != nil {
		return nil, Fit{}, err
	}
	m := model.Wrap[Model](fitted)
	return m, m.Fit(), nil
}
