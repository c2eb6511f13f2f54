package model

// A Tuning is the account of how a penalty was chosen.
type Tuning struct {
	// Penalty is "l2" or "l1".
	Penalty string `json:"penalty"`
	Metric  string `json:"metric"`
	// Split says how rows were held out, and Time names the column of a split in time.
	Split string `json:"split"`
	Time  string `json:"time,omitempty"`
	// Folds is 0 if other rows were held out instead.
	Folds int `json:"folds"`
	// Curve has the largest penalty first, and Best is the place of the one chosen.
	Curve []Trial `json:"curve"`
	Best  int     `json:"best"`
	// Baseline is the metric of a guess that ignores the features, if that is defined.
	Baseline *float64 `json:"baseline,omitempty"`
	// Expand has the kinds of expansion that the user named, or "none". It is nil if the search chose them.
	Expand []string `json:"expand,omitempty"`
	// Expansions has each that was tried, in order.
	Expansions []ExpansionTrial `json:"expansions,omitempty"`
}

// The ways to hold rows out. A model from before format 3 that has folds does not say which.
const (
	RandomSplit = "random"
	GroupSplit  = "groups"
	TimeSplit   = "time"
	FileSplit   = "file"
)

// An ExpansionTrial is one kind of expansion, added to those that were kept before it.
type ExpansionTrial struct {
	Expansion string `json:"expansion"`
	Kept      bool   `json:"kept"`
	// Before and After are the held-out metric, each at its best penalty. They are
	// equal if the training rows showed no sign of such an effect, so that nothing was fitted.
	Before float64 `json:"before"`
	After  float64 `json:"after"`
}

// A Trial is a penalty, with the metric's mean and standard error on held-out rows.
type Trial struct {
	Lambda float64 `json:"lambda"`
	Mean   float64 `json:"mean"`
	Error  float64 `json:"standard_error"`
}

// A Calibration turns each score s into the logit Slope·s + its offset.
type Calibration struct {
	Slope   float64   `json:"slope"`
	Offsets []float64 `json:"offsets"`
}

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

// A History is how a fit went: the relative gap against the passes or, for a
// stream, the progressive loss against the rows.
type History [][2]float32

// Add appends a point, unless it is too near the last to be seen on a logarithmic axis.
func (h *History) Add(x, y float64) {
	if n := len(*h); y > -1e30 && y < 1e30 {
		if n >= 2 && (*h)[n-1][0] < 1.1*(*h)[n-2][0] {
			*h = (*h)[:n-1]
		}
		*h = append(*h, [2]float32{float32(x), float32(y)})
	}
}
