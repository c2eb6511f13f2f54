package cli

import (
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"

	"github.com/descent/descent"
	"github.com/descent/descent/internal/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/outfile"
	"github.com/descent/descent/internal/text"
)

func trainCommand() *cobra.Command {
	var (
		modelPath string
		asJSON    bool
		flags     fitFlags
	)
	c := &cobra.Command{
		Use:   "train DATA... -o MODEL [flags]",
		Short: "Fit a model, and prove how close it is to the optimum",
		Long: `Fit a linear model to CSV, Parquet, LIBSVM or VW files, or to standard input (-).

It minimises the mean loss plus λ/2·‖w‖² + λ₁·‖w‖₁, and stops when a lower bound
on the optimum proves that the objective is within --tol of it. The solvers gd,
sgd and asgd take a set number of gradient steps instead.`,
		Example: `  descent train churn.csv --target Churn -o churn.model
  descent train a9a -o svm.model --loss hinge -C 0.1
  descent train a9a -o sparse.model --l1 1e-4
  descent train a9a -o sgd.model --solver sgd --loss hinge --radius 5 --steps 1000000
  xzcat big.svm.xz | descent train - -o big.model --l2 1e-6 --json`,
		Args: arguments(1, -1),
		RunE: func(c *cobra.Command, paths []string) error {
			opts, err := flags.withSolver()
			if err != nil {
				return err
			}
			if modelPath == "" || modelPath == "-" {
				return wrongCallf("name a file for the model with -o, such as -o my.model")
			}
			if err := outfile.Check(modelPath, paths...); err != nil {
				return err
			}
			m, skipped, took, err := readAndTrain(c, paths, &flags.data, opts)
			if err != nil {
				return err
			}
			if err := outfile.Write(c.Context(), modelPath, m.Write); err != nil {
				return err
			}
			fit := m.Fit()
			warnOfRows(c, block.Notes{Skipped: skipped})
			warnAbout(c, fit)
			if asJSON {
				return printJSON(c, struct {
					model.Record
					Skipped int     `json:"skipped_rows,omitempty"`
					Seconds seconds `json:"seconds"`
				}{model.NewRecord(fit), skipped, took})
			}
			s := append(describeColumns(m.Schema().Coding()), describeFit(fit)...)
			s.add("time", "%s to read, %s to fit", duration(took.Read), duration(took.Fit))
			s.add("model", "%s", text.Plain(modelPath))
			return s.print(c)
		},
	}
	c.Flags().StringVarP(&modelPath, "output", "o", "", "write the model to `MODEL`")
	flags.register(c.Flags())
	flags.steps.register(c.Flags())
	c.Flags().BoolVar(&asJSON, "json", false, "print the summary as JSON")
	return c
}

type seconds struct {
	Read float64 `json:"read"`
	Fit  float64 `json:"fit"`
}

func readAndTrain(c *cobra.Command, paths []string, flags *readFlags, opts descent.Options) (m *descent.Model, skipped int, took seconds, err error) {
	bar := startProgress(opts.Tolerance)
	defer bar.stop()
	opts.Progress = bar.show

	start := time.Now()
	data, err := flags.read(c, paths, opts)
	if err != nil {
		return nil, 0, took, err
	}
	read := time.Now()
	debug.FreeOSMemory() // the readers' scratch space would otherwise add to the peak
	skipped = data.Skipped()
	m, _, err = descent.Train(c.Context(), data, opts)
	return m, skipped, seconds{read.Sub(start).Seconds(), time.Since(read).Seconds()}, err
}

func warnAbout(c *cobra.Command, fit descent.Fit) {
	if !fit.Converged && fit.Run == nil {
		warn(c, "the fit stopped %s, short of --tol %g.\nA larger penalty, features of like size or a looser --tol would help.",
			shortfall(fit), fit.Tolerance)
	}
	if fit.Receding {
		warn(c, "some features separate part of the rows, so with no penalty no finite optimum exists.\n"+
			"The predictions are settled but those weights are not; a small --l2 would settle them.")
	}
}
