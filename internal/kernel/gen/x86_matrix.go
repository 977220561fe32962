package main

import "fmt"

// tileKernel computes a column of tiles of one shape; see the type tile in package kernel.
//
// AX points to the tile's description. SI walks along A and DI down B, and R8, R9 and R10
// are one, three and five rows of A. R11 and R12 are the steps of SI and DI, R13 is the
// prefetch pointer, and CX counts the depth.
func (x *x86) tileKernel(t tileShape) {
	field := func(name string) string { return "tile_" + name + "(AX)" }
	sum := func(row, vector int) string { return x.v(row*t.vectors + vector) }
	// rowsOf visits the tile's vectors in the matrix whose pointer is in the named field, and advances it.
	rowsOf := func(name string, visit func(reg, address string, masked bool)) {
		x.op("MOVQ", field(name), "DX")
		for row := range t.rows {
			for vector := range t.vectors {
				visit(sum(row, vector), x.at(vector, "(DX)"), t.partial(vector))
			}
			x.op("ADDQ", field(name+"Row"), "DX")
		}
		x.op("MOVQ", "DX", field(name))
	}

	x.begin(t.name(x.name), 8)
	x.op("MOVQ", "t+0(FP)", "AX")
	if t.masked {
		x.op("MOVQ", field("last"), "CX")
		x.mask("CX", "DX")
	}
	x.op("MOVQ", field("aRow"), "R8")
	x.op("LEAQ", "(R8)(R8*2)", "R9")
	x.op("LEAQ", "(R8)(R8*4)", "R10")
	x.op("MOVQ", field("aCol"), "R11")
	x.op("MOVQ", field("bRow"), "R12")
	x.line("tile:")
	rowsOf("init", func(reg, address string, masked bool) { x.load(address, reg, masked) })
	x.op("MOVQ", field("a"), "SI")
	x.op("MOVQ", field("b"), "DI")
	x.op("MOVQ", field("ahead"), "R13")
	x.op("MOVQ", field("depth"), "CX")
	if t.sparse {
		x.skipZeros(func() { x.tileStep(t, sum) })
	} else {
		x.op("PCALIGN", "$32")
		x.line("depth:")
		x.tileStep(t, sum)
		if t.rows > 1 {
			x.op("PREFETCHT1", "64(SI)") // for the tiles below, if A is transposed
			x.op("PREFETCHT1", "(R13)")
			for line := range (t.vectors*x.lanes + 15) / 16 {
				x.op("PREFETCHT0", fmt.Sprintf("%d(DI)(R12*4)", 64*line))
			}
			x.op("ADDQ", "R12", "R13")
		}
		x.op("ADDQ", "R11", "SI")
		x.op("ADDQ", "R12", "DI")
		x.op("DECQ", "CX")
		x.op("JNZ", "depth")
	}
	rowsOf("c", x.store)
	x.op("IMUL3Q", imm(t.rows), "R8", "DX")
	x.op("ADDQ", "DX", field("a"))
	x.op("ADDQ", "$64", field("ahead"))
	x.op("DECQ", field("count"))
	x.op("JNZ", "tile")
	x.end()
}

// skipZeros runs step for each element of the row A that is not zero, with SI and DI at its place.
// It takes 32 elements at a time, which are at R9 and R10, and keeps a bit for each in R8.
func (x *x86) skipZeros(step func()) {
	const notEqual = "$4"
	x.op("MOVQ", "SI", "R9")
	x.op("MOVQ", "DI", "R10")
	x.zero(x.v(14))
	x.line("group:")
	x.op("XORL", "R8", "R8")
	for vector := range 32 / x.lanes {
		if x.wide() {
			x.op("VCMPPS", notEqual, x.at(vector, "(R9)"), x.v(14), "K2")
			x.op("KMOVW", "K2", "DX")
		} else {
			x.op("VCMPPS", notEqual, x.at(vector, "(R9)"), x.v(14), "Y13")
			x.op("VMOVMSKPS", "Y13", "DX")
		}
		x.op("SHLL", imm(vector*x.lanes), "DX")
		x.op("ORL", "DX", "R8")
	}
	x.op("JZ", "passed")
	x.line("element:")
	x.op("TZCNTL", "R8", "DI")
	x.op("LEAQ", "(R9)(DI*4)", "SI")
	x.op("IMULQ", "R12", "DI")
	x.op("ADDQ", "R10", "DI")
	step()
	x.op("BLSRL", "R8", "R8")
	x.op("JNZ", "element")
	x.line("passed:")
	x.op("ADDQ", "$128", "R9")
	x.op("IMUL3Q", "$32", "R12", "DX")
	x.op("ADDQ", "DX", "R10")
	x.op("SUBQ", "$32", "CX")
	x.op("JNZ", "group")
}

// tileStep adds the outer product of a column of A and a row of B to the sums.
func (x *x86) tileStep(t tileShape, sum func(row, vector int) string) {
	rowOfA := [tileRows]string{"(SI)", "(SI)(R8*1)", "(SI)(R8*2)", "(SI)(R9*1)", "(SI)(R8*4)", "(SI)(R10*1)"}
	free := t.rows * t.vectors
	a := x.v(free)
	b := func(vector int) string { return x.v(free + 1 + vector%x.vectors) }
	for row := range t.rows {
		x.op("VBROADCASTSS", rowOfA[row], a)
		for vector := range t.vectors {
			if row == 0 {
				x.load(x.at(vector, "(DI)"), b(vector), t.partial(vector))
			}
			x.op("VFMADD231PS", a, b(vector), sum(row, vector))
		}
	}
}

