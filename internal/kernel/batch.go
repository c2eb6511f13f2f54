package kernel

import (
	"slices"
	"unsafe"
)

// A Batch multiplies a few rows X by weights with K scores a row. Weights hold
// K numbers for each feature in turn, and then K intercepts; scores hold K
// numbers for each row. The zero value is an empty batch.
type Batch struct {
	rows []Row

	// The rows whose factors are not 0.
	moving  []Row
	factors []float64

	// Dense rows in float64, if expanded.
	tile     Matrix
	expanded bool
}

// BatchRows is a number of rows that fills the products' tiles and stays in the
// cache from one product to the next.
const BatchRows = 64

// Reset empties the batch.
func (b *Batch) Reset() { b.rows, b.expanded = b.rows[:0], false }

// Add appends a row to a batch that has not been multiplied since Reset.
func (b *Batch) Add(x Row) { b.rows = append(b.rows, x) }

// Cut sets the batch to some rows of compressed arrays: row i is entries
// start[i] to end[i]. Dense rows have no index, and rows of ones no value.
func (b *Batch) Cut(index []uint32, value []float32, start, end []uint32, rows []int32) {
	b.rows, b.expanded = slices.Grow(b.rows[:0], len(rows))[:len(rows)], false
	indices, values := unsafe.Pointer(unsafe.SliceData(index)), unsafe.Pointer(unsafe.SliceData(value))
	for k, i := range rows {
		x := Row{n: end[i] - start[i]}
		offset := 4 * int(start[i])
		if x.Len() == 0 {
			offset = 0 // its start may lie past the arrays
		}
		if indices != nil {
			x.index = (*uint32)(unsafe.Add(indices, offset))
		}
		if values != nil {
			x.value = (*float32)(unsafe.Add(values, offset))
		}
		b.rows[k] = x
	}
}

// Scores sets z to X·W + b.
func (b *Batch) Scores(z, weights []float64, k int) {
	if k > 1 {
		b.wideScores(z, weights, k)
		return
	}
	z = z[:len(b.rows)]
	if last := len(b.rows) - 1; last >= 0 && b.rows[0].waitsForWeights(weights) {
		for i, x := range b.rows {
			PrefetchWeights(b.rows[min(i+3, last)], weights)
			z[i] = dot(x, weights, b.rows[min(i+1, last)])
		}
	} else {
		dots(b.rows, weights, z)
	}
	intercept := weights[len(weights)-1]
	for i := range z {
		z[i] += intercept
	}
}

// AddTransposed adds Xᵀ·z to the weights, and the sum of z to the intercepts.
func (b *Batch) AddTransposed(weights, z []float64, k int) {
	if k > 1 {
		b.addWideTransposed(weights, z, k, false)
		return
	}
	rows, factors := slices.Grow(b.moving[:0], len(b.rows))[:len(b.rows)], slices.Grow(b.factors[:0], len(b.rows))[:len(b.rows)]
	n, sum := 0, 0.0
	for i, factor := range z[:len(b.rows)] {
		rows[n], factors[n], sum = b.rows[i], factor, sum+factor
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
func (b *Batch) AddSquaresTransposed(weights, z []float64, k int) {
	if k > 1 {
		b.addWideTransposed(weights, z, k, true)
		return
	}
	for i, x := range b.rows {
		axpySquares(z[i], x, weights)
		weights[len(weights)-1] += z[i]
	}
}
