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
	// L1Ratio, if not nil, makes this share of each penalty λ₁, and the rest λ. It then takes the place of L1.
	L1Ratio *float64
	// Rule says which penalty to choose. By default it is [BestRule].
	Rule Rule
	// Splits, if not nil, are the folds.
	Splits []Split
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

// A Split is one fold: the places, from 0, of the rows to learn from and of those to test on.
type Split struct {
	Training []int `json:"training"`
	HeldOut  []int `json:"held_out"`
}

// A Rule chooses a penalty from its held-out curve.
type Rule string

const (
	// BestRule takes the penalty with the best metric.
	BestRule Rule = "best"
	// OneErrorRule takes the strongest whose metric is within a standard error of that.
	OneErrorRule Rule = "1se"
)

// PathLength is the number of penalties on a path.
const PathLength = 100
