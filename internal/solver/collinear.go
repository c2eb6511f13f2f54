package solver

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/kernel/linalg"
)

const (
	// mostChecked is how many features, the most used, are checked for collinearity.
	mostChecked = 1000
	// collinearShare is how little of a feature must set it apart from the others for
	// it to count as collinear. Rounding to float32 then changes that part by about 1e-4.
	collinearShare = 1e-4
	// dependentShare is how little makes it a combination of them, as far as float64 can
	// tell. Decimals that add up exactly are a few roundings from doing so in binary.
	dependentShare = 1e-14
)

// gram returns Σ (x, 1)(x, 1)ᵀ for the most used features, from a sample of rows.
func (t *task) gram() kernel.Matrix {
	n := min(t.features, mostChecked, int(math.Sqrt(float64(t.store.Room())/64)))
	features := make([]uint32, n)
	for j := range features {
		features[j] = uint32(j)
	}
	p := t.Problem
	p.Scores = 1
	if n < t.features {
		p = p.on(t.Data.Columns(features, t.spare(), t.threads))
		defer p.Data.Free()
	}
	narrow := newTask(t.ctx, p, t.threads, new(float64))
	defer narrow.space.Free()
	s := newSystem(narrow, &SystemState{Random: *rand.NewPCG(0, 5), Curvature: narrow.newPerRow(1)})
	narrow.each(func(at int, p *part) {
		for i := range p.y {
			s.Curvature[at][i] = narrow.share(p, i)
		}
	})
	s.reset()
	gram := kernel.NewMatrix(n+1, n+1)
	narrow.addOuterProducts(gram, s.sampleRows(narrow.sampleSize(t.rows, 0), 0), 1)
	return gram
}

// dependences returns the features that are nearly, or exactly, combinations of others
// and the intercept. It leaves out indicators, which rounding does not touch, and
// whose dependences are exact and harmless.
func dependences(gram kernel.Matrix, intercept bool) []linalg.Dependence {
	n := gram.Rows - 1
	var indicators, numbers []int
	if intercept {
		indicators = append(indicators, n)
	}
	for j := range n {
		if row := gram.Row(j); math.Abs(row[j]-row[n]) <= 1e-12*row[j] {
			indicators = append(indicators, j)
		} else {
			numbers = append(numbers, j)
		}
	}
	if numbers == nil {
		return nil
	}
	return slices.DeleteFunc(linalg.Dependences(gram, slices.Concat(indicators, numbers), collinearShare),
		func(d linalg.Dependence) bool { return !slices.Contains(numbers, d.Column) })
}

// collinearFeatures returns those that take a real part in a dependence.
func collinearFeatures(gram kernel.Matrix, intercept bool) (features []int) {
	const realPart = 1e-3
	for _, d := range dependences(gram, intercept) {
		features = append(features, d.Column)
		for j, coefficient := range d.Coefficients[:gram.Rows-1] {
			if math.Abs(coefficient)*math.Sqrt(gram.Row(j)[j]) > realPart*d.Size {
				features = append(features, j)
			}
		}
	}
	slices.Sort(features)
	return slices.Compact(features)
}

// A decorrelated problem has had each collinear feature replaced by the part that
// sets it apart from the others. With no penalty that changes no optimum, and no
// method or test of stationarity can then overlook that part.
type decorrelated struct {
	Problem
	rounds [][]linalg.Dependence
	// dropped marks the features of which nothing but rounding was left.
	dropped []int
}

func decorrelate(ctx context.Context, c centred, s Settings) decorrelated {
	p := c.Problem
	d := decorrelated{Problem: p}
	if p.L1 > 0 || p.L2 > 0 || s.Plan != nil {
		return d
	}
	// What is left of several features may be collinear in its turn, as with powers of a year.
	const mostRounds = 12
	noise := c.readingErrors()
	for range mostRounds {
		t := newTask(ctx, d.Problem, s.Threads, new(float64))
		gram := t.gram()
		var dropped []int
		for j := range gram.Rows - 1 {
			if length := math.Sqrt(gram.Row(j)[j]); d.rounds != nil && 0 < length && length <= noise[j] && t.lengthOf(j) <= noise[j] {
				dropped = append(dropped, j)
			}
		}
		t.space.Free()
		var found []linalg.Dependence
		if dropped == nil {
			found = dependences(gram, p.Intercept)
		}
		if found == nil && dropped == nil {
			break
		}
		for _, dependence := range found {
			for j, coefficient := range dependence.Coefficients[:gram.Rows-1] {
				noise[dependence.Column] += math.Abs(coefficient) * noise[j]
			}
			noise[dependence.Column] += dependentShare * dependence.Size
		}
		d.rounds, d.dropped = append(d.rounds, found), append(d.dropped, dropped...)
		d.Problem = d.on(d.Data.Rewrite(d.spare(), s.Threads, func(x kernel.Row, out *feature.Entries) { residuals(x, found, dropped, out) }))
	}
	return d
}

// readingErrors returns, for each feature that is checked, how far from their decimals
// its values may be because they were read as large numbers, before their mean or
// their offset was taken out.
func (c centred) readingErrors() []float64 {
	const roundings = 4 * float64Rounding
	errors, schema := make([]float64, mostChecked), c.Data.Schema()
	for j, index := range schema.Indices()[:min(schema.Len(), mostChecked)] {
		centre, scale := schema.Coding().Units(index)
		errors[j] = roundings * math.Abs(centre/scale)
	}
	for _, o := range c.offsets {
		if o.Feature < mostChecked {
			errors[o.Feature] += roundings * math.Abs(o.Value)
		}
	}
	return errors
}

// lengthOf returns the root mean square of a feature.
func (t *task) lengthOf(feature int) float64 {
	return math.Sqrt(t.sum(func(_ int, p *part) (sum float64) {
		for i := range p.Len() {
			x := p.Row(i)
			for k := range x.Len() {
				if j, value := x.Entry(k); j == feature {
					sum += t.share(p, i) * value * value
				}
			}
		}
		return sum
	}))
}

// residuals appends a row without some features, and with others less their combinations.
func residuals(x kernel.Row, found []linalg.Dependence, dropped []int, out *feature.Entries) {
	for k := range x.Len() {
		j, value := x.Entry(k)
		isDependent := slices.ContainsFunc(found, func(d linalg.Dependence) bool { return d.Column == j })
		if value != 0 && !isDependent && !slices.Contains(dropped, j) {
			out.Add(uint32(j), value)
		}
	}
	for _, d := range found {
		checked := len(d.Coefficients) - 1
		left := -d.Coefficients[checked]
		for k := range x.Len() {
			if j, value := x.Entry(k); j == d.Column {
				left += value
			} else if j < checked {
				left -= d.Coefficients[j] * value
			}
		}
		if left != 0 {
			out.Add(uint32(d.Column), left)
		}
	}
}

// restore turns weights into those of the features as they were.
func (d decorrelated) restore(w []float64) {
	k := d.Scores
	for _, j := range d.dropped {
		clear(w[j*k:][:k])
	}
	for _, found := range slices.Backward(d.rounds) {
		for _, dependence := range found {
			own, checked := w[dependence.Column*k:][:k], len(dependence.Coefficients)-1
			for j, coefficient := range dependence.Coefficients[:checked] {
				floats.AddScaled(w[j*k:][:k], -coefficient, own)
			}
			floats.AddScaled(w[len(w)-k:], -dependence.Coefficients[checked], own)
		}
	}
}
