package fitting

import (
	"cmp"
	"context"
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/matrix/gram"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/problem"
	"github.com/descent/descent/internal/solver/smo"
	"github.com/descent/descent/loss"
	"github.com/descent/descent/spec"
)

// A machineFitter fits a kernel to each pair of classes. It keeps the kernel's values and the solutions for the next fit.
type machineFitter struct {
	matrix *gram.Matrix
	// rows are sorted by class, and have Sizes of each. The rest is by row.
	rows             []kernel.Row
	sizes            []int
	places           []uint32 // among the given rows
	targets, weights []float64
	pairs            []pair
}

// A pair is two classes, or the one of a regression, with its latest solution and the λ of that.
type pair struct {
	classes []int
	smo.Result
	lambda float64
	// work is in proportion to the square of its rows, and done is the share of that which is behind.
	work, done float64
}

func (j *Job) fitMachine(ctx context.Context) (*model.Model, error) {
	f, threads := j.machine, parallel.Threads(j.Options.Threads)
	if err := f.prepare(j, threads); err != nil {
		return nil, err
	}
	// Pairs that are fitted side by side never wait for each other. One that outweighs a thread's share needs all the threads.
	total, largest := 0.0, 0.0
	for at := range f.pairs {
		total, largest, f.pairs[at].done = total+f.pairs[at].work, max(largest, f.pairs[at].work), 0
	}
	const pairsPerThread = 4
	outer, inner := threads, 1
	if largest*pairsPerThread*float64(threads) > total {
		outer, inner = 1, threads
	}

	var reporting sync.Mutex
	done, errs := 0.0, make([]error, len(f.pairs))
	parallel.For(outer, len(f.pairs), func(_, at int) {
		p := &f.pairs[at]
		observe := func(share float64) error {
			if j.Options.Progress != nil && share > 0 {
				reporting.Lock()
				defer reporting.Unlock()
				done, p.done = done+(share-p.done)*p.work/total, share
				j.Options.Progress(spec.Progress{Problems: 1, Solver: "smo", Gap: math.NaN(), Done: min(max(done, 0), 1)})
			}
			return ctx.Err()
		}
		if errs[at] = observe(0); errs[at] == nil {
			errs[at] = cmp.Or(f.solve(j, p, inner, observe), observe(1))
		}
	})
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	m := f.assemble(j)
	if !j.isRough {
		*f = machineFitter{}
	}
	if model.Finite(m.Fit.Objective) == nil {
		return nil, option.Errorf("the kernel's values overflow; scale the features, or give a smaller %s or %s", option.Name("Gamma"), option.Name("Degree"))
	}
	return m, nil
}

// prepare makes the matrix, unless an earlier fit's can serve.
func (f *machineFitter) prepare(j *Job, threads int) error {
	k := model.KernelOf(new(j.Problem.Describe()))
	switch {
	case f.matrix != nil && f.matrix.Gamma() == k.Gamma:
		return nil
	case f.matrix != nil && 4*f.matrix.Gamma() == k.Gamma && k.IsRadial && j.isRough:
		f.matrix.Quadruple()
		return nil
	}
	// Beside the rows there are each row's vectors in the solver, its β against each other class, and the model.
	const bytesPerRow, bytesPerEntry, leastCache = 256, 12, 4 << 20
	store, sharers := j.Rows.Home().Store, int64(max(1, j.claim.jobs))
	needed := int64(j.Rows.Rows()) * int64(bytesPerRow+16*len(j.Problem.Classes))
	for _, b := range j.Rows.Blocks() {
		if needed += bytesPerEntry * int64(b.Entries()); b.Rounding() > 0 {
			needed += 8 * int64(b.Entries())
		}
	}
	needed = j.Rows.HeapBytes() + sharers*needed
	if err := store.Afford("the kernel's rows", needed+sharers*leastCache); err != nil {
		return err
	}
	if f.rows == nil {
		f.sort(j)
	}
	f.matrix = gram.New(k, f.rows, f.sizes, (store.Room()-needed)/sharers, threads)
	return nil
}

