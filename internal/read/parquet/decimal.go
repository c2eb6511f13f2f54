package parquet

import (
	"math"
	"math/big"
	"strconv"

	"github.com/parquet-go/parquet-go"
)

// A decimal is stored as the integer that has its digits. As bytes, that is big-endian two's complement.

// smallUnscaled returns a decimal's digits, if they fit in 64 bits.
func smallUnscaled(v parquet.Value) (n int64, fits bool) {
	switch v.Kind() {
	case parquet.Int32:
		return int64(v.Int32()), true
	case parquet.Int64:
		return v.Int64(), true
	}
	for k, b := range v.ByteArray() {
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
func appendUnscaled(dst []byte, v parquet.Value) []byte {
	if n, fits := smallUnscaled(v); fits {
		return strconv.AppendInt(dst, n, 10)
	}
	b := v.ByteArray()
	n := new(big.Int).SetBytes(b)
	if b[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), 8*uint(len(b))))
	}
	if n.BitLen() > mostDecimalBits {
		return strconv.AppendFloat(dst, math.Inf(n.Sign()), 'g', -1, 64)
	}
	return n.Append(dst, 10)
}

// mostDecimalBits is beyond any float and any writer's decimal. The digits of a longer one would take long to work out.
const mostDecimalBits = 4096

// decimal returns the nearest float, which is what the same digits give in a CSV file.
func decimal(v parquet.Value, scale int) float64 {
	const largestExactInteger, largestExactPower = 1 << 53, 22
	if n, fits := smallUnscaled(v); fits && -largestExactInteger <= n && n <= largestExactInteger && scale <= largestExactPower {
		return float64(n) / math.Pow10(scale)
	}
	digits := append(appendUnscaled(make([]byte, 0, 64), v), 'e')
	x, err := strconv.ParseFloat(string(strconv.AppendInt(digits, int64(-scale), 10)), 64)
	if err != nil {
		return math.Inf(1) // which is refused as a number
	}
	return x
}
