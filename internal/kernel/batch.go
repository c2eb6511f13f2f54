package kernel

import (
	"slices"
	"unsafe"
)

// A Batch multiplies a few rows X by weights with K scores a row. Weights hold
// K numbers for each feature in turn, and then K intercepts; scores hold K
// numbers for each row. The zero value is an empty batch.
type Batch struct {
	Rows []Row

	// The rows whose factors are not 0.
	moving  []Row
	factors []float64
}

// BatchRows is a number of rows that fills the products' tiles and stays in the
// cache from one product to the next.
const BatchRows = 64

// Cut sets the batch to some rows of compressed arrays: row i is entries
// start[i] to end[i]. Dense rows have no index, and rows of ones no value.
func (b *Batch) Cut(index []uint32, value []float32, start, end []uint32, rows []int32) {
	b.Rows = slices.Grow(b.Rows[:0], len(rows))[:len(rows)]
	indices, values := unsafe.Pointer(unsafe.SliceData(index)), unsafe.Pointer(unsafe.SliceData(value))
	for k, i := range rows {
		x := Row{n: int(end[i] - start[i])}
		offset := 4 * int(start[i])
		if x.n == 0 {
			offset = 0 // its start may lie past the arrays
		}
		if indices != nil {
			x.index = (*uint32)(unsafe.Add(indices, offset))
		}
		if values != nil {
			x.value = (*float32)(unsafe.Add(values, offset))
		}
		b.Rows[k] = x
	}
}

// Scores sets z to X·W + b.
func (b *Batch) Scores(z, weights []float64, _ int) {
	z = z[:len(b.Rows)]
	if last := len(b.Rows) - 1; last >= 0 && b.Rows[0].waitsForWeights(weights) {
		for i, x := range b.Rows {
			PrefetchWeights(b.Rows[min(i+3, last)], weights)
			z[i] = dot(x, weights, b.Rows[min(i+1, last)])
		}
	} else {
		dots(b.Rows, weights, z)
	}
	intercept := weights[len(weights)-1]
	for i := range z {
		z[i] += intercept
	}
}

// AddTransposed adds Xᵀ·z to the weights, and the sum of z to the intercepts.
func (b *Batch) AddTransposed(weights, z []float64, _ int) {
	rows, factors := slices.Grow(b.moving[:0], len(b.Rows))[:len(b.Rows)], slices.Grow(b.factors[:0], len(b.Rows))[:len(b.Rows)]
	n, sum := 0, 0.0
	for i, factor := range z[:len(b.Rows)] {
		rows[n], factors[n], sum = b.Rows[i], factor, sum+factor
		if factor != 0 {
			n++
		}
	}
	b.moving, b.factors = rows[:n], factors
	if n > 0 && rows[0].waitsForWeights(weights) {
		for i, x := range b.moving {
			PrefetchWeights(rows[min(i+3, n-1)], weights)
			axpy(factors[i], x, weights)
		}
	} else {
		axpys(b.moving, weights, factors)
	}
	weights[len(weights)-1] += sum
}

// AddSquaresTransposed is AddTransposed with every entry of X squared.
func (b *Batch) AddSquaresTransposed(weights, z []float64, _ int) {
	for i, x := range b.Rows {
		axpySquares(z[i], x, weights)
		weights[len(weights)-1] += z[i]
	}
}
