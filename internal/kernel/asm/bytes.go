package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func classifyBytes() {
	function("classifyBytesAVX2", "func(text *[64]byte, space, first, second uint32) (blanks, marks uint64)")
	text, spread := word("text"), map[string]reg.VecVirtual{}
	for _, name := range []string{"space", "first", "second"} {
		spread[name] = YMM()
		VMOVD(Load(Param(name), GP32()), spread[name].AsX())
		VPBROADCASTB(spread[name].AsX(), spread[name])
	}
	var masks [2][2]reg.GPVirtual // by result and half
	for half := range 2 {
		v, x, y := YMM(), YMM(), YMM()
		masks[0][half], masks[1][half] = GP64(), GP64()
		VMOVDQU(Mem{Base: text, Disp: 32 * half}, v)
		VPMINUB(spread["space"], v, x)
		VPCMPEQB(x, v, x)
		VPMOVMSKB(x, masks[0][half].As32())
		VPCMPEQB(spread["first"], v, x)
		VPCMPEQB(spread["second"], v, y)
		VPOR(x, y, x)
		VPMOVMSKB(x, masks[1][half].As32())
	}
	for result, halves := range masks {
		SHLQ(U8(32), halves[1])
		ORQ(halves[1], halves[0])
		Store(halves[0], ReturnIndex(result))
	}
	leave()
}
