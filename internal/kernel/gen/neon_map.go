package main

import "fmt"

var (
	neonPlain = map[string]string{
		"add": "FADD", "sub": "FSUB", "mul": "FMUL", "div": "FDIV", "sqrt": "FSQRT", "itof": "SCVTF",
		"and": "AND", "or": "ORR", "xor": "EOR", "iadd": "ADD", "isub": "SUB", "imul": "MUL",
	}
	neonShift = map[string]string{"shl": "SHL", "shr": "USHR", "sar": "SSHR"}
	// These take their operands the other way round.
	neonCompare = map[string]string{"eq": "FCMEQ", "lt": "FCMGT", "le": "FCMGE"}
)

// neonScratch is the vector register that formulas leave free.
const neonScratch = 31

// mapKernel keeps the rows left in R2, the views in R3 and the settings in R4.
func (n *neon) mapKernel(k kernel) {
	pointers := k.pointers(neonPointers)
	code := allocate(k, neonScratch)
	n.begin("map"+k.name+"NEON", 32)
	n.op("MOVD", "rows+0(FP)", "R2")
	n.op("MOVD", "cols+8(FP)", neonLast)
	n.op("MOVD", "v+16(FP)", "R3")
	n.op("MOVD", "k+24(FP)", "R4")
	for i, p := range pointers {
		n.op("MOVD", fmt.Sprintf("(%d*View__size+View_Data)(R3)", i), p)
	}
	n.line("row:")
	n.along(func(partial bool) {
		for _, in := range code {
			n.mapInstr(in, partial)
		}
	})
	for i, p := range pointers {
		n.op("MOVD", fmt.Sprintf("(%d*View__size+View_Stride)(R3)", i), neonSpare)
		n.op("ADD", neonSpare+"<<2", p)
	}
	n.repeat("R2", "row")
	n.op("RET")
}

func (n *neon) mapInstr(in instr, partial bool) {
	var a []int
	for _, arg := range in.args {
		a = append(a, arg.reg)
	}
	switch in.op {
	case "const":
		n.op("MOVD", fmt.Sprintf("$0x%08x", in.n), neonSpare)
		n.op("VDUP", neonSpare, fmt.Sprintf("V%d.S4", in.dst))
	case "setting":
		n.op("ADD", imm(4*in.n), "R4", neonSpare)
		n.broadcast(neonSpare, in.dst)
	case "row":
		n.broadcast(neonPointers[in.n], in.dst)
	case "load":
		n.load(n.here(neonPointers[in.n]), 0, in.dst, partial)
	case "store":
		n.store(n.here(neonPointers[in.n]), 0, a[0], partial)
	case "fma":
		n.fma(in.dst, a[0], a[1], a[2])
	case "eq", "lt", "le":
		n.pick(in.op, in.dst, a[0], a[1], a[2], a[3])
	case "min": // FMIN and FMAX would pass on a NaN from either side
		n.pick("lt", in.dst, a[0], a[1], a[0], a[1])
	case "max":
		n.pick("lt", in.dst, a[1], a[0], a[0], a[1])
	case "shl", "shr", "sar":
		n.shift(neonShift[in.op], in.dst, a[0], in.n)
	default:
		n.vector(neonPlain[in.op], append([]int{in.dst}, a...)...)
	}
}

// fma sets dst = a·b + c.
func (n *neon) fma(dst, a, b, c int) {
	sum := dst
	if dst != c && (dst == a || dst == b) {
		sum = neonScratch
	}
	n.move(sum, c)
	n.vector("FMLA", sum, a, b)
	n.move(dst, sum)
}

// pick sets dst to yes where the comparison of a with b holds, and to no elsewhere.
func (n *neon) pick(comparison string, dst, a, b, yes, no int) {
	n.vector(neonCompare[comparison], neonScratch, b, a)
	n.vector("BSL", neonScratch, yes, no)
	n.move(dst, neonScratch)
}
