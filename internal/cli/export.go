package cli

import (
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/descent/descent/internal/export"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/model/modelfile"
)

func exportCommand() *cobra.Command {
	var format, path string
	formats := strings.Join(slices.Sorted(maps.Keys(export.Formats)), ", ")
	c := &cobra.Command{
		Use:   "export MODEL --to FORMAT [-o FILE]",
		Short: "Write a model in a form that other tools read, or for scoring alone",
		Example: `  descent export a9a.model --to json -o weights.json
  descent export churn.model --to onnx -o churn.onnx`,
		Args: arguments(1, 1),
		RunE: func(c *cobra.Command, args []string) error {
			if export.Formats[format] == nil {
				return wrongCallf("--to must name a format: %s", formats)
			}
			m, err := modelfile.Load(args[0])
			if err != nil {
				return err
			}
			return exportTo(c, path, args, m, format)
		},
	}
	c.Flags().StringVar(&format, "to", "", "the `FORMAT`: "+formats)
	c.Flags().StringVarP(&path, "output", "o", "", "write to `FILE` instead of standard output")
	return c
}

func exportTo(c *cobra.Command, path string, inputs []string, m *model.Model, format string) error {
	write := func(w io.Writer) error { return export.Formats[format](w, m) }
	if format != "compact" || path == "" || path == "-" {
		return output(c, path, inputs, write)
	}
	if err := modelfile.Kind.Check(path, inputs...); err != nil {
		return err
	}
	return modelfile.Kind.Write(c.Context(), path, write)
}
