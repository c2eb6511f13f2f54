package spec

// Metrics say how well a model predicts some rows. Each row counts by its weight.
type Metrics struct {
	// Rows counts the rows that were measured.
	Rows int
	// AreTrainingRows says that most seem to be those that the model learned from, which flatter it.
	AreTrainingRows bool
	// Values holds each metric under its name in the manual, such as "accuracy"
	// or "auc". One that the model or the rows leave undefined is NaN.
	Values map[string]float64
	// Baseline is what always guessing the commonest class, or the mean, would score.
	Baseline Baseline
	// MeasuredClass is the one of two that "precision", "recall" and "f1" are of.
	MeasuredClass string
	// Classes has an entry for each of the model's classes, in their order.
	Classes []ClassMetrics
	// UnknownRows counts the rows whose label is none of the model's classes. They
	// count as wrong in the accuracy, and not at all in log_loss and auc.
	UnknownRows int
	// UnknownLabels lists the first few of those labels.
	UnknownLabels []string
}

// A Baseline is what the best guess that ignores the features scores on the same rows.
// A model that does no better has learned nothing.
type Baseline struct {
	// Class is the commonest class of the rows, for a classifier.
	Class string
	// Mean is the mean of their targets, for a regression.
	Mean float64
	// Values holds the guess's metrics, named as the model's are. For log_loss, the
	// guess gives each class its share of the rows.
	Values map[string]float64
	// IsOfRate says that for a deviance the guess is the mean rate, which the rows' offsets then multiply.
	IsOfRate bool
}

// ClassMetrics say how well one class is predicted.
type ClassMetrics struct {
	// Class is the class's name.
	Class string
	// Rows counts the rows that are of the class.
	Rows int
	// Precision is the share of the predictions of the class that are right; NaN if there are none.
	Precision float64
	// Recall is the share of its rows that are predicted to be of it; NaN if there are none.
	Recall float64
}
