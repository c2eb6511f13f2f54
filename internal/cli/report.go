package cli

import (
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/read/input"
	"github.com/descent/descent/internal/report"
)

func reportCommand() *cobra.Command {
	var path string
	var data readFlags
	c := &cobra.Command{
		Use:   "report MODEL [DATA] -o PAGE",
		Short: "Write one self-contained HTML page about a model",
		Long: `Write a page that says what the model predicts and how well, draws the effect of
each column and pair, and ends with the proof. Given labelled data it adds
thresholds, lift, ROC, calibration and the confusion matrix, or the residuals of
a regression.`,
		Example: `  descent report churn.model june.csv -o report.html`,
		Args:    arguments(1, 2),
		RunE: func(c *cobra.Command, args []string) error {
			if path == "" {
				return wrongCallf("name a file for the page with -o, such as -o report.html")
			} else if err := checkOutput(c, path, args); err != nil {
				return err
			}
			m, err := data.loadModel(c, args[0])
			if err != nil {
				return err
			}
			page := pageOf(filepath.Base(args[0]), m)
			if len(args) > 1 {
				page.Data, page.DataName = report.NewTally(m), filepath.Base(input.DisplayName(args[1]))
				result, err := data.evaluate(c, args[1], m, page.Data.Add)
				if err != nil {
					return err
				}
				page.Metrics, page.Measures = result, describeMetrics(result).pairs()
			}
			return output(c, path, args, page.Write)
		},
	}
	c.Flags().StringVarP(&path, "output", "o", "", "write the page to `PAGE`")
	data.registerScoring(c.Flags())
	return c
}

func (s summary) pairs() (pairs [][2]string) {
	for _, line := range s {
		if name, value, found := strings.Cut(line, "\t"); found {
			pairs = append(pairs, [2]string{name, value})
		}
	}
	return pairs
}

func pageOf(title string, m *model.Model) report.Page {
	page := report.Page{Title: title, Model: m, Fit: describeFit(m.Fit).pairs(), Columns: describeColumns(m.Schema.Coding()).pairs()}
	if m.Schema.Coding().Table != nil {
		page.Columns = page.Columns[1:]
	}
	if expansions := describeExpansions(m.Fit.Tuning).pairs(); expansions != nil {
		page.Fit = append(expansions[1:], page.Fit...)
	}
	return page
}
