package cli

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/model/metrics"
	"github.com/descent/descent/spec"
)

func evalCommand() *cobra.Command {
	var asJSON bool
	var data readFlags
	c := &cobra.Command{
		Use:   "eval MODEL DATA [--json]",
		Short: "Measure a model on labelled rows",
		Long: `Measure a model on labelled rows. Beside its metrics are those of always guessing
the rows' commonest class, or their mean, which a useful model must beat. Each
class's precision and recall follow or, of many labels, the best and the worst.`,
		Example: `  descent eval a9a.model a9a.t
  descent eval a9a.model a9a.t --json`,
		Args: arguments(2, 2),
		RunE: func(c *cobra.Command, args []string) error {
			m, err := data.loadModel(c, args[0])
			if err != nil {
				return err
			}
			result, err := data.evaluate(c, args[1], m, nil)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(c, metricsJSON(&result))
			}
			s := describeMetrics(result)
			return s.print(c)
		},
	}
	c.Flags().BoolVar(&asJSON, "json", false, "print the metrics as JSON")
	data.registerScoring(c.Flags())
	return c
}

// evaluate measures a model on a file, whose rows it also passes to any visit.
func (f *readFlags) evaluate(c *cobra.Command, path string, m *model.Model, visit func(*block.Set) error) (spec.Metrics, error) {
	meter := metrics.NewMeter(m)
	err := f.scan(c, path, m.Schema, func(rows *block.Set) error {
		if err := meter.Add(rows); err != nil || visit == nil {
			return err
		}
		return visit(rows)
	})
	if err != nil {
		return spec.Metrics{}, err
	}
	result, err := meter.Metrics()
	if result.UnknownRows > 0 && m.Fit.MultiLabel {
		warn(c, "%s had a label that training never saw (%s), which counts as missed.", text.Plural(result.UnknownRows, "row"), text.List(result.UnknownLabels))
	} else if result.UnknownRows > 0 {
		warn(c, "training never saw the label of %s (%s); such rows count as wrong.\nThe model's classes are %s.",
			text.Plural(result.UnknownRows, "row"), text.List(result.UnknownLabels), text.List(m.Classes()))
	}
	return result, err
}

func isShare(metric string) bool {
	return strings.HasSuffix(metric, "accuracy") || metric == "coverage"
}

func metricsJSON(result *spec.Metrics) map[string]any {
	if result == nil {
		return nil
	}
	object := map[string]any{"rows": result.Rows}
	for name, value := range result.Values {
		object[name] = model.Finite(value)
	}
	object["baseline"] = baselineJSON(result)
	if result.Classes != nil {
		object["per_class"] = classesJSON(result.Classes)
	}
	if result.AreTrainingRows {
		object["are_training_rows"] = true
	}
	if result.MeasuredClass != "" {
		object["measured_class"] = result.MeasuredClass
	}
	if result.UnknownRows > 0 {
		object["unknown_label_rows"] = result.UnknownRows
	}
	return object
}

func baselineJSON(result *spec.Metrics) map[string]any {
	object := map[string]any{}
	if result.Classes != nil {
		object["class"] = result.Baseline.Class
	} else {
		object["mean"] = model.Finite(result.Baseline.Mean)
	}
	for name, value := range result.Baseline.Values {
		object[name] = model.Finite(value)
	}
	return object
}

func classesJSON(classes []spec.ClassMetrics) (list []map[string]any) {
	for _, c := range classes {
		list = append(list, map[string]any{
			"class": c.Class, "rows": c.Rows, "precision": model.Finite(c.Precision), "recall": model.Finite(c.Recall),
		})
	}
	return list
}

func describeMetrics(result spec.Metrics) (s summary) {
	if result.AreTrainingRows {
		s.add("rows", "%s; these are training rows, not held out, so they flatter the model", text.Count(result.Rows))
	} else {
		s.add("rows", "%s", text.Count(result.Rows))
	}
	for _, name := range metrics.Names {
		if value, measured := result.Values[name]; measured && !math.IsNaN(value) {
			s.add(nameMetric(name, result.MeasuredClass), "%s", describeMetric(name, value))
		}
	}
	s.add("baseline", "%s", describeBaseline(result))
	if _, isByLabel := result.Values["micro_f1"]; isByLabel && len(result.Classes) > 2*extremeLabels {
		return append(s, describeExtremes(result.Classes)...)
	}
	for _, c := range result.Classes {
		s.add("class "+text.Plain(c.Class), "%s", describeClass(c))
	}
	return s
}

// extremeLabels is how many of the best are shown, and of the worst.
const extremeLabels = 5

// describeExtremes ranks by F1 the labels that have the most rows. The F1 of a rare one is mostly chance.
func describeExtremes(labels []spec.ClassMetrics) (s summary) {
	const ranked = 100
	f1 := func(c spec.ClassMetrics) float64 {
		if !(c.Recall > 0) {
			return 0
		}
		return 2 / (1/c.Precision + 1/c.Recall)
	}
	labels = slices.DeleteFunc(slices.Clone(labels), func(c spec.ClassMetrics) bool { return c.Rows == 0 })
	slices.SortStableFunc(labels, func(a, b spec.ClassMetrics) int { return b.Rows - a.Rows })
	labels = labels[:min(len(labels), ranked)]
	slices.SortStableFunc(labels, func(a, b spec.ClassMetrics) int { return cmp.Compare(f1(b), f1(a)) })
	s.add("labels", "the best and the worst, by F1, of the %s with the most rows", text.Count(len(labels)))
	for place, c := range labels {
		if place < extremeLabels {
			s.add("best: "+text.Plain(c.Class), "%s", describeClass(c))
		} else if place >= len(labels)-extremeLabels {
			s.add("worst: "+text.Plain(c.Class), "%s", describeClass(c))
		}
	}
	return s
}

func describeMetric(name string, value float64) string {
	if isShare(name) {
		return fmt.Sprintf("%.2f%%", 100*value)
	}
	return fmt.Sprintf("%.6g", value)
}

func describeBaseline(result spec.Metrics) string {
	guess := fmt.Sprintf("the mean, %.6g,", result.Baseline.Mean)
	if result.Classes != nil {
		guess = text.Quote(result.Baseline.Class)
	}
	var scores []string
	leftOut := []string{"log_loss", "auc", "r2"} // another guess gives the first, and the others are always the same
	for _, name := range metrics.Names {
		if value, measured := result.Baseline.Values[name]; measured && !slices.Contains(leftOut, name) {
			scores = append(scores, name+" "+describeMetric(name, value))
			if result.Baseline.IsOfRate && strings.HasSuffix(name, "deviance") {
				scores[len(scores)-1] = "and one rate for all gives " + scores[len(scores)-1]
			}
		}
	}
	return fmt.Sprintf("always guessing %s gives %s", guess, strings.Join(scores, ", "))
}

func describeClass(c spec.ClassMetrics) string {
	parts := []string{"never predicted"}
	if !math.IsNaN(c.Precision) {
		parts[0] = fmt.Sprintf("precision %.4f", c.Precision)
	}
	if !math.IsNaN(c.Recall) {
		parts = append(parts, fmt.Sprintf("recall %.4f", c.Recall))
	}
	return strings.Join(append(parts, text.Plural(c.Rows, "row")), ", ")
}
