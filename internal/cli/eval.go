package cli

import (
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/descent/descent/internal/block"
	"github.com/descent/descent/internal/metrics"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/modelfile"
	"github.com/descent/descent/internal/text"
)

func evalCommand() *cobra.Command {
	var asJSON bool
	var data readFlags
	c := &cobra.Command{
		Use:   "eval MODEL DATA [--json]",
		Short: "Measure a model on labelled rows",
		Example: `  descent eval a9a.model a9a.t
  descent eval a9a.model a9a.t --json`,
		Args: arguments(2, 2),
		RunE: func(c *cobra.Command, args []string) error {
			m, err := modelfile.Load(args[0])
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
	data.register(c.Flags())
	return c
}

// evaluate measures a model on a file, whose rows it also passes to any visit.
func (f *readFlags) evaluate(c *cobra.Command, path string, m *model.Model, visit func(*block.Set) error) (metrics.Metrics, error) {
	meter := metrics.NewMeter(m)
	err := f.scan(c, path, m.Schema, func(rows *block.Set) error {
		if err := meter.Add(rows); err != nil || visit == nil {
			return err
		}
		return visit(rows)
	})
	if err != nil {
		return metrics.Metrics{}, err
	}
	result, err := meter.Metrics()
	if result.UnknownRows > 0 {
		warn(c, "training never saw the label of %s (%s); such rows count as wrong.\nThe model's classes are %s.",
			text.Plural(result.UnknownRows, "row"), text.List(result.UnknownLabels), text.List(m.Classes()))
	}
	return result, err
}

func isShare(metric string) bool {
	return strings.HasSuffix(metric, "accuracy") || metric == "coverage"
}

func metricsJSON(result *metrics.Metrics) map[string]any {
	if result == nil {
		return nil
	}
	object := map[string]any{"rows": result.Rows}
	for name, value := range result.Values {
		object[name] = model.Finite(value)
	}
	if result.UnknownRows > 0 {
		object["unknown_label_rows"] = result.UnknownRows
	}
	return object
}

func describeMetrics(result metrics.Metrics) (s summary) {
	s.add("rows", "%s", text.Count(result.Rows))
	for _, name := range metrics.Names {
		switch value, measured := result.Values[name]; {
		case !measured || math.IsNaN(value):
		case isShare(name):
			s.add(name, "%.2f%%", 100*value)
		default:
			s.add(name, "%.6g", value)
		}
	}
	return s
}
