#include "textflag.h"

// The kernels of vector.go for AVX2 with fused multiply-add. Go writes the operands in reverse:
// VFMADD231PS a, b, c is c += a b, and VFMADD213PS a, b, c is c = c b + a. If either operand of VMAXPS
// or VMINPS is NaN, the result is the first.

#define LOAD_SUMS(left, right) VMOVUPS (AX), left; VMOVUPS 32(AX), right; ADDQ R8, AX
#define STORE_SUMS(left, right) VMOVUPS left, (DI); VMOVUPS right, 32(DI); ADDQ R8, DI
#define MULTIPLY_ROW(input, left, right) VBROADCASTSS input, Y14; VFMADD231PS Y12, Y14, left; VFMADD231PS Y13, Y14, right

// Y0 to Y11 hold a band's 6 rows of 16 sums, and Y12 and Y13 one row of the panel. AX walks the band's
// first three rows of inputs, and BX the other three. R8 and R9 are the strides in bytes.
TEXT ·multiplyAVX2(SB), NOSPLIT, $0-96
	MOVQ sums_base+0(FP), DI
	MOVQ sumStride+24(FP), R8
	MOVQ inputs_base+32(FP), SI
	MOVQ inputStride+56(FP), R9
	MOVQ rows+88(FP), R10
	SHLQ $2, R8
	SHLQ $2, R9
	LEAQ (R9)(R9*2), R11

band:
	MOVQ DI, AX
	LOAD_SUMS(Y0, Y1)
	LOAD_SUMS(Y2, Y3)
	LOAD_SUMS(Y4, Y5)
	LOAD_SUMS(Y6, Y7)
	LOAD_SUMS(Y8, Y9)
	LOAD_SUMS(Y10, Y11)
	MOVQ SI, AX
	LEAQ (SI)(R11*1), BX
	MOVQ panel_base+64(FP), DX
	MOVQ panel_len+72(FP), CX

input:
	VMOVUPS (DX), Y12
	VMOVUPS 32(DX), Y13
	MULTIPLY_ROW((AX), Y0, Y1)
	MULTIPLY_ROW((AX)(R9*1), Y2, Y3)
	MULTIPLY_ROW((AX)(R9*2), Y4, Y5)
	MULTIPLY_ROW((BX), Y6, Y7)
	MULTIPLY_ROW((BX)(R9*1), Y8, Y9)
	MULTIPLY_ROW((BX)(R9*2), Y10, Y11)
	ADDQ    $4, AX
	ADDQ    $4, BX
	ADDQ    $64, DX
	SUBQ    $16, CX
	JG      input

	STORE_SUMS(Y0, Y1)
	STORE_SUMS(Y2, Y3)
	STORE_SUMS(Y4, Y5)
	STORE_SUMS(Y6, Y7)
	STORE_SUMS(Y8, Y9)
	STORE_SUMS(Y10, Y11)
	LEAQ (SI)(R11*2), SI
	SUBQ $6, R10
	JG   band
	VZEROUPPER
	RET

#define ADD_EIGHT(at) VMOVUPS at(AX)(BX*1), Y0; VADDPS at(DI)(BX*1), Y0, Y0; VMOVUPS Y0, at(DI)(BX*1)

TEXT ·addRowsAVX2(SB), NOSPLIT, $0-88
	MOVQ sums_base+0(FP), DI
	MOVQ step+24(FP), R8
	MOVQ table_base+32(FP), SI
	MOVQ stride+56(FP), R9
	MOVQ chosen_base+64(FP), DX
	MOVQ chosen_len+72(FP), CX
	SHLQ $2, R9

row:
	MOVLQSX (DX), AX
	IMULQ   R9, AX
	ADDQ    SI, AX
	XORL    BX, BX

columns:
	ADD_EIGHT(0)
	ADD_EIGHT(32)
	ADD_EIGHT(64)
	ADD_EIGHT(96)
	ADDQ $128, BX
	CMPQ BX, R9
	JL   columns

	LEAQ (DI)(R8*4), DI
	ADDQ $4, DX
	DECQ CX
	JG   row
	VZEROUPPER
	RET

