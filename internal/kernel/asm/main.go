// Command asm generates the amd64 assembly of package kernel. It is a module
// of its own so that users of descent never download the generator.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const cacheLine = 64

func main() {
	ConstraintExpr("!purego")
	for _, l := range layouts {
		dot(l)
		axpy(l)
		wide(l)
		if l.index {
			batches(l)
		}
		if l.value {
			dotWithSize(l)
			squared, absolute := l, l
			squared.name, squared.squared = l.name+"Squares", true
			absolute.name, absolute.absolute = l.name+"Absolute", true
			axpy(squared)
			axpy(absolute)
		}
	}
	squaredNorm()
	addScaled()
	prefetch()
	prefetchWeights()
	singles()
	adaptive()
	classifyBytes()
	products(double)
	products(single)
	widen()
	denseBatches()
	survey(double)
	survey(single)
	exp()
	expOfNegative()
	selections()
	log()
	scale()
	passField()
	Generate()
}

// function opens a leaf routine that keeps none of its pointers.
func function(name, signature string) {
	TEXT(name, NOSPLIT, signature)
	Pragma("noescape")
}

func word(name string) reg.Register { return Load(Param(name), GP64()) }

// loop runs body while at least step of the n elements past i remain, and
// advances i by step each time.
func loop(label string, i, n reg.Register, step int, body func()) {
	last := GP64()
	LEAQ(Mem{Base: n, Disp: -step}, last)
	CMPQ(i, last)
	JG(LabelRef(label + "Done"))
	Label(label)
	body()
	ADDQ(U32(uint32(step)), i)
	CMPQ(i, last)
	JLE(LabelRef(label))
	Label(label + "Done")
}

func zeroWord() reg.GPVirtual {
	r := GP64()
	XORQ(r, r)
	return r
}

func zeroVectors(n int) []reg.VecVirtual {
	v := make([]reg.VecVirtual, n)
	for k := range v {
		v[k] = YMM()
		VXORPD(v[k], v[k], v[k])
	}
	return v
}

// total adds every lane of the vectors, whose number is a power of two, and
// returns the register whose low lane holds the sum.
func total(v []reg.VecVirtual) reg.Register {
	for n := len(v) / 2; n > 0; n /= 2 {
		for k := range n {
			VADDPD(v[k+n], v[k], v[k])
		}
	}
	sum, high := v[0].AsX(), XMM()
	VEXTRACTF128(U8(1), v[0], high)
	VADDPD(high, sum, sum)
	VUNPCKHPD(sum, sum, high)
	VADDSD(high, sum, sum)
	return sum
}

func leave() {
	VZEROUPPER()
	RET()
}
