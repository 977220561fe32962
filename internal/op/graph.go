package op

import (
	"reflect"

	"gorgonia.org/gorgonia"
)

// Children returns a node's arguments in order. Gorgonia's own accessor searches the whole graph.
func Children(n *Node) (nodes []*Node) {
	for _, child := range reflect.ValueOf(n).Elem().FieldByName("children").Seq2() {
		nodes = append(nodes, (*Node)(child.UnsafePointer()))
	}
	return nodes
}

// Reach returns the roots and the nodes that they depend on, through the arguments that follow accepts.
func Reach(roots []*Node, follow func(n *Node, argument, arguments int) bool) map[*Node]bool {
	seen := map[*Node]bool{}
	var visit func(n *Node)
	visit = func(n *Node) {
		if seen[n] {
			return
		}
		seen[n] = true
		args := Children(n)
		for i, arg := range args {
			if follow == nil || follow(n, i, len(args)) {
				visit(arg)
			}
		}
	}
	for _, n := range roots {
		visit(n)
	}
	return seen
}

// Differentiable returns the nodes that the gradient of cost reaches.
func Differentiable(cost *Node) map[*Node]bool {
	return Reach([]*Node{cost}, func(n *Node, argument, arguments int) bool {
		o, ok := n.Op().(gorgonia.SDOp)
		if !ok {
			return false
		}
		wrt := o.DiffWRT(arguments)
		return argument < len(wrt) && wrt[argument]
	})
}
