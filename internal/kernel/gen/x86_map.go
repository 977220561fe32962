package main

import "fmt"

// The registers of a formula kernel: one pointer for each operand, AX the byte offset in
// the row, CX the rows left, DX the columns left, BX the views and R14 the settings.
var pointers = []string{"SI", "DI", "R8", "R9", "R10", "R11", "R12", "R13"}

var (
	x86Binary = map[string]string{
		"add": "VADDPS", "sub": "VSUBPS", "mul": "VMULPS", "div": "VDIVPS", "min": "VMINPS", "max": "VMAXPS",
		"and": "VANDPS", "or": "VORPS", "xor": "VXORPS", "iadd": "VPADDD", "isub": "VPSUBD", "imul": "VPMULLD",
	}
	x86Unary   = map[string]string{"sqrt": "VSQRTPS", "itof": "VCVTDQ2PS"}
	x86Shift   = map[string]string{"shl": "VPSLLD", "shr": "VPSRLD", "sar": "VPSRAD"}
	x86Compare = map[string]int{"eq": 0, "lt": 1, "le": 2}
)

func (x *x86) mapKernel(k kernel) {
	code := allocate(k, 14) // AVX2 keeps register 14 for comparisons and 15 for the mask
	x.begin("map"+k.name+x.name, 32)
	x.op("MOVQ", "cols+8(FP)", "DX")
	x.op("ANDQ", imm(x.lanes-1), "DX")
	x.mask("DX", "AX")
	x.op("MOVQ", "rows+0(FP)", "CX")
	x.op("MOVQ", "v+16(FP)", "BX")
	x.op("MOVQ", "k+24(FP)", "R14")
	for i, p := range k.pointers(pointers) {
		x.op("MOVQ", fmt.Sprintf("(%d*View__size+View_Data)(BX)", i), p)
	}
	x.line("row:")
	x.op("XORL", "AX", "AX")
	x.op("MOVQ", "cols+8(FP)", "DX")
	if x.wide() {
		x.mapLoop(code, 2)
	}
	x.mapLoop(code, 1)
	x.op("TESTQ", "DX", "DX")
	x.op("JZ", "next")
	x.mapBody(code, 1, true)
	x.line("next:")
	for i, p := range k.pointers(pointers) {
		x.op("MOVQ", fmt.Sprintf("(%d*View__size+View_Stride)(BX)", i), "DX")
		x.op("LEAQ", fmt.Sprintf("(%s)(DX*4)", p), p)
	}
	x.op("DECQ", "CX")
	x.op("JNZ", "row")
	x.end()
}

// mapLoop takes the given number of vectors at a time for as long as the row has them.
func (x *x86) mapLoop(code []instr, vectors int) {
	step := vectors * x.lanes
	x.op("CMPQ", "DX", imm(step))
	x.op("JLT", fmt.Sprint("after", step))
	x.line("by%d:", step)
	x.mapBody(code, vectors, false)
	x.op("ADDQ", imm(4*step), "AX")
	x.op("SUBQ", imm(step), "DX")
	x.op("CMPQ", "DX", imm(step))
	x.op("JGE", fmt.Sprint("by", step))
	x.line("after%d:", step)
}

// mapBody interleaves copies of the code, to hide its latency. The second copy uses the upper
// sixteen registers, and goes first because the first may overwrite a uniform that they share.
func (x *x86) mapBody(code []instr, vectors int, masked bool) {
	for _, in := range code {
		for vector := vectors - 1; vector >= 0; vector-- {
			x.mapInstr(in, vector, masked)
		}
	}
}

func (x *x86) mapInstr(in instr, vector int, masked bool) {
	dst := x.v(in.dst + 16*vector)
	var a []string
	for _, arg := range in.args {
		if arg.uniform {
			a = append(a, x.v(arg.reg))
		} else {
			a = append(a, x.v(arg.reg+16*vector))
		}
	}
	broadcast := func(from string) {
		if vector == 0 {
			x.op("VBROADCASTSS", from, dst)
		}
	}
	switch in.op {
	case "const":
		broadcast(x.constant(in.n))
	case "setting":
		broadcast(fmt.Sprintf("%d(R14)", 4*in.n))
	case "row":
		broadcast("(" + pointers[in.n] + ")")
	case "load":
		x.load(x.at(vector, "("+pointers[in.n]+")(AX*1)"), dst, masked)
	case "store":
		x.store(a[0], x.at(vector, "("+pointers[in.n]+")(AX*1)"), masked)
	case "fma":
		x.fma(dst, a[0], a[1], a[2])
	case "eq", "lt", "le":
		if x.wide() {
			x.op("VCMPPS", imm(x86Compare[in.op]), a[1], a[0], "K2")
			x.op("VBLENDMPS", a[2], a[3], "K2", dst)
		} else {
			x.op("VCMPPS", imm(x86Compare[in.op]), a[1], a[0], "Y14")
			x.op("VBLENDVPS", "Y14", a[2], a[3], dst)
		}
	case "shl", "shr", "sar":
		x.op(x86Shift[in.op], imm(in.n), a[0], dst)
	case "sqrt", "itof":
		x.op(x86Unary[in.op], a[0], dst)
	default:
		x.op(x86Binary[in.op], a[1], a[0], dst)
	}
}

// fma sets dst = a·b + c.
func (x *x86) fma(dst, a, b, c string) {
	switch dst {
	case c:
		x.op("VFMADD231PS", a, b, dst)
	case a:
		x.op("VFMADD213PS", c, b, dst)
	case b:
		x.op("VFMADD213PS", c, a, dst)
	default:
		x.op("VMOVAPS", c, dst)
		x.op("VFMADD231PS", a, b, dst)
	}
}
