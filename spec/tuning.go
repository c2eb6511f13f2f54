package spec

// A Tuning says how a penalty was chosen.
type Tuning struct {
	// Penalty is the one that was chosen: "l2" or "l1".
	Penalty string `json:"penalty"`
	// Metric is what the penalties were compared by.
	Metric string `json:"metric"`
	// Split says how rows were held out: at "random", by "groups", forward in "time", as a "file" of their own, or as "given".
	Split string `json:"split"`
	// Time names the column that the folds went forward in. It is [NoTime] if the search was told that there is none.
	Time string `json:"time,omitempty"`
	// Folds is the number of folds, or 0 if validation data was held out instead.
	Folds int `json:"folds"`
	// Curve has each penalty that was tried, the largest first.
	Curve []Trial `json:"curve"`
	// Gammas has the best trial at each γ that was tried, if the search chose that too. The Curve is then that of the best.
	Gammas []GammaTrial `json:"gammas,omitempty"`
	// Best is the place in Curve of the one chosen.
	Best int `json:"best"`
	// Rule chose that from among the Choices. Before format 3 there are none.
	Rule    Rule            `json:"rule,omitempty"`
	Choices map[Rule]Choice `json:"choices,omitempty"`
	// L1Ratio is the search's, if it had one.
	L1Ratio *float64 `json:"l1_ratio,omitempty"`
	// Baseline is the metric of a guess that ignores the features, if that is defined.
	Baseline *float64 `json:"baseline,omitempty"`
	// Expand has the kinds of expansion that the user named, or "none". It is nil if the search chose them.
	Expand []string `json:"expand,omitempty"`
	// Expansions has each of a table's that was tried, in order.
	Expansions []ExpansionTrial `json:"expansions,omitempty"`
}

// A Choice is what a rule takes.
type Choice struct {
	// Trial is its place in the curve.
	Trial int `json:"trial"`
	// Features, in a search with an L1 penalty, counts those that the model of all the rows keeps there.
	Features *int `json:"features,omitempty"`
}

// An ExpansionTrial is one kind of expansion, added to those that were kept before it.
type ExpansionTrial struct {
	// Expansion is "calendar", "curves", "codes", "characters" or "pairs".
	Expansion string `json:"expansion"`
	// Kept says that the model has it.
	Kept bool `json:"kept"`
	// Before is the held-out metric without it, at the best penalty.
	Before float64 `json:"before"`
	// After is the same with it. It equals Before if the training rows showed no sign of such an effect.
	After float64 `json:"after"`
}

// A Trial is one penalty, measured on held-out rows.
type Trial struct {
	// Lambda is the strength of the penalty.
	Lambda float64 `json:"lambda"`
	// Mean is the metric's mean over the folds.
	Mean float64 `json:"mean"`
	// Error is the standard error of that mean.
	Error float64 `json:"standard_error"`
}

// A GammaTrial is the best penalty at one γ.
type GammaTrial struct {
	// Gamma is the kernel's.
	Gamma float64 `json:"gamma"`
	Trial
}

// A Calibration turns scores into probabilities, as in Platt scaling. The logit of
// score k is Slope·score + Offsets[k].
type Calibration struct {
	// Slope is shared by all the scores.
	Slope float64 `json:"slope"`
	// Offsets has one for each score.
	Offsets []float64 `json:"offsets"`
}

// The ways to hold rows out. A model from before format 3 that has folds does not say which.
const (
	RandomSplit = "random"
	GroupSplit  = "groups"
	TimeSplit   = "time"
	FileSplit   = "file"
	GivenSplit  = "given"
)

// Logit returns a score's. A nil calibration leaves it as it is.
func (c *Calibration) Logit(scores []float64, score int) float64 {
	if c == nil {
		return scores[score]
	}
	return c.Slope*scores[score] + c.Offsets[score]
}

// Logits sets one for each class. Of two classes, the first's is 0.
func (c *Calibration) Logits(logits, scores []float64) {
	logits[0] = 0
	for score := range scores {
		logits[len(logits)-len(scores)+score] = c.Logit(scores, score)
	}
}