#define ADD_SQUARES(at, sum) VMOVUPS at(DI)(BX*4), Y2; VFMADD231PS Y2, Y2, sum
#define SCALE_EIGHT(at) VMULPS at(DI)(BX*4), Y0, Y2; VMOVUPS Y2, at(DI)(BX*4)

TEXT ·normaliseAVX2(SB), NOSPLIT, $0-36
	MOVQ  values_base+0(FP), DI
	MOVQ  values_len+8(FP), CX
	MOVQ  stride+24(FP), R8
	MOVSS inverseWidth+32(FP), X8
	MOVSS $(1e-5), X9
	MOVSS $(1.0), X10

row:
	VXORPS Y0, Y0, Y0
	VXORPS Y1, Y1, Y1
	XORL   BX, BX

squares:
	ADD_SQUARES(0, Y0)
	ADD_SQUARES(32, Y1)
	ADD_SQUARES(64, Y0)
	ADD_SQUARES(96, Y1)
	ADDQ $32, BX
	CMPQ BX, R8
	JL   squares

	VADDPS       Y1, Y0, Y0
	VEXTRACTF128 $1, Y0, X1
	VADDPS       X1, X0, X0
	VHADDPS      X0, X0, X0
	VHADDPS      X0, X0, X0
	VSUBSS       X0, X0, X1 // This is NaN if the sum has overflowed, and otherwise 0.
	VFMADD213SS  X9, X8, X0
	VSQRTSS      X0, X0, X0
	VDIVSS       X0, X10, X0
	VADDSS       X1, X0, X0
	VBROADCASTSS X0, Y0
	XORL         BX, BX

scale:
	SCALE_EIGHT(0)
	SCALE_EIGHT(32)
	SCALE_EIGHT(64)
	SCALE_EIGHT(96)
	ADDQ $32, BX
	CMPQ BX, R8
	JL   scale

	LEAQ (DI)(R8*4), DI
	SUBQ R8, CX
	JG   row
	VZEROUPPER
	RET

TEXT ·scaleAndShiftAVX2(SB), NOSPLIT, $0-48
	MOVQ values_base+0(FP), DI
	MOVQ values_len+8(FP), CX
	MOVQ affine_base+24(FP), SI
	MOVQ affine_len+32(FP), R8
	SHRQ $1, R8
	LEAQ (SI)(R8*4), DX

row:
	XORL BX, BX

columns:
	VMOVUPS     (DI)(BX*4), Y0
	VMOVUPS     (SI)(BX*4), Y1
	VFMADD213PS (DX)(BX*4), Y1, Y0
	VMOVUPS     Y0, (DI)(BX*4)
	ADDQ        $8, BX
	CMPQ        BX, R8
	JL          columns

	LEAQ (DI)(R8*4), DI
	SUBQ R8, CX
	JG   row
	VZEROUPPER
	RET

// An activation loads eight values from DI, and leaves their results in Y0. CX counts what is left.
#define STORE_AND_REPEAT VMOVUPS Y0, (DI); ADDQ $32, DI; SUBQ $8, CX; JG next; VZEROUPPER

TEXT ·rectifyAVX2(SB), NOSPLIT, $0-28
	MOVQ         values_base+0(FP), DI
	MOVQ         values_len+8(FP), CX
	VBROADCASTSS slope+24(FP), Y1

next:
	VMULPS (DI), Y1, Y0
	VMAXPS (DI), Y0, Y0
	STORE_AND_REPEAT
	RET

