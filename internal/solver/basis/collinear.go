package basis

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/kernel/linalg"
	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/matrix/hessian"
)

const (
	// mostChecked is how many features, the most used, are checked for collinearity.
	mostChecked = 1000

	// realPart is the share of a dependence that a feature must have to be named in it.
	realPart = 1e-3
)

// Gram returns Σ cᵢ·(xᵢ, 1)(xᵢ, 1)ᵀ for the most used features, from a sample of rows.
func Gram(x *matrix.Matrix) kernel.Matrix {
	features := min(x.Features, mostChecked)
	for features > 0 && !x.HasRoomForHessians(features) {
		features /= 2
	}
	narrow, free := x.SelectForOneScore(matrix.First(features), 0)
	defer free()
	share := func(at, i int) float64 { return narrow.Parts[at].Share(i) }
	return hessian.Sum(narrow, hessian.Sample(narrow, narrow.NewRowLists(), hessian.SampleSize(narrow, x.Rows, 1), share, rand.NewPCG(0, 5)), x.Threads)
}

// dependences returns the features that are nearly, or exactly, combinations of others
// and the intercept. It leaves out indicators, which rounding does not touch, and
// whose dependences are exact and harmless.
func dependences(gram kernel.Matrix, intercept bool) []linalg.Regression {
	const rounding = 1e-12
	n := gram.Rows - 1
	var indicators, numbers []int
	if intercept {
		indicators = append(indicators, n)
	}
	for j := range n {
		if row := gram.Row(j); math.Abs(row[j]-row[n]) <= rounding*row[j] { // Σx² = Σx
			indicators = append(indicators, j)
		} else {
			numbers = append(numbers, j)
		}
	}
	if numbers == nil {
		return nil
	}
	found := linalg.Regressions(gram, slices.Concat(indicators, numbers))[len(indicators):]
	return slices.Clip(slices.DeleteFunc(found, func(r linalg.Regression) bool { return !r.IsCollinear() || r.Size == 0 }))
}

// Collinear returns the features that take a real part in a dependence, given a matrix like Gram's.
func Collinear(gram kernel.Matrix, intercept bool) (features []int) {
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
