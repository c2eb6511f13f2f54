package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The routines here take dense rows that follow each other in memory, four at a time. The four share each load of the
// weights, and one shuffle of their sums. Meanwhile the routines fetch half as many bytes as they read, from each of two later addresses.

func denseBatches() {
	denseProducts("dotsDenseAVX2", false)
	denseProducts("squaredNormsDenseAVX2", true)
	denseAxpys("axpysDenseAVX2", false)
	denseAxpys("axpysDenseSquaresAVX2", true)
}

// A quartet is four rows, and the place in them.
type quartet struct {
	rows                 [4]reg.Register
	n, w, i, later, rest reg.Register
}

func (q quartet) at(row, k int) Mem { return Mem{Base: q.rows[row], Index: q.i, Scale: 4, Disp: 4 * k} }
func (q quartet) weight(k int) Mem  { return Mem{Base: q.w, Index: q.i, Scale: 8, Disp: 8 * k} }

func (q quartet) four(row, k int) reg.VecVirtual {
	x := YMM()
	VCVTPS2PD(q.at(row, k), x)
	return x
}

// across returns the entry of each row that is under the cursor.
func (q quartet) across() reg.VecVirtual {
	x := YMM()
	VMOVSS(q.at(0, 0), x.AsX())
	for row := 1; row < 4; row++ {
		VINSERTPS(U8(row<<4), q.at(row, 0), x.AsX(), x.AsX())
	}
	VCVTPS2PD(x.AsX(), x)
	return x
}

func (q quartet) fetch() {
	for _, stream := range []reg.Register{q.later, q.rest} {
		PREFETCHT1(Mem{Base: stream, Index: q.i, Scale: 8})
		PREFETCHT1(Mem{Base: stream, Index: q.i, Scale: 8, Disp: cacheLine})
	}
}

// byFours emits the loops over all but the last few entries.
func (q quartet) byFours(body func(k int)) {
	const perLine = cacheLine / 4
	loop("line", q.i, q.n, perLine, func() {
		q.fetch()
		for k := 0; k < perLine; k += 4 {
			body(k)
		}
	})
	q.fetch()
	loop("four", q.i, q.n, 4, func() { body(0) })
}

// eachQuartet emits a loop over one quartet or more, and four numbers z for each.
func eachQuartet(name string, body func(q quartet, z Mem)) {
	function(name, "func(x *float32, quartets, n int, w, z *float64, ahead, further int)")
	first, count, z := word("x"), word("quartets"), word("z")
	q := quartet{n: word("n"), w: word("w"), later: word("ahead"), rest: word("further"), rows: [4]reg.Register{first, GP64(), GP64(), GP64()}}
	ADDQ(first, q.later)
	ADDQ(first, q.rest)
	Label("quartet")
	q.i = zeroWord()
	for k := range 3 {
		LEAQ(Mem{Base: q.rows[k], Index: q.n, Scale: 4}, q.rows[k+1])
	}
	body(q, Mem{Base: z})
	LEAQ(Mem{Base: q.rows[3], Index: q.n, Scale: 4}, first)
	LEAQ(Mem{Base: q.later, Index: q.n, Scale: 8}, q.later)
	LEAQ(Mem{Base: q.rest, Index: q.n, Scale: 8}, q.rest)
	ADDQ(U8(32), z)
	DECQ(count)
	JNZ(LabelRef("quartet"))
	leave()
}

// denseProducts emits each row's product with the weights, or with itself.
func denseProducts(name string, withItself bool) {
	eachQuartet(name, func(q quartet, z Mem) {
		sums := zeroVectors(8)
		q.byFours(func(k int) {
			w := YMM()
			if !withItself {
				VMOVUPD(q.weight(k), w)
			}
			for row := range q.rows {
				x := q.four(row, k)
				if withItself {
					w = x
				}
				VFMADD231PD(x, w, sums[row+k%8])
			}
		})
		for row := range q.rows {
			VADDPD(sums[row+4], sums[row], sums[row])
		}
		VHADDPD(sums[1], sums[0], sums[0])
		VHADDPD(sums[3], sums[2], sums[2])
		VPERM2F128(U8(0x21), sums[2], sums[0], sums[1])
		VBLENDPD(U8(0b1100), sums[2], sums[0], sums[0])
		VADDPD(sums[1], sums[0], sums[0])
		loop("one", q.i, q.n, 1, func() {
			x := q.across()
			w := x
			if !withItself {
				w = YMM()
				VBROADCASTSD(q.weight(0), w)
			}
			VFMADD231PD(x, w, sums[0])
		})
		VMOVUPD(sums[0], z)
	})
}

func denseAxpys(name string, squared bool) {
	eachQuartet(name, func(q quartet, z Mem) {
		entries := func(x reg.VecVirtual) reg.VecVirtual {
			if squared {
				VMULPD(x, x, x)
			}
			return x
		}
		factors := zeroVectors(4)
		for row, factor := range factors {
			VBROADCASTSD(z.Offset(8*row), factor)
		}
		q.byFours(func(k int) {
			sum := entries(q.four(0, k))
			VMULPD(factors[0], sum, sum)
			for row := 1; row < 4; row++ {
				VFMADD231PD(entries(q.four(row, k)), factors[row], sum)
			}
			VADDPD(q.weight(k), sum, sum)
			VMOVUPD(sum, q.weight(k))
		})
		loop("one", q.i, q.n, 1, func() {
			terms := entries(q.across())
			VMULPD(z, terms, terms)
			sum := total([]reg.VecVirtual{terms})
			VADDSD(q.weight(0), sum, sum)
			VMOVSD(sum, q.weight(0))
		})
	})
}
