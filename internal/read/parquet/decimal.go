package parquet

import (
	"math"
	"math/big"
	"strconv"
)

// A decimal is stored as the integer that has its digits. As bytes, that is big-endian two's complement.

// smallUnscaled returns a decimal's digits, if they fit in 64 bits.
func smallUnscaled(stored []byte) (n int64, fits bool) {
	for k, b := range stored {
		switch {
		case k == 0:
			n = int64(int8(b))
		case n<<8>>8 != n:
			return 0, false
		default:
			n = n<<8 | int64(b)
		}
	}
	return n, true
}

// appendUnscaled writes all of a decimal's digits, with no point.
func appendUnscaled(dst, stored []byte) []byte {
	n := new(big.Int).SetBytes(stored)
	if len(stored) > 0 && stored[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), 8*uint(len(stored))))
	}
	return n.Append(dst, 10)
}

// decimal returns the nearest float, which is what the same digits give in a CSV file.
func decimal(stored []byte, scale int) float64 {
	const largestExactPower = 22
	if n, fits := smallUnscaled(stored); fits && -largestExact <= n && n <= largestExact && scale <= largestExactPower {
		return float64(n) / math.Pow10(scale)
	}
	x, _ := strconv.ParseFloat(string(appendUnscaled(nil, stored))+"e"+strconv.Itoa(-scale), 64) // too large a one is infinite
	return x
}
