//go:build !amd64 || purego

package kernel

func dot(x Row, w []float64, _ Row) float64     { return dotGo(x, w) }
func axpy(a float64, x Row, w []float64)        { axpyGo(a, x, w) }
func squaredNorm(x Row) float64                 { return squaredNormGo(x) }
func widen(dst []float64, a float64, x Row)     { widenGo(dst, a, x) }
func mulAdd(c, a, b Matrix)                     { mulAddGo(c, a, b) }
func prefetch(*byte, int)                       {}
func prefetchWeights(Row, []float64)            {}
func axpySquares(a float64, x Row, w []float64) { axpySquaresGo(a, x, w) }
func dotWide(z []float64, x Row, w []float64)   { dotWideGo(z, x, w) }
func axpyWide(z []float64, x Row, w []float64)  { axpyWideGo(z, x, w) }

func dots(rows []Row, w, z []float64) {
	for i, x := range rows {
		z[i] = dotGo(x, w)
	}
}

func axpys(rows []Row, w, z []float64) {
	for i, x := range rows {
		axpyGo(z[i], x, w)
	}
}

func prefetchWords(_, _ []uint32)           {}
func prefetchAdaptive([]uint32, []Adaptive) {}

func sumAdaptive(features []uint32, z []float32, w []Adaptive) Adaptive {
	return sumAdaptiveGo(features, z, w)
}

func adaptSome(_ []uint32, _, _ []float32, _ []Adaptive, _, _ float32) (int, float32) { return 0, 0 }
func advanceSome(_ []uint32, _ []float32, _ []Adaptive, _, _ float32) int             { return 0 }

func classifyBytes(text *[64]byte, first, second byte) (uint64, uint64) {
	return classifyBytesGo(text, first, second)
}

func dotWithSize(x Row, w []float64, _ Row) (dot, size float64) { return dotWithSizeGo(x, w) }
func axpyAbsolute(a float64, x Row, w []float64)                { axpyAbsoluteGo(a, x, w) }
func addScaled(dst []float64, a float64, x []float64)           { addScaledGo(dst, a, x) }
