package main

// tileKernel computes a column of tiles of one shape; see the type tile in package kernel.
//
// R0 points to the tile's description. The pointers walk along the rows of A in steps of R1,
// and R2 walks down B in steps of R3. R4 is a row of A, R5 counts the depth and R19 the tiles.
func (n *neon) tileKernel(t tileShape) {
	field := func(name string) string { return "tile_" + name + "(R0)" }
	sum := func(row, vector int) int { return row*t.vectors + vector }
	// rowsOf visits the tile's vectors in the matrix whose pointer is in the named field, and advances it.
	rowsOf := func(name string, visit func(base string, vector, reg int, partial bool)) {
		n.op("MOVD", field(name), "R6")
		n.op("MOVD", field(name+"Row"), "R7")
		for row := range t.rows {
			for vector := range t.vectors {
				visit("R6", vector, sum(row, vector), t.partial(vector))
			}
			n.op("ADD", "R7", "R6")
		}
		n.op("MOVD", "R6", field(name))
	}
	rowsOfA := neonPointers[:t.rows+1] // the last is the first of the next tile
	a := t.rows * t.vectors
	b := func(vector int) int { return a + 1 + vector }

	n.begin(t.name("NEON"), 8)
	n.op("MOVD", "t+0(FP)", "R0")
	n.op("MOVD", field("last"), neonLast)
	n.op("MOVD", field("aCol"), "R1")
	n.op("MOVD", field("bRow"), "R3")
	n.op("MOVD", field("aRow"), "R4")
	n.op("MOVD", field("count"), "R19")
	n.line("tile:")
	rowsOf("init", n.load)
	n.op("MOVD", field("a"), rowsOfA[0])
	n.spread(rowsOfA, "R4")
	n.op("MOVD", rowsOfA[t.rows], field("a"))
	n.op("MOVD", field("b"), "R2")
	n.op("MOVD", field("depth"), "R5")
	n.line("depth:")
	for vector := range t.vectors {
		n.load("R2", vector, b(vector), t.partial(vector))
	}
	n.op("ADD", "R3", "R2")
	for row := range t.rows {
		n.broadcast(rowsOfA[row], a)
		n.op("ADD", "R1", rowsOfA[row])
		for vector := range t.vectors {
			n.vector("FMLA", sum(row, vector), a, b(vector))
		}
	}
	n.repeat("R5", "depth")
	rowsOf("c", n.store)
	n.repeat("R19", "tile")
	n.op("RET")
}

// dotsKernel multiplies groups of four rows by one vector; see Dots in package kernel.
func (n *neon) dotsKernel() {
	rows := neonPointers[:4]
	n.begin("dotsNEON", 48)
	n.op("MOVD", "y+0(FP)", "R2")
	n.op("MOVD", "m+8(FP)", rows[0])
	n.op("MOVD", "x+16(FP)", "R3")
	n.op("MOVD", "stride+24(FP)", "R4")
	n.op("MOVD", "groups+32(FP)", "R5")
	n.op("MOVD", "cols+40(FP)", neonLast)
	n.line("group:")
	n.spread(rows, "R4<<2")
	for i := range rows {
		n.zero(i)
	}
	n.along(func(partial bool) {
		n.load(n.here("R3"), 0, 4, partial)
		for i, row := range rows {
			n.load(n.here(row), 0, 5, partial)
			n.vector("FMLA", i, 4, 5)
		}
	})
	n.vector("FADDP", 0, 0, 1)
	n.vector("FADDP", 2, 2, 3)
	n.vector("FADDP", 0, 0, 2)
	n.store("R2", 0, 0, false)
	n.op("ADD", "$16", "R2")
	n.op("ADD", "R4<<4", rows[0])
	n.repeat("R5", "group")
	n.op("RET")
}

// transposeKernel turns a strip of eight rows into eight columns, four columns at a time.
func (n *neon) transposeKernel() {
	rows := neonPointers[:8]
	n.begin("transposeNEON", 40)
	n.op("MOVD", "dst+0(FP)", "R0")
	n.op("MOVD", "src+8(FP)", rows[0])
	n.op("MOVD", "dstStride+16(FP)", "R1")
	n.op("MOVD", "srcStride+24(FP)", "R2")
	n.op("MOVD", "groups+32(FP)", "R3")
	n.spread(rows, "R2<<2")
	n.line("group:")
	for i, row := range rows {
		n.load(row, 0, i, false)
		n.op("ADD", "$16", row)
	}
	// Three perfect shuffles of the 32 numbers, each into the next eight registers, transpose them.
	for from := 0; from < 24; from += 8 {
		for i := range 4 {
			n.vector("ZIP1", from+8+2*i, from+i, from+4+i)
			n.vector("ZIP2", from+9+2*i, from+i, from+4+i)
		}
	}
	for i := range 4 {
		n.store("R0", 0, 24+2*i, false)
		n.store("R0", 1, 25+2*i, false)
		n.op("ADD", "R1<<2", "R0")
	}
	n.repeat("R3", "group")
	n.op("RET")
}
