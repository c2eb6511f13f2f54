package tune

import (
	"cmp"
	"context"
	"slices"

	"github.com/descent/descent/internal/expand"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/fitting"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/model/effect"
	"github.com/descent/descent/internal/problem"
	"github.com/descent/descent/spec"
)

// Train fits a job as it was named: with the expansions that its rows were read for, and with any calibration.
func Train(ctx context.Context, job *fitting.Job, calibrationFolds int) (m *model.Model, err error) {
	if menu := expand.NewMenu(job.Rows, &job.Problem.Signs, false); menu != nil {
		var steps []step
		for _, kind := range menu.Kinds {
			steps = append(steps, step{kind: kind, l2: job.Problem.DefaultL2})
		}
		x, err := grow(ctx, job, menu, steps)
		if err != nil {
			return nil, err
		}
		if job, err = job.Expanded(x); err != nil {
			return nil, err
		}
	}
	if job.Options.Calibrate {
		m, err = fitCalibrated(ctx, job, calibrationFolds)
	} else {
		m, err = job.Fit(ctx)
	}
	if err != nil {
		return nil, err
	}
	m = job.WithAbsentClasses(m)
	if err := summarise(m, job); err != nil {
		return nil, err
	}
	m.Inference, err = infer(ctx, job, m)
	m.Fit.Receding = m.Fit.Receding || m.Inference != nil && m.Inference.Unbounded != nil
	return m, err
}

// CheckPath returns the error that a path would give with these options on any data.
func CheckPath(opts fitting.Options, l1Ratio float64) error {
	return cmp.Or(opts.CheckFor(fitting.Path), fitting.CheckL1Ratio(&l1Ratio, opts.Penalty))
}

// Trace returns the penalties of a job's path, and their models.
func Trace(ctx context.Context, job *fitting.Job, l1Ratio float64) (grid fitting.Grid, models []*model.Model, err error) {
	if t := job.Rows.Schema().Coding().Table; t != nil && t.Request.IsNamed() {
		return grid, nil, fitting.Path.Refuse("Expand")
	}
	if job.Problem.ByLabel {
		return grid, nil, fitting.Labels.Refuse("Path")
	}
	if grid, err = job.Grid(ctx, l1Ratio); err == nil {
		models, err = job.Trace(ctx, grid)
	}
	return grid, models, err
}

// infer returns a model's standard errors. Rows that are alike when near in time are not independent, so by
// default each stretch of time is then a cluster (Bester, Conley and Hansen 2011).
func infer(ctx context.Context, job *fitting.Job, m *model.Model) (*model.Inference, error) {
	const stretches = 12 // few enough to be long, and enough to estimate a variance from
	if m.WhyNoInference() != "" || job.Options.Errors != "" || job.Rows.HasGroups() || datesOf(job.Rows.Schema()) == nil {
		return job.Infer(ctx, m)
	}
	column, err := timeShownBy(m, job.Rows.Sample(timeSample))
	if err != nil {
		return nil, err
	}
	var times []float32
	if column != nil {
		times = column.sortedSample(job.Rows)
	}
	if len(slices.Compact(slices.Clone(times))) < stretches {
		return job.Infer(ctx, m)
	}
	inference, err := job.On(job.Rows.Regroup(func(b *block.Block, i, _ int) uint64 {
		time, _ := column.of(b.Row(i))
		rank, _ := slices.BinarySearch(times, time)
		return uint64(min(rank*stretches/len(times), stretches-1))
	}), 0).Infer(ctx, m)
	if err == nil && inference.Void == "" {
		inference.ClusteredBy = column.name
	}
	return inference, err
}

// summarise adds to a model what it keeps of its training rows.
func summarise(m *model.Model, job *fitting.Job) error {
	m.Parts = effect.Summarise(m, job.Rows)
	m.Fit.Leaks = findLeaks(job.Rows, job.Problem.Classes != nil)
	err := m.NoteTrainingRows(job.Rows)
	if m.Threads = 0; m.Fit.Kernel == spec.RBF {
		m.Schema = m.Schema.CountingUnseen()
	}
	return err
}

// A step adds one kind of expansion. Its penalties are for any fit of the features so far, whose
// residuals choose the shapes.
type step struct {
	kind   string
	l2, l1 float64
}

// grow returns the expansion that some steps give a job's rows.
func grow(ctx context.Context, job *fitting.Job, menu *expand.Menu, steps []step) (x feature.Expansion, err error) {
	for _, s := range steps {
		residuals := expand.Residuals{Rows: job.Rows}
		if menu.NeedsResiduals(s.kind) {
			if residuals.Model, err = fitPilot(ctx, job, x, s); err != nil {
				return x, err
			}
		}
		if x, _, err = menu.Add(x, s.kind, residuals); err != nil {
			return x, err
		}
	}
	return x, nil
}

func fitPilot(ctx context.Context, job *fitting.Job, x feature.Expansion, s step) (*model.Model, error) {
	pilot, err := job.Expanded(x)
	if err != nil {
		return nil, err
	}
	pilot.Options = fitting.Options{Options: problem.Options{Tolerance: finestTolerance, Seed: job.Options.Seed, Threads: job.Options.Threads}}
	pilot.Problem.L2, pilot.Problem.L1, pilot.Problem.HardMargin, pilot.Problem.Kernel = s.l2, s.l1, false, ""
	pilot.FollowPaths()
	return pilot.Fit(ctx)
}
