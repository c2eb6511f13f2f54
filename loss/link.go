package loss

import "math"

// A Link relates what a model predicts, the mean, to its score.
type Link int

const (
	// Identity predicts the score itself.
	Identity Link = iota
	// Log predicts e^score, so that each feature multiplies the prediction.
	Log
	// Logit predicts the probability 1/(1 + e^−score) of the positive class.
	Logit
)

// Score returns the score that predicts a mean. It is infinite at the edge of
// the link's range.
func (l Link) Score(mean float64) float64 {
	switch l {
	case Log:
		return math.Log(mean)
	case Logit:
		return math.Log(mean / (1 - mean))
	}
	return mean
}

// Mean returns what a score predicts. It is the inverse of Score.
func (l Link) Mean(score float64) float64 {
	switch l {
	case Log:
		return math.Exp(score)
	case Logit:
		return 1 / (1 + math.Exp(-score))
	}
	return score
}
