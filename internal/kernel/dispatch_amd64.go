//go:build !purego

package kernel

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasFMA

func dot(x Row, w []float64, next Row) float64 {
	switch weights := unsafe.SliceData(w); {
	case !hasAVX2:
		return dotGo(x, w)
	case x.value == nil:
		return dotOnesAVX2(x.index, x.n, weights, next.index, next.value)
	case x.index == nil:
		return dotDenseAVX2(x.value, x.n, weights, next.index, next.value)
	default:
		return dotSparseAVX2(x.index, x.value, x.n, weights, next.index, next.value)
	}
}

func axpy(a float64, x Row, w []float64) {
	switch weights := unsafe.SliceData(w); {
	case !hasAVX2:
		axpyGo(a, x, w)
	case x.value == nil:
		axpyOnesAVX2(x.index, x.n, weights, a)
	case x.index == nil:
		axpyDenseAVX2(x.value, x.n, weights, a)
	default:
		axpySparseAVX2(x.index, x.value, x.n, weights, a)
	}
}

// sparseRun returns how many of the first rows are sparse and alike in layout,
// and so can go to the assembly in one call.
func sparseRun(rows []Row) (n int) {
	for hasAVX2 && n < len(rows) && rows[n].index != nil && (rows[n].value == nil) == (rows[0].value == nil) {
		n++
	}
	return n
}

func dots(rows []Row, w, z []float64) {
	for len(rows) > 0 {
		n := sparseRun(rows)
		switch _ = z[max(1, n)-1]; {
		case n == 0:
			z[0], n = dot(rows[0], w, rows[min(1, len(rows)-1)]), 1
		case rows[0].value == nil:
			dotsOnesAVX2((*byte)(unsafe.Pointer(&rows[0])), n, &w[0], &z[0])
		default:
			dotsSparseAVX2((*byte)(unsafe.Pointer(&rows[0])), n, &w[0], &z[0])
		}
		rows, z = rows[n:], z[n:]
	}
}

func axpys(rows []Row, w, z []float64) {
	for len(rows) > 0 {
		n := sparseRun(rows)
		switch _ = z[max(1, n)-1]; {
		case n == 0:
			n = 1
			axpy(z[0], rows[0], w)
		case rows[0].value == nil:
			axpysOnesAVX2((*byte)(unsafe.Pointer(&rows[0])), n, &w[0], &z[0])
		default:
			axpysSparseAVX2((*byte)(unsafe.Pointer(&rows[0])), n, &w[0], &z[0])
		}
		rows, z = rows[n:], z[n:]
	}
}

func axpySquares(a float64, x Row, w []float64) {
	switch weights := unsafe.SliceData(w); {
	case !hasAVX2:
		axpySquaresGo(a, x, w)
	case x.value == nil:
		axpyOnesAVX2(x.index, x.n, weights, a)
	case x.index == nil:
		axpyDenseSquaresAVX2(x.value, x.n, weights, a)
	default:
		axpySparseSquaresAVX2(x.index, x.value, x.n, weights, a)
	}
}

func squaredNorm(x Row) float64 {
	if !hasAVX2 {
		return squaredNormGo(x)
	}
	return squaredNormAVX2(x.value, x.n)
}

func widen(dst []float64, a float64, x Row) {
	if !hasAVX2 {
		widenGo(dst, a, x)
		return
	}
	widenAVX2(x.value, x.n, unsafe.SliceData(dst), a)
}

func prefetch(p *byte, n int) { prefetchBytes(p, n) }

type tileFunc func(c *float64, cRow int, a *float64, aRow, aColumn int, b *float64, bRow, depth int, mask *int64)

var (
	lowTiles  = [...]tileFunc{tile1x4AVX2, tile1x8AVX2, tile1x12AVX2}
	highTiles = [...]tileFunc{tile4x4AVX2, tile4x8AVX2, tile4x12AVX2}

	// The four words from laneMasks[3-k] select lanes 0 to k.
	laneMasks = [...]int64{-1, -1, -1, -1, 0, 0, 0}
)

func mulAdd(c, a, b Matrix) {
	if !hasAVX2 {
		mulAddGo(c, a, b)
		return
	}
	// Tiles read b in whole vectors. The last rows of b, where that could run
	// past its memory, are left to the twin.
	reach := (b.Columns + 3) &^ 3
	safe := b.Rows
	for safe > 0 && (safe-1)*b.rowStep+reach > cap(b.Data) {
		safe--
	}
	if safe < b.Rows {
		mulAddGo(c, a.Slice(0, a.Rows, safe, b.Rows), b.Slice(safe, b.Rows, 0, b.Columns))
	}
	const (
		width = 12
		slab  = 256 // rows of b at a time: a strip of them stays in the first-level cache
	)
	for k := 0; k < safe; k += slab {
		depth := min(slab, safe-k)
		for j := 0; j < c.Columns; j += width {
			last := min(width, c.Columns-j) - 1
			mask := &laneMasks[3-last%4]
			for i := 0; i < c.Rows; {
				tile, height := highTiles[last/4], 4
				if c.Rows-i < height {
					tile, height = lowTiles[last/4], 1
				}
				tile(&c.Data[i*c.rowStep+j], 8*c.rowStep,
					&a.Data[i*a.rowStep+k*a.columnStep], 8*a.rowStep, 8*a.columnStep,
					&b.Data[k*b.rowStep+j], 8*b.rowStep, depth, mask)
				i += height
			}
		}
	}
}

func prefetchWeights(x Row, w []float64) { prefetchWeightsAMD64(x.index, x.n, &w[0]) }
