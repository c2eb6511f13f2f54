package descent

import (
	"errors"
	"slices"

	"github.com/descent/descent/internal/model"
)

// An Inference has the standard errors of a generalised linear model.
type Inference struct {
	// Errors says which kind they are.
	Errors Errors
	// Clusters counts the groups, if the errors allow for those.
	Clusters int
	// Estimates has the intercept, and then the features in the order of the file. Each column's
	// commonest category, or the first of two, is left out.
	Estimates []Estimate
	// Dispersion is Pearson's estimate. The logistic and Poisson losses take it to be 1 all the same.
	Dispersion float64
	// Collinear names the features that are combinations of earlier ones. They have no estimates.
	Collinear []string
	// Unbounded names those that have none because their best weight is infinite.
	Unbounded []string
}

// Inference returns the standard errors of a squared, logistic, Poisson, Gamma or Tweedie fit with the
// penalty L2(0). For any other model, the error says why there are none.
func (m *Model) Inference() (Inference, error) {
	inner := m.model().Infer()
	if inner.Void != "" {
		return Inference{}, errors.New("there are no standard errors, since " + inner.Void)
	}
	public := Inference{
		Errors: Classical, Clusters: inner.Clusters, Dispersion: inner.Dispersion,
		Collinear: slices.Clone(inner.Collinear), Unbounded: slices.Clone(inner.Unbounded),
	}
	if inner.AreRobust() {
		public.Errors = Robust
	}
	for _, c := range inner.Coefficients {
		if c.Ratio != nil {
			c.Ratio = model.Finite(*c.Ratio)
		}
		public.Estimates = append(public.Estimates, c)
	}
	return public, nil
}

// IntervalOf returns the range about a prediction that holds the target with some chance, such as 0.9. Its
// width follows the row. It is for a regression from [Tune], and for rows like those that were held out there.
func (m *Model) IntervalOf(p Prediction, level float64) (lower, upper float64, err error) {
	interval, err := m.model().Interval(level)
	if err != nil {
		return 0, 0, err
	}
	lower, upper = interval.AroundRow(p.Value, p.spreadSum)
	return lower, upper, nil
}

// Interval is [Model.IntervalOf] when only a [Prediction.Value] is at hand. Its width follows that alone.
func (m *Model) Interval(value, level float64) (lower, upper float64, err error) {
	interval, err := m.model().Interval(level)
	if err != nil {
		return 0, 0, err
	}
	lower, upper = interval.Around(value)
	return lower, upper, nil
}
