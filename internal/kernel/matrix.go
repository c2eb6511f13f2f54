package kernel

// A Float is a number in either precision.
type Float interface{ float32 | float64 }

// A Matrix is a view of float64s in rows and columns.
type Matrix = MatrixOf[float64]

// A MatrixOf is a Matrix in either precision.
type MatrixOf[T Float] struct {
	Data                []T
	Rows, Columns       int
	rowStep, columnStep int
}

// NewMatrix returns a matrix of zeros. Its rows are padded to an odd number of
// cache lines, so that walking down a column does not crowd one cache set.
func NewMatrix(rows, columns int) Matrix { return NewMatrixOf[float64](rows, columns) }

// NewMatrixOf is NewMatrix in either precision.
func NewMatrixOf[T Float](rows, columns int) MatrixOf[T] {
	step := padded[T](columns)
	return MatrixOf[T]{Make[T](rows * step), rows, columns, step, 1}
}

// PaddedMatrix views the Data of a matrix from NewMatrix as that matrix again.
func PaddedMatrix(data []float64, rows, columns int) Matrix {
	return Matrix{data, rows, columns, padded[float64](columns), 1}
}

func padded[T Float](columns int) int {
	perLine := 64 / SizeOf[T]()
	return perLine * ((columns+perLine-1)/perLine | 1)
}

// AsMatrix views data as consecutive rows of the given length.
func AsMatrix[T Float](data []T, rows, columns int) MatrixOf[T] {
	return MatrixOf[T]{data[:rows*columns], rows, columns, columns, 1}
}

// Row returns row i of a matrix that is not transposed.
func (m MatrixOf[T]) Row(i int) []T { return m.Data[i*m.rowStep:][:m.Columns] }

// Slice returns the view of rows [top, bottom) and columns [left, right).
func (m MatrixOf[T]) Slice(top, bottom, left, right int) MatrixOf[T] {
	m.Data = m.Data[min(len(m.Data), top*m.rowStep+left*m.columnStep):]
	m.Rows, m.Columns = bottom-top, right-left
	return m
}

// T returns the transposed view.
func (m MatrixOf[F]) T() MatrixOf[F] {
	return MatrixOf[F]{m.Data, m.Columns, m.Rows, m.columnStep, m.rowStep}
}

// MulAdd adds a·b to c. Only a may be transposed.
func MulAdd[T Float](c, a, b MatrixOf[T]) {
	if a.Rows != c.Rows || b.Columns != c.Columns || a.Columns != b.Rows || b.columnStep != 1 || c.columnStep != 1 {
		panic("kernel: matrices do not conform")
	}
	if c.Rows == 0 || c.Columns == 0 || a.Columns == 0 {
		return
	}
	for _, m := range [...]MatrixOf[T]{a, b, c} {
		_ = m.Data[(m.Rows-1)*m.rowStep+(m.Columns-1)*m.columnStep]
	}
	if doubles, are := any(&[...]MatrixOf[T]{c, a, b}).(*[3]Matrix); are {
		mulAdd(doubles[0], doubles[1], doubles[2])
	} else {
		mulAddSingle(any(c).(MatrixOf[float32]), any(a).(MatrixOf[float32]), any(b).(MatrixOf[float32]))
	}
}

// StripColumns is a whole number of tiles in every family. The entries of a float32 product that has a multiple of it are each
// summed in one way, whatever its other rows and columns.
const StripColumns = 48

// SingleRoundings returns the most roundings that a term goes through in such a product, whose sums have some depth.
func SingleRoundings(depth int) int {
	slab := singleSlab()
	return min(depth, slab) + depth/slab + 1
}

// AddPairs adds to the square matrix m a term that, with its transpose, makes
// a·(x, 1)(x, 1)ᵀ. The 1 belongs to the last row and column.
func AddPairs(m Matrix, a float64, x Row) {
	last := m.Row(m.Rows - 1)
	last[m.Rows-1] += a / 2
	axpy(a, x, last)
	if x.value == nil {
		addPairsOfOnes(m, a, x.indices())
		return
	}
	for k := range x.Len() {
		j, value := x.Entry(k)
		row := m.Row(j)
		row[j] += a / 2 * value * value
		axpy(a*value, x.head(k), row)
	}
}

// addPairsOfOnes fills three rows of m at a time, which spares most of the loop's own work.
func addPairsOfOnes(m Matrix, a float64, index []uint32) {
	half := a / 2
	for ; len(index) >= 3; index = index[3:] {
		i, j, k := index[0], index[1], index[2]
		first := m.Row(int(i))
		second, third := m.Row(int(j))[:len(first)], m.Row(int(k))[:len(first)]
		first[i] += half
		first[j] += a
		first[k] += a
		second[j] += half
		second[k] += a
		third[k] += half
		for _, other := range index[3:] {
			first[other] += a
			second[other] += a
			third[other] += a
		}
	}
	for _, i := range index {
		row := m.Row(int(i))
		for _, j := range index {
			row[j] += half
		}
	}
}

// AddScaled adds a·x to dst. It is a few times as fast as gonum's on vectors in the cache.
func AddScaled(dst []float64, a float64, x []float64) { addScaled(dst, a, x[:len(dst)]) }
