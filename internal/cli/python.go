package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"runtime"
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
	"github.com/descent/descent/internal/export"
	"github.com/descent/descent/internal/fitting"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/report"
)

// A pythonWorker serves one request of the Python package, with the flags of train and tune.
type pythonWorker struct {
	tuneFlags
	request  *bridge.Request
	line     *bridge.Line
	models   map[int]*heldModel
	progress progress
	warnings cautions
}

// longBatch is the fewest rows whose order says anything.
const longBatch = 200

// A heldModel lasts from one request to the next.
type heldModel struct {
	*descent.Model
	// learner, if not nil, made the model under these settings, and can go on.
	learner  *descent.Learner
	settings string
}

func pythonWorkerCommand() *cobra.Command {
	var ring uint
	c := &cobra.Command{
		Use: "python-worker", Hidden: true, Args: arguments(0, 0),
		RunE: func(c *cobra.Command, _ []string) error {
			signal.Ignore(os.Interrupt) // Python decides what Ctrl-C means
			var file *os.File
			if ring > 0 {
				file = os.NewFile(uintptr(ring), "ring")
			}
			line, err := bridge.Connect(os.Stdin, os.Stdout, file)
			for models := map[int]*heldModel{}; err == nil; {
				err = (&pythonWorker{line: line, models: models}).answer(c.Context())
			}
			if errors.Is(err, io.EOF) {
				return nil
			}
			return err
		},
	}
	c.Flags().UintVar(&ring, "ring", 0, "the descriptor of the shared memory")
	return c
}

// answer waits for a request, and replies to it.
func (w *pythonWorker) answer(ctx context.Context) (err error) {
	w.progress.say("reading")
	if w.request, err = w.line.Receive(w.progress.heartbeat); err != nil {
		return err
	}
	if w.request.LostDigits() {
		w.line.Reply(bridge.Reply{NeedDigits: true})
	}
	c := &cobra.Command{Use: w.request.Action}
	c.SetContext(ctx)
	reply, err := w.serve(c)
	if err != nil {
		reply = bridge.Reply{Error: withParameters(err)}
	}
	for _, warning := range w.warnings {
		reply.Warnings = append(reply.Warnings, withParameters(warning))
	}
	w.line.Reply(reply)
	maps.DeleteFunc(w.models, func(key int, _ *heldModel) bool { return !slices.Contains(w.request.KeptKeys, key) })
	if w.request.Bytes("table") != nil {
		resetCollector()
	}
	if w.request.IsLarge() {
		runtime.GC() // so that the next fit finds memory that is mapped already
	}
	return nil
}

// model returns the request's, or nil if it has none.
func (w *pythonWorker) model() (*heldModel, error) {
	if file := w.request.Bytes("model"); file != nil {
		m, err := descent.Read(bytes.NewReader(file))
		if err != nil {
			return nil, err
		}
		w.models[w.request.ModelKey] = &heldModel{Model: m}
	}
	return w.models[w.request.ModelKey], nil
}

func withParameters(err error) string {
	if refused, is := errors.AsType[*pflag.InvalidValueError](err); is {
		err = option.Errorf("%s cannot be %q", option.OfFlag(refused.GetFlag().Name), refused.GetValue())
	}
	return text.Harmless(option.Translate(err, option.Parameter))
}

