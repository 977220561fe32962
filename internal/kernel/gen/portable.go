package main

import (
	"fmt"
	"strings"
)

// portable returns the Formula constants, their signatures, and a Go loop for each.
func portable(kernels []kernel) string {
	var s source
	s.line("package kernel\n\nimport \"github.com/x/apcn/internal/kernel/formula\"\n")
	s.line("// The formulas. Package formula documents each.\nconst (")
	for i, k := range kernels {
		if i == 0 {
			s.line("%s Formula = iota", k.name)
		} else {
			s.line("%s", k.name)
		}
	}
	s.line(")\n\nvar signatures = [...]Signature{")
	for _, k := range kernels {
		perRow := 0
		for i, is := range k.perRow {
			if is {
				perRow |= 1 << i
			}
		}
		s.line("{%q, %#v, %#v, %#v, %d},", k.name, k.inputs, k.settings, k.outputs, perRow)
	}
	s.line("}\n\nfunc mapPortable(f Formula, rows, cols int, v []View, k []float32) {\nfor i := range rows {\nswitch f {")
	for _, k := range kernels {
		s.line("case %s:", k.name)
		var args, results []string
		for j := range len(k.inputs) + len(k.outputs) {
			length, element := "cols", fmt.Sprintf("v%d[j]", j)
			if j < len(k.inputs) && k.perRow[j] {
				length, element = "1", fmt.Sprintf("v%d[0]", j)
			}
			s.line("v%d := v[%[1]d].row(i)[:%s]", j, length)
			if j < len(k.inputs) {
				args = append(args, element)
			} else {
				results = append(results, element)
			}
		}
		for j := range k.settings {
			args = append(args, fmt.Sprintf("k[%d]", j))
		}
		s.line("for j := range cols {\n%s = formula.%s(%s)\n}", strings.Join(results, ", "), k.name, strings.Join(args, ", "))
	}
	s.line("}\n}\n}")
	return s.String()
}

// mapCaller returns the declarations of an instruction set's formula kernels, and the switch that calls them.
func mapCaller(set string, kernels []kernel) string {
	var s source
	s.line("func map%s(f Formula, rows, cols int, v *View, k *float32) {\nswitch f {", set)
	for _, k := range kernels {
		s.line("case %s:\nmap%[1]s%s(rows, cols, v, k)", k.name, set)
	}
	s.line("}\n}")
	for _, k := range kernels {
		s.line("\n//go:noescape\nfunc map%s%s(rows, cols int, v *View, k *float32)", k.name, set)
	}
	return s.String()
}

// tileShape is a block of a product that stays in registers: rows by vectors.
type tileShape struct {
	rows, vectors int
	masked        bool // the last vector may be partly filled
	sparse        bool // A is one contiguous row, whose zeros are skipped
}

const (
	tileRows      = 6
	singleRowSpan = 8 // the vectors of a tile that has one row
)

// tileShapes lists an instruction set's tiles, given the vectors in a row of its widest.
func tileShapes(widest int, sparse bool) (shapes []tileShape) {
	for rows := 1; rows <= tileRows; rows++ {
		span := widest
		if rows == 1 {
			span = singleRowSpan
		}
		for vectors := 1; vectors <= span; vectors++ {
			for _, masked := range []bool{false, true} {
				shapes = append(shapes, tileShape{rows, vectors, masked, false})
				if rows == 1 && sparse {
					shapes = append(shapes, tileShape{rows, vectors, masked, true})
				}
			}
		}
	}
	return shapes
}

func (t tileShape) partial(vector int) bool { return t.masked && vector == t.vectors-1 }

func (t tileShape) name(set string) string {
	return fmt.Sprintf("tile%dx%d%s%s%s", t.rows, t.vectors, when(t.masked, "Masked"), when(t.sparse, "Sparse"), set)
}

func when(cond bool, text string) string {
	if cond {
		return text
	}
	return ""
}

// tileCaller returns the declarations of an instruction set's product kernels, and the switch that calls them.
func tileCaller(set string, shapes []tileShape) string {
	var s source
	s.line("func tile%s(shape int, t *tile) {\nswitch shape {", set)
	for _, t := range shapes {
		s.line("case %d*tileRow + %d*tileVector%s%s:\n%s(t)", t.rows, t.vectors, when(t.masked, "+tileMasked"), when(t.sparse, "+tileSparse"), t.name(set))
	}
	s.line("}\n}")
	for _, t := range shapes {
		s.line("\n//go:noescape\nfunc %s(t *tile)", t.name(set))
	}
	return s.String()
}
