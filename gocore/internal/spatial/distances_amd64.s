#include "textflag.h"

// X0 to X3 hold the 16 sums, and X4 four copies of the query's coordinate. SI walks the rows, DI
// walks the query, and CX counts the dimensions that are left.

#define CLEAR_SUMS XORPS X0, X0; XORPS X1, X1; XORPS X2, X2; XORPS X3, X3

#define NEXT_COORDINATE MOVSS (DI), X4; SHUFPS $0, X4, X4; ADDQ $4, DI

#define ADD_POINTS(at, sum) MOVUPS at(SI), X5; SUBPS X4, X5; MULPS X5, X5; ADDPS X5, sum

// The gap is the largest of low - query, query - high and X8, which is 0.
#define ADD_BOXES(low, high, sum) \
	MOVUPS low(SI), X5; SUBPS X4, X5; \
	MOVUPS high(SI), X7; MOVAPS X4, X6; SUBPS X7, X6; \
	MAXPS X6, X5; MAXPS X8, X5; MULPS X5, X5; ADDPS X5, sum

// It stores four sums at DX, and shifts a bit into AX for each that is at most X4.
#define DELIVER(at, sum) MOVUPS sum, at(DX); CMPPS X4, sum, $2; MOVMSKPS sum, BX; SHLL $4, AX; ORL BX, AX

#define DELIVER_ALL SHUFPS $0, X4, X4; XORL AX, AX; DELIVER(48, X3); DELIVER(32, X2); DELIVER(16, X1); DELIVER(0, X0)

TEXT ·toPoints(SB), NOSPLIT, $0-68
	MOVQ tile_base+0(FP), SI
	MOVQ from_base+24(FP), DI
	MOVQ from_len+32(FP), CX
	CLEAR_SUMS

dimension:
	NEXT_COORDINATE
	ADD_POINTS(0, X0)
	ADD_POINTS(16, X1)
	ADD_POINTS(32, X2)
	ADD_POINTS(48, X3)
	ADDQ $64, SI
	DECQ CX
	JNZ  dimension

	MOVSS bound+48(FP), X4
	MOVQ  squared+56(FP), DX
	DELIVER_ALL
	MOVL  AX, ret+64(FP)
	RET

TEXT ·toBoxes(SB), NOSPLIT, $0-68
	MOVQ  group_base+0(FP), SI
	MOVQ  from_base+24(FP), DI
	MOVQ  from_len+32(FP), CX
	XORPS X8, X8
	CLEAR_SUMS

dimension:
	NEXT_COORDINATE
	ADD_BOXES(0, 64, X0)
	ADD_BOXES(16, 80, X1)
	ADD_BOXES(32, 96, X2)
	ADD_BOXES(48, 112, X3)
	ADDQ $128, SI
	DECQ CX
	JNZ  dimension

	MOVSS bound+48(FP), X4
	MOVQ  squared+56(FP), DX
	DELIVER_ALL
	MOVL  AX, ret+64(FP)
	RET
