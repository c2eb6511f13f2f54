package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// tile512 is tile for AVX-512, whose 32 registers hold eight rows of three
// vectors. Its mask is a bit for each lane.
func tile512(p precision, rows, vectors int) {
	function(fmt.Sprintf("tile%s%dx%dAVX512", p.name, rows, vectors), tileSignature(p))
	a, aRow, aColumn := word("a"), word("aRow"), word("aColumn")
	b, bRow, depth := word("b"), word("bRow"), word("depth")
	mask, aRow3, lower := K(), GP64(), GP64()
	KMOVW(Mem{Base: word("mask")}, mask)
	LEAQ(Mem{Base: aRow, Index: aRow, Scale: 2}, aRow3)
	LEAQ(Mem{Base: a, Index: aRow, Scale: 4}, lower)
	column := append(fourRows(a, aRow, aRow3), fourRows(lower, aRow, aRow3)...)
	sums := make([]reg.VecVirtual, rows*vectors)
	for k := range sums {
		sums[k] = ZMM()
		VPXORQ(sums[k], sums[k], sums[k])
	}

	Label("next")
	across := make([]reg.VecVirtual, vectors)
	for v := range across {
		if across[v] = ZMM(); v < vectors-1 {
			p.move(Mem{Base: b, Disp: 64 * v}, across[v])
		} else {
			p.moveZeroing(Mem{Base: b, Disp: 64 * v}, mask, across[v])
		}
	}
	for r := range rows {
		x := ZMM()
		p.broadcast(column[r], x)
		for v := range across {
			p.multiplyAdd(x, across[v], sums[r*vectors+v])
		}
	}
	ADDQ(aColumn, a)
	ADDQ(aColumn, lower)
	ADDQ(bRow, b)
	DECQ(depth)
	JNZ(LabelRef("next"))

	// Every load comes before any store, since a masked store would stall a load
	// of the next row that overlapped it.
	cRow := word("cRow")
	for _, storing := range []bool{false, true} {
		c := word("c")
		for k, sum := range sums {
			switch at, last := (Mem{Base: c, Disp: 64 * (k % vectors)}), k%vectors == vectors-1; {
			case !last && storing:
				p.move(sum, at)
			case !last:
				p.add(at, sum, sum)
			case storing:
				p.move(sum, mask, at)
				ADDQ(cRow, c)
			default:
				p.add(at, sum, mask, sum)
				ADDQ(cRow, c)
			}
		}
	}
	leave()
}
