package model

// A Stream is the state of a learner that takes each row once.
type Stream struct {
	Totals
	// L2 is λ or, if PerRow, λ times the total weight.
	L2       float64 `json:"l2"`
	PerRow   bool    `json:"per_row"`
	Positive string  `json:"positive,omitempty"`
	// ClassWeights are as the user named them, and ClassRows counts each class's rows.
	ClassWeights map[string]float64 `json:"class_weights,omitempty"`
	ClassRows    []float64          `json:"class_rows,omitempty"`
	// Steps has, for each feature and then the intercept, 1 over its root mean square;
	// then for each score the iterate, the average's lag, the squared gradients and the steps.
	Steps []float32 `json:"-"`
}

// StepsFor returns how many of Stream.Steps a feature has.
func StepsFor(scores int) int { return 1 + 4*scores }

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
}
