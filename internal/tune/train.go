package tune

import (
	"context"

	"github.com/descent/descent/internal/expand"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/fitting"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/model/effect"
)

// Train fits a job as it was named: with the expansions that its rows were read for, and with any calibration.
func Train(ctx context.Context, job *fitting.Job, calibrationFolds int) (m *model.Model, err error) {
	if menu := expand.NewMenu(job.Rows, &job.Problem.Signs, false); menu != nil {
		var steps []step
		for _, kind := range menu.Kinds {
			steps = append(steps, step{kind: kind, l2: job.Problem.DefaultL2})
		}
		x, _, err := grow(ctx, job, menu, steps)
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
	m.Parts = effect.Summarise(m, job.Rows)
	m.Inference, err = job.Infer(ctx, m)
	m.Fit.Receding = m.Fit.Receding || m.Inference != nil && m.Inference.Unbounded != nil
	return m, err
}

// A step adds one kind of expansion. Its penalties are for any fit of the features so far, whose
// residuals choose the shapes.
type step struct {
	kind   string
	l2, l1 float64
}

// grow returns the expansion that some steps give a job's rows, and the kinds that it has.
func grow(ctx context.Context, job *fitting.Job, menu *expand.Menu, steps []step) (x feature.Expansion, has map[string]bool, err error) {
	has = map[string]bool{}
	for _, s := range steps {
		residuals := expand.Residuals{Rows: job.Rows}
		if menu.NeedsResiduals(s.kind) {
			if residuals.Model, err = fitPilot(ctx, job, x, s); err != nil {
				return x, nil, err
			}
		}
		if x, has[s.kind], err = menu.Add(x, s.kind, residuals); err != nil {
			return x, nil, err
		}
	}
	return x, has, nil
}

func fitPilot(ctx context.Context, job *fitting.Job, x feature.Expansion, s step) (*model.Model, error) {
	pilot, err := job.Expanded(x)
	if err != nil {
		return nil, err
	}
	pilot.Options = fitting.Options{Tolerance: finestTolerance, Seed: job.Options.Seed, Threads: job.Options.Threads}
	pilot.Problem.L2, pilot.Problem.L1, pilot.Problem.HardMargin = s.l2, s.l1, false
	pilot.FollowPaths()
	return pilot.Fit(ctx)
}
