package cli

import (
	"cmp"
	"io"

	"github.com/spf13/cobra"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/export"
	"github.com/descent/descent/internal/model"
)

func predictCommand() *cobra.Command {
	var path string
	var margins, asJSON bool
	var explain, top uint
	var level float64
	var data readFlags
	c := &cobra.Command{
		Use:   "predict MODEL DATA [-o FILE]",
		Short: "Write a prediction for each row, as CSV",
		Long: `Write one line of CSV for each row of DATA, in order: the prediction, then each
class's probability or, if the loss gives none, the scores. Labels are ignored,
and may be left out, except with --margins. A model of many labels writes its
top five, and if a row may have several, its prediction is all those above the
threshold.`,
		Example: `  descent predict churn.model new.csv --keep customerID -o predictions.csv
  echo '3:1 11:1 14:1' | descent predict a9a.model -`,
		Args: arguments(2, 2),
		RunE: func(c *cobra.Command, args []string) error {
			m, err := data.loadModel(c, args[0])
			if err != nil {
				return err
			}
			switch {
			case c.Flags().Changed("top") && (top == 0 || m.Classes() == nil):
				return wrongCallf("--top takes a number from 1 up, and is for a model of classes")
			case explain > 0 && m.Machine != nil:
				return m.NeedWeights(option.Name("Explain"))
			case margins && !m.IsBinary():
				return wrongCallf("--margins is for a model of two classes")
			case explain > 10_000:
				return wrongCallf("--explain can list at most 10,000 features")
			}
			var interval *model.Interval
			if c.Flags().Changed("interval") {
				ends, err := m.Interval(level)
				if err != nil {
					return wrongCallf("%w", err)
				}
				interval = &ends
			}
			return output(c, path, args, func(w io.Writer) error {
				predictions := export.NewPredictions(w, m, asJSON)
				data.opts.KeepSpaces = asJSON
				predictions.Margins, predictions.Interval = margins, interval
				predictions.Kept = data.opts.Keep
				predictions.Explain, predictions.Top = int(explain), cmp.Or(int(min(top, model.MaxLabels)), predictions.Top)
				data.opts.Unlabelled = !margins
				data.opts.KeepHashedNames = explain > 0 && m.Schema.Coding().TakesNewNames()
				return data.scan(c, args[1], m.Schema, predictions.Write)
			})
		},
	}
	c.Flags().StringVarP(&path, "output", "o", "", "write to `FILE` instead of standard output")
	c.Flags().BoolVar(&asJSON, "json", false, "write JSON Lines, with labels and kept cells exactly as they are")
	c.Flags().UintVar(&top, "top", 0, "write the `k` likeliest classes or labels, in place of a column for each")
	c.Flags().BoolVar(&margins, "margins", false, "add each row's margin y·(w·x + b) and slack")
	c.Flags().Float64Var(&level, "interval", 0, "add lower and upper, which hold this `share` of targets, for a regression from tune")
	c.Flags().UintVar(&explain, "explain", 0, "add each row's `k` largest contributions to its score")
	c.Flags().StringArrayVar(&data.opts.Keep, "keep", nil, "copy a `column`, or a VW file's tag, to the output; may be repeated")
	data.registerScoring(c.Flags())
	return c
}
