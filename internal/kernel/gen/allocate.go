package main

import (
	"log"
	"slices"
)

// instr is one vector instruction of a kernel's loop body, with registers assigned.
type instr struct {
	op   string // an expr's op, or "store"
	n    uint32
	dst  int
	args []operand
}

type operand struct {
	reg     int
	uniform bool // the same in every lane and every iteration
}

// uniform expressions are loaded again for each use, which costs less than a register.
func (e *expr) uniform() bool { return e.op == "const" || e.op == "setting" || e.op == "row" }

// allocate orders k's expressions and gives them the registers 0 to count-1.
// Every load comes before every store, so an output may be one of the inputs.
func allocate(k kernel, count int) []instr {
	a := allocator{name: k.name, uses: map[*expr]int{}, depth: map[*expr]int{}, home: map[*expr]int{}, busy: make([]bool, count)}
	for _, e := range k.results {
		a.count(e)
	}
	var stores []instr
	for i, e := range k.results {
		stores = append(stores, instr{op: "store", n: uint32(len(k.inputs) + i), args: []operand{a.emit(e)}})
	}
	return append(a.code, stores...)
}

// pointers returns one of the registers for each of k's inputs and outputs.
func (k kernel) pointers(registers []string) []string {
	operands := len(k.inputs) + len(k.outputs)
	if operands > len(registers) {
		log.Fatalf("%s has more than %d inputs and outputs: split it", k.name, len(registers))
	}
	return registers[:operands]
}

type allocator struct {
	name              string
	uses, depth, home map[*expr]int
	busy              []bool
	code              []instr
}

func (a *allocator) count(e *expr) {
	if a.uses[e]++; a.uses[e] > 1 {
		return
	}
	for _, arg := range e.operands() {
		a.count(arg)
		a.depth[e] = max(a.depth[e], a.depth[arg]+1)
	}
}

func (a *allocator) emit(e *expr) operand {
	if reg, ok := a.home[e]; ok && !e.uniform() {
		return operand{reg: reg}
	}
	args := e.operands()
	// The deepest operand goes first, so that few values wait in registers.
	deepest := slices.Clone(args)
	slices.SortStableFunc(deepest, func(x, y *expr) int { return a.depth[y] - a.depth[x] })
	for _, arg := range deepest {
		if !arg.uniform() {
			a.emit(arg)
		}
	}
	in := instr{op: e.op, n: e.n}
	for _, arg := range args {
		in.args = append(in.args, a.emit(arg))
	}
	in.dst = -1
	for i, arg := range args {
		if a.uses[arg]--; a.uses[arg] == 0 || arg.uniform() {
			a.busy[in.args[i].reg] = false
			if in.dst < 0 || !arg.uniform() {
				in.dst = in.args[i].reg
			}
		}
	}
	if in.dst < 0 {
		if in.dst = slices.Index(a.busy, false); in.dst < 0 {
			log.Fatalf("%s needs more than %d registers: split it", a.name, len(a.busy))
		}
	}
	a.busy[in.dst], a.home[e] = true, in.dst
	a.code = append(a.code, in)
	return operand{in.dst, e.uniform()}
}
