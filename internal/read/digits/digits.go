// Package digits reads the numbers that programs write, eight bytes at a time.
// The text must have lines.Slack spare bytes after its end.
package digits

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
)

// Run counts the digits that start an eight-byte word, and returns their values.
func Run(word uint64) (values uint64, n uint) {
	values = word ^ 0x3030303030303030
	// A byte above 9 has, or gains, its top bit. A carry only spoils later bytes.
	others := (values + 0x7676767676767676 | values) & 0x8080808080808080
	return values, uint(bits.TrailingZeros64(others)) / 8
}

// Fold returns the number spelled by the first n ≥ 1 digit values of a word,
// by joining neighbours into pairs, fours and eights.
func Fold(values uint64, n uint) uint64 {
	values <<= (64 - 8*n) & 63
	values = values * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	values = values * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return values * (10000<<32 + 1) >> 32
}

// Load returns eight bytes of text as a word.
func Load(text []byte, at uint) uint64 { return binary.LittleEndian.Uint64(text[at : at+8]) }

var powersOfTen = [...]float64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11,
	1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
}

var signs = [2]float64{1, -1}

// ShortFraction reads 0.d to 0.dddddddd at text[at:], whose first bytes are
// word. It also returns the whole number that its digits spell. If there is none it
// returns the place of the colon before, which no number can end at.
func ShortFraction(text []byte, at uint, word uint64) (x float64, significand uint64, end uint) {
	digits, n := Run(Load(text, at+2))
	if uint16(word) != '0'|'.'<<8 || n == 0 {
		return 0, 0, at - 1
	}
	significand = Fold(digits, n)
	return float64(int64(significand)) / powersOfTen[n], significand, at + 2 + n
}

// Decimal reads a signed number of up to 19 digits with a modest exponent, which
// keeps it within the range of a float32. Its results are those of ShortFraction.
func Decimal(text []byte, at uint) (x float64, significand uint64, end uint) {
	var negative uint // arithmetic, since signs in data defeat branch prediction
	if text[at] == '-' {
		negative = 1
	}
	significand, whole := moreDigits(text, at+negative, 0)
	end = at + negative + whole
	var decimals uint
	if text[end] == '.' {
		significand, decimals = moreDigits(text, end+1, significand)
		end += 1 + decimals
	}
	places := int(decimals)
	fits := whole+decimals <= 19 || whole == 1 && text[at+negative] == '0' && decimals <= 19
	if text[end]|0x20 == 'e' && (text[end+1] == '-' || text[end+1] == '+') {
		exponent, n := moreDigits(text, end+2, 0)
		places += int(exponent) * (int(text[end+1]) - ',') // '+' and '-' lie either side of ','
		end += 2 + n
		fits = fits && n >= 1 && n <= 3
	}
	switch {
	case whole+decimals == 0 || !fits || places < -19 || places >= len(powersOfTen):
		return 0, 0, at - 1
	case significand >= 1<<53:
		x = scaleLong(significand, places)
	case places < 0:
		x = float64(int64(significand)) * powersOfTen[-places]
	default:
		x = float64(int64(significand)) / powersOfTen[places]
	}
	return x * signs[negative], significand, end
}

// scaleLong returns significand/10^places for a significand that a float64 cannot
// hold. It adds back the digits that were lost, so that the result is rounded once.
func scaleLong(significand uint64, places int) float64 {
	const lost = 1<<11 - 1 // the bits that a float64 may lack
	high, low := float64(significand&^lost), float64(significand&lost)
	if places < 0 {
		power := powersOfTen[-places]
		product := float64(high * power)
		return product + (math.FMA(high, power, -product) + low*power)
	}
	power := powersOfTen[places]
	quotient := high / power
	return quotient + (math.FMA(-quotient, power, high)+low)/power
}

// moreDigits extends a number by the digits at text[at:], and counts them.
func moreDigits(text []byte, at uint, number uint64) (extended uint64, count uint) {
	for {
		digits, n := Run(Load(text, at+count))
		if n > 0 {
			number = number*uint64(int64(powersOfTen[n])) + Fold(digits, n)
		}
		count += n
		if n < 8 {
			return number, count
		}
	}
}

// Any reads what the fast routines leave. It is strconv.ParseFloat without the
// forms that only Go source has.
func Any(token []byte) (float64, error) {
	if bytes.ContainsAny(token, "xX_") {
		return 0, strconv.ErrSyntax
	}
	return strconv.ParseFloat(string(token), 64)
}
