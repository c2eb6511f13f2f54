package kernel

import "math"

// Exp replaces each x by e^x, to within a few roundings, with x limited to ±500.
func Exp(x []float64) { exp(x) }

// ExpOfNegative replaces each x by e^x, to within ExpRoundings, with x limited to the range from −80 to 0.
func ExpOfNegative(x []float32) {
	for k := expSomeNegative(x); k < len(x); k++ {
		x[k] = float32(math.Exp(float64(min(max(x[k], -80), 0))))
	}
}

// ExpRoundings bounds the relative error of Exp and ExpOfNegative, in units of the precision's rounding.
const ExpRoundings = 8

// Log replaces each x by ln x, to within a few roundings, with x raised to the least normal number.
// So x·ln x is 0 at 0. An infinite x gives NaN.
func Log(x []float64) { log(x) }

func expGo(x []float64) {
	for k, value := range x {
		x[k] = math.Exp(min(max(value, -500), 500))
	}
}

func logGo(x []float64) {
	for k, value := range x {
		value = max(value, 0x1p-1022)
		x[k] = math.Log(value) + 0*value
	}
}

// Sum, Inner and ScaleTo are for short vectors. Unlike gonum's, they let those stay on the stack.

// Sum adds up some numbers.
func Sum(x []float64) float64 {
	var a, b, c, d float64
	for ; len(x) >= 4; x = x[4:] {
		a, b, c, d = a+x[0], b+x[1], c+x[2], d+x[3]
	}
	for _, last := range x {
		a += last
	}
	return (a + b) + (c + d)
}

// Inner returns x·y.
func Inner(x, y []float64) float64 {
	var a, b float64
	for ; len(x) >= 2 && len(y) >= 2; x, y = x[2:], y[2:] {
		a, b = a+x[0]*y[0], b+x[1]*y[1]
	}
	for k, last := range x {
		a += last * y[k]
	}
	return a + b
}

// ScaleTo sets dst to a·x, and returns it.
func ScaleTo(dst []float64, a float64, x []float64) []float64 {
	for k := scaleSome(dst, a, x[:len(dst)]); k < len(dst); k++ {
		dst[k] = a * x[k]
	}
	return dst
}
