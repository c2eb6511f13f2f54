package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The routines here are for sparse rows and float32 weights.

func singles() {
	singleDots()
	singleAxpys()
	narrow()
}

// narrow emits dst = src, from float64 to float32, for whole fours of elements.
func narrow() {
	function("narrowAVX2", "func(dst *float32, src *float64, n int)")
	dst, src, n, i := word("dst"), word("src"), word("n"), zeroWord()
	loop("four", i, n, 4, func() {
		x := XMM()
		VCVTPD2PSY(Mem{Base: src, Index: i, Scale: 8}, x)
		VMOVUPS(x, Mem{Base: dst, Index: i, Scale: 4})
	})
	leave()
}

// openRow returns a cursor at the start of the kernel.Row at an address.
func openRow(row Mem, w reg.Register) cursor {
	indices, values, n := GP64(), GP64(), GP64()
	MOVQ(row.Offset(rowIndex), indices)
	MOVQ(row.Offset(rowValue), values)
	MOVL(row.Offset(rowLength), n.As32())
	return cursor{layout: layout{index: true}, indices: indices, values: values, n: n, w: w, i: zeroWord()}
}

// byLayout emits a body for rows with values and another for rows of ones.
func (c cursor) byLayout(label string, body func(c cursor, label string)) {
	TESTQ(c.values, c.values)
	JZ(LabelRef(label + "Ones"))
	c.value = true
	body(c, label+"Sparse")
	JMP(LabelRef(label + "End"))
	Label(label + "Ones")
	c.value = false
	body(c, label+"Ones")
	Label(label + "End")
}

// singleWeight is weight for float32s.
func (c cursor) singleWeight(k int) Mem {
	at := c.weight(k)
	at.Scale = 4
	return at
}

// fetch asks for every cache line of the row.
func (c cursor) fetch(label string) {
	const perLine = cacheLine / 4
	last := GP64()
	LEAQ(Mem{Base: c.n, Disp: perLine - 1}, last)
	Label(label + "Line")
	PREFETCHT0(c.entry(c.indices, 0))
	if c.value {
		PREFETCHT0(c.entry(c.values, 0))
	}
	ADDQ(U8(perLine), c.i)
	CMPQ(c.i, last)
	JL(LabelRef(label + "Line"))
}

// fetchWeights asks for the row's float32 weights.
func (c cursor) fetchWeights() {
	loop("weightsEight", c.i, c.n, 8, func() {
		for k := range 8 {
			PREFETCHT0(c.singleWeight(k))
		}
	})
	loop("weightsOne", c.i, c.n, 1, func() { PREFETCHT0(c.singleWeight(0)) })
}

// singleDots emits the products of one row or more. It fetches the entries of the row that
// is later bytes on, and the weights of the one that is soon bytes on, unless that is 0.
func singleDots() {
	function("dotsSingleAVX2", "func(rows *byte, count int, w *float32, z *float64, later, soon int)")
	row, count, w, z, later, soon := word("rows"), word("count"), word("w"), word("z"), word("later"), word("soon")
	Label("row")
	openRow(Mem{Base: row, Index: later, Scale: 1}, w).byLayout("fetch", cursor.fetch)
	TESTQ(soon, soon)
	JZ(LabelRef("fetched"))
	openRow(Mem{Base: row, Index: soon, Scale: 1}, w).fetchWeights()
	Label("fetched")
	openRow(Mem{Base: row}, w).byLayout("dot", func(c cursor, label string) {
		sums := zeroVectors(2)
		four := func(k int) {
			weights := XMM()
			VMOVSS(c.singleWeight(4*k), weights)
			for lane := 1; lane < 4; lane++ {
				VINSERTPS(U8(lane<<4), c.singleWeight(4*k+lane), weights, weights)
			}
			if c.value {
				VFMADD231PS(c.entry(c.values, 4*k), weights, sums[k].AsX())
			} else {
				VADDPS(weights, sums[k].AsX(), sums[k].AsX())
			}
		}
		loop(label+"Eight", c.i, c.n, 8, func() {
			four(0)
			four(1)
		})
		sum, other := sums[0].AsX(), sums[1].AsX()
		loop(label+"One", c.i, c.n, 1, func() {
			weight := XMM()
			VMOVSS(c.singleWeight(0), weight)
			if c.value {
				VFMADD231SS(c.entry(c.values, 0), weight, sum)
			} else {
				VADDSS(weight, sum, sum)
			}
		})
		VADDPS(other, sum, sum)
		VMOVHLPS(sum, sum, other)
		VADDPS(other, sum, sum)
		VMOVSHDUP(sum, other)
		VADDSS(other, sum, sum)
		VCVTSS2SD(sum, sum, sum)
		VMOVSD(sum, Mem{Base: z})
	})
	ADDQ(U8(rowSize), row)
	ADDQ(U8(8), z)
	DECQ(count)
	JNZ(LabelRef("row"))
	leave()
}

func singleAxpys() {
	function("axpysSingleAVX2", "func(rows *byte, count int, w *float32, z *float64, least float64)")
	row, count, w, z := word("rows"), word("count"), word("w"), word("z")
	least, mask := Load(Param("least"), XMM()), maskWithoutSign().AsX()
	Label("row")
	factor, size := XMM(), XMM()
	VMOVSD(Mem{Base: z}, factor)
	VANDPD(mask, factor, size)
	VUCOMISD(size, least)
	JHI(LabelRef("axpyEnd"))
	VCVTSD2SS(factor, factor, factor)
	openRow(Mem{Base: row}, w).byLayout("axpy", func(c cursor, label string) {
		one := func(k int) {
			weight, at := XMM(), c.singleWeight(k)
			if c.value {
				VMOVSS(at, weight)
				VFMADD231SS(c.entry(c.values, k), factor, weight)
			} else {
				VADDSS(at, factor, weight)
			}
			VMOVSS(weight, at)
		}
		loop(label+"Eight", c.i, c.n, 8, func() {
			for k := range 8 {
				one(k)
			}
		})
		loop(label+"One", c.i, c.n, 1, func() { one(0) })
	})
	ADDQ(U8(rowSize), row)
	ADDQ(U8(8), z)
	DECQ(count)
	JNZ(LabelRef("row"))
	leave()
}
