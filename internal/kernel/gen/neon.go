package main

import (
	"fmt"
	"log"
	"strings"
)

// neon writes the assembly of arm64. Its vector registers are plain numbers.
type neon struct{ source }

const (
	neonLanes   = 4
	neonVectors = 4     // in a row of the widest product tile
	neonSpare   = "R16" // holds a value for a few instructions
	neonLast    = "R17" // its low two bits count the lanes of a partial vector
)

func neonFiles(kernels []kernel) map[string]string {
	var n neon
	n.includes()
	for _, k := range kernels {
		n.mapKernel(k)
	}
	shapes := tileShapes(neonVectors, false)
	for _, shape := range shapes {
		n.tileKernel(shape)
	}
	n.dotsKernel()
	n.transposeKernel()
	return map[string]string{
		"neon_gen_arm64.s":   n.String(),
		"calls_gen_arm64.go": "package kernel\n\n" + mapCaller("NEON", kernels) + "\n" + tileCaller("NEON", shapes),
	}
}

// neonCodes holds the encoding of each instruction on four 32-bit lanes, with its operands zero.
// Go's assembler lacks most of them.
var neonCodes = map[string]uint32{
	"FADD": 0x4e20d400, "FSUB": 0x4ea0d400, "FMUL": 0x6e20dc00, "FDIV": 0x6e20fc00,
	"FMLA": 0x4e20cc00, "FADDP": 0x6e20d400, "FSQRT": 0x6ea1f800, "SCVTF": 0x4e21d800,
	"FCMEQ": 0x4e20e400, "FCMGE": 0x6e20e400, "FCMGT": 0x6ea0e400,
	"ADD": 0x4ea08400, "SUB": 0x6ea08400, "MUL": 0x4ea09c00,
	"AND": 0x4e201c00, "ORR": 0x4ea01c00, "EOR": 0x6e201c00, "BSL": 0x6e601c00,
	"SHL": 0x4f005400, "USHR": 0x6f000400, "SSHR": 0x4f000400,
	"ZIP1": 0x4e803800, "ZIP2": 0x4e807800,
}

// vector writes an instruction on vector registers. They are in Arm's order, the result first.
func (n *neon) vector(name string, regs ...int) { n.encode(name, 0, "", regs...) }

// shift writes a shift of each lane by 1 to 31 bits.
func (n *neon) shift(name string, dst, src int, bits uint32) {
	field := 64 - bits
	if name == "SHL" {
		field = 32 + bits
	}
	n.encode(name, field<<16, fmt.Sprint(", #", bits), dst, src)
}

func (n *neon) encode(name string, immediate uint32, suffix string, regs ...int) {
	word, ok := neonCodes[name]
	if !ok {
		log.Fatalf("no NEON encoding for %q", name)
	}
	var names []string
	for i, reg := range regs {
		word |= uint32(reg) << []int{0, 5, 16}[i]
		names = append(names, fmt.Sprint("v", reg))
	}
	n.line("\tWORD $0x%08x // %s %s%s", word|immediate, strings.ToLower(name), strings.Join(names, ", "), suffix)
}

func (n *neon) zero(reg int) { n.op("VMOVI", "$0", fmt.Sprintf("V%d.B16", reg)) }

func (n *neon) move(dst, src int) {
	if dst != src {
		n.op("VMOV", fmt.Sprintf("V%d.B16", src), fmt.Sprintf("V%d.B16", dst))
	}
}

// broadcast fills a register with the number that base points to.
func (n *neon) broadcast(base string, reg int) {
	n.op("VLD1R", "("+base+")", fmt.Sprintf("[V%d.S4]", reg))
}

// load reads the given vector after the one at base. The rest of a partial vector is zero.
func (n *neon) load(base string, vector, reg int, partial bool) {
	if !partial {
		n.op("FMOVQ", fmt.Sprintf("%d(%s)", 16*vector, base), fmt.Sprint("F", reg))
		return
	}
	n.zero(reg)
	n.eachLane(base, vector, reg, func(address, lane string) { n.op("VLD1.P", address, lane) })
}

func (n *neon) store(base string, vector, reg int, partial bool) {
	if !partial {
		n.op("FMOVQ", fmt.Sprint("F", reg), fmt.Sprintf("%d(%s)", 16*vector, base))
		return
	}
	n.eachLane(base, vector, reg, func(address, lane string) { n.op("VST1.P", lane, address) })
}

// eachLane stands in for the masks that NEON lacks. It writes one move for each of three lanes,
// and branches past those that a partial vector does not have.
func (n *neon) eachLane(base string, vector, reg int, move func(address, lane string)) {
	lane := func(i int) { move("4("+neonSpare+")", fmt.Sprintf("V%d.S[%d]", reg, i)) }
	n.op("ADD", imm(16*vector), base, neonSpare)
	lane(0)
	n.op("TBZ", "$1", neonLast, "4(PC)")
	lane(1)
	n.op("TBZ", "$0", neonLast, "2(PC)")
	lane(2)
}

// along writes a loop over a row of neonLast elements, with R0 as the byte offset and R1 as its counter.
func (n *neon) along(step func(partial bool)) {
	n.op("MOVD", "$0", "R0")
	n.op("LSR", "$2", neonLast, "R1")
	n.op("CBZ", "R1", "tail")
	n.line("vector:")
	step(false)
	n.op("ADD", "$16", "R0")
	n.repeat("R1", "vector")
	n.line("tail:")
	n.op("TST", "$3", neonLast)
	n.op("BEQ", "next")
	step(true)
	n.line("next:")
}

// here returns a register that points to the place that [neon.along] has reached in a row.
func (n *neon) here(row string) string {
	n.op("ADD", "R0", row, neonSpare)
	return neonSpare
}

// repeat ends a loop that counts down to zero.
func (n *neon) repeat(counter, label string) {
	n.op("SUB", "$1", counter)
	n.op("CBNZ", counter, label)
}

// spread points the registers after the first at the rows that follow its own, which are step bytes apart.
func (n *neon) spread(rows []string, step string) {
	for i, row := range rows[1:] {
		n.op("ADD", step, rows[i], row)
	}
}

// neonPointers point to the operands of a formula, or to the rows of a matrix.
var neonPointers = []string{"R8", "R9", "R10", "R11", "R12", "R13", "R14", "R15"}
