//go:build !purego

package kernel

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasFMA

func (r Row) needsGo() bool { return !hasAVX2 || r.double }

func dot(x Row, w []float64, next Row) float64 {
	switch weights := unsafe.SliceData(w); {
	case x.needsGo():
		return dotGo(x, w)
	case x.value == nil:
		return dotOnesAVX2(x.index, x.Len(), weights, next.index, next.value)
	case x.index == nil:
		return dotDenseAVX2(x.value, x.Len(), weights, next.index, next.value)
	default:
		return dotSparseAVX2(x.index, x.value, x.Len(), weights, next.index, next.value)
	}
}

func axpy(a float64, x Row, w []float64) {
	switch weights := unsafe.SliceData(w); {
	case x.needsGo():
		axpyGo(a, x, w)
	case x.value == nil:
		axpyOnesAVX2(x.index, x.Len(), weights, a)
	case x.index == nil:
		axpyDenseAVX2(x.value, x.Len(), weights, a)
	default:
		axpySparseAVX2(x.index, x.value, x.Len(), weights, a)
	}
}

// sparseRun returns how many of the first rows are sparse and alike in layout,
// and so can go to the assembly in one call.
func sparseRun(rows []Row) (n int) {
	for n < len(rows) && !rows[n].needsGo() && rows[n].index != nil && (rows[n].value == nil) == (rows[0].value == nil) {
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
	case x.needsGo():
		axpySquaresGo(a, x, w)
	case x.value == nil:
		axpyOnesAVX2(x.index, x.Len(), weights, a)
	case x.index == nil:
		axpyDenseSquaresAVX2(x.value, x.Len(), weights, a)
	default:
		axpySparseSquaresAVX2(x.index, x.value, x.Len(), weights, a)
	}
}

func squaredNorm(x Row) float64 {
	if x.needsGo() {
		return squaredNormGo(x)
	}
	return squaredNormAVX2(x.value, x.Len())
}

func widen(dst []float64, a float64, x Row) {
	if x.needsGo() {
		widenGo(dst, a, x)
		return
	}
	widenAVX2(x.value, x.Len(), unsafe.SliceData(dst), a)
}

func prefetch(p *byte, n int) { prefetchBytes(p, n) }

func prefetchWeights(x Row, w []float64) { prefetchWeightsAMD64(x.index, x.Len(), &w[0]) }

// strip is the most scores that the wide routines keep in registers.
const strip = 12

func dotWide(z []float64, x Row, w []float64) {
	for first := 0; first < len(z); first += strip {
		switch width, stride := min(strip, len(z)-first), 8*len(z); {
		case x.needsGo() || x.Len() == 0:
			dotWideGo(z, x, w)
			return
		case x.value == nil:
			dotWideOnesAVX2(x.index, x.Len(), &w[first], stride, &z[first], width)
		case x.index == nil:
			dotWideDenseAVX2(x.value, x.Len(), &w[first], stride, &z[first], width)
		default:
			dotWideSparseAVX2(x.index, x.value, x.Len(), &w[first], stride, &z[first], width)
		}
	}
}

func axpyWide(z []float64, x Row, w []float64) {
	for first := 0; first < len(z); first += strip {
		switch width, stride := min(strip, len(z)-first), 8*len(z); {
		case x.needsGo() || x.Len() == 0:
			axpyWideGo(z, x, w)
			return
		case x.value == nil:
			axpyWideOnesAVX2(x.index, x.Len(), &w[first], stride, &z[first], width)
		case x.index == nil:
			axpyWideDenseAVX2(x.value, x.Len(), &w[first], stride, &z[first], width)
		default:
			axpyWideSparseAVX2(x.index, x.value, x.Len(), &w[first], stride, &z[first], width)
		}
	}
}

func classifyBytes(text *[64]byte, first, second byte) (blanks, marks uint64) {
	if !hasAVX2 {
		return classifyBytesGo(text, first, second)
	}
	return classifyBytesAVX2(text, ' ', uint32(first), uint32(second))
}

func dotWithSize(x Row, w []float64, next Row) (dot, size float64) {
	switch weights := unsafe.SliceData(w); {
	case x.needsGo() || x.value == nil:
		return dotWithSizeGo(x, w)
	case x.index == nil:
		return dotWithSizeDenseAVX2(x.value, x.Len(), weights, next.index, next.value)
	default:
		return dotWithSizeSparseAVX2(x.index, x.value, x.Len(), weights, next.index, next.value)
	}
}

func axpyAbsolute(a float64, x Row, w []float64) {
	switch weights := unsafe.SliceData(w); {
	case x.needsGo() || x.value == nil:
		axpyAbsoluteGo(a, x, w)
	case x.index == nil:
		axpyDenseAbsoluteAVX2(x.value, x.Len(), weights, a)
	default:
		axpySparseAbsoluteAVX2(x.index, x.value, x.Len(), weights, a)
	}
}

func addScaled(dst []float64, a float64, x []float64) {
	if !hasAVX2 {
		addScaledGo(dst, a, x)
		return
	}
	addScaledAVX2(unsafe.SliceData(dst), unsafe.SliceData(x), len(dst), a)
}
