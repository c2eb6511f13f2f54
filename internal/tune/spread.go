package tune

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/fitting"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/problem"
	"github.com/descent/descent/loss"
)

// This file fits the spread of the residuals, by a Gamma regression of the roots of their sizes. The root makes
// that nearly as efficient as the sizes themselves for normal noise, and far steadier for heavy tails.

const (
	// floorShare is the quantile of the positive targets below which the spread stops shrinking.
	floorShare = 0.02
	// mostExponent allows more than any family has, but keeps the spread finite beyond the data.
	mostExponent = 2
	// The spread has at most mostSpreadFeatures, with rowsPerFeature for each, so that it fits no noise to speak of.
	mostSpreadFeatures, rowsPerFeature = 256, 30
	// rootRange bounds a root, as a multiple of the median or a share of it.
	rootRange = 100
)

// A spreadFitter fits spreads to one sample of residuals.
type spreadFitter struct {
	*heldOutResiduals
	split *split
	// expected is the spread that the loss expects. If isPower, the data may give it another exponent.
	expected model.Spread
	isPower  bool
}

// A spreadFeature is one whose value tells of the spread.
type spreadFeature struct {
	feature             int
	deviation, evidence float64
}

func newSpreadFitter(h *heldOutResiduals, s *split, isNeverNegative bool) *spreadFitter {
	f := &spreadFitter{heldOutResiduals: h, split: s}
	var positive []float64
	for _, r := range h.all {
		if r.target > 0 {
			positive = append(positive, r.target)
		}
	}
	slices.Sort(positive)
	switch l := s.whole.Problem.Loss; {
	case l.Traits().Link == loss.Log:
		f.expected.Exponent, f.isPower = l.Profile().Family.Power/2, true
	case isNeverNegative && positive != nil:
		f.expected.Floor, f.isPower = stat.Quantile(floorShare, stat.Empirical, positive, nil), true
	}
	return f
}

// roots returns those of the residuals over a spread that has no features, as multiples of their mean.
// It returns nil if most residuals are 0.
func (f *spreadFitter) roots(spread model.Spread) []float64 {
	roots := make([]float64, len(f.all))
	for i, r := range f.all {
		if root := math.Sqrt(math.Abs(r.target-r.prediction) / spread.At(r.prediction, 0)); isFinite(root) {
			roots[i] = root
		}
	}
	median := slices.Sorted(slices.Values(roots))[len(roots)/2]
	if median == 0 {
		return nil
	}
	var sum, count float64
	for i, r := range f.all {
		roots[i] = min(max(roots[i]/median, 1.0/rootRange), rootRange)
		sum, count = sum+r.count*roots[i], count+r.count
	}
	floats.Scale(count/sum, roots)
	return roots
}

// sums are over the rows, for one feature x and the roots' differences u from their mean.
type sums struct{ rows, x, xx, xu float64 }

func (s *sums) add(x, u, count float64) {
	counted := count * x
	s.rows += count
	s.x += counted
	s.xx += counted * x
	s.xu += counted * u
}

// test takes the sums for x = u, and returns the feature's deviation, and its correlation with u in standard errors.
func (s sums) test(ofRoots sums) (deviation, evidence float64) {
	const rounding = 1e-10
	variation := s.xx - s.x*s.x/ofRoots.rows
	if !(variation > rounding*s.xx) {
		return 0, 0
	}
	return math.Sqrt(variation / ofRoots.rows), math.Abs(s.xu) / math.Sqrt(variation*ofRoots.xx/ofRoots.rows)
}

// screen returns the features that tell more of the residuals' sizes than a spread does, in order of index.
func (f *spreadFitter) screen(known model.Spread) (chosen []spreadFeature) {
	roots, schema := f.roots(known), f.split.rows.Schema()
	const bytesPerFeature = 4 * 32 // for the sums, with room to spare
	if roots == nil || bytesPerFeature*int64(schema.Len()) > f.split.rows.Home().Store.Room() {
		return nil
	}
	var ofRoots sums
	ofFeatures, i := make([]sums, schema.Len()), 0

	f.each(func(r *residual, x kernel.Row) {
		u := roots[i] - 1
		i++
		ofRoots.add(u, u, r.count)
		for k := range x.Len() {
			if j, value := x.Entry(k); value != 0 {
				ofFeatures[j].add(value, u, r.count)
			}
		}
	})
	// This is half a standard error beyond the largest that chance gives among this many features.
	least := 0.5 + math.Sqrt(2*math.Log(2*float64(schema.Len())))
	for j, own := range ofFeatures {
		if deviation, evidence := own.test(ofRoots); evidence > least && own.rows >= rowsPerFeature/3 && f.mayUse(j) {
			chosen = append(chosen, spreadFeature{j, deviation, evidence})
		}
	}
	slices.SortStableFunc(chosen, func(a, b spreadFeature) int { return cmp.Compare(b.evidence, a.evidence) })
	if chosen = chosen[:min(len(chosen), mostSpreadFeatures, int(ofRoots.rows)/rowsPerFeature)]; len(chosen) == 0 {
		return nil
	}
	slices.SortFunc(chosen, func(a, b spreadFeature) int {
		return cmp.Compare(schema.Indices()[a.feature], schema.Indices()[b.feature])
	})
	return chosen
}

