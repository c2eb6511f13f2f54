package cli

import (
	"bytes"
	"errors"
	"os"
	"os/signal"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/descent/descent"
	"github.com/descent/descent/datafile"
	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/bridge"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
)

// A pythonWorker serves one request of the Python package, with the flags of train and tune.
type pythonWorker struct {
	tuneFlags
	request  *bridge.Request
	line     *bridge.Line
	progress progress
	warnings cautions
}

func pythonWorkerCommand() *cobra.Command {
	return &cobra.Command{
		Use: "python-worker", Hidden: true, Args: arguments(0, 0),
		RunE: func(c *cobra.Command, _ []string) error {
			signal.Ignore(os.Interrupt) // Python decides what Ctrl-C means
			request, err := bridge.Open(os.Stdin)
			if err != nil {
				return err
			}
			w := &pythonWorker{request: request}
			w.progress.say("reading")
			w.line = bridge.Connect(os.Stdout, w.progress.heartbeat)
			reply, err := w.serve(c)
			if err != nil {
				reply = bridge.Reply{Error: withParameters(err)}
			}
			for _, warning := range w.warnings {
				reply.Warnings = append(reply.Warnings, withParameters(warning))
			}
			w.line.Finish(reply)
			return nil
		},
	}
}

func withParameters(err error) string {
	if refused, is := errors.AsType[*pflag.InvalidValueError](err); is {
		err = option.Errorf("%s cannot be %q", option.OfFlag(refused.GetFlag().Name), refused.GetValue())
	}
	return text.Harmless(option.Translate(err, option.Parameter))
}

func (w *pythonWorker) serve(c *cobra.Command) (bridge.Reply, error) {
	opts, err := w.options(c)
	if err != nil {
		return bridge.Reply{}, err
	}
	m, _ := opts.Start.(*descent.Model)
	switch w.request.Action {
	case "open":
		return describeToPython(m)
	case "save":
		if w.request.ColumnNames != nil {
			model.Of(m).ColumnNames = w.request.ColumnNames
		}
		return bridge.Reply{}, m.Save(w.modelPath)
	case "score":
		return w.score(c, m, bridge.Scores)
	case "interval":
		return w.score(c, m, w.request.Intervals)
	case "learn":
		m, err = w.learn(opts)
	default:
		m, err = w.train(c, opts)
	}
	if err != nil {
		return bridge.Reply{}, err
	}
	w.warnings = slices.Concat(w.warnings, cautionsAboutFit(model.Of(m)), cautionsInSummary(model.Of(m)))
	return describeToPython(m)
}

// options has the request's model, if any, as its Start.
func (w *pythonWorker) options(c *cobra.Command) (opts descent.Options, err error) {
	w.register(c)
	w.registerSearch(c.Flags())
	w.fit.register(c.Flags())
	w.fit.registerErrors(c.Flags())
	w.fit.steps.register(c.Flags())
	if err := c.Flags().Parse(w.request.Flags); err != nil {
		return opts, err
	}
	if opts, err = w.fit.withSolver(); err != nil {
		return opts, err
	}
	if w.request.ClassWeights != nil {
		opts.ClassWeights = w.request.ClassWeights
	}
	opts.Calibrate = w.calibrate
	w.progress.tolerance, opts.Progress = opts.Tolerance, w.progress.show
	opts.PenaltyFactors = w.request.PenaltyFactors
	if start, err := w.request.Model(); err != nil || start != nil {
		opts.Start = start
		return opts, err
	}
	return opts, nil
}

func (w *pythonWorker) train(c *cobra.Command, opts descent.Options) (m *descent.Model, err error) {
	if w.request.Action == "tune" {
		if err := w.settleSearch(c, opts); err != nil {
			return nil, err
		}
	}
	data, err := w.read(c, opts)
	if err != nil {
		return nil, err
	}
	paceCollector()

	if w.request.Action == "train" {
		m, _, err = descent.Train(c.Context(), data, opts)
		return m, err
	}
	return w.tune(c, data, opts, &w.progress)
}

func (w *pythonWorker) read(c *cobra.Command, opts descent.Options) (*dataset.Dataset, error) {
	if w.request.Shape != nil {
		return w.request.Dataset(nil, opts.Threads, func() { w.line.Finish(bridge.Reply{NeedDigits: true}) })
	}
	read, err := w.fit.data.forTraining(opts)
	if err != nil {
		return nil, err
	}
	return w.readTable(c, read)
}

func (w *pythonWorker) readTable(c *cobra.Command, read datafile.Options) (*dataset.Dataset, error) {
	data, err := datafile.ReadFrom(c.Context(), bytes.NewReader(w.request.Bytes("table")), read)
	if err != nil {
		return nil, err
	}
	if data.Skipped() > 0 { // Python has refused any y that is truly missing
		return nil, option.Errorf("y has a word that means a missing cell, such as NA or null, in %s.\n"+
			"Drop those rows or, if it is a class, list the words that do mean missing in %s", text.Plural(data.Skipped(), "row"), option.Name("Missing"))
	}
	if w.warnings = cautionsAboutLaterRows(*block.Of(data).Notes()); read.Schema == nil {
		w.warnings = cautionsAboutTrainingRows(*block.Of(data).Notes())
	}
	return data, nil
}

// score reads the request's rows for a model, and replies with what it makes of them.
func (w *pythonWorker) score(c *cobra.Command, m *descent.Model, reply func(*descent.Model, *dataset.Dataset) (bridge.Reply, error)) (_ bridge.Reply, err error) {
	var data *dataset.Dataset
	if w.request.Shape != nil {
		data, err = w.request.Dataset(m.Schema(), 0, nil)
	} else {
		read := w.fit.data.forLater()
		read.Schema, read.Unlabelled = m.Schema(), true
		data, err = w.readTable(c, read)
	}
	if err != nil {
		return bridge.Reply{}, err
	}
	return reply(m, data)
}

func (w *pythonWorker) learn(opts descent.Options) (*descent.Model, error) {
	var schema dataset.Schema
	if opts.Start != nil {
		schema = opts.Start.Schema()
	}
	rows, err := w.request.Batch(schema, opts.Threads)
	if err != nil {
		return nil, err
	}
	opts.Classes = w.request.Declared
	learner, err := descent.NewLearner(opts)
	if err != nil {
		return nil, err
	}
	if err := learner.Learn(rows); err != nil {
		return nil, err
	}
	if err := learner.CheckOrder(); err != nil {
		w.warnings.add("%w.", err)
	}
	return learner.Model()
}

func describeToPython(m *descent.Model) (bridge.Reply, error) {
	var summary strings.Builder
	if err := describeModel(m).write(&summary); err != nil {
		return bridge.Reply{}, err
	}
	return bridge.Describe(m, summary.String())
}
