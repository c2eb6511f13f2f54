package fitting

import (
	"context"

	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/problem"
)

const (
	// pilotRows fix a median to a few percent.
	pilotRows = 2000
	// With fewer than pilotRowsPerFeature, the pilot would fit the noise as well.
	pilotRowsPerFeature = 10
	// pilotTolerance is finer than the sampling error of that median.
	pilotTolerance = 1e-3
	// Targets are clipped at pilotClip scales from the median, so that outliers do not
	// inflate the objective, to which the tolerance is relative.
	pilotClip = 10
	// The share is noiseMultiple times the noise's part of the scale, which makes the
	// default tube as wide as the noise.
	noiseMultiple = 10
	// leastNoiseShare is for a target with no noise at all.
	leastNoiseShare = 0.01
)

// noiseShare returns the NoiseShare of a [loss.Target]. When the features explain nearly
// all of the target, a width based on its whole scale is far wider than the noise, and
// outliers push the fit to the edge of that width. So a pilot fit, by least absolute
// deviations on a sample, finds how small the noise is.
func noiseShare(ctx context.Context, rows *block.Set, intercept bool, median, scale float64) (float64, error) {
	if min(rows.Rows(), pilotRows) < pilotRowsPerFeature*rows.Schema().Len() {
		return 1, nil
	}
	drawn := rows.Sample(pilotRows)
	clip := func(y float64) float64 { return min(max(y, median-pilotClip*scale), median+pilotClip*scale) }
	weights, err := solvePilot(ctx, drawn, clip, 1/scale/max(drawn.TotalWeight(), float64(drawn.Rows())), intercept)
	if err != nil {
		return 0, err
	}
	pilot := &model.Model{Schema: rows.Schema(), Weights: weights}
	scored, err := pilot.Score(drawn)
	if err != nil {
		return 0, err
	}
	var residuals block.Builder
	for b, scores := range scored {
		for i, y := range b.Label {
			// As for the scale, targets at the median are left out: a constant fits them exactly.
			if problem.Differs(y, median) {
				residuals.EndRow(y-scores[i], b.WeightOf(i), residuals.Rows())
			}
		}
	}
	if residuals.Rows() == 0 {
		return 1, nil
	}
	noise := problem.NoiseScale(block.NewSet([]*block.Block{residuals.Block(block.Allocator{})}, nil, nil))
	return min(1, max(leastNoiseShare, noiseMultiple*noise/scale)), nil
}
