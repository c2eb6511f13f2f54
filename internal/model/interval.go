package model

import (
	"cmp"
	"math"
	"slices"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/loss"
)

// Intervals say how far the targets of held-out rows fell from their predictions. A new row's residual is as
// likely to take any place among theirs as any other, whatever the noise (conformal prediction: Vovk, Gammerman and
// Shafer 2005). Each is first divided by a fitted spread, so that the width follows the row (Lei and others 2018).
type Intervals struct {
	// Least and Most, if not nil, bound the target.
	Least *float64 `json:"least,omitempty"`
	Most  *float64 `json:"most,omitempty"`
	// ByPrediction has a spread that depends on the prediction alone.
	ByPrediction ScaledResiduals `json:"by_prediction"`
	// ByRow is set if some features tell more of the spread.
	ByRow *ScaledResiduals `json:"by_row,omitempty"`
}

// ScaledResiduals are residuals, each divided by its row's spread.
type ScaledResiduals struct {
	Spread
	// Bands divide the rows by their predictions, in rising order.
	Bands []Band `json:"bands"`
}

// A Spread is max(prediction, Floor)^Exponent × exp(Σ weight·feature), with that sum kept within its
// Limits, and measured from the lower one.
type Spread struct {
	Floor    float64 `json:"floor"`
	Exponent float64 `json:"exponent"`
	// Indices ascend, and each has one of the Weights.
	Indices []uint32   `json:"indices,omitempty"`
	Weights []float64  `json:"weights,omitempty"`
	Limits  [2]float64 `json:"limits,omitzero"`
}

// A Band has all the scaled residuals of the rows near some prediction, or evenly spaced quantiles of them.
type Band struct {
	Prediction float64   `json:"prediction"`
	Sorted     []float64 `json:"sorted"`
}

// Residuals are what models had before format 3: one band, with a spread of prediction^Exponent.
type Residuals struct {
	Sorted   []float64 `json:"sorted"`
	Exponent float64   `json:"exponent"`
}

// At returns the spread at a prediction, given the sum over the row's features.
func (s *Spread) At(prediction, sum float64) float64 {
	return math.Pow(max(prediction, s.Floor), s.Exponent) * math.Exp(min(max(sum, s.Limits[0]), s.Limits[1])-s.Limits[0])
}

// WeightOf returns that of an index, which is 0 for most.
func (s *Spread) WeightOf(index uint32) float64 {
	if at, found := slices.BinarySearch(s.Indices, index); found {
		return s.Weights[at]
	}
	return 0
}

// SpreadWeight returns an index's weight in the spread of the model's intervals.
func (m *Model) SpreadWeight(index uint32) float64 {
	if m.Intervals == nil || m.Intervals.ByRow == nil {
		return 0
	}
	return m.Intervals.ByRow.WeightOf(index)
}

// SpreadSum adds up those weights over a row.
func (m *Model) SpreadSum(x kernel.Row) (sum float64) {
	for k := 0; m.Intervals != nil && m.Intervals.ByRow != nil && k < x.Len(); k++ {
		if j, value := x.Entry(k); j < m.Schema.Len() {
			sum += value * m.SpreadWeight(m.Schema.Indices()[j])
		}
	}
	return sum
}

// HasValidIntervals reports whether any that a model has, which may come from a damaged file, can be used.
func (m *Model) HasValidIntervals() bool {
	all := m.intervals()
	return all == nil || m.Classes() == nil && all.ByPrediction.isValid() && (all.ByRow == nil || all.ByRow.isValid())
}

func (r *ScaledResiduals) isValid() bool {
	return len(r.Indices) == len(r.Weights) && r.Floor >= 0 && r.Exponent >= 0 && len(r.Bands) > 0 &&
		!slices.ContainsFunc(r.Bands, func(b Band) bool { return !slices.IsSorted(b.Sorted) })
}

