package descent

import (
	"cmp"
	"context"

	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/tune"
)

// DefaultFolds is the number of folds for tuning and for calibration.
const DefaultFolds = 5

// NoTime is the [Search.Time] of rows that have none.
const NoTime = "none"

// A Search says how Tune chooses a penalty. The zero value is a good choice.
type Search struct {
	// L1 chooses λ₁ instead of λ. The options may fix the other.
	L1 bool
	// Folds is by default DefaultFolds. Copies of a row share a fold, as do the rows
	// of a group: see [dataset.Dataset.Grouped]. Validation, read with the data's schema,
	// takes the place of folds.
	Folds      int
	Validation *dataset.Dataset
	// Time names a column of dates or numbers, or an index. Each fold is then tested on rows later than those
	// that it learned from. By default that is done for a column of dates if the residuals of rows near in
	// time are alike, unless the rows have groups. [NoTime] stops that.
	Time string
	// Metric is one of those in Metrics, or "macro_auc". By default it is the held-out
	// loss, with any class weights. For a hinge it is the AUC, among the penalties that
	// are not so strong as to spoil that loss. A tie goes to the stronger penalty.
	// For two classes, "f1" and "balanced_accuracy" also choose the threshold, unless the options name one.
	Metric string
	// Progress, if not nil, is told of each penalty tried.
	Progress func(Trial)
}

// Check returns the error that Tune would return for these options on any data.
func (s Search) Check(opts Options) error {
	return cmp.Or(s.internal().Check(opts.internal()), opts.Check())
}

func (s Search) internal() tune.Search {
	search := tune.Search{L1: s.L1, Folds: cmp.Or(s.Folds, DefaultFolds), Validation: block.Of(s.Validation), Time: s.Time, Metric: s.Metric}
	if s.Progress != nil {
		search.Progress = func(trial model.Trial) { s.Progress(Trial(trial)) }
	}
	return search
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
	return withFit(s.internal().Run(ctx, job))
}
