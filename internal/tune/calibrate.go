package tune

import (
	"context"

	"github.com/descent/descent/internal/fitting"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/model/calibrate"
)

// FitCalibrated fits a job, and gives the model probabilities by cross-validation.
func FitCalibrated(ctx context.Context, job *fitting.Job, foldCount int) (*model.Model, error) {
	// The rows are split first, so that too few of them are reported before a long fit.
	folds, err := split(ctx, job, foldCount)
	if err != nil {
		return nil, err
	}
	m, err := job.Fit(ctx)
	if err != nil {
		return nil, err
	}
	if m.Fit.Calibration, err = calibrateOn(ctx, job, folds); err != nil {
		return nil, err
	}
	return m, nil
}

// calibrateOn fits probabilities to the scores that the folds give their held-out rows.
func calibrateOn(ctx context.Context, whole *fitting.Job, folds []*fold) (*model.Calibration, error) {
	samples := make([]calibrate.Sample, len(folds))
	err := fitFolds(ctx, whole, folds, func(k int) error { return samples[k].Add(folds[k].model, folds[k].heldOut) })
	if err != nil {
		return nil, err
	}
	return calibrate.Fit(samples, len(whole.Problem.Classes))
}
