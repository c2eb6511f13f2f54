package convex

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/kernel/sample"
)

// A Result is the end of a run.
type Result struct {
	// W is the mean, the tail mean or the last iterate.
	W []float64
	// Guarantee bounds f(W) − f(w*), in expectation if the steps were random.
	// It is +Inf if the run did not meet a theorem's conditions, and Void says why.
	Guarantee float64
	Void      string
	// Longest is the length of the longest vector that the oracle returned.
	Longest float64
}

// A DivergedError says that a run produced something that is not a finite number.
type DivergedError struct {
	// Step is the t at which it happened.
	Step int
	// Oracle is set if the oracle returned it, and unset if the step overflowed.
	Oracle bool
}

func (e *DivergedError) Error() string {
	if e.Oracle {
		return fmt.Sprintf("the subgradient at iteration %d is not finite; the oracle is at fault, or the step is too long", e.Step)
	}
	return fmt.Sprintf("the weights diverged at iteration %d; take a shorter step", e.Step)
}

// GD is gradient descent on a function of dim variables. The oracle sets g to a
// subgradient at w. Every oracle in this package is given a zeroed g, and must neither
// change w nor keep either slice.
func GD(ctx context.Context, dim int, oracle func(g, w []float64), o Options) (Result, error) {
	return SGD(ctx, dim, func(g, w []float64, _ *rand.Rand) { oracle(g, w) }, o)
}

// SGD is stochastic gradient descent. The oracle sets g to a random vector
// whose expectation is a subgradient at w.
func SGD(ctx context.Context, dim int, oracle func(g, w []float64, random *rand.Rand), o Options) (Result, error) {
	if o.Batch > 1 || o.Shuffle {
		return Result{}, errors.New("batches and shuffling need the terms of a sum; use MiniBatch")
	}
	random := rand.New(rand.NewPCG(o.Seed, 0))
	return descend(ctx, dim, o, func(d *direction, w []float64) error {
		d.ask(func(g []float64) { oracle(g, w, random) })
		return nil
	})
}

// MiniBatch minimises the mean of n terms. The oracle sets g to a subgradient of
// term i, from 0. Each step averages Options.Batch distinct terms, drawn
// uniformly; a batch of n is gradient descent.
func MiniBatch(ctx context.Context, dim, n int, oracle func(g, w []float64, i int), o Options) (Result, error) {
	batches := sample.Batches{Terms: n, Size: max(1, o.Batch), Shuffled: o.Shuffle, Random: rand.NewPCG(o.Seed, 0)}
	if batches.Size > n {
		return Result{}, fmt.Errorf("a batch of %d cannot be drawn from %d terms", batches.Size, n)
	}
	var terms []int
	return descend(ctx, dim, o, func(d *direction, w []float64) error {
		terms = batches.Append(terms[:0])
		for _, i := range terms {
			d.ask(func(g []float64) { oracle(g, w, i) })
		}
		return nil
	})
}

// OnePass minimises the true risk E ℓ(w, z), using each sample once. The oracle
// sets g to a subgradient of ℓ(·, z). It takes Steps·Batch samples, and fails if
// there are fewer.
//
// The guarantee is then about the risk, and rests on the caller's word that the
// samples are independent draws: sorted or repeated ones void it.
func OnePass[Z any](ctx context.Context, dim int, samples iter.Seq[Z], oracle func(g, w []float64, z Z), o Options) (Result, error) {
	if o.Shuffle {
		return Result{}, errors.New("one pass takes its samples in the order that they come")
	}
	next, stop := iter.Pull(samples)
	defer stop()
	used := 0
	return descend(ctx, dim, o, func(d *direction, w []float64) error {
		for range max(1, o.Batch) {
			z, ok := next()
			if !ok {
				return fmt.Errorf("the samples ran out after %d, short of %d steps", used, o.Steps)
			}
			d.ask(func(g []float64) { oracle(g, w, z) })
			used++
		}
		return nil
	})
}

// A direction averages the oracle's answers for one step.
type direction struct {
	sum, answer []float64
	count       int
	longest     float64 // of all answers so far
}

