package stochastic

import (
	"math"
	"math/rand/v2"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/kernel/sample"
	"github.com/descent/descent/internal/matrix"
)

// couplingRows are sampled, which gives some two thousand pairs.
const couplingRows = 64

// coupling estimates how far a step on one row moves another's score, as a share of the
// error that it corrects. A step moves its own row's score by a stiffness times that error.
//
// The result is the root mean square, over pairs of rows, of their cosine times the geometric
// mean of their stiffnesses. That is a Frobenius norm, so n steps taken from the same
// weights move the scores, in any one direction, by at most about n times it.
func coupling(m *matrix.Matrix, random *rand.PCG, stiffness func(row Example) float64) float64 {
	count := min(couplingRows, m.Rows)
	places := make([]int, count)
	for k := range places {
		from, to := k*m.Rows/count, (k+1)*m.Rows/count
		places[k] = from + sample.Below(random, to-from)
	}
	rows, expanded := NewLocator(m).Append(nil, places), m.Scratch()
	erase := func(x kernel.Row) {
		for _, j := range x.Features() {
			expanded[j] = 0
		}
	}
	scales := make([]float64, count)
	for k, row := range rows {
		erase(row.X)
		if row.Norm > 0 {
			scales[k] = math.Sqrt(stiffness(row) / row.Norm)
		}
	}
	squares := 0.0
	for k, row := range rows {
		kernel.Axpy(scales[k], row.X, expanded)
		for other := range k {
			coupling := scales[other] * kernel.Dot(rows[other].X, expanded)
			squares += coupling * coupling
		}
		erase(row.X)
	}
	return math.Sqrt(squares / float64(max(1, count*(count-1)/2)))
}
