package tune

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/fitting"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/spec"
)

// A fold is a job on some rows, and other rows to judge it by. The job is made from its
// own rows alone, so no held-out label affects even a default or a class weight.
type fold struct {
	job     *fitting.Job
	heldOut *block.Set
	// standIns, if not nil, have the same squared error as the held-out rows under any model.
	standIns *block.Set
	// model is that of the latest fit.
	model *model.Model
}

// A split is a job's rows, divided into folds.
type split struct {
	whole *fitting.Job
	// kind is as in a spec.Tuning, and time is set if the folds go forward in it.
	kind string
	time *timeColumn
	// rows are those to divide, and divider is nil if the one fold learns from them all.
	rows    *block.Set
	divider divider
	// folds have the features as they were read.
	folds []*fold
}

// A divider returns a fold's rows, from a split's own or a copy of them with other features.
type divider interface {
	divide(rows *block.Set, fold int) (training, heldOut *block.Set)
}

// crossValidation returns a split into a given number of folds, which follow how the rows depend on each other. The time is
// that of a Search. If it has few distinct values, there may be fewer folds.
func crossValidation(ctx context.Context, whole *fitting.Job, count int, time string) (_ *split, err error) {
	// The advice leaves room for the fits that run side by side, each with the vectors of any method.
	const copiesPerFit = 8 // of WeightBytes
	needed := whole.Rows.HeapBytes() + int64(count)*keptBytes(whole, whole.GivenRows())
	if store := whole.Rows.Home().Store; needed > store.Room() {
		return nil, store.Afford("the folds", needed+needed/4+int64(min(count, parallel.Threads(whole.Options.Threads)))*copiesPerFit*whole.WeightBytes())
	}
	s, classes, copies := &split{whole: whole, kind: spec.RandomSplit, rows: whole.Rows}, whole.Problem.Classes, findCopies(whole.Rows)
	if whole.Problem.ByLabel { // whose labels may be too rare to be in every fold
		classes, time = nil, cmp.Or(time, spec.NoTime)
	}
	if s.time, err = chooseTime(ctx, whole, time, copies); err != nil {
		return nil, err
	}
	switch {
	case s.time != nil:
		var f *forward
		if f, err = goForward(whole.Rows, s.time, classes != nil, count); err != nil {
			return nil, err
		}
		s.kind, s.rows, s.divider, count = spec.TimeSplit, f.data, f, len(f.windows)
	case whole.Rows.HasFrequencies() && !whole.Rows.HasGroups():
		s.divider = dealer{count, whole.Options.Seed}
	default:
		var a *assignment
		if a, err = assign(whole.Rows, classes, copies, count, whole.Options.Seed); err != nil {
			return nil, err
		}
		if s.rows, s.divider = a.data, a; a.userGroups {
			s.kind = spec.GroupSplit
		}
	}
	return s, s.makeFolds(ctx, count)
}

func (s *split) makeFolds(ctx context.Context, count int) error {
	whole, classes := s.whole, s.whole.Problem.Classes
	s.folds = make([]*fold, count)
	return eachFold(whole, count, func(k int) (err error) {
		training, heldOut := s.divider.divide(s.rows, k)
		if s.folds[k], err = newFold(ctx, whole, training, heldOut, k, count); err != nil {
			return err
		}
		lacksClass := len(s.folds[k].job.Problem.Classes) != len(classes) && !whole.Problem.ByLabel
		if s.kind == spec.GivenSplit && lacksClass {
			return option.Errorf("fold %d of %s learns from no row of some class", k, option.Name("Splits"))
		}
		if heldOut.Rows() == 0 || lacksClass {
			return option.Errorf("there are too few rows, or too few of some class, to fill %d folds; give fewer %s", count, option.Name("Search.Folds"))
		}
		return nil
	})
}

// validatedBy returns a single fold, which learns from all the rows and is judged by others.
func validatedBy(ctx context.Context, whole *fitting.Job, validation *block.Set) (*split, error) {
	heldOut, err := validation.As(whole.Rows.Schema(), parallel.Threads(whole.Options.Threads))
	if err != nil {
		return nil, err
	}
	f, err := newFold(ctx, whole, whole.Rows, heldOut, 0, 1)
	return &split{whole: whole, kind: spec.FileSplit, rows: whole.Rows, folds: []*fold{f}}, err
}

// newFold returns the kth of a given number of folds.
func newFold(ctx context.Context, whole *fitting.Job, training, heldOut *block.Set, k, count int) (*fold, error) {
	opts := whole.Options
	opts.Threads, opts.Initial, opts.Progress, opts.Checkpoint = threadsOfFold(k, count, parallel.Threads(opts.Threads)), nil, nil, ""
	opts.Loss, opts.Whole = cmp.Or(opts.Loss, whole.Problem.Loss), whole.Problem // which give the fold the same task and kind of model
	if whole.Options.Calibrate {
		opts.Threshold = nil // it is a probability, which the folds do not have
	}
	if whole.Problem.Classes != nil {
		opts.Task = spec.Classify
	}
	job, err := fitting.New(ctx, training, opts)
	if err != nil {
		return nil, err
	}
	job.Problem.MeasuredClass = whole.Problem.MeasuredClass
	return &fold{job: job, heldOut: heldOut}, nil
}

