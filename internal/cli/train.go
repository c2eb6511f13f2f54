package cli

import (
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"

	"github.com/descent/descent"
	"github.com/descent/descent/internal/block"
	"github.com/descent/descent/internal/input"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/outfile"
	"github.com/descent/descent/internal/text"
)

// resultFlags say where a fit's model and its summary go.
type resultFlags struct {
	modelPath string
	asJSON    bool
}

func (f *resultFlags) register(c *cobra.Command) {
	c.Flags().StringVarP(&f.modelPath, "output", "o", "", "write the model to `MODEL`")
	c.Flags().BoolVar(&f.asJSON, "json", false, "print the summary as JSON")
}

func (f *resultFlags) check(inputs ...string) error {
	if f.modelPath == "" || f.modelPath == "-" {
		return wrongCallf("name a file for the model with -o, such as -o my.model")
	}
	return outfile.Check(f.modelPath, inputs...)
}

type trainFlags struct {
	resultFlags
	fit              fitFlags
	streaming        bool
	init, checkpoint string
	saveEvery        time.Duration
}

func trainCommand() *cobra.Command {
	var f trainFlags
	c := &cobra.Command{
		Use:   "train DATA... -o MODEL [flags]",
		Short: "Fit a model, and prove how close it is to the optimum",
		Long: `Fit a linear model to CSV, Parquet, LIBSVM or VW files, or to standard input (-).

It minimises the mean loss plus λ/2·‖w‖² + λ₁·‖w‖₁, and stops when a lower bound
on the optimum proves that the objective is within --tol of it. The solvers gd,
sgd and asgd take a set number of gradient steps instead.

With --stream it makes one pass, in order, over input that need never end. The
first 1,000 rows decide the task and a table's columns, and names are hashed.`,
		Example: `  descent train churn.csv --target Churn -o churn.model
  descent train a9a -o svm.model --loss hinge -C 0.1
  descent train a9a -o sparse.model --l1 1e-4
  descent train a9a -o sgd.model --solver sgd --loss hinge --radius 5 --steps 1000000
  descent train huge.svm.zst -o huge.model --memory 2GiB --checkpoint huge.checkpoint
  tail -f clicks.vw | descent train - --stream --init yesterday.model -o today.model`,
		Args: arguments(1, -1),
		RunE: f.run,
	}
	f.register(c)
	f.fit.register(c.Flags())
	f.fit.steps.register(c.Flags())
	c.Flags().StringVar(&f.checkpoint, "checkpoint", "", "save progress in `FILE`, and resume from it if it is there")
	c.Flags().BoolVar(&f.streaming, "stream", false, "learn from each row once, as it comes")
	c.Flags().StringVar(&f.init, "init", "", "stream: go on from this streamed `MODEL`")
	c.Flags().DurationVar(&f.saveEvery, "save-every", 10*time.Second, "stream: save the model at this `interval`")
	return c
}

// trained is what a fit has to report.
type trained struct {
	model   *descent.Model
	skipped int
	took    seconds
}

type seconds struct {
	Read float64 `json:"read"`
	Fit  float64 `json:"fit"`
}

func (f *trainFlags) run(c *cobra.Command, paths []string) error {
	opts, err := f.fit.withSolver()
	if err != nil {
		return err
	}
	if err := f.checkCall(c, paths); err != nil {
		return err
	}
	fit := f.batch
	if opts.Checkpoint = f.checkpoint; f.streaming {
		fit = f.stream
	}
	t, err := fit(c, paths, opts)
	if err != nil {
		return err
	}
	return f.report(c, t)
}

func (f *trainFlags) checkCall(c *cobra.Command, paths []string) error {
	for _, flag := range []string{"init", "save-every"} {
		if c.Flags().Changed(flag) && !f.streaming {
			return wrongCallf("--%s is for --stream", flag)
		}
	}
	for _, flag := range []string{"tol", "solver", "checkpoint"} {
		if c.Flags().Changed(flag) && f.streaming {
			return wrongCallf("--stream would ignore --%s", flag)
		}
	}
	if f.saveEvery <= 0 {
		return wrongCallf("--save-every must be above 0, such as 30s")
	}
	if err := f.check(paths...); err != nil || f.checkpoint == "" {
		return err
	}
	for _, path := range paths {
		if info, err := os.Stat(path); path == "-" || err == nil && !info.Mode().IsRegular() {
			return wrongCallf("--checkpoint needs data that can be read again, and %s is a pipe; save it to a file", input.DisplayName(path))
		}
	}
	checkpoint, _ := filepath.Abs(f.checkpoint)
	if modelPath, _ := filepath.Abs(f.modelPath); checkpoint == modelPath {
		return wrongCallf("the checkpoint and the model need files of their own")
	}
	return outfile.Check(f.checkpoint, paths...)
}

func (f *trainFlags) batch(c *cobra.Command, paths []string, opts descent.Options) (t trained, err error) {
	bar := startProgress(opts.Tolerance)
	defer bar.stop()
	opts.Progress = bar.show

	start := time.Now()
	data, err := f.fit.data.read(c, paths, opts)
	if err != nil {
		return t, err
	}
	read := time.Now()
	debug.FreeOSMemory() // the readers' scratch space would otherwise add to the peak
	t.skipped = data.Skipped()
	if t.model, _, err = descent.Train(c.Context(), data, opts); err != nil {
		return t, err
	}
	t.took = seconds{read.Sub(start).Seconds(), time.Since(read).Seconds()}
	if err = outfile.Write(c.Context(), f.modelPath, t.model.Write); err == nil && f.checkpoint != "" {
		_ = os.Remove(f.checkpoint) // a fit of one epoch never wrote it
	}
	return t, err
}

func (f *resultFlags) report(c *cobra.Command, t trained) error {
	fit := t.model.Fit()
	warnOfRows(c, block.Notes{Skipped: t.skipped})
	warnAbout(c, fit)
	if f.asJSON {
		return printJSON(c, struct {
			model.Record
			Skipped  int     `json:"skipped_rows,omitempty"`
			HashBits int     `json:"hash_bits,omitempty"`
			Seconds  seconds `json:"seconds"`
		}{model.NewRecord(fit), t.skipped, t.model.Schema().Coding().HashBits, t.took})
	}
	s := append(describeColumns(t.model.Schema().Coding()), describeFit(fit)...)
	s.add("time", "%s to read, %s to fit", duration(t.took.Read), duration(t.took.Fit))
	s.add("model", "%s", text.Plain(f.modelPath))
	return s.print(c)
}

func warnAbout(c *cobra.Command, fit descent.Fit) {
	if !fit.Converged && fit.Run == nil && fit.ProgressiveLoss == nil {
		warn(c, "the fit stopped %s, short of --tol %g.\nA larger penalty, features of like size or a looser --tol would help.",
			shortfall(fit), fit.Tolerance)
	}
	if fit.Receding {
		warn(c, "some features separate part of the rows, so with no penalty no finite optimum exists.\n"+
			"The predictions are settled but those weights are not; a small --l2 would settle them.")
	}
}
