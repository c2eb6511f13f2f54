package descent

import (
	"math"

	"github.com/descent/descent/internal/matrix/block"
)

// normalQuartile is Φ⁻¹(3/4), the median absolute deviation of a unit normal.
const normalQuartile = 0.6744897501960817

// robustScale returns the labels' weighted median, and a spread that outliers do not
// move: their median absolute deviation, scaled to be σ for a normal distribution.
// Labels that equal the median are left out of it, or else it would be 0 whenever
// half of them are equal. It is 0 only if they all are.
func robustScale(data *block.Set) (median, scale float64) {
	lower := lowerMedian(data, func(y float64) (float64, bool) { return y, true })
	upper := -lowerMedian(data, func(y float64) (float64, bool) { return -y, true })
	median = (lower + upper) / 2
	deviation := lowerMedian(data, func(y float64) (float64, bool) { return math.Abs(y - median), differs(y, median) })
	return median, deviation / normalQuartile
}

// differs reports whether two numbers do by more than rounding.
func differs(a, b float64) bool { return math.Abs(a-b) > 1e-14*math.Abs(b) }

// lowerMedian returns the least value that has half the weight at or below it, of
// those that count, or 0 if none does. It is a radix selection: each pass over the
// labels settles one more byte of the answer, so it needs no copy of them.
func lowerMedian(data *block.Set, valueOf func(label float64) (value float64, counts bool)) float64 {
	const signBit = 1 << 63
	var prefix uint64 // the bytes settled so far
	var below, half float64
	for shift := 56; shift >= 0; shift -= 8 {
		var weights [256]float64
		for _, b := range data.All() {
			for i, label := range b.Label {
				value, counts := valueOf(label)
				bits := math.Float64bits(value)
				key := (bits ^ (uint64(int64(bits)>>63) | signBit)) >> shift // in the order of the values
				if counts && key>>8 == prefix {
					weights[byte(key)] += b.WeightOf(i)
				}
			}
		}
		if shift == 56 {
			for _, weight := range weights {
				half += weight / 2
			}
			if half == 0 {
				return 0
			}
		}
		chosen, through := 0, below
		for digit, weight := range weights {
			if weight > 0 && through < half {
				chosen, below = digit, through
				through += weight
			}
		}
		prefix = prefix<<8 | uint64(chosen)
	}
	if prefix&signBit == 0 {
		return math.Float64frombits(^prefix)
	}
	return math.Float64frombits(prefix ^ signBit)
}
