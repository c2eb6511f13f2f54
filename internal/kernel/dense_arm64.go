//go:build !purego

package kernel

import "unsafe"

// Every arm64 processor has NEON, so nothing is detected. NEON cannot gather, and
// sparse rows are left to the twins.

func (r Row) suitsNEON() bool { return r.index == nil && !r.double }

func dot(x Row, w []float64, next Row) float64 {
	if !x.suitsNEON() {
		return dotGo(x, w)
	}
	return dotNEON(x.value, x.Len(), unsafe.SliceData(w), next.value)
}

func dotWithSize(x Row, w []float64, next Row) (dot, size float64) {
	if !x.suitsNEON() {
		return dotWithSizeGo(x, w)
	}
	return dotWithSizeNEON(x.value, x.Len(), unsafe.SliceData(w), next.value)
}

func squaredNorm(x Row) float64 {
	if x.double {
		return squaredNormGo(x)
	}
	return squaredNormNEON(x.value, x.Len())
}

func axpy(a float64, x Row, w []float64) {
	if !x.suitsNEON() {
		axpyGo(a, x, w)
		return
	}
	axpyNEON(x.value, x.Len(), unsafe.SliceData(w), a)
}

func axpySquares(a float64, x Row, w []float64) {
	if !x.suitsNEON() {
		axpySquaresGo(a, x, w)
		return
	}
	axpySquaresNEON(x.value, x.Len(), unsafe.SliceData(w), a)
}

func axpyAbsolute(a float64, x Row, w []float64) {
	if !x.suitsNEON() {
		axpyAbsoluteGo(a, x, w)
		return
	}
	axpyAbsoluteNEON(x.value, x.Len(), unsafe.SliceData(w), a)
}

func widen(dst []float64, a float64, x Row) {
	if x.double {
		widenGo(dst, a, x)
		return
	}
	widenNEON(x.value, x.Len(), unsafe.SliceData(dst), a)
}

func addScaled(dst []float64, a float64, x []float64) {
	addScaledNEON(unsafe.SliceData(x), len(dst), unsafe.SliceData(dst), a)
}

//go:noescape
func dotNEON(value *float32, n int, w *float64, next *float32) float64

//go:noescape
func dotWithSizeNEON(value *float32, n int, w *float64, next *float32) (dot, size float64)

//go:noescape
func squaredNormNEON(value *float32, n int) float64

//go:noescape
func axpyNEON(value *float32, n int, w *float64, a float64)

//go:noescape
func axpySquaresNEON(value *float32, n int, w *float64, a float64)

//go:noescape
func axpyAbsoluteNEON(value *float32, n int, w *float64, a float64)

//go:noescape
func addScaledNEON(value *float64, n int, w *float64, a float64)

//go:noescape
func widenNEON(value *float32, n int, w *float64, a float64)
