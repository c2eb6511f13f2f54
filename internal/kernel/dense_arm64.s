//go:build !purego

#include "textflag.h"
#include "neon_arm64.h"

// Each routine takes eight entries at a time, and then the rest one by one, so it
// touches nothing past the end of an array.
//
//	R0       the row's next value       V0-V3    values, as float64s
//	R1       the entries that remain    V4-V7    weights
//	R2       the next weight            V16-V23  sums
//	R3       the row to prefetch        V31      the factor a, in both lanes

// EIGHT_VALUES reads the next eight float32s into V0-V3.
#define EIGHT_VALUES \
	VLD1.P 32(R0), [V2.S4, V3.S4]; \
	WIDEN_LOW(2, 0);               \
	WIDEN_HIGH(2, 1);              \
	WIDEN_LOW(3, 2);               \
	WIDEN_HIGH(3, 3)

// ONE_VALUE reads the next float32 into F0.
#define ONE_VALUE \
	FMOVS.P 4(R0), F0; \
	FCVTSD  F0, F0

// TAKE_EIGHT counts off eight entries, or goes to the label if there are fewer.
#define TAKE_EIGHT(otherwise) \
	CMP $8, R1;    \
	BLT otherwise; \
	SUB $8, R1

// TAKE_ONE counts off an entry, or goes to the label if there is none.
#define TAKE_ONE(otherwise) \
	CBZ R1, otherwise; \
	SUB $1, R1

// FETCH_AHEAD asks for eight more values of the next row. A prefetch never faults.
#define FETCH_AHEAD \
	PRFM (R3), PLDL1KEEP; \
	ADD  $32, R3

#define CLEAR(a, b, c, d) \
	VMOVI $0, a.B16; \
	VMOVI $0, b.B16; \
	VMOVI $0, c.B16; \
	VMOVI $0, d.B16

// TOTAL leaves the sum of all the lanes of four registers in the first.
#define TOTAL(a, b, c, d) \
	ADD_PAIRS(b, a, a); \
	ADD_PAIRS(d, c, c); \
	ADD_PAIRS(c, a, a); \
	SUM_PAIR(a, a)

// MAKE_ABSOLUTE drops the signs of V0-V3.
#define MAKE_ABSOLUTE \
	ABSOLUTE_PAIR(0, 0); \
	ABSOLUTE_PAIR(1, 1); \
	ABSOLUTE_PAIR(2, 2); \
	ABSOLUTE_PAIR(3, 3)

// STEP_EIGHT adds a times V0-V3 to the next eight weights.
#define STEP_EIGHT \
	VLD1   (R2), [V4.D2, V5.D2, V6.D2, V7.D2]; \
	VFMLA  V31.D2, V0.D2, V4.D2;               \
	VFMLA  V31.D2, V1.D2, V5.D2;               \
	VFMLA  V31.D2, V2.D2, V6.D2;               \
	VFMLA  V31.D2, V3.D2, V7.D2;               \
	VST1.P [V4.D2, V5.D2, V6.D2, V7.D2], 64(R2)

// STEP_ONE adds a times F0 to the next weight.
#define STEP_ONE \
	FMOVD   (R2), F4;        \
	FMADDD  F31, F4, F0, F4; \
	FMOVD.P F4, 8(R2)

// func dotNEON(value *float32, n int, w *float64, next *float32) float64
TEXT ·dotNEON(SB), NOSPLIT, $0-40
	MOVD value+0(FP), R0
	MOVD n+8(FP), R1
	MOVD w+16(FP), R2
	MOVD next+24(FP), R3
	CLEAR(V16, V17, V18, V19)

eights:
	TAKE_EIGHT(total)
	FETCH_AHEAD
	EIGHT_VALUES
	VLD1.P 64(R2), [V4.D2, V5.D2, V6.D2, V7.D2]
	VFMLA  V4.D2, V0.D2, V16.D2
	VFMLA  V5.D2, V1.D2, V17.D2
	VFMLA  V6.D2, V2.D2, V18.D2
	VFMLA  V7.D2, V3.D2, V19.D2
	B      eights

total:
	TOTAL(16, 17, 18, 19)

rest:
	TAKE_ONE(done)
	ONE_VALUE
	FMOVD.P 8(R2), F4
	FMADDD  F4, F16, F0, F16
	B       rest

done:
	FMOVD F16, ret+32(FP)
	RET

// func dotWithSizeNEON(value *float32, n int, w *float64, next *float32) (dot, size float64)
TEXT ·dotWithSizeNEON(SB), NOSPLIT, $0-48
	MOVD value+0(FP), R0
	MOVD n+8(FP), R1
	MOVD w+16(FP), R2
	MOVD next+24(FP), R3
	CLEAR(V16, V17, V18, V19)
	CLEAR(V20, V21, V22, V23)

eights:
	TAKE_EIGHT(total)
	FETCH_AHEAD
	EIGHT_VALUES
	VLD1.P 64(R2), [V4.D2, V5.D2, V6.D2, V7.D2]
	MULTIPLY_PAIRS(4, 0, 0)
	MULTIPLY_PAIRS(5, 1, 1)
	MULTIPLY_PAIRS(6, 2, 2)
	MULTIPLY_PAIRS(7, 3, 3)
	ADD_PAIRS(0, 16, 16)
	ADD_PAIRS(1, 17, 17)
	ADD_PAIRS(2, 18, 18)
	ADD_PAIRS(3, 19, 19)
	MAKE_ABSOLUTE
	ADD_PAIRS(0, 20, 20)
	ADD_PAIRS(1, 21, 21)
	ADD_PAIRS(2, 22, 22)
	ADD_PAIRS(3, 23, 23)
	B      eights

