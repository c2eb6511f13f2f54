package report

import (
	"cmp"
	"fmt"
	"math"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/spec"
)

// A headline says what is predicted, and how well.
type headline struct {
	Subject, Kind, Rows string
	// Evidence says which rows the Scores are of.
	Evidence string
	Scores   []score
}

// A score is a metric beside that of a guess that ignores the features.
type score struct{ Name, Value, Baseline string }

// plainNames are for the metrics that a reader may not know by their short names.
var plainNames = map[string]string{
	"auc":               "AUC: how often a positive row outranks a negative one",
	"accuracy":          "Rows classified correctly",
	"balanced_accuracy": "The same, with every class counting equally",
	"log_loss":          "Log loss, of which less is better",
	"poisson_deviance":  "Poisson deviance, of which less is better",
	"gamma_deviance":    "Gamma deviance, of which less is better",
	"tweedie_deviance":  "Tweedie deviance, of which less is better",
	"mean_loss":         "Mean loss, of which less is better",
	"r2":                "R²: the share of the variation explained",
	"mae":               "Mean size of an error",
	"rmse":              "Root mean square error",
	"f1":                "F1: precision and recall combined",
	"precision_at_1":    "Rows that have their best label",
	"recall_at_5":       "Labels that are among their row's best five",
	"micro_f1":          "F1 over all labels: precision and recall combined",
}

// leadingMetrics are shown in this order, where they are defined, up to mostScores.
var leadingMetrics = []string{"precision_at_1", "recall_at_5", "micro_f1", "auc", "accuracy", "balanced_accuracy", "log_loss", "poisson_deviance", "gamma_deviance", "tweedie_deviance", "r2", "mae", "rmse"}

const mostScores = 3

func (p Page) headline() headline {
	h := headline{Subject: subject(p.Model), Kind: "a linear model", Rows: text.Plural(p.Model.Fit.Rows, "row")}
	if p.Model.Machine != nil {
		h.Kind = "a support vector machine with a kernel"
	}
	isTrainingData := p.Metrics.AreTrainingRows
	switch t := p.Model.Fit.Tuning; {
	case p.Data != nil && (t == nil || !isTrainingData):
		h.Evidence = fmt.Sprintf("Measured on the %s of %s", text.Plural(p.Metrics.Rows, "row"), p.DataName)
		if isTrainingData {
			h.Evidence += ". These are its training rows, not held out, so it will do worse on others."
		} else {
			h.Evidence += ", which is a fair test if it was trained on none of them."
		}
		for _, name := range leadingMetrics {
			if value, known := p.Metrics.Values[name]; known && !math.IsNaN(value) && len(h.Scores) < mostScores {
				baseline, known := p.Metrics.Baseline.Values[name]
				h.add(name, value, baseline, known)
			}
		}
	case t != nil:
		h.Evidence = "Measured on rows that were held out while the model was tuned."
		if t.Split == spec.TimeSplit {
			h.Evidence += " Each was later than those that it was predicted from."
		}
		if isTrainingData {
			h.Evidence += fmt.Sprintf(" The figures for %s further down are of its training rows, not held out, so they flatter it.", p.DataName)
		}
		h.add(t.Metric, t.Curve[t.Best].Mean, *cmp.Or(t.Baseline, new(0.0)), t.Baseline != nil)
	default:
		h.Evidence = "It has not been measured on other rows. Give descent report a labelled file to see how well it does."
	}
	return h
}

func (h *headline) add(metric string, value, baseline float64, hasBaseline bool) {
	format := func(x float64) string {
		switch metric {
		case "accuracy", "balanced_accuracy", "precision_at_1", "recall_at_5":
			return fmt.Sprintf("%.1f%%", 100*x)
		case "auc", "r2", "f1", "micro_f1":
			return fmt.Sprintf("%.3f", x)
		}
		return text.Round(x)
	}
	s := score{Name: cmp.Or(plainNames[metric], metric), Value: format(value)}
	if hasBaseline {
		s.Baseline = format(baseline)
	}
	h.Scores = append(h.Scores, s)
}

func subject(m *model.Model) string {
	target := targetName(m)
	if m.Fit.MultiLabel {
		return "Predicting which of " + text.Plural(len(m.Classes()), "label") + " a row has"
	}
	switch classes := m.Classes(); len(classes) {
	case 0:
		return "Predicting " + target
	case 2:
		return fmt.Sprintf("Predicting whether %s is %s", target, text.Plain(classes[1]))
	default:
		return fmt.Sprintf("Predicting %s, among %s", target, text.Plural(len(classes), "class"))
	}
}

func targetName(m *model.Model) string {
	if t := m.Schema.Coding().Table; t != nil {
		return text.Plain(t.Columns[t.Target].Name)
	}
	return "the label"
}
