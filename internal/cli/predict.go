package cli

import (
	"io"
	"math"

	"github.com/spf13/cobra"

	"github.com/descent/descent/internal/export"
)

func predictCommand() *cobra.Command {
	var path string
	var margins bool
	var explain uint
	var threshold float64
	var data readFlags
	c := &cobra.Command{
		Use:   "predict MODEL DATA [-o FILE]",
		Short: "Write a prediction for each row, as CSV",
		Long: `Write one line of CSV for each row of DATA, in order: the prediction, then each
class's probability or, if the loss gives none, the scores. Labels are ignored,
and may be left out, except with --margins.`,
		Example: `  descent predict churn.model new.csv --keep customerID -o predictions.csv
  echo '3:1 11:1 14:1' | descent predict a9a.model -`,
		Args: arguments(2, 2),
		RunE: func(c *cobra.Command, args []string) error {
			m, err := data.loadModel(c, args[0])
			if err != nil {
				return err
			}
			moved := c.Flags().Changed("threshold")
			switch {
			case (margins || moved) && len(m.Classes()) != 2:
				return wrongCallf("--margins and --threshold are for a model of two classes")
			case math.IsNaN(threshold) || m.HasProbabilities() && (threshold < 0 || threshold > 1):
				return wrongCallf("--threshold must be a probability from 0 to 1, or a score if the model gives none")
			case explain > 10_000:
				return wrongCallf("--explain can list at most 10,000 features")
			}
			return output(c, path, args, func(w io.Writer) error {
				predictions := export.NewPredictions(w, m)
				predictions.Margins = margins
				predictions.Kept = data.opts.Keep
				predictions.Explain = int(explain)
				data.opts.Unlabelled = !margins
				if moved {
					predictions.Threshold = &threshold
				}
				return data.scan(c, args[1], m.Schema, predictions.Write)
			})
		},
	}
	c.Flags().StringVarP(&path, "output", "o", "", "write to `FILE` instead of standard output")
	c.Flags().BoolVar(&margins, "margins", false, "add each row's margin y·(w·x + b) and slack")
	c.Flags().UintVar(&explain, "explain", 0, "add each row's `k` largest contributions to its score")
	c.Flags().Float64Var(&threshold, "threshold", 0, "predict the positive class above this probability `t`, or this score if there are none")
	c.Flags().StringArrayVar(&data.opts.Keep, "keep", nil, "copy a `column`, or a VW file's tag, to the output; may be repeated")
	data.register(c.Flags())
	return c
}