// open returns new folds, each with its own expansion, to be kept side by side and fitted in parallel.
// If the expansions are nil, the folds have the features as they were read.
func (s *split) open(expansions []feature.Expansion) (folds []*fold, free func(), err error) {
	count, threads := len(s.folds), parallel.Threads(s.whole.Options.Threads)
	rows := slices.Repeat([]*block.Set{s.rows}, count)
	var copies []*block.Set
	free = func() {
		for _, copied := range copies {
			copied.Free()
		}
	}
	// A copy must leave room for the split's own folds, and for as many more.
	copiedBytes, foldBytes := int64(0), int64(count)*keptBytes(s.whole, s.whole.GivenRows())
	for k, x := range expansions {
		if same := slices.IndexFunc(expansions[:k], x.Equal); same >= 0 {
			rows[k] = rows[same]
			continue
		}
		if rows[k], err = fitting.Expand(s.rows, x, block.Copying{Rough: true, Reserved: 2 * (copiedBytes + foldBytes), Threads: threads}); err != nil {
			return nil, nil, err
		}
		if rows[k] != s.rows {
			copies = append(copies, rows[k])
			copiedBytes += rows[k].HeapBytes()
		}
	}
	for k, f := range s.folds {
		training, heldOut := f.job.Rows, f.heldOut
		if rows[k] != s.rows {
			if training, heldOut, err = s.divide(rows[k], k); err != nil {
				return nil, nil, err
			}
		}
		job := f.job.On(training, s.rows.HeapBytes()+copiedBytes-rows[k].HeapBytes())
		job.ShareMemory(count, int64(count)*keptBytes(job, s.whole.GivenRows()), min(count, threads))
		folds = append(folds, &fold{job: job, heldOut: heldOut})
	}
	return folds, free, nil
}

// useMoments gives open folds of least squares a few rows in place of their own, if that is quicker.
func (s *split) useMoments(ctx context.Context, folds []*fold) {
	if slices.ContainsFunc(folds, func(f *fold) bool { return !f.job.SuitsMoments() }) {
		return
	}
	level, heldOut := s.whole.Problem.StartingIntercepts()[0], make([]fitting.Moments, len(folds))
	_ = eachFold(s.whole, len(folds), func(k int) error {
		heldOut[k] = folds[k].job.MomentsOf(ctx, folds[k].heldOut, level)
		return nil
	})
	// Then each fold learns from just the rows that the others hold out.
	isPartition := (s.kind == spec.RandomSplit || s.kind == spec.GroupSplit) && !slices.ContainsFunc(folds, func(f *fold) bool { return f.job.Rows.Schema() != folds[0].job.Rows.Schema() })
	_ = eachFold(s.whole, len(folds), func(k int) error {
		f := folds[k]
		var own fitting.Moments
		if isPartition {
			own = fitting.SumMoments(slices.Concat(heldOut[:k], heldOut[k+1:]))
		} else {
			own = f.job.MomentsOf(ctx, f.job.Rows, level)
		}
		if spread := own.Spread(); !spread.IsNearlyExact() {
			f.standIns = f.job.StandIns(heldOut[k].Spread())
			f.job.FitTo(f.job.StandIns(spread))
		}
		return nil
	})
}

// divide returns the kth fold's part of a copy of the rows.
func (s *split) divide(rows *block.Set, k int) (training, heldOut *block.Set, err error) {
	if s.divider == nil {
		heldOut, err = s.folds[k].heldOut.As(rows.Schema(), parallel.Threads(s.whole.Options.Threads))
		return rows, heldOut, err
	}
	training, heldOut = s.divider.divide(rows, k)
	return training, heldOut, nil
}

// threadsOfFold shares out the threads. The folds are fitted in rounds of one for each thread,
// and those of a last, short round take the threads that would be idle.
func threadsOfFold(k, count, threads int) int {
	inShortRound := count % threads
	if k < count-inShortRound {
		return 1
	}
	return threads / inShortRound
}

// keptBytes returns the memory that a fold holds between its fits.
func keptBytes(job *fitting.Job, allRows int) int64 {
	const (
		viewBytes  = 40 // for each row, in the views of the training and held-out rows
		dualBytes  = 8  // for each row and score
		trendBytes = 8  // for each row, to extrapolate those
		groupBytes = 8  // for each row, if the rows have groups
	)
	weights := job.WeightBytes() * 3 / 2 // with those of the best trial
	if job.Rows.Home().OnDisk() {
		return weights
	}
	perRow := viewBytes + trendBytes + dualBytes*job.Problem.DenseScores()
	if job.Rows.HasGroups() {
		perRow += groupBytes
	}
	return weights + int64(allRows)*int64(perRow)
}

// meanModel returns the mean of the folds' models, which is near that of all the rows. It
// returns nil if they have different features.
func meanModel(models []*model.Model) *model.Model {
	mean := *models[0]
	mean.Weights = make([]float64, len(mean.Weights))
	for _, m := range models {
		if m.Schema != mean.Schema {
			return nil
		}
		floats.AddScaled(mean.Weights, 1/float64(len(models)), m.Weights)
	}
	return &mean
}

// eachFold calls do in parallel, with the position of each of a given number of folds.
func eachFold(whole *fitting.Job, count int, do func(k int) error) error {
	errs := make([]error, count)
	parallel.For(parallel.Threads(whole.Options.Threads), count, func(_, k int) { errs[k] = do(k) })
	return cmp.Or(errs...)
}

// fitFolds fits the folds in parallel.
func fitFolds(ctx context.Context, whole *fitting.Job, folds []*fold) error {
	return eachFold(whole, len(folds), func(k int) (err error) {
		folds[k].model, err = folds[k].job.Fit(ctx)
		return err
	})
}

// modelsOf returns copies of the folds' latest models, which outlast their next fits.
func modelsOf(folds []*fold) (models []*model.Model) {
	for _, f := range folds {
		copied := *f.model
		copied.Weights = slices.Clone(copied.Weights)
		models = append(models, &copied)
	}
	return models
}

// heldOutFor returns the kth fold's held-out rows, with the features of a model of its other rows.
func (s *split) heldOutFor(m *model.Model, k int) (*block.Set, error) {
	return s.folds[k].heldOut.As(m.Schema, 1)
}
