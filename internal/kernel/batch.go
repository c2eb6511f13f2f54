package kernel

import (
	"slices"
	"unsafe"

	"gonum.org/v1/gonum/floats"
)

// A Batch multiplies a few rows X by weights with K scores a row. Weights hold
// K numbers for each feature in turn, and then K intercepts; scores hold K
// numbers for each row. The zero value is an empty batch.
type Batch struct {
	// IsFused says that each batch is multiplied twice, by Scores and then by AddTransposed.
	IsFused bool

	rows []Row

	// The rows whose factors are not 0.
	moving  []Row
	factors []float64

	// Dense rows in float64, if expanded.
	tile     Matrix
	expanded bool
	// dense has the rows if they are one matrix in memory. They are then listed only when that is needed.
	dense MatrixOf[float32]
}

// A denseRoutine is one that takes several rows of a dense batch at once.
type denseRoutine int

const (
	denseDots denseRoutine = iota
	denseNorms
	denseAxpys
	denseSquares
)

// BatchRows is a number of rows that fills the products' tiles and stays in the
// cache from one product to the next.
const BatchRows = 64

// Reset empties the batch.
func (b *Batch) Reset() { b.rows, b.expanded, b.dense = b.rows[:0], false, MatrixOf[float32]{} }

// Add appends a row to a batch that has not been multiplied since Reset.
func (b *Batch) Add(x Row) { b.rows = append(b.rows, x) }

// Cut sets the batch to some strictly ascending rows of compressed arrays: row i is entries
// start[i] to end[i]. Dense rows have one length and no index, and rows of ones no value.
func (b *Batch) Cut(index []uint32, value []float32, start, end []uint32, rows []int32) {
	b.Reset()
	if last := len(rows) - 1; index == nil && value != nil && last >= 0 {
		from, width := start[rows[0]], end[rows[0]]-start[rows[0]]
		if start[rows[last]] == from+uint32(last)*width && width > 0 && int(rows[last]-rows[0]) == last {
			b.dense = AsMatrix(value[from:], len(rows), int(width))
			return
		}
	}
	b.rows = slices.Grow(b.rows, len(rows))[:len(rows)]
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

// list returns the rows from some place on.
func (b *Batch) list(from int) []Row {
	if b.dense.Rows == 0 {
		return b.rows[from:]
	}
	b.rows = b.rows[:0]
	for i := from; i < b.dense.Rows; i++ {
		b.rows = append(b.rows, DenseRow(b.dense.Row(i)))
	}
	return b.rows
}

// Scores sets z to X·W + b.
func (b *Batch) Scores(z, weights []float64, k int) {
	if k > 1 {
		b.list(0)
		b.wideScores(z, weights, k)
		return
	}
	done := b.inQuartets(denseDots, weights, z)
	rows := b.list(done)
	if last := len(rows) - 1; last >= 0 && rows[0].waitsForWeights(weights) {
		for i, x := range rows {
			PrefetchWeights(rows[min(i+3, last)], weights)
			z[i] = dot(x, weights, rows[min(i+1, last)])
		}
	} else {
		dots(rows, weights, z[done:])
	}
	floats.AddConst(weights[len(weights)-1], z[:done+len(rows)])
}

// AddTransposed adds Xᵀ·z to the weights, and the sum of z to the intercepts.
func (b *Batch) AddTransposed(weights, z []float64, k int) {
	if n := b.dense.Rows; k == 1 && n > 0 && Survey(z[:n]).Zeros <= n/4 { // otherwise it pays to pass over the zeros
		done := b.inQuartets(denseAxpys, weights, z)
		axpys(b.list(done), weights, z[done:])
		weights[len(weights)-1] += floats.Sum(z[:n])
		return
	}
	if b.list(0); k > 1 {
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
		b.list(0)
		b.addWideTransposed(weights, z, k, true)
		return
	}
	done := b.inQuartets(denseSquares, weights, z)
	for i, x := range b.list(done) {
		axpySquares(z[done+i], x, weights)
	}
	weights[len(weights)-1] += floats.Sum(z[:done+len(b.rows)])
}

// SquaredNorms sets x·x for each row.
func (b *Batch) SquaredNorms(norms []float64) {
	done := b.inQuartets(denseNorms, nil, norms)
	for i, x := range b.list(done) {
		norms[done+i] = SquaredNorm(x)
	}
}

// AsSingles returns the rows as a matrix, if they are one in memory.
func (b *Batch) AsSingles() (x MatrixOf[float32], isMatrix bool) { return b.dense, b.dense.Rows > 0 }