total:
	TOTAL(16, 17, 18, 19)
	TOTAL(20, 21, 22, 23)

rest:
	TAKE_ONE(done)
	ONE_VALUE
	FMOVD.P 8(R2), F4
	FMULD   F4, F0
	FADDD   F0, F16
	FABSD   F0, F0
	FADDD   F0, F20
	B       rest

done:
	FMOVD F16, dot+32(FP)
	FMOVD F20, size+40(FP)
	RET

// func squaredNormNEON(value *float32, n int) float64
TEXT ·squaredNormNEON(SB), NOSPLIT, $0-24
	MOVD value+0(FP), R0
	MOVD n+8(FP), R1
	CLEAR(V16, V17, V18, V19)

eights:
	TAKE_EIGHT(total)
	EIGHT_VALUES
	VFMLA V0.D2, V0.D2, V16.D2
	VFMLA V1.D2, V1.D2, V17.D2
	VFMLA V2.D2, V2.D2, V18.D2
	VFMLA V3.D2, V3.D2, V19.D2
	B     eights

total:
	TOTAL(16, 17, 18, 19)

rest:
	TAKE_ONE(done)
	ONE_VALUE
	FMADDD F0, F16, F0, F16
	B      rest

done:
	FMOVD F16, ret+16(FP)
	RET

// func axpyNEON(value *float32, n int, w *float64, a float64)
TEXT ·axpyNEON(SB), NOSPLIT, $0-32
	MOVD  value+0(FP), R0
	MOVD  n+8(FP), R1
	MOVD  w+16(FP), R2
	FMOVD a+24(FP), F31
	VDUP  V31.D[0], V31.D2

eights:
	TAKE_EIGHT(rest)
	EIGHT_VALUES
	STEP_EIGHT
	B eights

rest:
	TAKE_ONE(done)
	ONE_VALUE
	STEP_ONE
	B rest

done:
	RET

// func axpySquaresNEON(value *float32, n int, w *float64, a float64)
TEXT ·axpySquaresNEON(SB), NOSPLIT, $0-32
	MOVD  value+0(FP), R0
	MOVD  n+8(FP), R1
	MOVD  w+16(FP), R2
	FMOVD a+24(FP), F31
	VDUP  V31.D[0], V31.D2

eights:
	TAKE_EIGHT(rest)
	EIGHT_VALUES
	MULTIPLY_PAIRS(0, 0, 0)
	MULTIPLY_PAIRS(1, 1, 1)
	MULTIPLY_PAIRS(2, 2, 2)
	MULTIPLY_PAIRS(3, 3, 3)
	STEP_EIGHT
	B eights

rest:
	TAKE_ONE(done)
	ONE_VALUE
	FMULD F0, F0
	STEP_ONE
	B rest

done:
	RET

// func axpyAbsoluteNEON(value *float32, n int, w *float64, a float64)
TEXT ·axpyAbsoluteNEON(SB), NOSPLIT, $0-32
	MOVD  value+0(FP), R0
	MOVD  n+8(FP), R1
	MOVD  w+16(FP), R2
	FMOVD a+24(FP), F31
	VDUP  V31.D[0], V31.D2

eights:
	TAKE_EIGHT(rest)
	EIGHT_VALUES
	MAKE_ABSOLUTE
	STEP_EIGHT
	B eights

rest:
	TAKE_ONE(done)
	ONE_VALUE
	FABSD F0, F0
	STEP_ONE
	B rest

done:
	RET

// func addScaledNEON(value *float64, n int, w *float64, a float64)
TEXT ·addScaledNEON(SB), NOSPLIT, $0-32
	MOVD  value+0(FP), R0
	MOVD  n+8(FP), R1
	MOVD  w+16(FP), R2
	FMOVD a+24(FP), F31
	VDUP  V31.D[0], V31.D2

eights:
	TAKE_EIGHT(rest)
	VLD1.P 64(R0), [V0.D2, V1.D2, V2.D2, V3.D2]
	STEP_EIGHT
	B eights

rest:
	TAKE_ONE(done)
	FMOVD.P 8(R0), F0
	STEP_ONE
	B rest

done:
	RET

// func widenNEON(value *float32, n int, w *float64, a float64)
TEXT ·widenNEON(SB), NOSPLIT, $0-32
	MOVD  value+0(FP), R0
	MOVD  n+8(FP), R1
	MOVD  w+16(FP), R2
	FMOVD a+24(FP), F31
	VDUP  V31.D[0], V31.D2

eights:
	TAKE_EIGHT(rest)
	EIGHT_VALUES
	MULTIPLY_PAIRS(31, 0, 0)
	MULTIPLY_PAIRS(31, 1, 1)
	MULTIPLY_PAIRS(31, 2, 2)
	MULTIPLY_PAIRS(31, 3, 3)
	VST1.P [V0.D2, V1.D2, V2.D2, V3.D2], 64(R2)
	B eights

rest:
	TAKE_ONE(done)
	ONE_VALUE
	FMULD   F31, F0
	FMOVD.P F0, 8(R2)
	B rest

done:
	RET
