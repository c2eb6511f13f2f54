package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// products emits the register tiles of a matrix product. Four rows of three
// vectors use twelve accumulators, which leaves the four registers that the
// operands need.
func products(p precision) {
	for _, rows := range []int{1, 4} {
		for vectors := 1; vectors <= 3; vectors++ {
			tile(p, rows, vectors)
		}
	}
	for _, rows := range []int{1, 8} {
		for vectors := 1; vectors <= 3; vectors++ {
			tile512(p, rows, vectors)
		}
	}
}

func tileSignature(p precision) string {
	return fmt.Sprintf("func(c *%[1]s, cRow int, a *%[1]s, aRow, aColumn int, b *%[1]s, bRow, depth int, mask *[32]byte)", p.goType)
}

func fourRows(first, step, threeSteps reg.Register) []Mem {
	return []Mem{
		{Base: first},
		{Base: first, Index: step, Scale: 1},
		{Base: first, Index: step, Scale: 2},
		{Base: first, Index: threeSteps, Scale: 1},
	}
}

// tile emits C += A·B for a tile of C that is rows high and some vectors
// wide; mask selects the lanes of the last vector that exist. Strides are in
// bytes. The last vector of B is read whole, which the caller must allow.
func tile(p precision, rows, vectors int) {
	function(fmt.Sprintf("tile%s%dx%dAVX2", p.name, rows, vectors), tileSignature(p))
	a, aRow, aColumn := word("a"), word("aRow"), word("aColumn")
	b, bRow, depth := word("b"), word("bRow"), word("depth")
	aRow3 := GP64()
	LEAQ(Mem{Base: aRow, Index: aRow, Scale: 2}, aRow3)
	column := fourRows(a, aRow, aRow3)
	sums := zeroVectors(rows * vectors)

	Label("next")
	across := make([]reg.VecVirtual, vectors)
	for v := range across {
		across[v] = YMM()
		p.move(Mem{Base: b, Disp: 32 * v}, across[v])
	}
	for r := range rows {
		x := YMM()
		p.broadcast(column[r], x)
		for v := range across {
			p.multiplyAdd(x, across[v], sums[r*vectors+v])
		}
	}
	ADDQ(aColumn, a)
	ADDQ(bRow, b)
	DECQ(depth)
	JNZ(LabelRef("next"))

	c, cRow, maskAt := word("c"), word("cRow"), word("mask")
	store := func(masked bool) {
		mask := YMM()
		VMOVDQU(Mem{Base: maskAt}, mask)
		for r := range rows {
			for v := range vectors {
				sum, at := sums[r*vectors+v], Mem{Base: c, Disp: 32 * v}
				if masked && v == vectors-1 {
					old := YMM()
					p.moveMasked(at, mask, old)
					p.add(old, sum, sum)
					p.moveMasked(sum, mask, at)
				} else {
					p.add(at, sum, sum)
					p.move(sum, at)
				}
			}
			ADDQ(cRow, c)
		}
		leave()
	}
	// Masked stores are slow on some processors, so whole tiles avoid them.
	CMPL(Mem{Base: maskAt, Disp: 28}, U8(0))
	JE(LabelRef("ragged"))
	store(false)
	Label("ragged")
	store(true)
}

// widen emits dst = scale·value, from float32 to float64.
func widen() {
	function("widenAVX2", "func(value *float32, n int, w *float64, scale float64)")
	c := layouts[0].open()
	scale := YMM()
	VBROADCASTSD(Load(Param("scale"), XMM()), scale)
	four := func(k int) {
		x := YMM()
		VCVTPS2PD(c.entry(c.values, 4*k), x)
		VMULPD(scale, x, x)
		VMOVUPD(x, c.weight(4*k))
	}
	loop("wide", c.i, c.n, 16, func() {
		for k := range 4 {
			four(k)
		}
	})
	loop("four", c.i, c.n, 4, func() { four(0) })
	loop("one", c.i, c.n, 1, func() {
		x := XMM()
		VMOVSS(c.entry(c.values, 0), x)
		VCVTSS2SD(x, x, x)
		VMULSD(scale.AsX(), x, x)
		VMOVSD(x, c.weight(0))
	})
	leave()
}
