package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

var constants = map[uint64]Mem{}

// bits returns a vector in memory that has the same word in each lane.
func bits(word uint64) Mem {
	if _, known := constants[word]; !known {
		constants[word] = GLOBL(fmt.Sprintf("vector%016x", word), RODATA|NOPTR)
		for lane := range 4 {
			DATA(8*lane, U64(word))
		}
	}
	return constants[word]
}

func number(x float64) Mem { return bits(math.Float64bits(x)) }

func load(from Mem) reg.VecVirtual {
	v := YMM()
	VMOVUPD(from, v)
	return v
}

// series returns Σ coefficient(k)·xᵏ, for an even number of terms. The odd and even ones do not wait for each other.
func series(x reg.VecVirtual, terms int, coefficient func(k int) float64) reg.VecVirtual {
	square, even, odd := YMM(), load(number(coefficient(terms-2))), load(number(coefficient(terms-1)))
	VMULPD(x, x, square)
	for k := terms - 4; k >= 0; k -= 2 {
		VFMADD213PD(number(coefficient(k)), square, even)
		VFMADD213PD(number(coefficient(k+1)), square, odd)
	}
	VFMADD231PD(x, odd, even)
	return even
}

// inPlace emits a routine that replaces whole fours of numbers by a function of them.
func inPlace(name string, f func(x reg.VecVirtual) reg.VecVirtual) {
	function(name, "func(x *float64, n int)")
	x, n, i := word("x"), word("n"), zeroWord()
	at := Mem{Base: x, Index: i, Scale: 8}
	loop("four", i, n, 4, func() { VMOVUPD(f(load(at)), at) })
	leave()
}

// ln 2 is split so that the first part's products with exponents are exact.
const ln2High, ln2Low = 0x1.62e42feep-1, math.Ln2 - 0x1.62e42feep-1

// exp writes x as k·ln 2 + r, with |r| ≤ ln 2/2, where 14 terms of e^r reach full precision.
func exp() {
	inPlace("expAVX2", func(x reg.VecVirtual) reg.VecVirtual {
		const rounder = 3 << 51         // adding it leaves the nearest whole number in the low bits
		VMINPD(x, load(number(500)), x) // in this order, a NaN stays
		VMAXPD(x, load(number(-500)), x)
		rounded, k := load(number(rounder+1023)), YMM()
		VFMADD231PD(number(math.Log2E), x, rounded)
		VSUBPD(number(rounder+1023), rounded, k)
		VFNMADD231PD(number(ln2High), k, x)
		VFNMADD231PD(number(ln2Low), k, x)
		VPSLLQ(U8(52), rounded, rounded)
		sum := series(x, 14, func(k int) float64 { return 1 / math.Gamma(float64(k+1)) })
		VMULPD(rounded, sum, sum)
		return sum
	})
}

// log writes x as 2ᵏ·m, with m within a factor √2 of 1. Then ln m is 2·atanh s, for s = (m − 1)/(m + 1).
func log() {
	inPlace("logAVX2", func(x reg.VecVirtual) reg.VecVirtual {
		const one, wholeNumbers = 1023 << 52, 1 << 52
		VMAXPD(x, load(number(0x1p-1022)), x)
		k, m, s := YMM(), YMM(), YMM()
		VPADDQ(bits(one-math.Float64bits(math.Sqrt2/2)), x, k)
		VPSRLQ(U8(52), k, k)
		VPSLLQ(U8(52), k, m)
		VPSUBQ(m, x, m)
		VPADDQ(bits(one), m, m)
		VPOR(number(wholeNumbers), k, k)
		VSUBPD(number(wholeNumbers+1023), k, k)
		VSUBPD(number(1), m, s)
		VADDPD(number(1), m, m)
		VDIVPD(m, s, s)
		VMULPD(s, s, m)
		sum := series(m, 10, func(k int) float64 { return 2 / float64(2*k+1) })
		VMULPD(s, sum, sum)
		VFMADD231PD(number(ln2Low), k, sum)
		VFMADD231PD(number(ln2High), k, sum)
		VSUBPD(x, x, x) // which is 0, unless x is not finite
		VADDPD(x, sum, sum)
		return sum
	})
}

func scale() {
	function("scaleAVX2", "func(dst, x *float64, n int, a float64)")
	dst, x, n, i, a, product := word("dst"), word("x"), word("n"), zeroWord(), YMM(), YMM()
	VBROADCASTSD(Load(Param("a"), XMM()), a)
	loop("four", i, n, 4, func() {
		VMULPD(Mem{Base: x, Index: i, Scale: 8}, a, product)
		VMOVUPD(product, Mem{Base: dst, Index: i, Scale: 8})
	})
	leave()
}

// expOfNegative is exp for float32s that are not above 0, where 7 terms reach full precision.
func expOfNegative() {
	constant := func(x float32) Mem { return bits(uint64(math.Float32bits(x)) * (1<<32 + 1)) }
	const rounder, high = 3<<22 + 127, 0x1.63p-1

	function("expOfNegativeAVX2", "func(values *float32, n int)")
	values, n, i := word("values"), word("n"), zeroWord()
	at := Mem{Base: values, Index: i, Scale: 4}
	loop("eight", i, n, 8, func() {
		x, rounded, k := load(at), load(constant(rounder)), YMM()
		VMINPS(constant(0), x, x)
		VMAXPS(constant(-80), x, x)
		VFMADD231PS(constant(math.Log2E), x, rounded)
		VSUBPS(constant(rounder), rounded, k)
		VFNMADD231PS(constant(high), k, x)
		VFNMADD231PS(constant(math.Ln2-high), k, x)
		VPSLLD(U8(23), rounded, rounded)
		sum := load(constant(1.0 / 720))
		for _, factorial := range []float32{120, 24, 6, 2, 1, 1} {
			VFMADD213PS(constant(1/factorial), x, sum)
		}
		VMULPS(rounded, sum, sum)
		VMOVUPS(sum, at)
	})
	leave()
}
