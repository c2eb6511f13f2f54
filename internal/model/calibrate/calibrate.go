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
	"github.com/descent/descent/spec"
)

const (
	// scoresPerClass is as many as a sample needs: there are only a few numbers to fit.
	scoresPerClass = 1 << 16
	// leastRowsPerClass are kept however many classes there are.
	leastRowsPerClass = 16

	// The search aims at gradientGoal. Rounding may stop its line search sooner, and
	// the result is accepted if no part of the gradient exceeds gradientAccepted.
	gradientGoal     = 1e-8
	gradientAccepted = 1e-4
	mostIterations   = 500
)

// A Sample is some held-out rows.
type Sample struct {
	scores, weights []float64
	classes         []int
}

// Add scores some rows. Of a very large class it keeps every n-th row, at n times the weight.
func (s *Sample) Add(m *model.Model, rows *block.Set) error {
	scored, err := m.Score(rows)
	if err != nil {
		return err
	}
	classOf, sizes := countClasses(m.Classes(), rows)
	k := m.Scores()
	// A row has k scores, and each of about k classes takes its share of the rows.
	enough := max(leastRowsPerClass, scoresPerClass/k/k)
	seen := make([]int, len(sizes))
	for b, scores := range scored {
		for i, label := range b.Label {
			class := classOf[label]
			if class < 0 {
				continue
			}
			stride := 1 + sizes[class]/enough
			if seen[class]%stride == 0 {
				s.scores = append(s.scores, scores[i*k:][:k]...)
				s.classes = append(s.classes, class)
				s.weights = append(s.weights, float64(stride)*b.WeightOf(i))
			}
			seen[class]++
		}
	}
	return nil
}

// countClasses returns the class of each label, or −1, and how many rows each class has.
func countClasses(classes []string, rows *block.Set) (classOf map[float64]int, sizes []int) {
	classOf = map[float64]int{}
	sizes = make([]int, len(classes))
	for _, b := range rows.All() {
		for _, label := range b.Label {
			class, known := classOf[label]
			if !known {
				class = slices.Index(classes, rows.LabelName(label))
				classOf[label] = class
			}
			if class >= 0 {
				sizes[class]++
			}
		}
	}
	return classOf, sizes
}

// Fit returns the calibration of greatest likelihood. As Platt does, it smooths the
// labels: a row of a class with n rows belongs to it with probability
// (n + 1)/(n + classes). That keeps the slope finite where the scores separate the classes.
func Fit(samples []Sample, classes int) (*spec.Calibration, error) {
	l := newLikelihood(samples, classes)
	unused := make([]float64, 1+l.scores)
	problem := optimize.Problem{
		Func: func(x []float64) float64 { return l.evaluate(unused, x) },
		Grad: func(gradient, x []float64) { l.evaluate(gradient, x) },
	}
	settings := &optimize.Settings{GradientThreshold: gradientGoal, MajorIterations: mostIterations}
	result, _ := optimize.Minimize(problem, make([]float64, 1+l.scores), settings, &optimize.LBFGS{}) // judged by its gradient
	tooSteep := func(g float64) bool { return !(math.Abs(g) < gradientAccepted) }
	if result == nil || !(l.weight > 0) || slices.ContainsFunc(result.Gradient, tooSteep) {
		return nil, errors.New("the held-out scores cannot be calibrated")
	}
	return l.calibration(result.X), nil
}

// A likelihood is the function that Fit minimises: the mean log loss of the smoothed
// labels. Its variables x are the slope, in units of slopeUnit, and then the offsets.
type likelihood struct {
	samples []Sample
	scores  int       // of a row
	sizes   []float64 // the rows of each class
	weight  float64   // of all rows
	// slopeUnit is 1 over the size of a typical score, so that all variables are near 1.
	slopeUnit float64
}

func newLikelihood(samples []Sample, classes int) *likelihood {
	l := &likelihood{samples: samples, scores: model.ScoresFor(classes), sizes: make([]float64, classes)}
	var squares float64
	for _, s := range samples {
		for i, class := range s.classes {
			score := s.scores[i*l.scores]
			l.sizes[class]++
			l.weight += s.weights[i]
			squares += s.weights[i] * score * score
		}
	}
	const tiny = 1e-100 // keeps the unit finite if every score is 0
	l.slopeUnit = 1 / max(tiny, math.Sqrt(squares/l.weight))
	return l
}

func (l *likelihood) calibration(x []float64) *spec.Calibration {
	return &spec.Calibration{Slope: l.slopeUnit * x[0], Offsets: slices.Clone(x[1:])}
}

// evaluate returns the value at x, and sets the gradient.
func (l *likelihood) evaluate(gradient, x []float64) (value float64) {
	clear(gradient)
	c := l.calibration(x)
	classes := len(l.sizes)
	logits := make([]float64, classes)
	residuals := make([]float64, classes) // each probability less its smoothed label
	for _, s := range l.samples {
		for i, class := range s.classes {
			scores := s.scores[i*l.scores:][:l.scores]
			share := s.weights[i] / l.weight
			smoothing := 1 / (l.sizes[class] + float64(classes)) // the label of each other class
			c.Logits(logits, scores)
			value += share * loss.Softmax{}.Probabilities(residuals, class, logits)
			for other := range residuals {
				value += share * smoothing * (logits[class] - logits[other])
				residuals[other] -= smoothing
			}
			residuals[class] -= l.sizes[class] * smoothing
			for score, residual := range residuals[classes-l.scores:] {
				gradient[0] += share * residual * l.slopeUnit * scores[score]
				gradient[1+score] += share * residual
			}
		}
	}
	return value
}
