//go:build !(amd64 || arm64) || purego

package kernel

// These routines have assembly on both amd64 and arm64. Here they have none.

func dot(x Row, w []float64, _ Row) float64                     { return dotGo(x, w) }
func dotWithSize(x Row, w []float64, _ Row) (dot, size float64) { return dotWithSizeGo(x, w) }
func squaredNorm(x Row) float64                                 { return squaredNormGo(x) }

func axpy(a float64, x Row, w []float64)              { axpyGo(a, x, w) }
func axpySquares(a float64, x Row, w []float64)       { axpySquaresGo(a, x, w) }
func axpyAbsolute(a float64, x Row, w []float64)      { axpyAbsoluteGo(a, x, w) }
func widen(dst []float64, a float64, x Row)           { widenGo(dst, a, x) }
func addScaled(dst []float64, a float64, x []float64) { addScaledGo(dst, a, x) }
func mulAdd(c, a, b Matrix)                           { mulAddGo(c, a, b) }

func prefetch(*byte, int)                   {}
func prefetchWeights(Row, []float64)        {}
func prefetchWords(_, _ []uint32)           {}
func prefetchAdaptive([]uint32, []Adaptive) {}
