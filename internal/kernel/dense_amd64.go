//go:build !purego

package kernel

import (
	"math"
	"unsafe"
)

func exp(x []float64) { inFours(x, false) }
func log(x []float64) { inFours(x, true) }

// inFours pads the last few numbers, so that a result does not depend on its place.
func inFours(x []float64, isLog bool) {
	var last [4]float64
	rest := x[len(x)&^3:]
	switch copy(last[:], rest); {
	case !hasAVX2 && isLog:
		logGo(x)
		return
	case !hasAVX2:
		expGo(x)
		return
	case isLog:
		logAVX2(unsafe.SliceData(x), len(x))
		logAVX2(&last[0], len(rest)+3)
	default:
		expAVX2(unsafe.SliceData(x), len(x))
		expAVX2(&last[0], len(rest)+3)
	}
	copy(rest, last[:])
}

// surveySome surveys the values that fill whole vectors, and counts them.
func surveySome[T Float](values []T) (done int, c Census) {
	if !hasAVX2 {
		return 0, c
	}
	if first := unsafe.Pointer(unsafe.SliceData(values)); SizeOf[T]() == 8 {
		c.Zeros, c.Huge, c.Tiny, c.Rounded = surveyDoubleAVX2((*float64)(first), len(values))
	} else {
		c.Zeros, c.Huge, c.Tiny, c.Rounded = surveySingleAVX2((*float32)(first), len(values))
	}
	c.Tiny -= c.Zeros
	return len(values) &^ (32/SizeOf[T]() - 1), c
}

// inQuartets applies a routine to the rows of a dense batch that fill whole fours, and counts them.
func (b *Batch) inQuartets(routine denseRoutine, w, z []float64) (done int) {
	x := b.dense
	if !hasAVX2 || x.Rows < 4 {
		return 0
	}
	// A routine fetches what lies a batch ahead, in two halves. In a fused pass each of the two fetches one, so that memory is always busy.
	first := 4 * BatchRows * x.Columns
	second := first + 2*len(x.Data)
	if b.IsFused && routine == denseDots {
		second = first
	} else if b.IsFused {
		first = second
	}
	quartets, weights, _ := x.Rows/4, unsafe.SliceData(w), z[x.Rows-1]
	switch routine {
	case denseDots:
		dotsDenseAVX2(&x.Data[0], quartets, x.Columns, weights, &z[0], first, second)
	case denseNorms:
		squaredNormsDenseAVX2(&x.Data[0], quartets, x.Columns, weights, &z[0], first, second)
	case denseSquares:
		axpysDenseSquaresAVX2(&x.Data[0], quartets, x.Columns, weights, &z[0], first, second)
	case denseAxpys:
		axpysDenseAVX2(&x.Data[0], quartets, x.Columns, weights, &z[0], first, second)
	}
	return 4 * quartets
}

// scaleSome does the numbers that fill whole fours, and counts them.
func scaleSome(dst []float64, a float64, x []float64) (done int) {
	if !hasAVX2 {
		return 0
	}
	scaleAVX2(unsafe.SliceData(dst), unsafe.SliceData(x), len(dst), a)
	return len(dst) &^ 3
}

func passSomeOfField(slope, curvature []float64, code, next []uint32, change, sums []float64, shift float64) (done int) {
	if !hasAVX2 || len(slope) == 0 {
		return 0
	}
	passFieldAVX2(&code[0], &next[0], len(slope), &change[0], &sums[0], &slope[0], &curvature[0], shift)
	return len(slope) &^ 3
}

func expSomeNegative(x []float32) int {
	if !hasAVX2 {
		return 0
	}
	expOfNegativeAVX2(unsafe.SliceData(x), len(x))
	return len(x) &^ 7
}

func someLargestSum(sign float64, a, b []float64) (best float64, done int) {
	if !hasAVX2 {
		return math.Inf(-1), 0
	}
	return largestSumAVX2(unsafe.SliceData(a), unsafe.SliceData(b), len(a), sign), len(a) &^ 3
}

func someLargestGain(top, own, least float64, a, b, diagonal, values []float64) (best float64, done int) {
	if !hasAVX2 {
		return math.Inf(-1), 0
	}
	return largestGainAVX2(unsafe.SliceData(a), unsafe.SliceData(b), unsafe.SliceData(diagonal), unsafe.SliceData(values), len(a), top, own, least), len(a) &^ 3
}
