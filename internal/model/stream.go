package model

import (
	"iter"
	"slices"
)

// A Stream is the state of a learner that takes each row once.
type Stream struct {
	Totals
	Drift Drift `json:"drift"`
	// L2 is λ or, if PerRow, λ times the total weight.
	L2     float64 `json:"l2"`
	PerRow bool    `json:"per_row"`
	L1     float64 `json:"l1,omitempty"`
	// HalfLife is 0 unless the user named one, and NeverForgets stands for +Inf.
	HalfLife     float64 `json:"half_life,omitempty"`
	NeverForgets bool    `json:"never_forgets,omitempty"`
	// BatchWeight is that of the rows of any batch fit that the stream began from.
	BatchWeight float64 `json:"batch_weight,omitempty"`
	// HasAccounts says that the Steps have two more numbers for each weight, which a penalty needs.
	HasAccounts bool   `json:"has_accounts,omitempty"`
	Positive    string `json:"positive,omitempty"`
	// ClassWeights are as the user named them, and ClassRows counts each class's rows.
	ClassWeights map[string]float64 `json:"class_weights,omitempty"`
	ClassRows    []float64          `json:"class_rows,omitempty"`
	// Arrivals has each class's place in the order that they appeared. Before format 3 it is nil.
	Arrivals []int `json:"arrivals,omitempty"`
	// Centres are the features that are, or may yet be, measured from their means.
	Centres []Centre `json:"centres,omitempty"`

	// Steps has, for each feature and then the intercept, 1 over its root mean square; then for each score the
	// iterate, the average's lag, the squared gradients, the steps and, with HasAccounts, the L1 penalty paid and the steps forgotten.
	Steps []float32 `json:"-"`
	// In the view of a learner, these take the place of the model's Weights and of Steps, and yield them piece by piece.
	LiveWeights iter.Seq[[]float64] `json:"-"`
	LiveSteps   iter.Seq[[]float32] `json:"-"`
}

// A Centre has a feature's mean over a stream's first rows, and the sum of its squared deviations.
type Centre struct {
	// Feature counts from 1.
	Feature uint32  `json:"feature"`
	Mean    float64 `json:"mean"`
	Spread  float64 `json:"spread"`
}

// Drift is how much a stream has forgotten, and its evidence that it should forget more.
type Drift struct {
	// Excess sums the average's loss beyond the iterate's since that sum was last 0, and Squares the squares of its terms.
	Excess  float64 `json:"excess"`
	Squares float64 `json:"squares"`
	Ageing
	// Tiers has what has been applied to the features whose numbers have each length in bits.
	Tiers [33]Ageing `json:"tiers,omitzero"`
}

// Ageing turns a weight's count of steps n into n/(2^Halvings + n·Diffusion).
type Ageing struct {
	Halvings  float64 `json:"halvings,omitempty"`
	Diffusion float64 `json:"diffusion,omitempty"`
}

// IsValidFor reports whether a state, which may come from a damaged file, suits a number of features and classes.
func (s *Stream) IsValidFor(features, classes int) bool {
	for place, arrival := range slices.Sorted(slices.Values(s.Arrivals)) {
		if arrival != place || len(s.Arrivals) != classes {
			return false
		}
	}
	return !slices.ContainsFunc(s.Centres, func(c Centre) bool { return c.Feature == 0 || int(c.Feature) > features })
}

// StepsFor returns how many of the Steps a feature has.
func (s *Stream) StepsFor(scores int) int {
	if s.HasAccounts {
		return 1 + 6*scores
	}
	return 1 + 4*scores
}

// Totals are sums over every row that a learner has had.
type Totals struct {
	Rows   int     `json:"rows"`
	Weight float64 `json:"weight"`
	// Length and Gradients sum the squares of the normalised rows and of the loss's slopes.
	Length    float64 `json:"length"`
	Gradients float64 `json:"gradients"`
	// Mean is a numeric target's, and Spread the sum of its squared deviations.
	Mean   float64 `json:"mean"`
	Spread float64 `json:"spread"`
	// Exposure sums e to the power of each offset, times the row's weight.
	Exposure float64 `json:"exposure,omitempty"`
	// LossSum sums the progressive loss of rows that weigh LossWeight. Before format 3 it was not kept.
	LossSum    float64 `json:"loss_sum"`
	LossWeight float64 `json:"loss_weight"`
}

// LossSince returns the mean progressive loss of the rows that came after some earlier totals.
func (t Totals) LossSince(earlier Totals) float64 {
	return (t.LossSum - earlier.LossSum) / (t.LossWeight - earlier.LossWeight)
}