func (w *pythonWorker) serve(c *cobra.Command) (bridge.Reply, error) {
	held, err := w.model()
	if err != nil {
		return bridge.Reply{}, err
	}
	w.fit.way = map[string]fitting.Way{"learn": fitting.Stream, "path": fitting.Path}[w.request.Action]
	if w.request.Action == "learn" {
		return w.learn(c, cmp.Or(held, &heldModel{}))
	}
	opts, err := w.options(c, held)
	if err != nil {
		return bridge.Reply{}, err
	}
	switch w.request.Action {
	case "open":
		return bridge.Describe(held.Model)
	case "summary":
		var summary bytes.Buffer
		err := describeModel(held.Model).write(&summary)
		return bridge.Reply{Arrays: [][]byte{summary.Bytes()}}, err
	case "display":
		var fragment bytes.Buffer
		page := pageOf("This", w.named(held.Model))
		page.IsBrief = true
		err := page.Write(&fragment)
		return bridge.Reply{Arrays: [][]byte{fragment.Bytes()}}, err
	case "save":
		return bridge.Reply{}, model.Wrap[descent.Model](w.named(held.Model)).Save(w.modelPath)
	case "export":
		if export.Formats[w.request.Format] == nil {
			return bridge.Reply{}, fmt.Errorf("to must be one of %s; not %q", strings.Join(slices.Sorted(maps.Keys(export.Formats)), ", "), w.request.Format)
		}
		return bridge.Reply{}, exportTo(c, w.modelPath, nil, w.named(held.Model), w.request.Format)
	case "report":
		return bridge.Reply{}, w.writeReport(c, held.Model)
	case "explain":
		if err := model.Of(held.Model).NeedWeights("explain"); err != nil {
			return bridge.Reply{}, err
		}
		return w.score(c, held.Model, bridge.Contributions)
	case "names":
		return bridge.Reply{Names: bridge.FeatureNames(held.Model)}, nil
	case "transform":
		return w.score(c, bridge.WithAllFeatures(held.Model), bridge.Features)
	case "path":
		return w.path(c, opts)
	case "score", "classify":
		limited := *model.Of(held.Model)
		if limited.Threads = opts.Threads; w.request.Action == "classify" {
			return w.score(c, model.Wrap[descent.Model](&limited), bridge.Classes)
		}
		return w.score(c, model.Wrap[descent.Model](&limited), bridge.Scores)
	case "interval":
		return w.score(c, held.Model, w.request.Intervals)
	}
	return w.describe(w.train(c, opts))
}

// named returns a model with the names that the request has for its columns.
func (w *pythonWorker) named(m *descent.Model) *model.Model {
	named := *model.Of(m)
	if w.request.ColumnNames != nil {
		named.ColumnNames = w.request.ColumnNames
	}
	named.Indicator = w.request.Indicator
	return &named
}

func (w *pythonWorker) writeReport(c *cobra.Command, m *descent.Model) error {
	page := pageOf("This", w.named(m))
	if w.request.Shape == nil && w.request.Bytes("table") == nil {
		return output(c, w.modelPath, nil, page.Write)
	}
	data, err := w.readFor(c, m, false)
	if err != nil {
		return err
	}
	defer data.Close()
	page.Data, page.DataName = report.NewTally(page.Model), "X"
	if page.Metrics, err = m.Evaluate(data); err != nil {
		return err
	}
	page.Measures = describeMetrics(page.Metrics).pairs()
	if err := page.Data.Add(block.Of(data)); err != nil {
		return err
	}
	return output(c, w.modelPath, nil, page.Write)
}

func (w *pythonWorker) path(c *cobra.Command, opts descent.Options) (bridge.Reply, error) {
	if !c.Flags().Changed("l1-ratio") {
		w.l1Ratio = 1
	}
	data, err := w.read(c, opts)
	if err != nil {
		return bridge.Reply{}, err
	}
	defer data.Close()
	path, warnings, err := trace(c, data, opts, w.l1Ratio)
	if w.warnings = append(w.warnings, warnings...); err != nil {
		return bridge.Reply{}, err
	}
	return bridge.DescribePath(path.Lambdas, path.Models)
}

// describe replies with a model that has just been fitted.
func (w *pythonWorker) describe(m *descent.Model, err error) (bridge.Reply, error) {
	if err != nil {
		return bridge.Reply{}, err
	}
	w.warnings = slices.Concat(w.warnings, cautionsAboutFit(model.Of(m)), cautionsInSummary(model.Of(m)))
	return bridge.Describe(m)
}