// ask has the oracle fill in one more answer.
func (d *direction) ask(oracle func(g []float64)) {
	g := d.answer
	d.count++
	if d.count == 1 { // the first answer needs no adding
		g = d.sum
	}
	clear(g)
	oracle(g)
	d.longest = max(d.longest, length(g))
	if d.count > 1 {
		floats.Add(d.sum, g)
	}
}

// mean returns the mean of the answers, and starts the count again for the next step.
func (d *direction) mean() []float64 {
	if d.count > 1 {
		floats.Scale(1/float64(d.count), d.sum)
	}
	d.count = 0
	return d.sum
}

func descend(ctx context.Context, dim int, o Options, ask func(d *direction, w []float64) error) (Result, error) {
	w, err := o.firstIterate(dim)
	if err != nil {
		return Result{}, err
	}
	o.Start = slices.Clone(w)
	if err := o.Check(); err != nil {
		return Result{}, err
	}
	step := o.Schedule()
	from := o.Average.From(o.Steps)
	d := &direction{sum: make([]float64, dim), answer: make([]float64, dim)}
	mean := make([]float64, dim)
	update := func([]float64, int) {}
	if o.Update != nil {
		update = o.Update.start(dim)
	}

	for t := 1; t <= o.Steps; t++ {
		if ctx.Err() != nil {
			return Result{}, context.Cause(ctx)
		}
		if o.Observe != nil {
			o.Observe(t, w)
		}
		if t >= from {
			floats.AddScaled(mean, 1/float64(o.Steps-from+1), w)
		}
		if err := ask(d, w); err != nil {
			return Result{}, err
		}
		v := d.mean()
		if !isSize(d.longest) {
			return Result{}, &DivergedError{Step: t, Oracle: true}
		}
		if o.L2 > 0 {
			floats.AddScaled(v, o.L2, w)
		}
		update(v, t)
		floats.AddScaled(w, -step.At(t), v)
		if !isSize(length(w)) || !o.project(w) {
			return Result{}, &DivergedError{Step: t}
		}
	}
	if o.Average == Last {
		mean = w
	}
	return o.result(mean, d.longest), nil
}

// length returns ‖v‖. It uses the slower, scaled sum only if the squares overflow.
func length(v []float64) float64 {
	if square := floats.Dot(v, v); !math.IsInf(square, 1) {
		return math.Sqrt(square)
	}
	return floats.Norm(v, 2)
}

// project projects w in place, and reports whether the result is finite.
func (o *Options) project(w []float64) bool {
	if o.Project == nil {
		return true
	}
	o.Project.Project(w)
	return isSize(length(w))
}

func (o *Options) firstIterate(dim int) ([]float64, error) {
	if dim < 1 || o.Start != nil && len(o.Start) != dim {
		return nil, fmt.Errorf("the function has %d variables and the start %d", dim, len(o.Start))
	}
	empty := false
	switch set := o.Project.(type) {
	case Ball:
		empty = !(set.Radius >= 0)
	case L1Ball:
		empty = !(set.Radius >= 0)
	case Box:
		empty = !(set.Low <= set.High)
	}
	if empty {
		return nil, fmt.Errorf("the set %#v is empty", o.Project)
	}
	w := make([]float64, dim)
	copy(w, o.Start)
	if !isSize(length(w)) || !o.project(w) {
		return nil, errors.New("the start is not finite")
	}
	return w, nil
}

func (o *Options) result(w []float64, longest float64) Result {
	bound, err := o.Guarantee(o.Steps)
	const rounding = 1e-12 // the length of a unit vector may round to just over 1
	if err == nil && longest > o.Lipschitz*(1+rounding) {
		err = fmt.Errorf("a subgradient had length %g, more than ρ = %g", longest, o.Lipschitz)
	}
	if err != nil {
		return Result{W: w, Guarantee: math.Inf(1), Void: err.Error(), Longest: longest}
	}
	return Result{W: w, Guarantee: bound, Longest: longest}
}
