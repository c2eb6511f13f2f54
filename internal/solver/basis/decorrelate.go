package basis

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/kernel/linalg"
	"github.com/descent/descent/internal/matrix"
)

const (
	// dependentShare is how little of a feature is left when it is a combination of others, as
	// far as float64 can tell. Decimals that add up exactly are a few roundings from doing so in binary.
	dependentShare = 1e-14
	// readingRoundings bounds the error of a value that was read and then standardised.
	readingRoundings = 4 * matrix.Float64Rounding
	// What is left of several features may be collinear in its turn, as with powers of a
	// year. mostRounds allows for a polynomial of any degree that float64 can hold.
	mostRounds = 12
)

// A Decorrelation has replaced each collinear feature by the part that sets it apart
// from the others. With no penalty that moves no optimum, and no method or test of
// stationarity can then overlook that part. The zero value changes nothing.
type Decorrelation struct {
	// Source has the new rows.
	Source matrix.Source
	// NeedsDouble says that the rows as they were do not fit in float32.
	NeedsDouble bool

	rounds [][]linalg.Regression
	// dropped lists the features of which nothing but rounding was left.
	dropped []int
}

// Decorrelate returns the decorrelation of a centred problem.
func Decorrelate(ctx context.Context, c Centring, intercept bool, threads int) Decorrelation {
	d := Decorrelation{Source: c.Source}
	noise := c.readingErrors()
	for range mostRounds {
		x := matrix.New(ctx, d.Source, 1, threads)
		gram := Gram(x)
		var dropped []int
		if d.ChangedAny() {
			dropped = mereNoise(x, gram, noise)
		}
		x.Close()
		var found []linalg.Regression
		if dropped == nil {
			found = dependences(gram, intercept)
		}
		if len(found) == 0 && dropped == nil {
			break
		}
		for _, dependence := range found {
			for j, coefficient := range dependence.Coefficients[:gram.Rows-1] {
				noise[dependence.Column] += math.Abs(coefficient) * noise[j]
			}
			noise[dependence.Column] += dependentShare * dependence.Size
		}
		d.rounds = append(d.rounds, found)
		d.dropped = append(d.dropped, dropped...)
		d.NeedsDouble = c.Source.Data.IsRounded()
		rewrite := func(x kernel.Row, out *feature.Entries) { appendResiduals(out, x, found, dropped) }
		d.Source = d.Source.WithCopy(d.Source.Data.Rewrite(d.Source.Spare(), threads, rewrite))
	}
	return d
}

// ChangedAny reports whether any feature was collinear.
func (d Decorrelation) ChangedAny() bool { return d.rounds != nil }

// readingErrors returns, for each feature that is checked, how far from their decimals
// its values may be because they were read as large numbers, before their mean or
// their shift was taken out.
func (c Centring) readingErrors() []float64 {
	noise, schema := make([]float64, mostChecked), c.Source.Data.Schema()
	for j, index := range schema.Indices()[:min(schema.Len(), mostChecked)] {
		centre, scale := schema.Coding().Units(index)
		noise[j] = readingRoundings * math.Abs(centre/scale)
	}
	for _, o := range c.shifts {
		if o.Feature < mostChecked {
			noise[o.Feature] += readingRoundings * math.Abs(o.Value)
		}
	}
	return noise
}

// mereNoise returns the features whose root mean square is no more than their noise.
func mereNoise(x *matrix.Matrix, gram kernel.Matrix, noise []float64) (features []int) {
	for j := range gram.Rows - 1 {
		// The Gram matrix is of a sample, so it only picks those worth a look at all the rows.
		if sampled := math.Sqrt(gram.Row(j)[j]); 0 < sampled && sampled <= noise[j] && math.Sqrt(x.Moments()[j]) <= noise[j] {
			features = append(features, j)
		}
	}
	return features
}

// appendResiduals appends a row without some features, and with others less their combinations.
func appendResiduals(out *feature.Entries, x kernel.Row, found []linalg.Regression, dropped []int) {
	for k := range x.Len() {
		j, value := x.Entry(k)
		isDependent := slices.ContainsFunc(found, func(d linalg.Regression) bool { return d.Column == j })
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

// Leave turns weights with a given number of scores into those of the features as they were.
func (d Decorrelation) Leave(w []float64, scores int) {
	of := func(feature int) []float64 { return w[feature*scores:][:scores] }
	for _, j := range d.dropped {
		clear(of(j))
	}
	for _, found := range slices.Backward(d.rounds) {
		for _, dependence := range found {
			checked := len(dependence.Coefficients) - 1
			for j, coefficient := range dependence.Coefficients[:checked] {
				floats.AddScaled(of(j), -coefficient, of(dependence.Column))
			}
			floats.AddScaled(w[len(w)-scores:], -dependence.Coefficients[checked], of(dependence.Column))
		}
	}
}
