package metrics

import (
	"slices"
	"strings"

	"github.com/descent/descent/loss"
	"github.com/descent/descent/spec"
)

// Tunable lists the metrics that a penalty can be chosen by: those of every
// classifier and regression, and then those that belong to particular losses.
var Tunable = withMeasuresOfLosses(
	"precision_at_1", "precision_at_5", "recall_at_5", "micro_f1",
	"accuracy", "balanced_accuracy", "log_loss", "brier", "auc", "average_precision", "precision", "recall", "f1", "macro_f1", "macro_auc",
	"rmse", "mae", "r2",
)

// Names lists every metric, in the order to show them.
var Names = slices.Concat(Tunable, []string{"coverage", "predicted_over_actual"})

func withMeasuresOfLosses(names ...string) []string {
	for _, l := range loss.All() {
		if name := l.Profile().Measure.Name; name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// Direction returns 1 if more of a metric is better, and −1 if less is.
func Direction(metric string) float64 {
	switch metric {
	case "accuracy", "balanced_accuracy", "auc", "average_precision", "precision", "recall", "f1", "macro_f1", "macro_auc", "r2", "coverage",
		"precision_at_1", "precision_at_5", "recall_at_5", "micro_f1":
		return 1
	}
	return -1
}

// IsPerfect reports whether a metric's value cannot be bettered.
func IsPerfect(metric string, value float64) bool {
	const rounding = 1e-12
	if Direction(metric) > 0 {
		return value >= 1-rounding
	}
	return value <= 0
}

// Needs says when a metric is defined. It completes "the metric needs …".
func Needs(metric string) string {
	switch metric {
	case "accuracy", "balanced_accuracy":
		return "classes"
	case "precision_at_1", "precision_at_5", "recall_at_5", "micro_f1":
		return "several labels a row, a fastText file or over 1,500 classes"
	case "brier":
		return "exactly two classes, and the logistic loss"
	case "auc", "average_precision", "precision", "recall", "f1":
		return "exactly two classes, with rows of both"
	case "macro_f1", "macro_auc":
		return "more than two classes"
	case "rmse", "mae", "r2":
		return "a numeric target that varies"
	case "log_loss":
		return lossesMeasuredBy(metric) + " (calibration comes after tuning)"
	}
	return lossesMeasuredBy(metric)
}

// lossesMeasuredBy returns a phrase such as "the huber or quantile loss".
func lossesMeasuredBy(metric string) string {
	var names []string
	for _, l := range loss.All() {
		if l.Profile().Measure.Name == metric {
			names = append(names, l.Name())
		}
	}
	if last := len(names) - 1; last > 0 {
		return "the " + strings.Join(names[:last], ", ") + " or " + names[last] + " loss"
	}
	return "the " + strings.Join(names, "") + " loss"
}

// Default returns the metric to tune a fit by. That is its loss's own measure, if it has one. The hinges have none, because with
// a rare class their value is much the same at any penalty. They are tuned by the AUC, which does not depend on the classes'
// sizes, unless the scores are too many to rank or are votes.
func Default(fit spec.Fit) string {
	l, _ := loss.Parse(fit.Loss) // which no fit fails
	switch name := l.Profile().Measure.Name; {
	case fit.MultiLabel:
		return "micro_f1"
	case fit.ByLabel || fit.Kernel != "" && len(fit.Classes) > 2:
		return "accuracy"
	case name != "":
		return name
	case len(fit.Classes) > 2:
		return "macro_auc"
	}
	return "auc"
}
