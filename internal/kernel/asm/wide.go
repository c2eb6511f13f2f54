package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A piece is 4, 2 or 1 of a feature's weights. Pieces fit a width exactly, since
// a store that overlapped the next feature's would stall that one's load.
type piece struct{ offset, size int }

func piecesOf(width int) (pieces []piece) {
	for offset, size := 0, 4; offset < width; offset += size {
		for offset+size > width {
			size /= 2
		}
		pieces = append(pieces, piece{offset, size})
	}
	return pieces
}

func (p piece) at(base reg.Register) Mem { return Mem{Base: base, Disp: 8 * p.offset} }

func (p piece) of(v reg.VecVirtual) Op {
	if p.size == 4 {
		return v
	}
	return v.AsX()
}

func (p piece) move(from, to Op) {
	if p.size == 1 {
		VMOVSD(from, to)
	} else {
		VMOVUPD(from, to)
	}
}

// addProduct adds term·value to sum; a nil value is 1.
func (p piece) addProduct(term Op, value, sum reg.VecVirtual) {
	switch {
	case value == nil && p.size == 1:
		VADDSD(term, p.of(sum), p.of(sum))
	case value == nil:
		VADDPD(term, p.of(sum), p.of(sum))
	case p.size == 1:
		VFMADD231SD(term, p.of(value), p.of(sum))
	default:
		VFMADD231PD(term, p.of(value), p.of(sum))
	}
}

// A wideCursor walks a row whose features each have several weights.
type wideCursor struct {
	cursor
	stride, z reg.Register
}

// entryAt returns where the weights of the entry k places on are, and its value
// in every lane.
func (c wideCursor) entryAt(k int) (weights reg.Register, value reg.VecVirtual) {
	j := GP64()
	if c.index {
		MOVL(c.entry(c.indices, k), j.As32())
	} else {
		LEAQ(Mem{Base: c.i, Disp: k}, j)
	}
	IMULQ(c.stride, j)
	ADDQ(c.w, j)
	if c.value {
		value = YMM()
		VBROADCASTSS(c.entry(c.values, k), value.AsX())
		VCVTPS2PD(value.AsX(), value)
	}
	return j, value
}

// wide emits the products of a row with a strip of up to 12 columns of weights.
func wide(l layout) {
	eachWidth("dotWide", l, func(c wideCursor, label string, pieces []piece) {
		sums := [2][]reg.VecVirtual{zeroVectors(len(pieces)), zeroVectors(len(pieces))}
		add := func(k int) {
			weights, value := c.entryAt(k)
			for n, p := range pieces {
				p.addProduct(p.at(weights), value, sums[k][n])
			}
		}
		loop(label+"two", c.i, c.n, 2, func() { add(0); add(1) })
		loop(label+"one", c.i, c.n, 1, func() { add(0) })
		for n, p := range pieces {
			VADDPD(sums[1][n], sums[0][n], sums[0][n])
			p.move(p.of(sums[0][n]), p.at(c.z))
		}
	})
	eachWidth("axpyWide", l, func(c wideCursor, label string, pieces []piece) {
		factors := make([]reg.VecVirtual, len(pieces))
		for n, p := range pieces {
			factors[n] = YMM()
			p.move(p.at(c.z), p.of(factors[n]))
		}
		loop(label+"one", c.i, c.n, 1, func() {
			weights, value := c.entryAt(0)
			for n, p := range pieces {
				w := YMM()
				p.move(p.at(weights), p.of(w))
				p.addProduct(p.of(factors[n]), value, w)
				p.move(p.of(w), p.at(weights))
			}
		})
	})
}

// eachWidth emits a routine that has a body for each width. The stride is in bytes.
func eachWidth(name string, l layout, body func(c wideCursor, label string, pieces []piece)) {
	function(name+l.name+"AVX2", "func("+l.parameters()+", stride int, z *float64, width int)")
	c, asked := wideCursor{l.open(), word("stride"), word("z")}, word("width")
	for width := 12; width > 0; width-- {
		label := fmt.Sprint("width", width)
		CMPQ(asked, U8(uint8(width)))
		JNE(LabelRef(label + "Not"))
		body(c, label, piecesOf(width))
		leave()
		Label(label + "Not")
	}
	RET()
}
