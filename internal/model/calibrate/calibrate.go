// Package calibrate turns an SVM's scores into probabilities, by Platt's method
// (1999): a logistic model of the scores of rows that the SVM was not fitted to.
// With more than two classes it is a softmax, with one slope and an offset for each.
package calibrate

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/optimize"

	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/loss"
)

// A Sample is some held-out rows.
type Sample struct {
	scores, weights []float64
	classes         []int
}

// Add scores some rows. Of very many it keeps, for each class, enough at even steps.
func (s *Sample) Add(m *model.Model, rows *block.Set) error {
	const enough = 1 << 16 // scores of each class; there are only a few numbers to fit
	scored, err := m.Score(rows)
	if err != nil {
		return err
	}
	k, classOf := m.Scores(), map[float64]int{}
	seen, total := make([]int, len(m.Classes())), make([]int, len(m.Classes()))
	for _, b := range rows.All() {
		for _, label := range b.Label {
			if _, known := classOf[label]; !known {
				classOf[label] = slices.Index(m.Classes(), rows.LabelName(label))
			}
			if class := classOf[label]; class >= 0 {
				total[class]++
			}
		}
	}
	for b, scores := range scored {
		for i, label := range b.Label {
			class := classOf[label]
			if class < 0 {
				continue
			}
			step := 1 + total[class]/max(16, enough/k/k)
			if seen[class]++; (seen[class]-1)%step == 0 {
				s.scores, s.classes = append(s.scores, scores[i*k:][:k]...), append(s.classes, class)
				s.weights = append(s.weights, float64(step)*b.WeightOf(i))
			}
		}
	}
	return nil
}

// Fit returns the calibration of greatest likelihood. As Platt does, it takes a
// class with n rows to be right only (n + 1)/(n + classes) of the time, which keeps
// the slope finite where the scores separate the classes.
func Fit(samples []Sample, classes int) (*model.Calibration, error) {
	k, counts := model.ScoresFor(classes), make([]float64, classes)
	var total, squares float64
	for _, s := range samples {
		for i, class := range s.classes {
			counts[class], total = counts[class]+1, total+s.weights[i]
			squares += s.weights[i] * s.scores[i*k] * s.scores[i*k]
		}
	}
	unit := 1 / max(1e-100, math.Sqrt(squares/total)) // so that the slope is near 1 in the search
	at := func(x []float64) *model.Calibration {
		return &model.Calibration{Slope: unit * x[0], Offsets: slices.Clone(x[1:])}
	}
	logits, p := make([]float64, classes), make([]float64, classes)
	evaluate := func(gradient, x []float64) (value float64) {
		clear(gradient)
		c := at(x)
		for _, s := range samples {
			for i, class := range s.classes {
				scores, share, doubt := s.scores[i*k:][:k], s.weights[i]/total, 1/(counts[class]+float64(classes))
				c.Logits(logits, scores)
				value += share * loss.Softmax{}.Probabilities(p, class, logits)
				for other := range p {
					value += share * doubt * (logits[class] - logits[other])
					if p[other] -= doubt; other == class {
						p[other] -= counts[class] * doubt
					}
				}
				for score, miss := range p[classes-k:] {
					gradient[0] += share * miss * unit * scores[score]
					gradient[1+score] += share * miss
				}
			}
		}
		return value
	}
	scratch := make([]float64, 1+k)
	result, _ := optimize.Minimize(optimize.Problem{ // it may end on a line search that rounding defeats
		Func: func(x []float64) float64 { return evaluate(scratch, x) },
		Grad: func(gradient, x []float64) { evaluate(gradient, x) },
	}, make([]float64, 1+k), &optimize.Settings{GradientThreshold: 1e-8, MajorIterations: 500}, &optimize.LBFGS{})
	if result == nil || !(total > 0) || slices.ContainsFunc(result.Gradient, func(g float64) bool { return !(math.Abs(g) < 1e-4) }) {
		return nil, errors.New("the held-out scores cannot be calibrated")
	}
	return at(result.X), nil
}
