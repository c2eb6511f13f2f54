package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A layout says which of its two arrays a row stores.
type layout struct {
	name           string
	index, value   bool
	squared        bool // the routine uses the squares of the values
	absolute       bool // or their absolute values
	vectorsPerTurn int  // how far the main loop is unrolled
}

var layouts = []layout{
	{name: "Dense", value: true, vectorsPerTurn: 8},
	{name: "Sparse", index: true, value: true, vectorsPerTurn: 4},
	{name: "Ones", index: true, vectorsPerTurn: 2},
}

// A cursor walks a row's entries and the weights that they select.
type cursor struct {
	layout
	indices, values, n, w, i reg.Register
	withoutSign              reg.VecVirtual // a mask, if the layout is absolute
}

// parameters is the part of a signature that describes a row and the weights.
func (l layout) parameters() string {
	s := ""
	if l.index {
		s += "index *uint32, "
	}
	if l.value {
		s += "value *float32, "
	}
	return s + "n int, w *float64"
}

func (l layout) open() cursor {
	c := cursor{layout: l, n: word("n"), w: word("w"), i: zeroWord()}
	if l.index {
		c.indices = word("index")
	}
	if l.value {
		c.values = word("value")
	}
	if l.absolute {
		c.withoutSign = maskWithoutSign()
	}
	return c
}

// entry addresses the four-byte element k places past the cursor.
func (c cursor) entry(base reg.Register, k int) Mem {
	return Mem{Base: base, Index: c.i, Scale: 4, Disp: 4 * k}
}

// weight addresses the weight of the entry k places past the cursor.
func (c cursor) weight(k int) Mem {
	if !c.index {
		return Mem{Base: c.w, Index: c.i, Scale: 8, Disp: 8 * k}
	}
	j := GP64()
	MOVL(c.entry(c.indices, k), j.As32())
	return Mem{Base: c.w, Index: j, Scale: 8}
}

// gather loads the weights of four entries and returns the means to store
// them back. Plain loads beat the gather instruction on AMD, and on Intel
// under current microcode.
func (c cursor) gather(k int) (v reg.VecVirtual, scatter func()) {
	v = YMM()
	if !c.index {
		VMOVUPD(c.weight(k), v)
		return v, func() { VMOVUPD(v, c.weight(k)) }
	}
	at := [4]Mem{c.weight(k), c.weight(k + 1), c.weight(k + 2), c.weight(k + 3)}
	low, high := v.AsX(), XMM()
	VMOVSD(at[0], low)
	VMOVHPD(at[1], low, low)
	VMOVSD(at[2], high)
	VMOVHPD(at[3], high, high)
	VINSERTF128(U8(1), high, v, v)
	return v, func() {
		VMOVSD(low, at[0])
		VMOVHPD(low, at[1])
		VEXTRACTF128(U8(1), v, high)
		VMOVSD(high, at[2])
		VMOVHPD(high, at[3])
	}
}

// addFour adds factor times four of the row's values to sum.
func (c cursor) addFour(k int, factor, sum reg.Register) {
	if !c.value {
		VADDPD(factor, sum, sum)
		return
	}
	x := YMM()
	VCVTPS2PD(c.entry(c.values, k), x)
	if c.squared {
		VMULPD(x, x, x)
	}
	if c.absolute {
		VANDPD(c.withoutSign, x, x)
	}
	VFMADD231PD(x, factor, sum)
}

// addOne adds factor times the value under the cursor to sum.
func (c cursor) addOne(factor, sum reg.Register) {
	if !c.value {
		VADDSD(factor, sum, sum)
		return
	}
	x := XMM()
	VMOVSS(c.entry(c.values, 0), x)
	VCVTSS2SD(x, x, x)
	if c.squared {
		VMULSD(x, x, x)
	}
	if c.absolute {
		VANDPD(c.withoutSign.AsX(), x, x)
	}
	VFMADD231SD(x, factor, sum)
}

