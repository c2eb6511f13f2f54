//go:build !amd64 || purego

package kernel

import "math"

// These routines have assembly only on amd64.

func dotWide(z []float64, x Row, w []float64)  { dotWideGo(z, x, w) }
func axpyWide(z []float64, x Row, w []float64) { axpyWideGo(z, x, w) }

func dots(rows []Row, w, z []float64) {
	for i, x := range rows {
		z[i] = dot(x, w, rows[min(i+1, len(rows)-1)])
	}
}

func axpys(rows []Row, w, z []float64) {
	for i, x := range rows {
		axpy(z[i], x, w)
	}
}

func sumAdaptive(features []uint32, z []float32, w []Adaptive) Adaptive {
	return sumAdaptiveGo(features, z, w)
}

func adaptSome(_ []uint32, _, _ []float32, _ []Adaptive, _, _ float32) (int, float32) { return 0, 0 }
func advanceSome(_ []uint32, _ []float32, _ []Adaptive, _, _ float32) int             { return 0 }

func classifyBytes(text *[64]byte, first, second byte) (uint64, uint64) {
	return classifyBytesGo(text, first, second)
}

func exp(x []float64) { expGo(x) }
func log(x []float64) { logGo(x) }

func surveySome[T Float]([]T) (int, Census) { return 0, Census{} }

func (*Batch) inQuartets(_ denseRoutine, _, _ []float64) int { return 0 }

func scaleSome([]float64, float64, []float64) int { return 0 }

func passSomeOfField(_, _ []float64, _, _ []uint32, _, _ []float64, _ float64) int { return 0 }

func expSomeNegative([]float32) int { return 0 }

func someLargestSum(float64, []float64, []float64) (best float64, done int) { return math.Inf(-1), 0 }

func someLargestGain(_, _, _ float64, _, _, _, _ []float64) (best float64, done int) {
	return math.Inf(-1), 0
}
