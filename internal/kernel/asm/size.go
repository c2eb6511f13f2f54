package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// maskWithoutSign returns a vector with every bit of a float64 set but its sign.
func maskWithoutSign() reg.VecVirtual {
	mask := zeroVectors(1)[0]
	VPCMPEQQ(mask, mask, mask)
	VPSRLQ(U8(1), mask, mask)
	return mask
}

// dotWithSize is dot, and also sums the absolute values of its terms.
func dotWithSize(l layout) {
	function("dotWithSize"+l.name+"AVX2", "func("+l.parameters()+", nextIndex *uint32, nextValue *float32) (dot, size float64)")
	c := l.open()
	next := []reg.Register{word("nextValue")}
	if l.index {
		next = append(next, word("nextIndex"))
	}
	mask, dots, sizes := maskWithoutSign(), zeroVectors(4), zeroVectors(4)
	four := func(k int) {
		term, _ := c.gather(4 * k)
		x := YMM()
		VCVTPS2PD(c.entry(c.values, 4*k), x)
		VMULPD(x, term, term)
		VADDPD(term, dots[k], dots[k])
		VANDPD(mask, term, term)
		VADDPD(term, sizes[k], sizes[k])
	}
	loop("wide", c.i, c.n, 4*len(dots), func() {
		for _, base := range next {
			PREFETCHT0(c.entry(base, 0))
		}
		for k := range dots {
			four(k)
		}
	})
	loop("four", c.i, c.n, 4, func() { four(0) })
	dot, size := total(dots), total(sizes)
	loop("one", c.i, c.n, 1, func() {
		term := XMM()
		VMOVSS(c.entry(c.values, 0), term)
		VCVTSS2SD(term, term, term)
		VMULSD(c.weight(0), term, term)
		VADDSD(term, dot, dot)
		VANDPD(mask.AsX(), term, term)
		VADDSD(term, size, size)
	})
	VZEROUPPER()
	Store(dot, ReturnIndex(0))
	Store(size, ReturnIndex(1))
	RET()
}

func addScaled() {
	function("addScaledAVX2", "func(dst, x *float64, n int, a float64)")
	dst, x, n, i := word("dst"), word("x"), word("n"), zeroWord()
	a := YMM()
	VBROADCASTSD(Load(Param("a"), XMM()), a)
	at := func(base reg.Register, k int) Mem { return Mem{Base: base, Index: i, Scale: 8, Disp: 8 * k} }
	four := func(k int) {
		sum := YMM()
		VMOVUPD(at(dst, 4*k), sum)
		VFMADD231PD(at(x, 4*k), a, sum)
		VMOVUPD(sum, at(dst, 4*k))
	}
	const vectorsPerTurn = 4
	loop("wide", i, n, 4*vectorsPerTurn, func() {
		for k := range vectorsPerTurn {
			four(k)
		}
	})
	loop("four", i, n, 4, func() { four(0) })
	loop("one", i, n, 1, func() {
		sum := XMM()
		VMOVSD(at(dst, 0), sum)
		VFMADD231SD(at(x, 0), a.AsX(), sum)
		VMOVSD(sum, at(dst, 0))
	})
	leave()
}
