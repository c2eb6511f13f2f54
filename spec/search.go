package spec

import "github.com/descent/descent/dataset"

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
