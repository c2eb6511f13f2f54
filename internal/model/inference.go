package model

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/loss"
	"github.com/descent/descent/spec"
)

// An Inference has the standard errors of a generalised linear model's weights.
type Inference struct {
	// Coefficients has the intercept, and then the features in the order of the file.
	Coefficients []spec.Estimate `json:"coefficients,omitempty"`
	// Errors says which kind they are. Before format 3 it is empty, and they are classical.
	Errors string `json:"errors,omitempty"`
	// Clusters counts those of clustered errors.
	Clusters int `json:"clusters,omitempty"`
	// ClusteredBy names the column of dates, if the clusters are stretches of time.
	ClusteredBy string `json:"clustered_by,omitempty"`
	// Dispersion is Pearson's estimate. Only a family that has one uses it.
	Dispersion float64 `json:"dispersion,omitempty"`
	// Collinear names the features that are combinations of earlier ones, and Unbounded those whose best weight
	// is infinite. Neither has a coefficient.
	Collinear []string `json:"collinear_features,omitempty"`
	Unbounded []string `json:"unbounded_features,omitempty"`
	// Void says why there are no coefficients at all.
	Void string `json:"no_standard_errors_because,omitempty"`
}

// The kinds of standard error.
const (
	RobustErrors    = "robust"
	ClusteredErrors = "clustered"
	ClassicalErrors = "classical"
)

// AreRobust reports whether the errors hold whatever the variance of the noise.
func (i Inference) AreRobust() bool { return i.Errors == RobustErrors || i.Errors == ClusteredErrors }

// InterceptName stands for the intercept among features.
const InterceptName = "(intercept)"

// WhyNoInference says what in the way a model was fitted rules out standard errors, or returns "".
func (m *Model) WhyNoInference() string {
	switch fit, c := &m.Fit, m.Schema.Coding(); {
	case m.Loss.Profile().Family == nil || m.Machine != nil:
		return fmt.Sprintf("the %s loss is not that of a generalised linear model", fit.Loss)
	case fit.L2 > 0 || fit.L1 > 0:
		return "a penalty biases the weights"
	case m.Scores() > 1:
		return "there are over two classes, or several labels a row"
	case m.HasSigns():
		return "signs constrain the weights"
	case c.IsExpanded() || c.HashBits > 0:
		return "the weights of expanded or hashed features mean nothing one by one"
	case fit.Run != nil || !fit.Converged:
		return "they need a fit that the default solver has brought to the optimum"
	}
	return ""
}

// Infer returns the model's standard errors, or why it has none.
func (m *Model) Infer() Inference {
	if m.Inference != nil {
		return *m.Inference
	}
	if why := m.WhyNoInference(); why != "" {
		return Inference{Void: why}
	}
	return Inference{Void: "the model was stored without them; train it again on one machine"}
}

// RatioName returns what e^weight is under the model's link, or "" if it means nothing.
func (m *Model) RatioName() string {
	return map[loss.Link]string{loss.Log: "rate ratio", loss.Logit: "odds ratio"}[m.Loss.Traits().Link]
}

// MostSignificant returns up to a given number of the coefficients, in their own order.
func (i Inference) MostSignificant(most int) []spec.Estimate {
	order := make([]int, len(i.Coefficients))
	for k := range order {
		order[k] = k
	}
	strength := func(k int) float64 { return math.Abs(i.Coefficients[k].Weight) / i.Coefficients[k].StandardError }
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(strength(b), strength(a)) })
	var chosen []spec.Estimate
	for _, k := range slices.Sorted(slices.Values(order[:min(most, len(order))])) {
		chosen = append(chosen, i.Coefficients[k])
	}
	return chosen
}

// InferenceNotes returns what a reader of the coefficients needs to know, as pairs of a name and a sentence.
func (m *Model) InferenceNotes() (notes [][2]string) {
	i := m.Infer()
	var references []string
	for _, c := range i.Coefficients {
		if c.Against != "" {
			references = append(references, c.Against)
		}
	}
	if references != nil {
		notes = append(notes, [2]string{"measured from", text.LongList(slices.Compact(references))})
	}
	if i.Collinear != nil {
		notes = append(notes, [2]string{"collinear", text.LongList(i.Collinear) + ": each is nearly or exactly a combination of earlier features, so these estimates are for a model without it"})
	}
	if i.Unbounded != nil {
		notes = append(notes, [2]string{"unbounded", text.LongList(i.Unbounded) + ": some rows are fitted ever better as these weights grow"})
	}
	if m.Loss.Profile().Family.HasDispersion {
		notes = append(notes, [2]string{"dispersion", fmt.Sprintf("%.6g", i.Dispersion)})
	} else if overdispersion := m.Overdispersion(); overdispersion != "" {
		notes = append(notes, [2]string{"dispersion", overdispersion})
	}
	assumed := "classical: they assume independent rows, with the variance that the loss expects"
	switch i.Errors {
	case RobustErrors:
		assumed = "robust: they assume independent rows, of any variance"
	case ClusteredErrors:
		assumed = "clustered: they assume only that the " + text.Plural(i.Clusters, "group") + " are independent"
	}
	if i.ClusteredBy != "" {
		assumed = fmt.Sprintf("clustered in %d stretches of %s, since rows near in time are alike", i.Clusters, text.Quote(i.ClusteredBy))
	}
	return append(notes, [2]string{"errors", assumed})
}

// Overdispersion says by how much counts vary more than their loss assumes, or returns "" if they do not.
func (m *Model) Overdispersion() string {
	const least = 1.5 // which makes classical errors a fifth too small
	i := m.Inference
	if i == nil || i.Dispersion <= least || m.Classes() != nil || m.Loss.Profile().Family.HasDispersion {
		return ""
	}
	if i.AreRobust() {
		return fmt.Sprintf("%.3g, where the loss assumes 1; the standard errors allow for that", i.Dispersion)
	}
	return fmt.Sprintf("%.3g, where the loss assumes 1; the true errors are about %.2g times these", i.Dispersion, math.Sqrt(i.Dispersion))
}
