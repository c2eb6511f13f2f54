package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// passField emits kernel.PassField, for whole fours of rows.
func passField() {
	function("passFieldAVX2", "func(index, next *uint32, n int, w, sums, slope, curvature *float64, shift float64)")
	c, next, slope, curvature, shift := layouts[2].open(), word("next"), word("slope"), word("curvature"), YMM()
	VBROADCASTSD(Load(Param("shift"), XMM()), shift)
	sums := cursor{layout: c.layout, indices: next, w: word("sums"), i: c.i}
	loop("four", c.i, c.n, 4, func() {
		const ahead = 512 // entries
		PREFETCHT0(c.entry(next, ahead))
		moved, _ := c.gather(0)
		VADDPD(shift, moved, moved)
		at, now := Mem{Base: slope, Index: c.i, Scale: 8}, YMM()
		VMOVUPD(at, now)
		VFMADD231PD(Mem{Base: curvature, Index: c.i, Scale: 8}, moved, now)
		VMOVUPD(now, at)
		for k := range 4 {
			sum, to := XMM(), sums.weight(k)
			VMOVSD(at.Offset(8*k), sum)
			VADDSD(to, sum, sum)
			VMOVSD(sum, to)
		}
	})
	leave()
}