// mayUse rules out the time, which tells only of the past, and what the final model may not have.
func (f *spreadFitter) mayUse(j int) bool {
	schema := f.split.rows.Schema()
	c, index := schema.Coding(), schema.Indices()[j]
	isOwn := true
	if c.Table != nil && index < c.Table.Size() {
		_, isOwn = c.Table.PlaceOf(index)
	}
	return isOwn && !c.IsCharacters(index) && (f.split.time == nil || j != f.split.time.feature)
}

// logPredictions returns them less their mean and over their deviation, and that deviation. It
// returns 0 for that if the exponent must stay as the loss expects, or if there is no sign of another.
func (f *spreadFitter) logPredictions(roots []float64, isSureToUse bool) (logs []float64, deviation float64) {
	const leastEvidence = 2
	if !f.isPower {
		return nil, 0
	}
	var own, ofRoots sums
	for i, r := range f.all {
		logs = append(logs, math.Log(max(r.prediction, f.expected.Floor, math.SmallestNonzeroFloat64)))
		own.add(logs[i], roots[i]-1, r.count)
		ofRoots.add(roots[i]-1, roots[i]-1, r.count)
	}
	deviation, evidence := own.test(ofRoots)
	if deviation == 0 || evidence < leastEvidence && !isSureToUse {
		return nil, 0
	}
	floats.AddConst(-own.x/own.rows, logs)
	floats.Scale(1/deviation, logs)
	return logs, deviation
}

// fit returns the spread that has some features, and sets each residual's spreadSum.
func (f *spreadFitter) fit(ctx context.Context, features []spreadFeature) (model.Spread, error) {
	spread, roots := f.expected, f.roots(f.expected)
	if roots == nil {
		return spread, nil
	}
	logs, deviation := f.logPredictions(roots, features != nil)
	if logs == nil && features == nil {
		return spread, nil
	}
	weights, err := f.regress(ctx, roots, features, logs)
	if err != nil {
		return spread, err
	}
	if logs != nil {
		spread.Exponent += 2 * weights[len(features)] / deviation
		if kept := min(max(spread.Exponent, 0), mostExponent); kept != spread.Exponent { // the features must then do without it
			fixed := *f
			fixed.expected.Exponent, fixed.isPower = kept, false
			return fixed.fit(ctx, features)
		}
	}
	indices := f.split.rows.Schema().Indices()
	for k, c := range features {
		spread.Indices, spread.Weights = append(spread.Indices, indices[c.feature]), append(spread.Weights, 2*weights[k]/c.deviation)
	}
	if features == nil {
		return spread, nil
	}
	spread.Limits = [2]float64{math.Inf(1), math.Inf(-1)}
	f.each(func(r *residual, x kernel.Row) {
		for k := range x.Len() {
			j, value := x.Entry(k)
			r.spreadSum += value * spread.WeightOf(indices[j])
		}
		spread.Limits = [2]float64{min(spread.Limits[0], r.spreadSum), max(spread.Limits[1], r.spreadSum)}
	})
	return spread, nil
}

// regress returns the weights of the features over their deviations, and then that of any logs.
func (f *spreadFitter) regress(ctx context.Context, roots []float64, features []spreadFeature, logs []float64) ([]float64, error) {
	const tolerance = 1e-3 // far finer than the sample fixes a spread
	places, indices := map[int]int{}, make([]uint32, len(features)+1)
	for k, c := range features {
		places[c.feature], indices[k+1] = k, uint32(k+1)
	}
	var rows block.Builder
	f.each(func(r *residual, x kernel.Row) {
		i := rows.Rows()
		for k := 0; features != nil && k < x.Len(); k++ {
			j, value := x.Entry(k)
			if place, isChosen := places[j]; isChosen && value != 0 {
				rows.Add(uint32(place), float64(float32(value/features[place].deviation)))
			}
		}
		if logs != nil && float32(logs[i]) != 0 {
			rows.Add(uint32(len(features)), float64(float32(logs[i])))
		}
		rows.EndRow(roots[i], r.count, i)
	})
	set := block.NewSet([]*block.Block{rows.Block(block.Allocator{})}, feature.NewSchema(indices, feature.Coding{}), nil)
	job, err := fitting.New(ctx, set, fitting.Options{Options: problem.Options{Loss: loss.Gamma{}, Tolerance: tolerance, Threads: 1}})
	if err != nil {
		return nil, err
	}
	m, err := job.Fit(ctx)
	if err != nil {
		return nil, err
	}
	return m.Weights, nil
}
