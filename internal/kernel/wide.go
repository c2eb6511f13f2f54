package kernel

// The routines here are for weights that hold K numbers for each feature.

// DotWide sets z, of length K, to x·W.
func DotWide(z []float64, x Row, w []float64) {
	if len(z) == 1 {
		z[0] = dot(x, w, x)
		return
	}
	dotWide(z, x, w)
}

// AxpyWide adds the outer product of x and z, of length K, to W.
func AxpyWide(z []float64, x Row, w []float64) {
	if len(z) == 1 {
		axpy(z[0], x, w)
		return
	}
	axpyWide(z, x, w)
}

// expand reports whether the rows are better multiplied as a matrix, and if so
// has them in the tile.
func (b *Batch) expand() bool {
	const fewest, widest = 4, 1 << 14
	if b.expanded {
		return true
	}
	width := 0
	for _, x := range b.rows {
		if width = max(width, x.Len()); x.index != nil {
			return false
		}
	}
	if len(b.rows) < fewest || width > widest {
		return false
	}
	if size := len(b.rows) * padded[float64](width); cap(b.tile.Data) < size {
		b.tile.Data = make([]float64, size)
	}
	b.tile, b.expanded = PaddedMatrix(b.tile.Data[:cap(b.tile.Data)], len(b.rows), width), true
	for i, x := range b.rows {
		Prefetch(b.rows[min(i+2, len(b.rows)-1)])
		Expand(b.tile.Row(i), 1, x)
	}
	return true
}

func (b *Batch) wideScores(z, weights []float64, k int) {
	if b.expand() {
		clear(z[:len(b.rows)*k])
		MulAdd(AsMatrix(z, len(b.rows), k), b.tile, AsMatrix(weights, b.tile.Columns, k))
	} else {
		for i, x := range b.rows {
			Prefetch(b.rows[min(i+2, len(b.rows)-1)])
			dotWide(z[i*k:][:k], x, weights)
		}
	}
	for i := range b.rows {
		for s, intercept := range weights[len(weights)-k:] {
			z[i*k+s] += intercept
		}
	}
}

func (b *Batch) addWideTransposed(weights, z []float64, k int, squared bool) {
	switch {
	case b.expand():
		if squared {
			for i := range b.rows {
				row := b.tile.Row(i)
				for j := range row {
					row[j] *= row[j]
				}
			}
			b.expanded = false
		}
		MulAdd(AsMatrix(weights, b.tile.Columns, k), b.tile.T(), AsMatrix(z, len(b.rows), k))
	case squared:
		for i, x := range b.rows {
			for entry := range x.Len() {
				j, v := x.Entry(entry)
				for s, a := range z[i*k:][:k] {
					weights[j*k+s] += a * (v * v)
				}
			}
		}
	default:
		for i, x := range b.rows {
			axpyWide(z[i*k:][:k], x, weights)
		}
	}
	intercepts := weights[len(weights)-k:]
	for i := range b.rows {
		for s := range intercepts {
			intercepts[s] += z[i*k+s]
		}
	}
}
