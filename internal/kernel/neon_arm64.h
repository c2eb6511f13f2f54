// Vector instructions that Go's assembler lacks, encoded as in the Arm Architecture
// Reference Manual. Their arguments are the numbers of V registers, with the destination last.

// FCVTL Vd.2D, Vn.2S: the lower two float32s of Vn, as float64s.
#define WIDEN_LOW(n, d) WORD $(0x0E617800 | (n)<<5 | (d))

// FCVTL2 Vd.2D, Vn.4S: the upper two.
#define WIDEN_HIGH(n, d) WORD $(0x4E617800 | (n)<<5 | (d))

// FADD Vd.2D, Vn.2D, Vm.2D
#define ADD_PAIRS(m, n, d) WORD $(0x4E60D400 | (m)<<16 | (n)<<5 | (d))

// FMUL Vd.2D, Vn.2D, Vm.2D
#define MULTIPLY_PAIRS(m, n, d) WORD $(0x6E60DC00 | (m)<<16 | (n)<<5 | (d))

// FABS Vd.2D, Vn.2D
#define ABSOLUTE_PAIR(n, d) WORD $(0x4EE0F800 | (n)<<5 | (d))

// FADDP Dd, Vn.2D: the sum of Vn's two float64s.
#define SUM_PAIR(n, d) WORD $(0x7E70D800 | (n)<<5 | (d))
