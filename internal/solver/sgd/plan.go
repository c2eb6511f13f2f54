package sgd

import (
	"cmp"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/convex"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/solver/datafit"
	"github.com/descent/descent/internal/solver/objective"
	"github.com/descent/descent/loss"
	"github.com/descent/descent/spec"
)

// A Plan is a set number of gradient steps.
type Plan struct {
	Kind Kind
	spec.SGD
	// Pegasos says that the penalty was named, and so may set the steps.
	Pegasos bool
}

// A Kind is one of the gradient methods, as the command line names it.
type Kind string

// The kinds.
const (
	GD   Kind = "gd"
	SGD  Kind = "sgd"
	ASGD Kind = "asgd"
)

const (
	defaultEpochs, defaultFullSteps = 20, 1000
	// largestScore is as far as e^p can be taken, with room to square it.
	largestScore = 300
	// With no features at all any ρ and any step will do. These keep them finite.
	leastLipschitz, longestStep = 1e-150, 1e150
	// kinkNoise is the least noise assumed of a loss with kinks, since steps across one never settle.
	kinkNoise = 0.01
	// typicalScore, in units of the loss's own scale, stands in for the radius B where there is none.
	typicalScore = 20
)

// theory turns a plan into the options of package convex, which define the step
// sizes and the guarantee.
func (p Plan) theory(o *objective.Objective) (convex.Options, error) {
	lambda := o.Penalty.L2
	theory := convex.Options{Batch: max(1, p.Batch), Step: p.Step, Average: p.Average, L2: lambda, Shuffle: p.Sampling == spec.Shuffled}
	switch p.Kind {
	case GD:
		theory.Batch = o.X.Rows
	case ASGD:
		theory.Shuffle, theory.Average = true, convex.TailMean
	}
	var err error
	if theory.Steps, err = p.steps(o.X.Rows, theory.Batch); err != nil {
		return theory, err
	}

	pegasos := p.Pegasos && lambda > 0 && !o.Intercept && !math.IsInf(o.Loss.Traits().MaxSlope, 1)
	switch {
	case p.Radius > 0:
		theory.Project, theory.Lipschitz = convex.Ball{Radius: p.Radius}, lipschitz(o, p.Radius)
		if math.IsInf(theory.Lipschitz, 1) {
			return theory, fmt.Errorf("the loss is too steep to bound within the radius %g; use a smaller one", p.Radius)
		}
	case pegasos && (p.Step == convex.Step{} || p.Step == convex.InverseTime(lambda)):
		theory.Step, theory.Lipschitz = convex.InverseTime(lambda), lipschitz(o, 0)
	case p.Step == convex.Step{}:
		theory.Step = convex.Constant(safeStep(o, theory.Batch, theory.Steps))
	}
	return theory, theory.Check()
}

// steps returns T.
func (p Plan) steps(rows, batch int) (int, error) {
	if batch > rows {
		return 0, fmt.Errorf("a batch of %s cannot be drawn from %s", text.Count(batch), text.Plural(rows, "row"))
	}
	epochs, perEpoch := cmp.Or(p.Epochs, defaultEpochs), (rows+batch-1)/batch
	if p.Kind == GD {
		epochs = cmp.Or(p.Epochs, defaultFullSteps)
	}
	if p.Sampling == spec.Once {
		epochs, perEpoch = 1, rows/batch
		if p.Steps > perEpoch {
			return 0, fmt.Errorf("using each row once allows %s, not %s", text.Plural(perEpoch, "step"), text.Count(p.Steps))
		}
	}
	if epochs > math.MaxInt/perEpoch {
		return 0, fmt.Errorf("%d epochs are too many steps to count", epochs)
	}
	return cmp.Or(p.Steps, epochs*perEpoch), nil
}

// interceptFeature returns the intercept's feature in the theory: 1, or 0 if there is none.
func interceptFeature(o *objective.Objective) float64 {
	if o.Intercept {
		return 1
	}
	return 0
}

