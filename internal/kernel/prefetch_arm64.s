//go:build !purego

#include "textflag.h"

// func prefetch(p *byte, n int)
TEXT ·prefetch(SB), NOSPLIT, $0-16
	MOVD p+0(FP), R0
	MOVD n+8(FP), R1
	ADD  R0, R1    // the end
	AND  $~63, R0  // the start of p's cache line

lines:
	PRFM (R0), PLDL1KEEP
	ADD  $64, R0
	CMP  R1, R0
	BLO  lines
	RET

// func prefetchIndexed(index []uint32, table unsafe.Pointer, elementSize uintptr)
TEXT ·prefetchIndexed(SB), NOSPLIT, $0-40
	MOVD index_base+0(FP), R0
	MOVD index_len+8(FP), R1
	MOVD table+24(FP), R2
	MOVD elementSize+32(FP), R3

elements:
	CBZ     R1, done
	SUB     $1, R1
	MOVWU.P 4(R0), R4
	MADD    R3, R2, R4, R4 // table + index·elementSize
	PRFM    (R4), PLDL1KEEP
	B       elements

done:
	RET
