package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/descent/descent"
	"github.com/descent/descent/datafile"
	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/base/outfile"
	"github.com/descent/descent/internal/base/spill"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/fitting"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/stream"
	"github.com/descent/descent/spec"
)

// stream learns from the rows as they come, until they end or a signal does.
func (f *trainFlags) stream(c *cobra.Command, paths []string, opts descent.Options) (t trained, err error) {
	read, err := f.fit.data.forTraining(opts)
	if err != nil {
		return t, err
	}
	if f.init != "" {
		start, err := loadStart(f.init, spill.NewStore("", read.Memory))
		if err != nil {
			return t, err
		}
		opts.Start = start
		read.Schema = opts.Start.Schema()
	}
	var known []string // classes
	var before model.Totals
	if opts.Start != nil {
		if state := model.Behind(opts.Start).Stream; state != nil {
			before = state.Totals
		}
		known = opts.Start.Classes()
	}
	resolved := fitting.Resolve(spec.Options(opts))
	inner, err := stream.New(resolved.Options, resolved.Initial)
	learner := &sharedLearner{Learner: inner}
	if err != nil {
		return t, err
	}
	opts.Start, resolved.Initial = nil, nil // its weights would double the memory
	bar := startProgress(0)
	defer bar.stop()

	ctx, stop := context.WithCancelCause(c.Context())
	log := &streamLog{out: c.ErrOrStderr(), saved: before}
	if bar != nil {
		log.out = io.Discard
	}
	var saving sync.WaitGroup
	file := newStreamFile(f.modelPath, before.Rows)
	defer file.close()
	if !outfile.InPlace(f.modelPath) { // a pipe takes one model, at the end
		saving.Go(func() { stop(f.saveOften(ctx, learner, file, log)) })
	}
	start, learning, batches := time.Now(), time.Duration(0), 0
	fault := datafile.Stream(ctx, paths, read, func(rows *dataset.Dataset) error {
		defer func(began time.Time) { learning += time.Since(began) }(time.Now())
		t.notes.Add(*block.Of(rows).Notes())
		const batchesPerPacing = 8 // each stops the other threads for a moment
		if batches++; batches%batchesPerPacing == 0 {
			paceForStream()
		}
		learner.Lock()
		defer learner.Unlock()
		err := learner.Learn(block.Of(rows))
		if n, loss := learner.Progress(); bar != nil {
			bar.say(fmt.Sprintf("%s, progressive loss %.6g", text.Plural(n, "row"), loss))
		}
		return err
	})
	if ctx.Err() != nil && c.Context().Err() == nil {
		fault = cmp.Or(fault, context.Cause(ctx))
	}
	stop(nil)
	saving.Wait()
	t.took = seconds{(time.Since(start) - learning).Seconds(), learning.Seconds()}

	interruptible := c.Context()
	c.SetContext(context.WithoutCancel(c.Context())) // a signal is how a stream ends, and what follows it should run
	finish := learner.View
	if f.validate != "" {
		finish = learner.Model
	}
	if m, unready := finish(); unready == nil {
		t.model = model.Wrap[descent.Model](m)
	} else {
		fault = cmp.Or(fault, unready)
	}
	if fault != nil {
		outcome := file.fail(t.model)
		if outgrown, is := errors.AsType[*stream.OutgrownError](fault); is && !slices.ContainsFunc(paths, isPipe) {
			bar.say("counting the features, to find the memory that they need")
			fault = cmp.Or(adviseOnMemory(interruptible, paths, read, outgrown, known), fault)
		}
		return trained{}, fmt.Errorf("%w%s", fault, outcome)
	}
	if err := t.model.Save(f.modelPath); err != nil {
		return t, fmt.Errorf("%w%s", err, file.fail(nil))
	}
	if err := learner.CheckOrder(); err != nil {
		warn(c, "%s.", withFlags(err))
	}
	warnOfAbsentClasses(c, opts.ClassWeights, t.model.Classes())
	ofThisRun := *model.Of(t.model)
	rows, loss := learner.Progress()
	ofThisRun.Fit.Rows, ofThisRun.Fit.ProgressiveLoss = rows, cmp.Or(model.Finite(loss), ofThisRun.Fit.ProgressiveLoss)
	t.model = model.Wrap[descent.Model](&ofThisRun)
	return t, nil
}

