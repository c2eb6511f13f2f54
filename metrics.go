package descent

import "github.com/descent/descent/internal/model/metrics"

// A Baseline is the part of [Metrics] that says what always guessing the commonest
// Class, or the Mean, would score. Its Values are named as the model's are.
type Baseline = metrics.Baseline

// ClassMetrics are the part of [Metrics] for one Class: its Rows, Precision and Recall.
type ClassMetrics = metrics.ClassMetrics