// extremes returns the square of the longest row, with the intercept's feature, and the
// largest row weight over the mean one.
func extremes(o *objective.Objective) (norm, weight float64) {
	for _, p := range o.X.All() {
		for i := range p.Len() {
			norm = max(norm, p.Norm(i))
			weight = max(weight, p.Share(i))
		}
	}
	return norm + interceptFeature(o), weight * float64(o.X.Rows)
}

// lipschitz returns ρ for the loss alone, inside a ball if it has none outside.
func lipschitz(o *objective.Objective, radius float64) float64 {
	norm, weight := extremes(o)
	length, slope := math.Sqrt(norm), o.Loss.Traits().MaxSlope
	if math.IsInf(slope, 1) {
		slope = steepestWithin(o, radius*length)
	}
	return max(length*slope*weight, leastLipschitz)
}

// steepestWithin returns the loss's steepest slope among the scores up to some size. A
// convex loss is steepest at an end of their range.
func steepestWithin(o *objective.Objective, score float64) (slope float64) {
	if o.Loss.Traits().Link == loss.Log && score > largestScore {
		return math.Inf(1)
	}
	l := o.Loss.Scalar()
	for _, p := range o.X.All() {
		for _, y := range p.Y {
			below, _ := l.Derivatives(y, -score)
			above, _ := l.Derivatives(y, score)
			slope = max(slope, -below, above)
		}
	}
	return slope
}

// greatestCurvature returns the most that a run is likely to meet. Under a log link that
// is at the score that it starts from, or where a row is fitted perfectly.
func greatestCurvature(o *objective.Objective, start float64) float64 {
	curvature, link := o.Curvature, o.Loss.Traits().Link
	if link != loss.Log {
		return curvature
	}
	l := o.Loss.Scalar()
	for _, p := range o.X.All() {
		for _, y := range p.Y {
			_, atStart := l.Derivatives(y, start)
			_, atFit := l.Derivatives(y, link.Score(y))
			curvature = max(curvature, atStart, atFit)
		}
	}
	return curvature
}

// safeStep returns a constant step of at most 1/L, for the curvature L of a batch's
// objective. A long run of noisy steps gets a shorter one, like B/(ρ√T).
func safeStep(o *objective.Objective, batch, steps int) float64 {
	longest, weight := extremes(o)
	mean, curvature := o.X.MeanNorm+interceptFeature(o), greatestCurvature(o, 0)
	noise := float64(o.X.Rows-batch) / float64(batch*max(1, o.X.Rows-1)) // a batch's variance over a row's
	if datafit.IsKinked(o.Loss) {
		noise = max(noise, kinkNoise)
	}
	smoothness := curvature*(mean+noise*(longest*weight-mean)) + o.Penalty.L2
	return min(1/smoothness, typicalScore/(curvature*mean*math.Sqrt(noise*float64(steps))), longestStep)
}

// Measure returns what a plan rests on: ρ inside a ball, and the gradient noise scale at
// w = 0, which is one row's variance over ‖∇f‖².
func Measure(o *objective.Objective, radius float64) (rho, noiseScale float64) {
	x, k := o.X, o.X.Scores
	gradient, squares := x.NewWeights(), make([]float64, len(x.Parts))
	x.Sweep(matrix.Pass{Out: gradient, Visit: func(b matrix.Batch) {
		clear(b.Z)
		for place, row := range b.Rows {
			i, a := int(row), b.Z[place*k:][:k]
			o.Loss.DualAt(a, b.Y[i], a)
			squares[b.At] += b.Share(i) * b.Share(i) * float64(x.Rows) * floats.Dot(a, a) * (b.Norm(i) + interceptFeature(o))
		}
		b.Weigh(1)
	}})
	o.FixIntercepts(gradient)
	signal := floats.Dot(gradient, gradient)
	return lipschitz(o, radius) + o.Penalty.L2*radius, max(0, floats.Sum(squares)-signal) / max(signal, objective.Tiny)
}
