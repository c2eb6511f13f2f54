package tune

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/kernel/sample"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/loss"
)

// This file turns the folds' held-out residuals into a regression's intervals. spread.go scales them.

const (
	// A sample of mostResiduals fixes an interval's coverage to about a thousandth.
	mostResiduals = 1 << 16
	// keptResiduals make a thousand places, so that the usual levels are met exactly.
	keptResiduals = 999
	// A band has at least bandRows, which fix its coverage to 1.5%. There are at most mostBands, which keeps the file small.
	bandRows, mostBands = 400, 10
)

// A residual is that of a held-out row. Rows count alike whatever their weights, since an interval is for a row.
type residual struct {
	target, prediction float64
	// count is the number of times that it was drawn, which is 1 unless its row stands for several.
	count float64
	fold  int
	// spreadSum is as in a model.Spread.
	spreadSum float64
}

// heldOutResiduals are those of a sample of every fold's rows.
type heldOutResiduals struct {
	all  []residual
	rows []*block.Set // by fold
}

// each visits the residuals with their rows, which have the features as they were read.
func (h *heldOutResiduals) each(visit func(r *residual, x kernel.Row)) {
	next := 0
	for _, rows := range h.rows {
		for _, b := range rows.All() {
			for i := range b.Len() {
				visit(&h.all[next], b.Row(i))
				next++
			}
		}
	}
}

func (s *split) residuals(models []*model.Model) (*heldOutResiduals, error) {
	h := &heldOutResiduals{rows: make([]*block.Set, len(models))}
	for k := range models { // one at a time, since each expands its rows
		heldOut := s.folds[k].heldOut
		rate := min(1, float64(mostResiduals/len(models))/heldOut.TotalFrequency())
		h.rows[k] = heldOut.Recount(func(b *block.Block, i, row int) float64 {
			uniform := float64(sample.Mix(uint64(row))>>11) / (1 << 53)
			return math.Floor(rate*b.FrequencyOf(i) + uniform)
		}).Filter(func(b *block.Block, i, _ int) bool { return b.WeightOf(i) > 0 })
		drawn, err := h.rows[k].As(models[k].Schema, parallel.Threads(s.whole.Options.Threads))
		if err != nil {
			return nil, err
		}
		scored, err := models[k].Score(drawn)
		if err != nil {
			return nil, err
		}
		for b, scores := range scored {
			for i, y := range b.Label {
				prediction := min(models[k].Value(scores[i]), feature.MaxNumber)
				h.all = append(h.all, residual{target: y, prediction: prediction, count: b.FrequencyOf(i), fold: k})
			}
		}
	}
	return h, nil
}

// intervals returns those of the folds' regressions. Their indices are of the rows as they were read.
func (s *split) intervals(ctx context.Context, models []*model.Model) (*model.Intervals, error) {
	h, err := s.residuals(models)
	if err != nil || len(h.all) == 0 {
		return nil, err
	}
	intervals := &model.Intervals{}
	intervals.Least, intervals.Most = domainOf(s.whole.Rows, s.whole.Problem.Loss)
	fitter := newSpreadFitter(h, s, intervals.Least != nil)
	byPrediction, err := fitter.fit(ctx, nil)
	if err != nil {
		return nil, err
	}
	intervals.ByPrediction = s.scale(h.all, byPrediction)
	if features := fitter.screen(byPrediction); features != nil {
		byRow, err := fitter.fit(ctx, features)
		if err != nil {
			return nil, err
		}
		intervals.ByRow = new(s.scale(h.all, byRow))
	}
	return intervals, nil
}

// domainOf takes a target that is never negative, or is always a share, to stay so.
func domainOf(rows *block.Set, l loss.Loss) (least, most *float64) {
	low, high := math.Inf(1), math.Inf(-1)
	for _, b := range rows.All() {
		low, high = min(low, slices.Min(b.Label)), max(high, slices.Max(b.Label))
	}
	if low >= 0 {
		least = new(0.0)
	}
	const nearlyAll = 0.5 // below which the targets may just be small
	if low >= 0 && nearlyAll < high && high <= 1 && l.Traits().Link == loss.Identity {
		most = new(1.0)
	}
	return least, most
}

