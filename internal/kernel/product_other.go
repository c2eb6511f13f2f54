//go:build !amd64 || purego

package kernel

// mulAddSingle goes through float64, a tile at a time.
func mulAddSingle(c, a, b MatrixOf[float32]) {
	const side = 128
	buffers := [3]Matrix{NewMatrix(min(side, c.Rows), min(side, c.Columns)), NewMatrix(min(side, a.Rows), min(side, a.Columns)), NewMatrix(min(side, b.Rows), min(side, b.Columns))}
	widened := func(to Matrix, m MatrixOf[float32], top, left int) Matrix {
		to = to.Slice(0, min(side, m.Rows-top), 0, min(side, m.Columns-left))
		for i := range to.Rows {
			for j := range to.Row(i) {
				to.Data[i*to.rowStep+j] = float64(m.Data[(top+i)*m.rowStep+(left+j)*m.columnStep])
			}
		}
		return to
	}
	for i := 0; i < c.Rows; i += side {
		for j := 0; j < c.Columns; j += side {
			sum := widened(buffers[0], c, i, j)
			for k := 0; k < b.Rows; k += side {
				mulAdd(sum, widened(buffers[1], a, i, k), widened(buffers[2], b, k, j))
			}
			for row := range sum.Rows {
				Narrow(c.Row(i + row)[j:], sum.Row(row))
			}
		}
	}
}

// singleSlab is as on amd64. Sums in float64 round less than it allows for.
func singleSlab() int { return 128 }