// dotsKernel multiplies groups of four rows by one vector; see dots in package kernel.
func (x *x86) dotsKernel() {
	rows := []string{"(DI)", "(DI)(R8*1)", "(DI)(R8*2)", "(DI)(R9*1)"}
	step := func(masked bool) {
		x.load("(SI)", x.v(4), masked)
		for i, row := range rows {
			x.load(row, x.v(5), masked)
			x.op("VFMADD231PS", x.v(4), x.v(5), x.v(i))
		}
	}
	x.begin("dots"+x.name, 48)
	x.op("MOVQ", "cols+40(FP)", "DX")
	x.op("ANDQ", imm(x.lanes-1), "DX")
	x.mask("DX", "AX")
	x.op("MOVQ", "y+0(FP)", "AX")
	x.op("MOVQ", "m+8(FP)", "BX")
	x.op("MOVQ", "stride+24(FP)", "R8")
	x.op("SHLQ", "$2", "R8")
	x.op("LEAQ", "(R8)(R8*2)", "R9")
	x.op("MOVQ", "groups+32(FP)", "CX")
	x.line("group:")
	for i := range rows {
		x.zero(x.v(i))
	}
	x.op("MOVQ", "x+16(FP)", "SI")
	x.op("MOVQ", "BX", "DI")
	x.op("MOVQ", "cols+40(FP)", "DX")
	x.op("JMP", "test")
	x.line("vector:")
	step(false)
	x.op("ADDQ", imm(4*x.lanes), "SI")
	x.op("ADDQ", imm(4*x.lanes), "DI")
	x.op("SUBQ", imm(x.lanes), "DX")
	x.line("test:")
	x.op("CMPQ", "DX", imm(x.lanes))
	x.op("JGE", "vector")
	x.op("TESTQ", "DX", "DX")
	x.op("JZ", "fold")
	step(true)
	x.line("fold:")
	// Pair the rows off, halving the number of registers and of lanes for each row.
	for _, pair := range [][3]int{{0, 1, 0}, {2, 3, 0}, {0, 2, 1}} {
		a, b, width := x.v(pair[0]), x.v(pair[1]), []string{"PS", "PD"}[pair[2]]
		x.op("VUNPCKH"+width, b, a, x.v(4))
		x.op("VUNPCKL"+width, b, a, a)
		x.op("VADDPS", x.v(4), a, a)
	}
	if x.wide() {
		x.op("VEXTRACTF64X4", "$1", "Z0", "Y1")
		x.op("VADDPS", "Y1", "Y0", "Y0")
	}
	x.op("VEXTRACTF128", "$1", "Y0", "X1")
	x.op("VADDPS", "X1", "X0", "X0")
	x.op("VMOVUPS", "X0", "(AX)")
	x.op("ADDQ", "$16", "AX")
	x.op("LEAQ", "(BX)(R8*4)", "BX")
	x.op("DECQ", "CX")
	x.op("JNZ", "group")
	x.end()
}

// transposeKernel turns a strip of eight rows into eight columns, four columns at a time.
func (x *x86) transposeKernel() {
	rows := func(base, one, three string) []string {
		return []string{"(" + base + ")", fmt.Sprintf("(%s)(%s*1)", base, one), fmt.Sprintf("(%s)(%s*2)", base, one), fmt.Sprintf("(%s)(%s*1)", base, three)}
	}
	x.begin("transpose"+x.name, 40)
	x.op("MOVQ", "dst+0(FP)", "DI")
	x.op("MOVQ", "src+8(FP)", "SI")
	for _, stride := range [][3]string{{"dstStride+16(FP)", "R8", "R9"}, {"srcStride+24(FP)", "R10", "R11"}} {
		x.op("MOVQ", stride[0], stride[1])
		x.op("SHLQ", "$2", stride[1])
		x.op("LEAQ", fmt.Sprintf("(%s)(%[1]s*2)", stride[1]), stride[2])
	}
	x.op("MOVQ", "groups+32(FP)", "CX")
	x.line("group:")
	x.op("LEAQ", "(SI)(R10*4)", "DX")
	for i := range 4 {
		x.op("VMOVUPS", rows("SI", "R10", "R11")[i], fmt.Sprint("X", i))
		x.op("VINSERTF128", "$1", rows("DX", "R10", "R11")[i], x.v(i), x.v(i))
	}
	for i, half := range []string{"L", "H"} {
		x.op("VUNPCK"+half+"PS", "Y1", "Y0", "Y4")
		x.op("VUNPCK"+half+"PS", "Y3", "Y2", "Y5")
		for j, quarter := range []string{"L", "H"} {
			x.op("VUNPCK"+quarter+"PD", "Y5", "Y4", "Y6")
			x.op("VMOVUPS", "Y6", rows("DI", "R8", "R9")[2*i+j])
		}
	}
	x.op("ADDQ", "$16", "SI")
	x.op("LEAQ", "(DI)(R8*4)", "DI")
	x.op("DECQ", "CX")
	x.op("JNZ", "group")
	x.end()
}
