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

// log1p returns ln(1 + x) for x > −1. It adds back what rounding 1 + x lost,
// which is as exact as math.Log1p and faster.
func log1p(x float64) float64 {
	u := 1 + x
	return math.Log(u) + (x-(u-1))/u
}
