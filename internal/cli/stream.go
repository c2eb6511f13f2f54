package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/descent/descent"
	"github.com/descent/descent/datafile"
	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/block"
	"github.com/descent/descent/internal/text"
)

// stream learns from the rows as they come, until they end or a signal does.
func (f *trainFlags) stream(c *cobra.Command, paths []string, opts descent.Options) (t trained, err error) {
	read, err := f.fit.data.forTraining(opts)
	if err != nil {
		return t, err
	}
	if f.init != "" {
		if opts.Start, err = descent.Load(f.init); err != nil {
			return t, err
		}
		read.Schema = opts.Start.Schema()
	}
	learner, err := descent.NewLearner(opts)
	if err != nil {
		return t, err
	}
	bar := startProgress(0)
	defer bar.stop()

	ctx, stop := context.WithCancelCause(c.Context())
	var saving sync.WaitGroup
	saved := 0 // rows
	saving.Go(func() { stop(f.saveOften(ctx, learner, &saved)) })
	start, learning := time.Now(), time.Duration(0)
	fault := datafile.Stream(ctx, paths, read, func(rows *dataset.Dataset) error {
		defer func(began time.Time) { learning += time.Since(began) }(time.Now())
		t.skipped += rows.Skipped()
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

	if t.model, err = learner.Model(); err == nil {
		err = t.model.Save(f.modelPath)
		warnOfAbsentClasses(c, opts.ClassWeights, t.model.Classes())
	} else if errors.Is(err, descent.ErrSorted) && saved > 0 {
		err = fmt.Errorf("%w. %s has the model of the first %s", err, text.Plain(f.modelPath), text.Plural(saved, "row"))
	}
	c.SetContext(context.WithoutCancel(c.Context())) // a signal is how a stream ends, and what follows it should run
	if fault != nil && err == nil {
		return t, fmt.Errorf("%w\nThe model of the %s before it is saved in %s", fault, text.Plural(t.model.Fit().Rows, "row"), text.Plain(f.modelPath))
	}
	return t, cmp.Or(fault, err)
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
func (f *trainFlags) saveOften(ctx context.Context, learner *descent.Learner, saved *int) error {
	for wait := f.saveEvery; ; {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(wait):
		}
		rows, _ := learner.Progress()
		if start := time.Now(); rows > *saved && learner.Settled() {
			m, unready := learner.Model()
			if unready != nil {
				continue // the end of the stream will judge
			}
			if err := m.Save(f.modelPath); err != nil {
				return err
			}
			if *saved = m.Fit().Rows; !f.fit.set.Changed("save-every") {
				wait = max(f.saveEvery, 10*time.Since(start))
			}
		}
	}
}
