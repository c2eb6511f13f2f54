package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/stream"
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
	if opts.Start != nil {
		known = opts.Start.Classes()
	}
	learner, err := descent.NewLearner(opts)
	if err != nil {
		return t, err
	}
	opts.Start = nil // its weights would double the memory
	bar := startProgress(0)
	defer bar.stop()

	ctx, stop := context.WithCancelCause(c.Context())
	var saving sync.WaitGroup
	file := newStreamFile(f.modelPath)
	defer file.close()
	if !outfile.InPlace(f.modelPath) { // a pipe takes one model, at the end
		saving.Go(func() { stop(f.saveOften(ctx, learner, file)) })
	}
	start, learning := time.Now(), time.Duration(0)
	fault := datafile.Stream(ctx, paths, read, func(rows *dataset.Dataset) error {
		defer func(began time.Time) { learning += time.Since(began) }(time.Now())
		t.notes.Add(*block.Of(rows).Notes())
		err := learner.Learn(rows)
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
	t.model, err = learner.Model()
	fault = cmp.Or(fault, err)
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
func (f *trainFlags) saveOften(ctx context.Context, learner *descent.Learner, file *streamFile) error {
	for wait := f.saveEvery; ; {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(wait):
		}
		rows, _ := learner.Progress()
		if start := time.Now(); rows > file.savedRows && learner.Settled() {
			m, unready := learner.Model()
			if unready != nil {
				continue // the end of the stream will judge
			}
			if err := file.saveSoFar(m); err != nil {
				return err
			}
			if !f.fit.set.Changed("save-every") {
				wait = max(f.saveEvery, 10*time.Since(start))
			}
		}
	}
}
