package problem

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/loss"
)

// StartingIntercepts returns an intercept for each score, from the statistics of the labels
// alone. They are those of the best constant model for a softmax, for any loss of two
// classes, and for a regression that fits the mean. With no intercept they are 0.
func (p *Problem) StartingIntercepts() []float64 {
	intercepts := make([]float64, model.ScoresFor(len(p.Classes)))
	switch {
	case !p.Intercept:
	case p.Classes == nil:
		intercepts[0] = p.Loss.Traits().Link.Score(p.mean)
	case len(p.Classes) == 2:
		intercepts[0] = bestScore(p.Loss, p.classTotals[0], p.classTotals[1])
	default:
		for class, total := range p.classTotals {
			intercepts[class] = math.Log(total)
		}
		floats.AddConst(-stat.Mean(intercepts, nil), intercepts)
	}
	return intercepts
}

// bestScore minimises negative·ℓ(−1, b) + positive·ℓ(1, b), by bisection on its slope.
func bestScore(l loss.Loss, negative, positive float64) float64 {
	const (
		widest   = 500 // odds of e^500
		halvings = 64  // which leave less than a rounding error
	)
	low, high := -float64(widest), float64(widest)
	for range halvings {
		middle := (low + high) / 2
		ofNegative, _ := l.Derivatives(-1, middle)
		ofPositive, _ := l.Derivatives(1, middle)
		if negative*ofNegative+positive*ofPositive > 0 {
			high = middle
		} else {
			low = middle
		}
	}
	return (low + high) / 2
}
