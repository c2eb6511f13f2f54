package problem

import (
	"math"

	"github.com/descent/descent/internal/matrix/block"
)

// normalQuartile is Φ⁻¹(3/4), the median absolute deviation of a unit normal.
const normalQuartile = 0.6744897501960817

// RobustScale returns the labels' weighted median, and a spread that outliers do not
// move: their median absolute deviation, scaled to be σ for a normal distribution.
// Labels that equal the median are left out of it, or else it would be 0 whenever
// half of them are equal. It is 0 only if they all are.
func RobustScale(rows *block.Set) (median, scale float64) {
	lower := lowerMedian(rows, func(y float64) (float64, bool) { return y, true })
	upper := -lowerMedian(rows, func(y float64) (float64, bool) { return -y, true })
	median = (lower + upper) / 2
	deviation := lowerMedian(rows, func(y float64) (float64, bool) { return math.Abs(y - median), Differs(y, median) })
	return median, deviation / normalQuartile
}

// NoiseScale returns the σ of normal noise whose median size is that of these rows' labels.
func NoiseScale(residuals *block.Set) float64 {
	return lowerMedian(residuals, func(r float64) (float64, bool) { return math.Abs(r), true }) / normalQuartile
}

// Differs reports whether two numbers differ by more than rounding.
func Differs(a, b float64) bool { return math.Abs(a-b) > 1e-14*math.Abs(b) }

// lowerMedian returns the least value that has half the weight at or below it, of
// the values that count, or 0 if none does. It is a radix selection: each pass over the
// labels settles one more byte of the answer, so it needs no copy of them.
func lowerMedian(rows *block.Set, valueOf func(label float64) (value float64, counts bool)) float64 {
	const firstShift = 56
	var settled uint64 // the leading bytes of the answer's key
	var half float64   // of the total weight
	var below float64  // the weight of the keys that start with lesser bytes
	for shift := firstShift; shift >= 0; shift -= 8 {
		var weights [256]float64
		for _, b := range rows.All() {
			for i, label := range b.Label {
				value, counts := valueOf(label)
				if key := sortKey(value) >> shift; counts && key>>8 == settled {
					weights[byte(key)] += b.WeightOf(i)
				}
			}
		}
		if shift == firstShift {
			for _, weight := range weights {
				half += weight / 2
			}
			if half == 0 {
				return 0
			}
		}
		chosen := 0
		through := below
		for digit, weight := range weights {
			if weight > 0 && through < half {
				chosen = digit
				below = through
				through += weight
			}
		}
		settled = settled<<8 | uint64(chosen)
	}
	return valueOfKey(settled)
}

const signBit = 1 << 63

// sortKey returns an integer whose order is that of the value. It flips the sign bit
// of a positive value, and every bit of a negative one.
func sortKey(value float64) uint64 {
	pattern := math.Float64bits(value)
	return pattern ^ (uint64(int64(pattern)>>63) | signBit)
}

func valueOfKey(key uint64) float64 {
	if key&signBit == 0 {
		return math.Float64frombits(^key)
	}
	return math.Float64frombits(key ^ signBit)
}
