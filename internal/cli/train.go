package cli

import (
	"cmp"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/descent/descent"
	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/base/outfile"
	"github.com/descent/descent/internal/fitting"
	"github.com/descent/descent/internal/read/input"
	"github.com/descent/descent/internal/solver/checkpoint"
	"github.com/descent/descent/spec"
)

type trainFlags struct {
	modelFlags
	streaming bool

	init, checkpoint string
	saveEvery        time.Duration
}

func trainCommand() *cobra.Command {
	var f trainFlags
	c := &cobra.Command{
		Use:   "train DATA... -o MODEL [flags]",
		Short: "Fit a model, and prove how close it is to the optimum",
		Long: `Fit a linear model to CSV, Parquet, JSON Lines, Excel, NumPy, LIBSVM, VW or
fastText files, to a folder of them, or to standard input (-).

It minimises the mean loss plus λ/2·‖w‖² + λ₁·‖w‖₁, and stops when a lower bound
on the optimum proves that the objective is within --tol of it. The solvers gd,
sgd and asgd take a set number of gradient steps instead.

With --stream it makes one pass, in order, over input that need never end. The
first 1,000 rows decide the task and a table's columns, and names are hashed.`,
		Example: `  descent train churn.csv --target Churn -o churn.model
  descent train a9a -o svm.model --loss hinge -C 0.1
  descent train a9a -o sparse.model --l1 1e-4
  descent train letters.csv --target letter -o letters.model --kernel rbf -C 10
  descent train questions.csv --target tags --labels '|' -o tags.model
  descent train a9a -o sgd.model --solver sgd --loss hinge --radius 5 --steps 1000000
  descent train huge.svm.zst -o huge.model --memory 2GiB --checkpoint huge.checkpoint
  tail -f clicks.vw | descent train - --stream --init yesterday.model -o today.model`,
		Args: arguments(1, -1),
		RunE: f.run,
	}
	f.register(c)
	f.fit.register(c.Flags())
	f.fit.registerErrors(c.Flags())
	f.fit.steps.register(c.Flags())
	c.Flags().StringVar(&f.checkpoint, "checkpoint", "", "save progress in `FILE`, and resume from it if it is there")
	c.Flags().BoolVar(&f.streaming, "stream", false, "learn from each row once, as it comes")
	c.Flags().StringVar(&f.init, "init", "", "start from this `MODEL`, of any kind")
	f.fit.registerHalfLife(c.Flags())
	c.Flags().DurationVar(&f.saveEvery, "save-every", 10*time.Second, "save the model at this `interval`")
	noteWays(c.Flags(), fitting.Batch|fitting.Steps|fitting.Stream)
	return c
}

func (f *trainFlags) run(c *cobra.Command, paths []string) error {
	if f.streaming {
		f.fit.way = fitting.Stream
	}
	opts, err := f.fit.withSolver()
	if err != nil {
		return err
	}
	opts.Checkpoint, opts.Calibrate = f.checkpoint, f.calibrate
	resolved := fitting.Resolve(spec.Options(opts))
	way, fit := resolved.Way(), f.train
	if f.streaming {
		way, fit = fitting.Stream, f.stream
	}
	if err := cmp.Or(checkFlagsFor(way, c.Flags()), resolved.CheckFor(way)); err != nil {
		return err
	}
	if err := f.checkCall(paths); err != nil {
		return err
	}
	t, err := fit(c, paths, opts)
	if err != nil {
		return err
	}
	return f.validateAndReport(c, t)
}

func (f *trainFlags) checkCall(paths []string) error {
	if f.saveEvery <= 0 {
		return wrongCallf("--save-every must be above 0, such as 30s")
	}
	if err := f.check(paths); err != nil || f.checkpoint == "" {
		return err
	}
	for _, path := range paths {
		if isPipe(path) {
			return wrongCallf("--checkpoint needs data that can be read again, and %s is a pipe; save it to a file", input.DisplayName(path))
		}
	}
	if outfile.Same(f.checkpoint, f.modelPath) {
		return wrongCallf("the checkpoint and the model need files of their own")
	}
	return outfile.Check(f.checkpoint, paths...)
}

// isPipe reports whether an input can be read only once.
func isPipe(path string) bool {
	info, err := os.Stat(path)
	return path == "-" || err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

func (f *trainFlags) train(c *cobra.Command, paths []string, opts descent.Options) (trained, error) {
	if f.init != "" {
		start, err := descent.Load(f.init)
		if err != nil {
			return trained{}, err
		}
		opts.Start = start
	}
	t, err := f.batch(c, paths, opts, func(data *dataset.Dataset, opts descent.Options, _ *progress) (*descent.Model, error) {
		m, _, err := descent.Train(c.Context(), data, opts)
		return m, err
	})
	if err == nil && f.checkpoint != "" {
		_ = checkpoint.Remove(f.checkpoint) // the model is safe, whatever becomes of this
	}
	return t, err
}
