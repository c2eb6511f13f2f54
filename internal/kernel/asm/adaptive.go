package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These routines are for weights of four float32s: iterate, lag, squares and count.

const adaptiveRow = "index *uint32, value *float32, n int, w *float32"

// quad addresses the weight of the entry k places past the cursor.
func (c cursor) quad(k int) Mem {
	at := c.weight(k)
	ADDQ(at.Index, at.Index)
	return at
}

func broadcast(name string) reg.VecVirtual {
	v := XMM()
	VBROADCASTSS(Load(Param(name), XMM()), v)
	return v
}

func adaptive() {
	function("prefetchAdaptiveAMD64", "func(index *uint32, n int, w *float32)")
	c := layouts[2].open()
	loop("one", c.i, c.n, 1, func() { PREFETCHT0(c.quad(0)) })
	RET()

	function("prefetchWordsAMD64", "func(index *uint32, n int, w *uint32)")
	c = layouts[2].open()
	loop("one", c.i, c.n, 1, func() {
		at := c.weight(0)
		at.Scale = 4
		PREFETCHT0(at)
	})
	RET()

	sumAdaptive()
	adapt()
	advance()
}

func sumAdaptive() {
	function("sumAdaptiveAVX2", "func("+adaptiveRow+", sum *float32)")
	c, sums := layouts[1].open(), zeroVectors(4)
	add := func(k int) {
		z := XMM()
		VBROADCASTSS(c.entry(c.values, k), z)
		VFMADD231PS(c.quad(k), z, sums[k].AsX())
	}
	loop("four", c.i, c.n, len(sums), func() {
		for k := range sums {
			add(k)
		}
	})
	loop("one", c.i, c.n, 1, func() { add(0) })
	for _, sum := range sums[1:] {
		VADDPS(sum, sums[0], sums[0])
	}
	VMOVUPS(sums[0].AsX(), Mem{Base: word("sum")})
	leave()
}

func adapt() {
	function("adaptAVX2", "func("+adaptiveRow+", rate *float32, square, floor float32) float32")
	c, rates, square, floor, reach := layouts[1].open(), word("rate"), broadcast("square"), broadcast("floor"), XMM()
	VXORPS(reach, reach, reach)
	loop("four", c.i, c.n, 4, func() {
		var at [4]Mem
		z, squares, x := XMM(), XMM(), XMM()
		for k := range at {
			if at[k] = c.quad(k).Offset(8); k == 0 {
				VMOVSS(at[k], squares)
			} else {
				VINSERTPS(U8(k<<4), at[k], squares, squares)
			}
		}
		VMOVUPS(c.entry(c.values, 0), z)
		VMULPS(z, square, x)
		VFMADD231PS(z, x, squares)
		for k := range at {
			VEXTRACTPS(U8(k), squares, at[k])
		}
		VADDPS(floor, squares, x)
		VSQRTPS(x, x)
		VDIVPS(x, z, x)
		VMOVUPS(x, c.entry(rates, 0))
		VFMADD231PS(z, x, reach)
	})
	VHADDPS(reach, reach, reach)
	VHADDPS(reach, reach, reach)
	Store(reach, ReturnIndex(0))
	RET()
}

func transpose(v [4]reg.VecVirtual) {
	t := [4]reg.VecVirtual{XMM(), XMM(), XMM(), XMM()}
	for k := range 2 {
		VUNPCKLPS(v[2*k+1], v[2*k], t[k])
		VUNPCKHPS(v[2*k+1], v[2*k], t[2+k])
	}
	for k := range 2 {
		VUNPCKLPD(t[2*k+1], t[2*k], v[2*k])
		VUNPCKHPD(t[2*k+1], t[2*k], v[2*k+1])
	}
}

func advance() {
	function("advanceAVX2", "func("+adaptiveRow+", multiple, lead, one float32)")
	c, multiple, lead, one := layouts[1].open(), broadcast("multiple"), broadcast("lead"), broadcast("one")
	loop("four", c.i, c.n, 4, func() {
		var at [4]Mem
		var v [4]reg.VecVirtual
		for k := range at {
			at[k], v[k] = c.quad(k), XMM()
			VMOVUPS(at[k], v[k])
		}
		transpose(v)
		iterate, lag, count, x := v[0], v[1], v[3], XMM()
		VMULPS(c.entry(c.values, 0), multiple, x)
		VADDPS(x, iterate, iterate)
		VSUBPS(x, lag, lag)
		VMULPS(count, lag, lag)
		VADDPS(lead, count, x)
		VDIVPS(x, lag, lag)
		VADDPS(one, count, count)
		transpose(v)
		for k := range at {
			VMOVUPS(v[k], at[k])
		}
	})
	RET()
}