// Y4 to Y15 hold the constants of EXPM1. The scalars are all loaded before any register is widened,
// because mixing SSE with wide registers is slow.
#define EXPM1_CONSTANTS \
	MOVSS $(-87.0), X4; MOVSS $(87.0), X5; \
	MOVSS $(1.44269504089), X6; MOVSS $(0.693359375), X7; MOVSS $(-0.000212194440), X8; \
	MOVSS $(0.000198412698), X9; MOVSS $(0.00138888889), X10; MOVSS $(0.00833333333), X11; \
	MOVSS $(0.0416666667), X12; MOVSS $(0.166666667), X13; MOVSS $(0.5), X14; MOVSS $(1.0), X15; \
	VBROADCASTSS X4, Y4; VBROADCASTSS X5, Y5; VBROADCASTSS X6, Y6; VBROADCASTSS X7, Y7; \
	VBROADCASTSS X8, Y8; VBROADCASTSS X9, Y9; VBROADCASTSS X10, Y10; VBROADCASTSS X11, Y11; \
	VBROADCASTSS X12, Y12; VBROADCASTSS X13, Y13; VBROADCASTSS X14, Y14; VBROADCASTSS X15, Y15

// EXPM1 replaces x in Y0 by exp(x) - 1, which stays accurate near 0. It clamps x, and writes it as
// n ln 2 + r, with ln 2 in two parts. Seven terms of the series give p = exp(r) - 1. Adding n to the
// exponent of 1 gives 2^n, and the result is 2^n p + (2^n - 1).
#define EXPM1 \
	VMAXPS Y0, Y4, Y0; VMINPS Y0, Y5, Y0; \
	VMULPS Y6, Y0, Y1; VROUNDPS $0, Y1, Y1; VFNMADD231PS Y7, Y1, Y0; VFNMADD231PS Y8, Y1, Y0; \
	VMOVAPS Y9, Y2; VFMADD213PS Y10, Y0, Y2; VFMADD213PS Y11, Y0, Y2; VFMADD213PS Y12, Y0, Y2; \
	VFMADD213PS Y13, Y0, Y2; VFMADD213PS Y14, Y0, Y2; VFMADD213PS Y15, Y0, Y2; VMULPS Y2, Y0, Y0; \
	VCVTPS2DQ Y1, Y1; VPSLLD $23, Y1, Y1; VPADDD Y15, Y1, Y1; \
	VSUBPS Y15, Y1, Y2; VFMADD213PS Y2, Y1, Y0

// It leaves 1 + exp(-x) in Y0.
#define SIGMOID_DIVISOR VXORPS Y0, Y0, Y0; VSUBPS (DI), Y0, Y0; EXPM1; VADDPS Y15, Y15, Y1; VADDPS Y1, Y0, Y0

TEXT ·sigmoidAVX2(SB), NOSPLIT, $0-24
	MOVQ values_base+0(FP), DI
	MOVQ values_len+8(FP), CX
	EXPM1_CONSTANTS

next:
	SIGMOID_DIVISOR
	VDIVPS Y0, Y15, Y0
	STORE_AND_REPEAT
	RET

TEXT ·siluAVX2(SB), NOSPLIT, $0-24
	MOVQ values_base+0(FP), DI
	MOVQ values_len+8(FP), CX
	EXPM1_CONSTANTS

next:
	SIGMOID_DIVISOR
	VMOVUPS (DI), Y1
	VDIVPS  Y0, Y1, Y0
	STORE_AND_REPEAT
	RET

// tanh(x) is e / (e + 2), with e = exp(2 x) - 1.
TEXT ·tanhAVX2(SB), NOSPLIT, $0-24
	MOVQ values_base+0(FP), DI
	MOVQ values_len+8(FP), CX
	EXPM1_CONSTANTS

next:
	VMOVUPS (DI), Y0
	VADDPS  Y0, Y0, Y0
	EXPM1
	VADDPS  Y15, Y15, Y1
	VADDPS  Y0, Y1, Y1
	VDIVPS  Y1, Y0, Y0
	STORE_AND_REPEAT
	RET

// ELU(x) is max(x, 0) + exp(min(x, 0)) - 1.
TEXT ·eluAVX2(SB), NOSPLIT, $0-24
	MOVQ values_base+0(FP), DI
	MOVQ values_len+8(FP), CX
	EXPM1_CONSTANTS

next:
	VXORPS Y3, Y3, Y3
	VMINPS (DI), Y3, Y0
	VMAXPS (DI), Y3, Y3
	EXPM1
	VADDPS Y3, Y0, Y0
	STORE_AND_REPEAT
	RET
