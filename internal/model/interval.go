package model

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/loss"
)

// Residuals are those of rows that a regression was not fitted to. A new row's is as likely to take any place
// among them as any other, whatever their distribution. That gives prediction intervals (conformal
// prediction: Vovk, Gammerman and Shafer 2005; Lei, G'Sell, Rinaldo, Tibshirani and Wasserman 2018).
type Residuals struct {
	// Sorted has them all, or evenly spaced quantiles. Each is (target − prediction)/prediction^Exponent.
	Sorted   []float64 `json:"sorted"`
	Exponent float64   `json:"exponent"`
}

// SpreadExponent returns the power of the prediction to which a loss expects the spread to be proportional.
func SpreadExponent(l loss.Loss) float64 {
	if family := l.Profile().Family; family != nil {
		return family.Power / 2
	}
	return 0
}

// IsValid reports whether stored residuals can be used.
func (r *Residuals) IsValid() bool {
	return slices.IsSorted(r.Sorted) && 0 <= r.Exponent && r.Exponent <= 1
}

// An Interval is two residuals, between which a new row's lies with some chance.
type Interval struct {
	low, high, exponent float64
	// least is the least target that the loss allows.
	least float64
}

// Interval returns the one that leaves equal chances on both sides.
func (m *Model) Interval(level float64) (Interval, error) {
	name, r := option.Name("Interval"), m.Residuals
	switch {
	case !(0 < level && level < 1):
		return Interval{}, option.Errorf("%s takes a share between 0 and 1, such as 0.9", name)
	case r == nil:
		return Interval{}, option.Errorf("%s needs held-out residuals, which only a regression from %s has", name, option.Name("Tune"))
	}
	const rounding = 1e-9
	n := len(r.Sorted)
	outside := int(float64(n+1)*(1-level)/2 + rounding) // of the n + 1 places, on each side
	if outside == 0 {
		return Interval{}, option.Errorf("the model keeps %s, so %s can be at most %.4g", text.Plural(n, "held-out residual"), name, math.Floor(1e4*float64(n-1)/float64(n+1))/1e4)
	}
	interval := Interval{low: r.Sorted[outside-1], high: r.Sorted[n-outside], exponent: r.Exponent, least: math.Inf(-1)}
	if m.Loss.Profile().Domain != loss.AnyNumber {
		interval.least = 0
	}
	return interval, nil
}

// Around returns the interval's ends for a prediction.
func (i Interval) Around(prediction float64) (lower, upper float64) {
	spread := math.Pow(prediction, i.exponent)
	return max(i.least, prediction+i.low*spread), max(i.least, prediction+i.high*spread)
}
