package descent

import (
	"context"
	"math"

	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/solver"
	"github.com/descent/descent/loss"
)

// narrowing returns the share of the target's scale that the default δ and tube are
// taken from. It is 1 unless the features explain nearly all of the target. A tube
// that is wider than the noise then lets the outliers push the fit to its edge, so a
// pilot fit, by least absolute deviations on a sample, finds how small the noise is.
func (t target) narrowing(data *block.Set, opts Options) (float64, error) {
	const (
		sampleRows     = 2000 // which fix a median to a few percent
		rowsPerFeature = 10   // with fewer, the pilot fits the noise as well
		farthest       = 10   // scales from the median; clipping there keeps outliers out of the tolerance
		noiseMultiple  = 10   // at which the tube is as wide as the noise
		narrowest      = 0.01 // for a target with no noise at all
	)
	rows := data.Rows()
	if opts.Loss != (loss.Huber{}) && opts.Loss != (loss.EpsilonInsensitive{}) || min(rows, sampleRows) < rowsPerFeature*data.Schema().Len() {
		return 1, nil
	}
	sample := data.Filter(func(_ *block.Block, _, row int) bool { return mix(uint64(row))%uint64(rows) < sampleRows })
	// The sample's size bounds the work, so there is no need to cancel it.
	result, err := solver.Solve(context.Background(), solver.Problem{
		Data: sample, Scores: 1, Loss: loss.Absolute{}, Intercept: !opts.NoIntercept,
		L2:     t.defaultPenalty(loss.Absolute{}) / sample.TotalWeight(),
		Target: func(y float64) float64 { return min(max(y, t.median-farthest*t.scale), t.median+farthest*t.scale) },
	}, solver.Settings{Tolerance: foldTolerance, Threads: 1})
	if err != nil {
		return 0, err
	}
	scored, err := (&model.Model{Schema: data.Schema(), Weights: result.Weights}).Score(sample)
	if err != nil {
		return 0, err
	}
	var residuals block.Builder
	for b, scores := range scored {
		for i, y := range b.Label {
			if differs(y, t.median) { // as for the scale: a constant fits the others exactly
				residuals.EndRow(y-scores[i], b.WeightOf(i), residuals.Rows())
			}
		}
	}
	if residuals.Rows() == 0 {
		return 1, nil
	}
	set := block.NewSet([]*block.Block{residuals.Block(block.Shelf{})}, nil, nil)
	noise := lowerMedian(set, func(r float64) (float64, bool) { return math.Abs(r), true }) / normalQuartile
	return min(1, max(narrowest, noiseMultiple*noise/t.scale)), nil
}
