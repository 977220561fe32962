package vm

import (
	"reflect"
	"slices"
	"strings"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/x/apcn/internal/op"
)

// Gorgonia exports neither its stock ops nor the group of a node. This file reads
// them by reflection, without writing, for the version that go.mod requires.

// field returns a field of a struct, or of the struct that v points to.
func field(v any, name string) reflect.Value {
	return reflect.Indirect(reflect.ValueOf(v)).FieldByName(name)
}

func intField(v any, name string) int { return int(field(v, name).Int()) }

func intsField(v any, name string) (ints []int) {
	for _, element := range field(v, name).Seq2() {
		ints = append(ints, int(element.Int()))
	}
	return ints
}

// kind returns the type name of a stock op, and "" for an input or any other op.
func kind(n *gorgonia.Node) string {
	if n.Op() == nil {
		return ""
	}
	t := reflect.Indirect(reflect.ValueOf(n.Op())).Type()
	if t.PkgPath() != reflect.TypeFor[gorgonia.Node]().PkgPath() {
		return ""
	}
	return t.Name()
}

// isLeaf reports whether n has its value before a run: it is an input or a constant.
func isLeaf(n *gorgonia.Node) bool { return n.Op() == nil || strings.HasPrefix(kind(n), "constant") }

// isStatement reports whether n is a Read or a Set, which have no value.
func isStatement(n *gorgonia.Node) bool { return kind(n) == "readOp" || kind(n) == "letOp" }

func isFloat(n *gorgonia.Node) bool { return n.Dtype() == tensor.Float32 }

// gradStart returns the index of the first node after the loss that reads a gradient. Those before it
// are the user's, even if Grad has found them equal to its own and put them in its group.
func gradStart(nodes gorgonia.Nodes) int {
	start := len(nodes)
	for i, n := range slices.Backward(nodes) {
		if n.Deriv() != nil {
			break
		}
		if slices.ContainsFunc(op.Children(n), func(child *gorgonia.Node) bool { return len(child.DerivOf()) > 0 }) {
			start = i
		}
	}
	return start
}

// forwardPass returns the nodes of g that its user made, as opposed to those that Grad added.
func forwardPass(g *gorgonia.ExprGraph) (nodes []*gorgonia.Node) {
	used := map[*gorgonia.Node]bool{}
	for _, n := range g.AllNodes() {
		for _, child := range op.Children(n) {
			used[child] = true
		}
	}
	var roots []*gorgonia.Node
	first := gradStart(g.AllNodes())
	for i, n := range g.AllNodes() {
		group := field(n, "group").String()
		if !isLeaf(n) && (i < first || !used[n] && group != "gradients" && group != "undifferentiated nodes") {
			roots = append(roots, n)
		}
	}
	forward := op.Reach(roots, nil)
	for _, n := range g.AllNodes() {
		if forward[n] && !isStatement(n) {
			nodes = append(nodes, n)
		}
	}
	return nodes
}
