package kernel

// A Batch multiplies a few rows X by weights with K scores a row. Weights hold
// K numbers for each feature in turn, and then K intercepts; scores hold K
// numbers for each row. The zero value is an empty batch.
type Batch struct {
	Rows []Row
}

// Scores sets z to X·W + b.
func (b *Batch) Scores(z, weights []float64, k int) {
	intercept := weights[len(weights)-1]
	last := len(b.Rows) - 1
	for i, x := range b.Rows {
		PrefetchWeights(b.Rows[min(i+3, last)], weights)
		z[i] = dot(x, weights, b.Rows[min(i+1, last)]) + intercept
	}
}

// AddTransposed adds Xᵀ·z to the weights, and the sum of z to the intercepts.
func (b *Batch) AddTransposed(weights, z []float64, k int) {
	sum := 0.0
	for i, x := range b.Rows {
		if z[i] != 0 {
			PrefetchWeights(b.Rows[min(i+3, len(b.Rows)-1)], weights)
			axpy(z[i], x, weights)
			sum += z[i]
		}
	}
	weights[len(weights)-1] += sum
}

// AddSquaresTransposed is AddTransposed with every entry of X squared.
func (b *Batch) AddSquaresTransposed(weights, z []float64, k int) {
	for i, x := range b.Rows {
		axpySquares(z[i], x, weights)
		weights[len(weights)-1] += z[i]
	}
}

// BatchRows is a number of rows that fills the products' tiles and stays in the
// cache from one product to the next.
const BatchRows = 64
