package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/descent/descent/datafile"
	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/block"
	"github.com/descent/descent/internal/export"
	"github.com/descent/descent/internal/modelfile"
)

func predictCommand() *cobra.Command {
	var path string
	var margins bool
	c := &cobra.Command{
		Use:   "predict MODEL DATA [-o FILE]",
		Short: "Write a prediction for each row, as CSV",
		Long: `Write one line of CSV for each row of DATA, in order: the prediction, then each
class's probability or, if the loss gives none, the scores. Labels are ignored,
and may be left out, except with --margins.`,
		Example: `  descent predict a9a.model a9a.t -o predictions.csv
  echo '3:1 11:1 14:1' | descent predict a9a.model -`,
		Args: arguments(2, 2),
		RunE: func(c *cobra.Command, args []string) error {
			m, err := modelfile.Load(args[0])
			if err != nil {
				return err
			}
			if margins && len(m.Classes()) != 2 {
				return wrongCallf("--margins is for a model of two classes")
			}
			return output(c, path, args, func(w io.Writer) error {
				predictions := export.NewPredictions(w, m)
				predictions.Margins = margins
				return datafile.Scan(c.Context(), args[1], datafile.Options{Schema: m.Schema, Unlabelled: !margins},
					func(rows *dataset.Dataset) error { return predictions.Write((*block.Set)(rows)) })
			})
		},
	}
	c.Flags().StringVarP(&path, "output", "o", "", "write to `FILE` instead of standard output")
	c.Flags().BoolVar(&margins, "margins", false, "add each row's margin y·(w·x + b) and slack")
	return c
}
