//go:build !purego

#include "textflag.h"

// A tile holds four rows of c in registers, and adds to them the outer product of a
// column of a and a row of b, depth times. Steps are in bytes, and depth is at least 1.
//
//	R0-R3  the rows of c              V0-V3    a column of a, each entry in both lanes
//	R4-R7  the column of a, by row    V4-V7    a row of b
//	R11    the row of b               V16-V31  the tile

// FIND_ROWS steps from the first rows of c and a to the other three.
#define FIND_ROWS \
	ADD R8, R0, R1; \
	ADD R8, R1, R2; \
	ADD R8, R2, R3; \
	ADD R9, R4, R5; \
	ADD R9, R5, R6; \
	ADD R9, R6, R7

// NEXT_COLUMN reads a column of a, and moves on to the next.
#define NEXT_COLUMN \
	VLD1R.P (R4)(R10), [V0.D2]; \
	VLD1R.P (R5)(R10), [V1.D2]; \
	VLD1R.P (R6)(R10), [V2.D2]; \
	VLD1R.P (R7)(R10), [V3.D2]

// ADD_TO_ROW adds an entry of a times eight of b to a row of the tile.
#define ADD_TO_ROW(entry, c0, c1, c2, c3) \
	VFMLA entry.D2, V4.D2, c0.D2; \
	VFMLA entry.D2, V5.D2, c1.D2; \
	VFMLA entry.D2, V6.D2, c2.D2; \
	VFMLA entry.D2, V7.D2, c3.D2

// func tile4x8NEON(c *float64, cRow int, a *float64, aRow, aColumn int, b *float64, bRow, depth int)
TEXT ·tile4x8NEON(SB), NOSPLIT, $0-64
	MOVD c+0(FP), R0
	MOVD cRow+8(FP), R8
	MOVD a+16(FP), R4
	MOVD aRow+24(FP), R9
	MOVD aColumn+32(FP), R10
	MOVD b+40(FP), R11
	MOVD bRow+48(FP), R12
	MOVD depth+56(FP), R13
	FIND_ROWS
	VLD1 (R0), [V16.D2, V17.D2, V18.D2, V19.D2]
	VLD1 (R1), [V20.D2, V21.D2, V22.D2, V23.D2]
	VLD1 (R2), [V24.D2, V25.D2, V26.D2, V27.D2]
	VLD1 (R3), [V28.D2, V29.D2, V30.D2, V31.D2]

products:
	NEXT_COLUMN
	VLD1.P (R11)(R12), [V4.D2, V5.D2, V6.D2, V7.D2]
	ADD_TO_ROW(V0, V16, V17, V18, V19)
	ADD_TO_ROW(V1, V20, V21, V22, V23)
	ADD_TO_ROW(V2, V24, V25, V26, V27)
	ADD_TO_ROW(V3, V28, V29, V30, V31)
	SUB    $1, R13
	CBNZ   R13, products

	VST1 [V16.D2, V17.D2, V18.D2, V19.D2], (R0)
	VST1 [V20.D2, V21.D2, V22.D2, V23.D2], (R1)
	VST1 [V24.D2, V25.D2, V26.D2, V27.D2], (R2)
	VST1 [V28.D2, V29.D2, V30.D2, V31.D2], (R3)
	RET

// func tile4x2NEON(c *float64, cRow int, a *float64, aRow, aColumn int, b *float64, bRow, depth int)
TEXT ·tile4x2NEON(SB), NOSPLIT, $0-64
	MOVD c+0(FP), R0
	MOVD cRow+8(FP), R8
	MOVD a+16(FP), R4
	MOVD aRow+24(FP), R9
	MOVD aColumn+32(FP), R10
	MOVD b+40(FP), R11
	MOVD bRow+48(FP), R12
	MOVD depth+56(FP), R13
	FIND_ROWS
	VLD1 (R0), [V16.D2]
	VLD1 (R1), [V17.D2]
	VLD1 (R2), [V18.D2]
	VLD1 (R3), [V19.D2]

products:
	NEXT_COLUMN
	VLD1.P (R11)(R12), [V4.D2]
	VFMLA  V0.D2, V4.D2, V16.D2
	VFMLA  V1.D2, V4.D2, V17.D2
	VFMLA  V2.D2, V4.D2, V18.D2
	VFMLA  V3.D2, V4.D2, V19.D2
	SUB    $1, R13
	CBNZ   R13, products

	VST1 [V16.D2], (R0)
	VST1 [V17.D2], (R1)
	VST1 [V18.D2], (R2)
	VST1 [V19.D2], (R3)
	RET

// func tile4x1NEON(c *float64, cRow int, a *float64, aRow, aColumn int, b *float64, bRow, depth int)
TEXT ·tile4x1NEON(SB), NOSPLIT, $0-64
	MOVD c+0(FP), R0
	MOVD cRow+8(FP), R8
	MOVD a+16(FP), R4
	MOVD aRow+24(FP), R9
	MOVD aColumn+32(FP), R10
	MOVD b+40(FP), R11
	MOVD bRow+48(FP), R12
	MOVD depth+56(FP), R13
	FIND_ROWS
	FMOVD (R0), F16
	FMOVD (R1), F17
	FMOVD (R2), F18
	FMOVD (R3), F19

products:
	NEXT_COLUMN
	FMOVD  (R11), F4
	ADD    R12, R11
	FMADDD F0, F16, F4, F16
	FMADDD F1, F17, F4, F17
	FMADDD F2, F18, F4, F18
	FMADDD F3, F19, F4, F19
	SUB    $1, R13
	CBNZ   R13, products

	FMOVD F16, (R0)
	FMOVD F17, (R1)
	FMOVD F18, (R2)
	FMOVD F19, (R3)
	RET
