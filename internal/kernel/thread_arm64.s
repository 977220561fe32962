#include "textflag.h"

TEXT ·flushDenormals(SB), NOSPLIT, $0-8
	MRS FPCR, R0
	MOVD R0, old+0(FP)
	ORR $(1<<24), R0 // flush to zero, both operands and results
	MSR R0, FPCR
	RET

TEXT ·restoreDenormals(SB), NOSPLIT, $0-8
	MOVD old+0(FP), R0
	MSR R0, FPCR
	RET

TEXT ·pause(SB), NOSPLIT, $0-0
	ISB $15 // YIELD does nothing on a core with one thread
	RET
