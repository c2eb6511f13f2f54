package tune

import (
	"context"

	"github.com/descent/descent/internal/fitting"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/model/calibrate"
	"github.com/descent/descent/spec"
)

// fitCalibrated fits a job, and gives the model probabilities by cross-validation.
func fitCalibrated(ctx context.Context, job *fitting.Job, foldCount int) (*model.Model, error) {
	// The rows are split first, so that too few of them are reported before a long fit.
	s, err := crossValidation(ctx, job, foldCount, spec.NoTime)
	if err != nil {
		return nil, err
	}
	m, err := job.Fit(ctx)
	if err != nil {
		return nil, err
	}
	folds, _, err := s.open(nil)
	if err != nil {
		return nil, err
	}
	if err := fitFolds(ctx, job, folds); err != nil {
		return nil, err
	}
	m.Fit.Calibration, err = s.calibrate(modelsOf(folds))
	return m, err
}

// calibrate fits probabilities to the scores that the folds' models give their held-out rows.
func (s *split) calibrate(models []*model.Model) (*spec.Calibration, error) {
	samples := make([]calibrate.Sample, len(models))
	err := eachFold(s.whole, len(models), func(k int) error {
		heldOut, err := s.heldOutFor(models[k], k)
		if err != nil {
			return err
		}
		return samples[k].Add(models[k], heldOut)
	})
	if err != nil {
		return nil, err
	}
	return calibrate.Fit(samples, len(s.whole.Problem.Classes))
}
