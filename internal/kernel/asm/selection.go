package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These are as in the kernel's selection.go.
const placeMask, largestKey = 1<<10 - 1, 1e300

func selections() {
	function("largestSumAVX2", "func(a, b *float64, n int, sign float64) float64")
	a, b, sign := word("a"), word("b"), inEveryLane("sign")
	largestTagged(func(at func(reg.Register) Mem) reg.VecVirtual {
		key := load(at(a))
		VADDPD(at(b), key, key)
		VMULPD(sign, key, key)
		VMAXPD(number(-largestKey), key, key)
		return key
	})

	function("largestGainAVX2", "func(a, b, diagonal, values *float64, n int, top, own, least float64) float64")
	a, b = word("a"), word("b")
	diagonal, values, top, own, least := word("diagonal"), word("values"), inEveryLane("top"), inEveryLane("own"), inEveryLane("least")
	largestTagged(func(at func(reg.Register) Mem) reg.VecVirtual {
		key, curvature, value := YMM(), YMM(), load(at(values))
		VSUBPD(at(a), top, key)
		VSUBPD(at(b), key, key)
		VMAXPD(number(0), key, key)
		VMULPD(key, key, key)
		VADDPD(at(diagonal), own, curvature)
		VFNMADD231PD(number(2), value, curvature)
		VMAXPD(least, curvature, curvature)
		VDIVPD(curvature, key, key)
		return key
	})
}

func inEveryLane(name string) reg.VecVirtual {
	v := YMM()
	VBROADCASTSD(Load(Param(name), XMM()), v)
	return v
}

var lanes Mem

// largestTagged ends a function that returns the largest of some keys, each with its place in its last bits.
func largestTagged(keysAt func(at func(reg.Register) Mem) reg.VecVirtual) {
	if lanes == (Mem{}) {
		lanes = GLOBL("lanes", RODATA|NOPTR)
		for lane := range 4 {
			DATA(8*lane, U64(lane))
		}
	}
	n, i, best, places := word("n"), zeroWord(), load(number(-2*largestKey)), load(lanes)
	loop("four", i, n, 4, func() {
		key := keysAt(func(base reg.Register) Mem { return Mem{Base: base, Index: i, Scale: 8} })
		VMINPD(number(largestKey), key, key)
		VPAND(bits(^uint64(placeMask)), key, key)
		VPOR(places, key, key)
		VMAXPD(key, best, best)
		VPADDQ(bits(4), places, places)
	})
	other := XMM()
	VEXTRACTF128(U8(1), best, other)
	VMAXPD(other, best.AsX(), best.AsX())
	VPERMILPD(U8(1), best.AsX(), other)
	VMAXSD(other, best.AsX(), other)
	Store(other, ReturnIndex(0))
	leave()
}