// loadStart loads the model to go on from, if there is memory to go on from it.
func loadStart(path string, store *spill.Store) (*descent.Model, error) {
	info, err := os.Stat(path)
	if err != nil {
		return descent.Load(path) // for its error
	}
	afford := func(hashes int64) error {
		return store.Afford("the model to go on from, even with no new features,", stream.BytesToResume(hashes, info.Size()))
	}
	if afford(0) != nil { // too large to load, so its number of hashes is not known
		return nil, afford(1 << datafile.DefaultStreamBits)
	}
	m, err := descent.Load(path)
	if err != nil || model.Of(m).Stream == nil {
		return m, err
	}
	return m, afford(model.Of(m).Schema.Coding().Size())
}

// adviseOnMemory reads all the files, and returns the error that names the cap that they
// need. It returns nil if they cannot be read to the end.
func adviseOnMemory(ctx context.Context, paths []string, read datafile.Options, outgrown *stream.OutgrownError, knownClasses []string) error {
	debug.FreeOSMemory()
	census := stream.NewCensus(outgrown)
	if read.Schema != nil {
		census.AddModel(feature.Of(read.Schema).Indices(), knownClasses)
	}
	err := datafile.Stream(ctx, paths, read, func(rows *dataset.Dataset) error { return census.Add(block.Of(rows)) })
	if err != nil || ctx.Err() != nil {
		return nil //nolint:nilerr // the caller has a fault to report already
	}
	return census.Advice()
}

func warnOfAbsentClasses(c *cobra.Command, weights map[string]float64, classes []string) {
	for name := range weights {
		if block.MatchClass(classes, name) == nil {
			warn(c, "--class-weight names %s, which is none of the classes so far: %s.", text.Quote(name), text.List(classes))
		}
	}
}

// saveOften saves the model whenever it has changed and an interval has passed.
// Saving takes at most a tenth of the time, unless the interval was named.
func (f *trainFlags) saveOften(ctx context.Context, learner *sharedLearner, file *streamFile, log *streamLog) error {
	for wait := f.saveEvery; ; {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(wait):
		}
		start := time.Now()
		if err := learner.saveIfChanged(file, log); err != nil {
			return err
		}
		if !f.fit.set.Changed("save-every") {
			wait = max(f.saveEvery, 10*time.Since(start))
		}
	}
}

// A sharedLearner waits while it is being saved, which spares a copy of its state.
type sharedLearner struct {
	*stream.Learner
	sync.Mutex
}

func (l *sharedLearner) saveIfChanged(file *streamFile, log *streamLog) error {
	l.Lock()
	defer l.Unlock()
	if rows, _ := l.Progress(); rows <= file.savedRows || !l.Settled() {
		return nil
	}
	m, unready := l.View()
	if unready != nil {
		return nil //nolint:nilerr // the end of the stream will judge
	}
	if err := file.saveSoFar(model.Wrap[descent.Model](m)); err != nil {
		return err
	}
	log.noteSave(m.Stream.Totals)
	return nil
}

// A streamLog takes the place of the progress bar where there is no terminal.
type streamLog struct {
	out   io.Writer
	saved model.Totals
}

func (l *streamLog) noteSave(now model.Totals) {
	_, _ = fmt.Fprintf(l.out, "%s saved after %s; progressive loss %.6g on the last %s\n", // a log that cannot be written stops nothing
		time.Now().Format(time.RFC3339), text.Plural(now.Rows, "row"), now.LossSince(l.saved), text.Count(now.Rows-l.saved.Rows))
	l.saved = now
}