// options has the request's model, if any, as its Start.
func (w *pythonWorker) options(c *cobra.Command, held *heldModel) (opts descent.Options, err error) {
	w.register(c)
	w.registerSearch(c.Flags())
	w.fit.register(c.Flags())
	w.fit.registerErrors(c.Flags())
	w.fit.registerHalfLife(c.Flags())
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
	if held != nil && held.Model != nil {
		opts.Start = held.Model
	}
	return opts, nil
}

func (w *pythonWorker) train(c *cobra.Command, opts descent.Options) (m *descent.Model, err error) {
	if w.search.Splits = w.request.Splits(); w.request.Action == "tune" {
		if err := w.settleSearch(c, opts); err != nil {
			return nil, err
		}
	}
	data, err := w.read(c, opts)
	if err != nil {
		return nil, err
	}
	defer data.Close()
	if w.request.Shape == nil {
		paceCollector()
	}

	if w.request.Action == "train" {
		m, _, err = descent.Train(c.Context(), data, opts)
		return m, err
	}
	return w.tune(c, data, opts, &w.progress)
}

func (w *pythonWorker) read(c *cobra.Command, opts descent.Options) (*dataset.Dataset, error) {
	if w.request.Shape != nil {
		return w.request.Dataset(nil, opts.Threads, func() { w.line.Reply(bridge.Reply{NeedDigits: true}) })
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
func (w *pythonWorker) score(c *cobra.Command, m *descent.Model, reply func(*descent.Model, *dataset.Dataset) (bridge.Reply, error)) (bridge.Reply, error) {
	data, err := w.readFor(c, m, true)
	if err != nil {
		return bridge.Reply{}, err
	}
	defer data.Close()
	return reply(m, data)
}

// readFor reads the request's rows for a model.
func (w *pythonWorker) readFor(c *cobra.Command, m *descent.Model, unlabelled bool) (*dataset.Dataset, error) {
	if w.request.Shape != nil {
		return w.request.Dataset(m.Schema(), 0, nil)
	}
	read := w.fit.data.forLater()
	read.Schema, read.Unlabelled = m.Schema(), unlabelled
	return w.readTable(c, read)
}

// learn goes on with a model's learner if it has one, and leaves the new model under the request's key.
func (w *pythonWorker) learn(c *cobra.Command, held *heldModel) (reply bridge.Reply, err error) {
	// A batch that is long enough to judge its order by gets a learner of its own, which knows only those rows.
	settings := fmt.Sprintf("%q %v %q", w.request.Flags, w.request.ClassWeights, w.request.Declared)
	isLong := w.request.Shape == nil || w.request.Shape[0] >= longBatch
	if held.learner == nil || held.settings != settings || isLong {
		opts, err := w.options(c, held)
		if err != nil {
			return reply, err
		}
		opts.Classes, opts.Progress, held.settings = w.request.Declared, nil, settings
		if held.learner, err = descent.NewLearner(opts); err != nil {
			return reply, err
		}
	}
	var schema dataset.Schema
	if held.Model != nil {
		schema = held.Schema()
	}
	if err := w.feed(c, held.learner, schema); err != nil {
		return reply, err
	}
	if isLong {
		if err := held.learner.CheckOrder(); err != nil {
			w.warnings.add("%w.", err)
		}
	}
	held.Model, err = held.learner.Model()
	w.models[w.request.ModelKey] = held
	return w.describe(held.Model, err)
}

// feed gives a learner the request's rows.
func (w *pythonWorker) feed(c *cobra.Command, learner *descent.Learner, schema dataset.Schema) error {
	if w.request.Shape != nil {
		rows, err := w.request.Batch(schema, 1) // the learner takes far longer, on one thread
		if err != nil {
			return err
		}
		return learner.Learn(rows)
	}
	opts, err := w.fit.options()
	if err != nil {
		return err
	}
	read, err := w.fit.data.forTraining(opts)
	if read.Schema = schema; err != nil {
		return err
	}
	return datafile.StreamFrom(c.Context(), bytes.NewReader(w.request.Bytes("table")), read, learner.Learn)
}