func dot(l layout) {
	function("dot"+l.name+"AVX2", "func("+l.parameters()+", nextIndex *uint32, nextValue *float32) float64")
	c := l.open()
	var next []reg.Register
	if l.index {
		next = append(next, word("nextIndex"))
	}
	if l.value {
		next = append(next, word("nextValue"))
	}
	sum := c.dot(next)
	VZEROUPPER()
	Store(sum, ReturnIndex(0))
	RET()
}

// dot multiplies the row by the weights, and fetches as much from each of next.
func (c cursor) dot(next []reg.Register) reg.Register {
	sums := zeroVectors(c.vectorsPerTurn)
	four := func(k int) {
		w, _ := c.gather(4 * k)
		c.addFour(4*k, w, sums[k])
	}
	loop("wide", c.i, c.n, 4*len(sums), func() {
		for k := range sums {
			if 16*k%cacheLine == 0 {
				for _, base := range next {
					PREFETCHT0(c.entry(base, 4*k))
				}
			}
			four(k)
		}
	})
	loop("four", c.i, c.n, 4, func() { four(0) })
	sum := total(sums)
	loop("one", c.i, c.n, 1, func() {
		w := XMM()
		VMOVSD(c.weight(0), w)
		c.addOne(w, sum)
	})
	return sum
}

func axpy(l layout) {
	function("axpy"+l.name+"AVX2", "func("+l.parameters()+", a float64)")
	c := l.open()
	c.axpy(Load(Param("a"), XMM()))
	leave()
}

// axpy adds factor times the row to the weights.
func (c cursor) axpy(factor Op) {
	a := YMM()
	VBROADCASTSD(factor, a)
	one := func(k int) {
		w, at := XMM(), c.weight(k)
		VMOVSD(at, w)
		c.addOne(a.AsX(), w)
		VMOVSD(w, at)
	}
	four := func(k int) {
		if !c.value { // nothing to multiply, so vectors would only add shuffles
			for j := range 4 {
				one(4*k + j)
			}
			return
		}
		w, scatter := c.gather(4 * k)
		c.addFour(4*k, a, w)
		scatter()
	}
	loop("wide", c.i, c.n, 4*c.vectorsPerTurn, func() {
		for k := range c.vectorsPerTurn {
			four(k)
		}
	})
	loop("four", c.i, c.n, 4, func() { four(0) })
	loop("one", c.i, c.n, 1, func() { one(0) })
}

func squaredNorm() {
	function("squaredNormAVX2", "func(value *float32, n int) float64")
	c := cursor{values: word("value"), n: word("n"), i: zeroWord()}
	sums := zeroVectors(4)
	loop("wide", c.i, c.n, 4*len(sums), func() {
		for k, sum := range sums {
			x := YMM()
			VCVTPS2PD(c.entry(c.values, 4*k), x)
			VFMADD231PD(x, x, sum)
		}
	})
	sum := total(sums)
	loop("one", c.i, c.n, 1, func() {
		x := XMM()
		VMOVSS(c.entry(c.values, 0), x)
		VCVTSS2SD(x, x, x)
		VFMADD231SD(x, x, sum)
	})
	VZEROUPPER()
	Store(sum, ReturnIndex(0))
	RET()
}

func prefetch() {
	function("prefetchBytes", "func(p *byte, n int)")
	p, end := word("p"), word("n")
	ADDQ(p, end)
	ANDQ(I8(-cacheLine), p)
	Label("line")
	PREFETCHT0(Mem{Base: p})
	ADDQ(U8(cacheLine), p)
	CMPQ(p, end)
	JB(LabelRef("line"))
	RET()
}

func prefetchWeights() {
	function("prefetchWeightsAMD64", "func(index *uint32, n int, w *float64)")
	c := layouts[2].open()
	loop("four", c.i, c.n, 4, func() {
		for k := range 4 {
			PREFETCHT0(c.weight(k))
		}
	})
	loop("one", c.i, c.n, 1, func() { PREFETCHT0(c.weight(0)) })
	RET()
}