func (f *machineFitter) sort(j *Job) {
	classOf, n := problem.ClassOf(j.Problem.Classes, j.weighted), j.weighted.Rows()
	f.sizes = make([]int, max(1, len(j.Problem.Classes)))
	for _, b := range j.weighted.All() {
		for _, label := range b.Label {
			f.sizes[classOf(label)]++
		}
	}
	next := make([]int, len(f.sizes))
	for a, size := range f.sizes {
		for b := a + 1; b < len(f.sizes); b++ {
			next[b] += size
			f.pairs = append(f.pairs, pair{classes: []int{a, b}, work: math.Pow(float64(size+f.sizes[b]), 2)})
		}
	}
	if f.pairs == nil {
		f.pairs = []pair{{classes: []int{0}, work: 1}}
	}

	var places []uint32
	for row, b := 0, j.given.Blocks(); len(b) > 0; row, b = row+b[0].Len(), b[1:] {
		for i := range b[0].Len() {
			if b[0].WeightOf(i) > 0 {
				places = append(places, uint32(row+i))
			}
		}
	}
	f.rows, f.places, f.targets, f.weights = make([]kernel.Row, n), make([]uint32, n), make([]float64, n), make([]float64, n)
	for _, b := range j.weighted.All() {
		exact := b.Double()
		for i, label := range b.Label {
			at := next[classOf(label)]
			next[classOf(label)]++
			f.rows[at], f.places[at], f.targets[at], f.weights[at], places = exact.Row(i), places[0], label, b.WeightOf(i)/j.Problem.TotalWeight, places[1:]
		}
	}
}

// solve fits a pair, in the units of C, where each β is within its row's share of the weight over λ.
func (f *machineFitter) solve(j *Job, p *pair, threads int, observe func(float64) error) (err error) {
	view, lambda := f.matrix.View(threads, p.classes...), j.Problem.L2
	if len(f.pairs) > 1 && !j.isRough {
		defer view.Close()
	}
	n := len(view.Places())
	posed := smo.Problem{K: view, Y: make([]float64, n), Low: make([]float64, n), High: make([]float64, n)}
	for i, at := range view.Places() {
		switch limit := f.weights[at] / lambda; {
		case j.Problem.Classes == nil:
			posed.Y[i], posed.Low[i], posed.High[i] = f.targets[at], -limit, limit
		case (i < f.sizes[p.classes[0]]) == (len(f.pairs) > 1): // of just two classes, the second is the positive one
			posed.Y[i], posed.High[i] = 1, limit
		default:
			posed.Y[i], posed.Low[i] = -1, -limit
		}
	}
	if l, hasTube := j.Problem.Loss.(loss.EpsilonInsensitive); hasTube {
		posed.Tube = l.Profile().Parameter.Value
	}
	if j.tails.areLong() {
		posed.Far = farResidual * j.tails.spread
	}
	if p.lambda < lambda { // the limits have come in
		floats.Scale(p.lambda/lambda*(1-0x1p-50), p.Beta)
	}
	p.lambda = lambda
	p.Result, err = smo.Solve(posed, smo.Settings{Tolerance: j.Options.Tolerance, IsRough: j.isRough, Start: p.Beta, Observe: observe})
	return err
}

func (f *machineFitter) assemble(j *Job) *model.Model {
	v := &model.Machine{Sizes: make([]int, len(f.sizes)), Vectors: model.NewSparse(), ByWorstMargin: len(f.pairs) > 1 && (j.isRough || j.Options.Calibrate)}
	results, others, starts := make([]result, len(f.pairs)), v.Others(), make([]int, len(f.sizes)+1)
	for class, size := range f.sizes {
		starts[class+1] = starts[class] + size
	}
	all := kernel.AsMatrix(make([]float64, len(f.rows)*others), len(f.rows), others)
	for at, p := range f.pairs {
		r := &results[at]
		r.Weights, r.Objective, r.Bound, r.Converged = []float64{p.Intercept}, p.lambda*p.Objective, p.lambda*p.Bound, p.Converged
		r.Methods, r.Passes, r.Double = []string{"smo"}, float64(p.Rows)*float64(len(p.Beta))/float64(len(f.rows))/float64(len(f.rows)), true
		a, b := p.classes[0], p.classes[len(p.classes)-1]
		for i, beta := range p.Beta {
			if i < f.sizes[a] {
				all.Row(starts[a] + i)[max(0, b-1)] = beta
			} else {
				all.Row(starts[b] + i - f.sizes[a])[a] = beta
			}
		}
	}

	count, entries := &spec.SupportVectors{}, 0
	for i, x := range f.rows {
		if floats.Norm(all.Row(i), 1) > 0 {
			entries += x.Len()
		}
	}
	v.Vectors.Index, v.Vectors.Value = make([]uint32, 0, entries), make([]float64, 0, entries)
	for class := range f.sizes {
		for i := starts[class]; i < starts[class+1]; i++ {
			switch largest := floats.Norm(all.Row(i), math.Inf(1)); {
			case largest == 0:
				continue
			case largest < f.weights[i]/j.Problem.L2:
				count.OnMargin++
			default:
				count.Inside++
			}
			v.Sizes[class]++
			v.Vectors.Append(f.rows[i])
			v.Rows, v.Coefficients = append(v.Rows, f.places[i]), append(v.Coefficients, all.Row(i)...)
		}
	}
	m := j.modelWithout(results)
	m.Machine, m.Fit.SupportVectors, m.Threads = v, count, j.Options.Threads
	return m
}