// moveOpenIndices allows for an expansion, which moves the indices of a table's hashes and products.
func moveOpenIndices(intervals *model.Intervals, from, to *feature.Table) {
	if intervals == nil || intervals.ByRow == nil || from == nil {
		return
	}
	for k, index := range intervals.ByRow.Indices {
		if index >= from.Size() {
			intervals.ByRow.Indices[k] += to.Size() - from.Size()
		}
	}
}

// A scaled is a residual over its spread.
type scaled struct{ value, prediction float64 }

// scale divides the residuals by a spread, and sorts them into bands.
func (s *split) scale(residuals []residual, spread model.Spread) model.ScaledResiduals {
	ofFolds := make([][]scaled, len(s.folds))
	for _, r := range residuals {
		if value := (r.target - r.prediction) / spread.At(r.prediction, r.spreadSum); isFinite(value) {
			ofFolds[r.fold] = append(ofFolds[r.fold], slices.Repeat([]scaled{{value, r.prediction}}, int(r.count))...)
		}
	}
	if s.time == nil {
		return model.ScaledResiduals{Spread: spread, Bands: bandsOf(slices.Concat(ofFolds...))}
	}
	// Each fold's level drifted one way, but might as well have drifted the other. Only about three of their tests are
	// independent, so the next drift may be larger too, as Student's t with three degrees of freedom is wider than the normal.
	// Bands would only learn which fold drifted how.
	const widening = 1.73
	var all []scaled
	for _, own := range ofFolds {
		if len(own) > 0 {
			drift := stat.Quantile(0.5, stat.Empirical, sortedValues(own), nil)
			for _, r := range own {
				all = append(all, scaled{r.value - drift + widening*drift, r.prediction}, scaled{r.value - drift - widening*drift, r.prediction})
			}
		}
	}
	return model.ScaledResiduals{Spread: spread, Bands: []model.Band{bandOf(all)}}
}

// bandsOf divides the rows evenly by their predictions, if the residuals differ between the parts. They do if
// the model is biased at one end, or if the noise changes its shape, as that of counts does.
func bandsOf(all []scaled) (bands []model.Band) {
	count := min(len(all)/bandRows, mostBands)
	slices.SortStableFunc(all, func(a, b scaled) int { return cmp.Compare(a.prediction, b.prediction) })
	var parts [][]scaled
	for k, start := 1, 0; k <= count && start < len(all); k++ {
		end := max(start+1, k*len(all)/count)
		for end < len(all) && (all[end].prediction == all[end-1].prediction || len(all)-end < bandRows) {
			end++
		}
		if end-start >= bandRows {
			parts, start = append(parts, all[start:end]), end
		}
	}
	if len(parts) < 2 || !differ(parts, sortedValues(all)) {
		return []model.Band{bandOf(all)}
	}
	for _, part := range parts {
		bands = append(bands, bandOf(part))
	}
	return bands
}

// differ is Pearson's test that each part has the same shares of its values in the two tails of them all.
func differ(parts [][]scaled, sorted []float64) bool {
	const tail, significance = 0.05, 0.05
	low, high := stat.Quantile(tail, stat.Empirical, sorted, nil), stat.Quantile(1-tail, stat.Empirical, sorted, nil)
	statistic := 0.0
	for _, part := range parts {
		counts := make([]float64, 3)
		for _, r := range part {
			switch {
			case r.value < low:
				counts[0]++
			case r.value > high:
				counts[2]++
			default:
				counts[1]++
			}
		}
		n := float64(len(part))
		statistic += stat.ChiSquare(counts, []float64{tail * n, (1 - 2*tail) * n, tail * n})
	}
	return distuv.ChiSquared{K: float64(2 * (len(parts) - 1))}.Survival(statistic) < significance
}

func sortedValues(all []scaled) []float64 {
	values := make([]float64, len(all))
	for k, r := range all {
		values[k] = r.value
	}
	slices.Sort(values)
	return values
}

// bandOf keeps evenly spaced quantiles of some residuals. Of a few, those are all of them.
func bandOf(all []scaled) (band model.Band) {
	if len(all) == 0 {
		return band
	}
	sorted := sortedValues(all)
	band = model.Band{Prediction: all[len(all)/2].prediction, Sorted: make([]float64, min(len(all), keptResiduals))}
	for k := range band.Sorted {
		rank := float64(k+1) * float64(len(all)+1) / float64(len(band.Sorted)+1)
		band.Sorted[k] = sorted[int(math.Round(rank))-1]
	}
	return band
}