func (m *Model) intervals() *Intervals {
	if m.Residuals == nil {
		return m.Intervals
	}
	converted := &Intervals{ByPrediction: ScaledResiduals{Spread{Exponent: m.Residuals.Exponent}, []Band{{Sorted: m.Residuals.Sorted}}}}
	if m.Loss.Profile().Domain != loss.AnyNumber {
		converted.Least = new(0.0)
	}
	return converted
}

// An Interval holds a new row's target with some chance, and leaves equal chances on both sides.
type Interval struct {
	*Intervals
	level float64
}

// Interval returns the one for a level, such as 0.9.
func (m *Model) Interval(level float64) (Interval, error) {
	name, i := option.Name("Interval"), Interval{m.intervals(), level}
	switch {
	case !(0 < level && level < 1):
		return Interval{}, option.Errorf("%s takes a share between 0 and 1, such as 0.9", name)
	case i.Intervals == nil:
		return Interval{}, option.Errorf("%s needs held-out residuals, which only a regression from %s has", name, option.Name("Tune"))
	}
	i.Intervals = new(*i.Intervals)
	if i.ByPrediction = i.pooledIfFew(i.ByPrediction); i.ByRow != nil {
		i.ByRow = new(i.pooledIfFew(*i.ByRow))
	}
	for _, bands := range [][]Band{i.ByPrediction.Bands, i.Best().Bands} {
		for _, band := range bands {
			if n := len(band.Sorted); i.outside(band) == 0 {
				return Interval{}, option.Errorf("the model keeps %s, so %s can be at most %.4g",
					text.Plural(n, "held-out residual"), name, math.Floor(1e4*float64(n-1)/float64(n+1))/1e4)
			}
		}
	}
	return i, nil
}

// pooledIfFew makes one band of them all, if any has too few residuals for the level.
func (i Interval) pooledIfFew(r ScaledResiduals) ScaledResiduals {
	if !slices.ContainsFunc(r.Bands, func(b Band) bool { return i.outside(b) == 0 }) {
		return r
	}
	var all []float64
	for _, b := range r.Bands {
		all = append(all, b.Sorted...)
	}
	slices.Sort(all)
	return ScaledResiduals{r.Spread, []Band{{Sorted: all}}}
}

// outside returns how many of the n + 1 places among a band's residuals are left out on each side.
func (i Interval) outside(b Band) int {
	const rounding = 1e-9
	return int(float64(len(b.Sorted)+1)*(1-i.level)/2 + rounding)
}

// Best returns the residuals to use when a row's features are known.
func (all *Intervals) Best() *ScaledResiduals { return cmp.Or(all.ByRow, &all.ByPrediction) }

// Around returns the interval's ends for a row of which only the prediction is known.
func (i Interval) Around(prediction float64) (lower, upper float64) {
	return i.ends(&i.ByPrediction, prediction, 0)
}

// AroundRow returns them for a row with a given [Model.SpreadSum].
func (i Interval) AroundRow(prediction, spreadSum float64) (lower, upper float64) {
	return i.ends(i.Best(), prediction, spreadSum)
}

// ends interpolates between the two bands whose predictions are nearest.
func (i Interval) ends(r *ScaledResiduals, prediction, spreadSum float64) (lower, upper float64) {
	next, _ := slices.BinarySearchFunc(r.Bands, prediction, func(b Band, p float64) int { return cmp.Compare(b.Prediction, p) })
	below, above := r.Bands[max(next-1, 0)], r.Bands[min(next, len(r.Bands)-1)]
	share := 0.0
	if below.Prediction < above.Prediction {
		share = (prediction - below.Prediction) / (above.Prediction - below.Prediction)
	}
	end := func(ofBelow, ofAbove float64) float64 {
		y := prediction + r.At(prediction, spreadSum)*((1-share)*ofBelow+share*ofAbove)
		if i.Least != nil {
			y = max(y, *i.Least)
		}
		if i.Most != nil {
			y = min(y, *i.Most)
		}
		return y
	}
	b, a := i.outside(below), i.outside(above)
	return end(below.Sorted[b-1], above.Sorted[a-1]), end(below.Sorted[len(below.Sorted)-b], above.Sorted[len(above.Sorted)-a])
}
