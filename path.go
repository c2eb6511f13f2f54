package descent

import (
	"context"

	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/tune"
)

// A Path has a certified model at each of [PathLength] falling penalties. Each model keeps only the features that it uses.
type Path struct {
	Lambdas []float64
	Models  []*Model
}

// TrainPath fits the models from one that is constant to one that is hardly penalised, each from the last. The
// share l1Ratio of each penalty is λ₁, and the rest is λ. If that share is 1, the options may name λ.
func TrainPath(ctx context.Context, data *dataset.Dataset, opts Options, l1Ratio float64) (path Path, err error) {
	if err := tune.CheckPath(opts.resolved(), l1Ratio); err != nil {
		return path, err
	}
	job, err := newJob(ctx, data, opts)
	if err != nil {
		return path, err
	}
	grid, models, err := tune.Trace(ctx, job, l1Ratio)
	for k, m := range models {
		path.Lambdas, path.Models = append(path.Lambdas, grid.At(k)), append(path.Models, model.Wrap[Model](m))
	}
	return path, err
}
