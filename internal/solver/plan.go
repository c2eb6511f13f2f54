package solver

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/convex"
	"github.com/descent/descent/internal/base/text"
)

// A Plan is a set number of gradient steps.
type Plan struct {
	Kind Kind
	// Steps or Epochs, or neither for the default.
	Steps, Epochs int
	Batch         int // 0 means 1
	Sampling      Sampling
	// Radius, if not 0, keeps w and b together in a ball.
	Radius float64
	// Step, if zero, is the theory's where a theorem applies and else a safe one.
	Step    convex.Step
	Average convex.Average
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

// Sampling is how SGD chooses its rows.
type Sampling int

// The samplings.
const (
	WithReplacement Sampling = iota
	Shuffled
	Once
)

const defaultEpochs, defaultFullSteps = 20, 1000

// theory turns a plan into the options of package convex, which define the step
// sizes and the guarantee.
func (t *task) theory(p Plan) (convex.Options, error) {
	o := convex.Options{
		Batch: max(1, p.Batch), Step: p.Step, Average: p.Average, L2: t.L2, Shuffle: p.Sampling == Shuffled,
	}
	epochs := cmp.Or(p.Epochs, defaultEpochs)
	switch {
	case p.Kind == GD:
		o.Batch, epochs = t.rows, cmp.Or(p.Epochs, defaultFullSteps)
	case p.Kind == ASGD:
		o.Shuffle, o.Average = true, convex.TailMean
	case o.Batch > t.rows:
		return o, fmt.Errorf("a batch of %s cannot be drawn from %s", text.Count(o.Batch), text.Plural(t.rows, "row"))
	}
	perEpoch := (t.rows + o.Batch - 1) / o.Batch
	if p.Sampling == Once {
		if epochs, perEpoch = 1, t.rows/o.Batch; p.Steps > perEpoch {
			return o, fmt.Errorf("using each row once allows %s, not %s", text.Plural(perEpoch, "step"), text.Count(p.Steps))
		}
	}
	if epochs > math.MaxInt/perEpoch {
		return o, fmt.Errorf("%d epochs are too many steps to count", epochs)
	}
	o.Steps = cmp.Or(p.Steps, epochs*perEpoch)

	pegasos := p.Pegasos && t.L2 > 0 && !t.Intercept && !math.IsInf(t.Loss.Traits().MaxSlope, 1)
	switch {
	case p.Radius > 0:
		o.Project, o.Lipschitz = convex.Ball{Radius: p.Radius}, t.lipschitz(p.Radius)
		if math.IsInf(o.Lipschitz, 1) {
			return o, fmt.Errorf("the loss is too steep to bound within the radius %g; use a smaller one", p.Radius)
		}
	case pegasos && (p.Step == convex.Step{} || p.Step == convex.InverseTime(t.L2)):
		o.Step, o.Lipschitz = convex.InverseTime(t.L2), t.lipschitz(0)
	case p.Step == convex.Step{}:
		o.Step = convex.Constant(t.safeStep(o.Batch, o.Steps))
	}
	return o, o.Check()
}

// extremes returns the square of the longest row, with the intercept's 1, and the
// largest row weight over the mean one.
func (t *task) extremes() (norm, weight float64) {
	for _, p := range t.all() {
		for i := range p.Len() {
			norm, weight = max(norm, p.norm(i, p.Row(i))), max(weight, p.WeightOf(i))
		}
	}
	return norm + t.interceptFeature(), weight * t.perWeight * float64(t.rows)
}

func (t *task) interceptFeature() float64 {
	if t.Intercept {
		return 1
	}
	return 0
}

// lipschitz returns ρ for the loss alone, inside a ball if it has none outside.
func (t *task) lipschitz(radius float64) float64 {
	norm, weight := t.extremes()
	length, slope := math.Sqrt(norm), t.Loss.Traits().MaxSlope
	if t.Scores > 1 {
		slope = math.Sqrt2
	}
	if math.IsInf(slope, 1) { // a convex loss is steepest at an end of the range of scores
		if slope = 0; math.IsInf(t.Loss.Traits().MaxCurvature, 1) && radius*length > 300 {
			return math.Inf(1)
		}
		for _, p := range t.all() {
			for _, y := range p.y {
				below, _ := t.Loss.Derivatives(y, -radius*length)
				above, _ := t.Loss.Derivatives(y, radius*length)
				slope = max(slope, -below, above)
			}
		}
	}
	return max(length*slope*weight, 1e-150) // with no features at all, any ρ will do
}

// safeStep returns a constant step of at most 1/L, for the curvature L of a
// batch's objective. A long run of noisy steps gets a shorter one, as B/(ρ√T)
// would be for weights that give scores of a few times the loss's own scale.
func (t *task) safeStep(batch, steps int) float64 {
	longest, weight := t.extremes()
	mean, curvature := t.meanNorm+t.interceptFeature(), t.curvature
	if math.IsInf(t.Loss.Traits().MaxCurvature, 1) { // it is the prediction, and those go as high as the targets
		curvature = max(curvature, 1)
		for _, p := range t.all() {
			curvature = max(curvature, floats.Max(p.y))
		}
	}
	noise := float64(t.rows-batch) / float64(batch*max(1, t.rows-1))
	if t.kinked() { // steps across a kink never settle, even on all the rows
		noise = max(noise, 0.01)
	}
	smoothness := curvature*(mean+noise*(longest*weight-mean)) + t.L2
	return min(1/smoothness, 20/(curvature*mean*math.Sqrt(noise*float64(steps))), 1e150)
}

// Measure returns what a plan for the problem rests on: ρ inside a ball, and the
// gradient noise scale at w = 0, which is one row's variance over ‖∇f‖².
func Measure(ctx context.Context, p Problem, radius float64, threads int) (lipschitz, noiseScale float64, err error) {
	t := newTask(ctx, p, threads, new(float64))
	defer t.space.Free()
	gradient, squares := t.newWeights(), make([]float64, len(t.parts))
	t.sweep(sweep{out: gradient, visit: func(at int, p *part, rows []int32, z []float64) {
		clear(z)
		for k, i := range rows {
			a, c := z[k*t.Scores:][:t.Scores], t.share(p, int(i))
			t.rowAlpha(a, p.y[i], a)
			squares[at] += c * c * float64(t.rows) * floats.Dot(a, a) * (p.norm(int(i), p.Row(int(i))) + t.interceptFeature())
		}
		t.weigh(p, rows, z, 1)
	}})
	t.fixIntercepts(gradient)
	signal := floats.Dot(gradient, gradient)
	return t.lipschitz(radius) + t.L2*radius, max(0, floats.Sum(squares)-signal) / max(signal, minDivisor), context.Cause(ctx)
}
