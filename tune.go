package descent

import (
	"cmp"
	"context"

	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/tune"
	"github.com/descent/descent/spec"
)

// A Search says how Tune chooses a penalty. The zero value is a good choice. [spec.Search] describes the fields.
type Search spec.Search

// Check returns the error that Tune would return for these options on any data.
func (s Search) Check(opts Options) error {
	return cmp.Or(tune.Search(s).Check(opts.resolved()), opts.Check())
}

// Tune tries a falling series of penalties, each from the last one's solution,
// until held-out rows stop gaining. It then fits all the data with the best, as
// Train does. For a table it also keeps the expansions that held-out rows support: see
// datafile.Options.Expand. Fit.Tuning has the curve, and what each expansion gained.
func Tune(ctx context.Context, data *dataset.Dataset, opts Options, s Search) (*Model, Fit, error) {
	if err := s.Check(opts); err != nil {
		return nil, Fit{}, err
	}
	if s.Validation != nil {
		if _, err := block.Open(s.Validation); err != nil {
			return nil, Fit{}, err
		}
	}
	job, err := newJob(ctx, data, opts)
	if err != nil {
		return nil, Fit{}, err
	}
	return withFit(tune.Search(s).Run(ctx, job))
}
