package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The fields of a kernel.Row, by their offsets.
const (
	rowIndex = 8 * iota
	rowValue
	rowLength
	rowSize
)

// batches emits the products of many sparse rows, which for short rows take
// half as long as a call for each.
func batches(l layout) {
	eachRow("dots", l, func(c cursor, next []reg.Register, z Mem) { VMOVSD(c.dot(next), z) })
	eachRow("axpys", l, func(c cursor, _ []reg.Register, z Mem) { c.axpy(z) })
}

// eachRow emits a loop over one row or more, and a number z for each.
func eachRow(name string, l layout, body func(c cursor, next []reg.Register, z Mem)) {
	function(name+l.name+"AVX2", "func(rows *byte, count int, w, z *float64)")
	row, count, z := word("rows"), word("count"), word("z")
	c := cursor{layout: l, w: word("w")}
	field := func(base reg.Register, offset int) reg.Register {
		r := GP64()
		MOVQ(Mem{Base: base, Disp: offset}, r)
		return r
	}
	Label("row")
	following := GP64() // the last row follows itself
	LEAQ(Mem{Base: row, Disp: rowSize}, following)
	CMPQ(count, U8(1))
	CMOVQEQ(row, following)
	length := GP64()
	MOVL(Mem{Base: row, Disp: rowLength}, length.As32())
	c.indices, c.n, c.i = field(row, rowIndex), length, zeroWord()
	next := []reg.Register{field(following, rowIndex)}
	if l.value {
		c.values, next = field(row, rowValue), append(next, field(following, rowValue))
	}
	body(c, next, Mem{Base: z})
	ADDQ(U8(rowSize), row)
	ADDQ(U8(8), z)
	DECQ(count)
	JNZ(LabelRef("row"))
	leave()
}
