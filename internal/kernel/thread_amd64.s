#include "textflag.h"

TEXT ·flushDenormals(SB), NOSPLIT, $8-8
	STMXCSR (SP)
	MOVL (SP), AX
	MOVQ AX, old+0(FP)
	ORL $0x8040, (SP) // flush to zero, and denormals are zero
	LDMXCSR (SP)
	RET

TEXT ·restoreDenormals(SB), NOSPLIT, $8-8
	MOVQ old+0(FP), AX
	MOVL AX, (SP)
	LDMXCSR (SP)
	RET

TEXT ·pause(SB), NOSPLIT, $0-0
	PAUSE
	RET
