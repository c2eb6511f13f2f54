package descent

import (
	"errors"
	"slices"

	"github.com/descent/descent/internal/model"
)

// Errors are a kind of standard error.
type Errors string

const (
	// Robust errors hold whatever the variance of the noise. They are HC3 or, if the rows
	// have groups, they allow for any dependence within a group. Unless they are asked for by name, they
	// do the same for stretches of a table's dates, if rows near in time are alike.
	Robust Errors = "robust"
	// Classical errors are those of R's glm. They assume independent rows, with the variance that the loss expects.
	Classical Errors = "classical"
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

// An Estimate is a weight in the file's units, with its uncertainty.
type Estimate struct {
	// Feature is a name as [Model.Weights] has it, or "(intercept)".
	Feature string `json:"feature"`
	// Against is the category, if any, from which the weight is measured.
	Against string `json:"against,omitempty"`
	// Weight is the estimate itself.
	Weight float64 `json:"weight"`
	// StandardError is its standard deviation over samples of the same size.
	StandardError float64 `json:"standard_error"`
	// PValue is that of Wald's test that the weight is 0.
	PValue float64 `json:"p_value"`
	// Low is the lower end of a 95% interval.
	Low float64 `json:"low"`
	// High is its upper end.
	High float64 `json:"high"`
	// Ratio is e^Weight, which is an odds ratio or a rate ratio. It is nil for the squared loss.
	Ratio *float64 `json:"ratio,omitempty"`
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
		public.Estimates = append(public.Estimates, Estimate(c))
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
