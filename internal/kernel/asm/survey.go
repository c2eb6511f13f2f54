package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// survey emits the counts of a kernel.Census, for whole vectors of values.
func survey(p precision) {
	function("survey"+p.name+"AVX2", fmt.Sprintf("func(x *%s, n int) (zeros, huge, tiny, rounded int)", p.goType))
	const equal, less, unequal, notAtMost = 0, 1, 4, 6
	compare, subtract, constant, allButSign := VCMPPD, VPSUBQ, number, bits(1<<63-1)
	if p.bytes == 4 {
		compare, subtract, allButSign = VCMPPS, VPSUBD, bits((1<<31-1)*(1<<32+1))
		constant = func(x float64) Mem { return bits(uint64(math.Float32bits(float32(x))) * (1<<32 + 1)) }
	}
	x, n, i, counts := word("x"), word("n"), zeroWord(), zeroVectors(4)
	count := func(result int, predicate U8, size, with Op) {
		holds := YMM()
		compare(predicate, with, size, holds)
		subtract(holds, counts[result], counts[result])
	}
	loop("vector", i, n, 32/p.bytes, func() {
		size := load(Mem{Base: x, Index: i, Scale: uint8(p.bytes)})
		VANDPD(allButSign, size, size)
		count(0, equal, size, bits(0))
		count(1, notAtMost, size, constant(math.MaxFloat32))
		count(2, less, size, constant(0x1p-126)) // zeros included
		if p.bytes == 8 {
			narrow := YMM()
			VCVTPD2PSY(size, narrow.AsX())
			VCVTPS2PD(narrow.AsX(), narrow)
			count(3, unequal, size, narrow)
		}
	})
	for result, lanes := range counts { // each count is below 2³²
		other, sum := XMM(), GP64()
		VEXTRACTI128(U8(1), lanes, other)
		VPADDD(lanes.AsX(), other, other)
		VPHADDD(other, other, other)
		VPHADDD(other, other, other)
		VMOVD(other, sum.As32())
		Store(sum, ReturnIndex(result))
	}
	leave()
}
