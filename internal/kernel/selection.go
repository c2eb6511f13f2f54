package kernel

import "math"

// These routines find the place of the largest of up to 1,024 keys. Each key has its place put in its last ten bits, so that one
// maximum finds both. Keys that differ only there count as tied.
const placeMask, largestKey = 1<<10 - 1, 1e300

// tagged returns the larger of the best so far and a key. One that is not a number is the least.
func tagged(best, key float64, place int) float64 {
	if !(key > -largestKey) {
		key = -largestKey
	}
	return max(best, math.Float64frombits(math.Float64bits(min(key, largestKey))&^placeMask|uint64(place)))
}

// LargestSum returns the place of the largest sign·(a + b).
func LargestSum(sign float64, a, b []float64) int {
	best, from := someLargestSum(sign, a, b[:len(a)])
	for k := from; k < len(a); k++ {
		best = tagged(best, sign*(a[k]+b[k]), k)
	}
	return int(math.Float64bits(best) & placeMask)
}

// LargestGain returns the place of the largest slope²/curvature. The slope is top − a − b, or 0 if that is more, and
// the curvature is own + diagonal − 2·values, or least if that is more.
func LargestGain(top, own, least float64, a, b, diagonal, values []float64) int {
	best, from := someLargestGain(top, own, least, a, b[:len(a)], diagonal[:len(a)], values[:len(a)])
	for k := from; k < len(a); k++ {
		slope := max(top-a[k]-b[k], 0)
		best = tagged(best, slope*slope/max(own+diagonal[k]-2*values[k], least), k)
	}
	return int(math.Float64bits(best) & placeMask)
}
