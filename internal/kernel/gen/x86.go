package main

import (
	"fmt"
	"slices"
	"strings"
)

// x86 writes the assembly of one x86 instruction set.
type x86 struct {
	source
	name      string
	prefix    string // of a vector register
	lanes     int
	vectors   int // in a row of the widest product tile
	constants []uint32
}

func x86Files(kernels []kernel) map[string]string {
	files := map[string]string{}
	var calls source
	calls.line("package kernel\n")
	for _, x := range []*x86{{name: "AVX2", prefix: "Y", lanes: 8, vectors: 2}, {name: "AVX512", prefix: "Z", lanes: 16, vectors: 4}} {
		x.includes()
		for _, k := range kernels {
			x.mapKernel(k)
		}
		shapes := tileShapes(x.vectors, true)
		for _, shape := range shapes {
			x.tileKernel(shape)
		}
		x.dotsKernel()
		if !x.wide() {
			x.transposeKernel()
		}
		x.data()
		files[strings.ToLower(x.name)+"_gen_amd64.s"] = x.String()
		calls.line("%s\n%s", mapCaller(x.name, kernels), tileCaller(x.name, shapes))
	}
	files["calls_gen_amd64.go"] = calls.String()
	return files
}

// wide reports whether this is AVX-512, with its 32 registers and its masks.
func (x *x86) wide() bool { return x.lanes == 16 }

func (x *x86) v(reg int) string { return fmt.Sprint(x.prefix, reg) }

// at addresses the given vector after the one at address.
func (x *x86) at(vector int, address string) string {
	return fmt.Sprintf("%d%s", vector*x.lanes*4, address)
}

func (x *x86) end() {
	x.op("VZEROUPPER")
	x.op("RET")
}

// avx2Mask is the register in which AVX2 keeps the mask of a partial vector.
const avx2Mask = "Y15"

// mask selects the first count lanes. It overwrites the registers count and spare.
func (x *x86) mask(count, spare string) {
	if x.wide() {
		x.op("MOVL", "$-1", spare)
		x.op("BZHIL", count, spare, spare)
		x.op("KMOVW", spare, "K1")
		return
	}
	x.op("NEGQ", count)
	x.op("LEAQ", "masks<>+32(SB)", spare)
	x.op("VMOVUPS", fmt.Sprintf("(%s)(%s*4)", spare, count), avx2Mask)
}

func (x *x86) load(from, reg string, masked bool) {
	switch {
	case !masked:
		x.op("VMOVUPS", from, reg)
	case x.wide():
		x.op("VMOVUPS.Z", from, "K1", reg)
	default:
		x.op("VMASKMOVPS", from, avx2Mask, reg)
	}
}

func (x *x86) store(reg, to string, masked bool) {
	switch {
	case !masked:
		x.op("VMOVUPS", reg, to)
	case x.wide():
		x.op("VMOVUPS", reg, "K1", to)
	default:
		x.op("VMASKMOVPS", reg, avx2Mask, to)
	}
}

func (x *x86) zero(reg string) { x.op("VXORPS", reg, reg, reg) }

func (x *x86) constant(bits uint32) string {
	if !slices.Contains(x.constants, bits) {
		x.constants = append(x.constants, bits)
	}
	return fmt.Sprintf("constants<>+%d(SB)", 4*slices.Index(x.constants, bits))
}

func (x *x86) data() {
	table := func(name string, words []uint32) {
		x.line("")
		for i, w := range words {
			x.line("DATA %s<>+%d(SB)/4, $0x%08x", name, 4*i, w)
		}
		x.line("GLOBL %s<>(SB), RODATA|NOPTR, $%d", name, 4*len(words))
	}
	table("constants", x.constants)
	if !x.wide() {
		table("masks", append(slices.Repeat([]uint32{1<<32 - 1}, 8), make([]uint32, 8)...))
	}
}
