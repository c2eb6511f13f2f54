package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// A precision has the instructions for vectors of float64s, or of float32s.
type precision struct {
	name, goType string
	bytes        int

	move, add, multiplyAdd, broadcast, moveZeroing func(...Op)
	moveMasked                                     func(a, b, c Op)
}

var (
	double = precision{"Double", "float64", 8, VMOVUPD, VADDPD, VFMADD231PD, VBROADCASTSD, func(o ...Op) { VMOVUPD_Z(o[0], o[1], o[2]) }, VMASKMOVPD}
	single = precision{"Single", "float32", 4, VMOVUPS, VADDPS, VFMADD231PS, VBROADCASTSS, func(o ...Op) { VMOVUPS_Z(o[0], o[1], o[2]) }, VMASKMOVPS}
)
