package loss

import "math"

const expSteps = 128

// expTable holds the bits of 2^(j/expSteps).
var expTable = func() (table [expSteps]uint64) {
	for j := range table {
		table[j] = math.Float64bits(math.Exp2(float64(j) / expSteps))
	}
	return table
}()

// exp returns e^x to within a few roundings, with x limited to ±500. A
// stochastic step must wait for its exponential before the next can begin, and
// this one is ready in under half the time of math.Exp.
//
// It writes x as k·ln 2/expSteps + r, looks up the power of two, and sums the
// series of e^r, whose terms past the fifth power are below 1e-18.
func exp(x float64) float64 {
	const (
		rounder  = 3 << 51 // adding it leaves the nearest whole number in the low bits
		stepHigh = 0x1.62e42feep-1 / expSteps
		stepLow  = math.Ln2/expSteps - stepHigh
	)
	x = clamp(x, -500, 500)
	rounded := float64(x*(expSteps/math.Ln2)) + rounder
	k, bits := rounded-rounder, math.Float64bits(rounded)
	power := math.Float64frombits(expTable[bits%expSteps] + bits/expSteps<<52)
	r := x - k*stepHigh - k*stepLow
	r2 := r * r
	return power + power*(r+r2*(1./2+r*(1./6))+r2*r2*(1./24+r*(1./120)))
}

// log1p returns ln(1 + x) for x > −1. It is as exact as math.Log1p, and faster. Outside
// the range of its series, it adds back what rounding 1 + x lost.
func log1p(x float64) float64 {
	const least = 1e-16 // below which x is the result, and the series' powers could be subnormal and slow
	if 0 <= x && x < least {
		return x
	}
	if 0 <= x && x <= 1 { // as it always is for the logistic loss
		return twiceAtanh(x / (2 + x))
	}
	u := 1 + x
	return math.Log(u) + (x-(u-1))/u
}

// twiceAtanh returns ln((1+s)/(1−s)) for |s| ≤ ⅓, where 16 terms of its series reach full precision.
// They are summed in pairs (Estrin 1960), so that few wait for each other.
func twiceAtanh(s float64) float64 {
	z := s * s
	z2 := z * z
	z4 := z2 * z2
	first := (2.0/3 + z*(2.0/5)) + z2*(2.0/7+z*(2.0/9))
	second := (2.0/11 + z*(2.0/13)) + z2*(2.0/15+z*(2.0/17))
	third := (2.0/19 + z*(2.0/21)) + z2*(2.0/23+z*(2.0/25))
	fourth := (2.0/27 + z*(2.0/29)) + z2*(2.0/31)
	return 2*s + s*z*((first+z4*second)+z4*z4*(third+z4*fourth))
}
