package vm

import (
	"errors"
	"fmt"
	"runtime"
	"slices"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/x/apcn/internal/array"
	"github.com/x/apcn/internal/op"
	"github.com/x/apcn/internal/plan"
)

// program is a graph lowered to a plan, with the ties between its nodes and the plan's values.
type program struct {
	options
	builder plan.Builder
	plan    *plan.Plan

	nodes     []*gorgonia.Node // all that run, each after its children
	arrays    map[*gorgonia.Node]array.Array
	leaves    []leaf
	results   []result
	gradients []result // by weight
	reads     []read
	fallbacks gorgonia.Nodes
	slices    []slice

	lastFallback *plan.Value

	// boxes hold the values that are not float32, whose arrays only order the steps.
	boxes map[*gorgonia.Node]gorgonia.Value
}

type leaf struct {
	node  *gorgonia.Node
	array array.Array
}

// result is a value to hand to a node after a run: its own value, or its gradient.
type result struct {
	node  *gorgonia.Node
	array array.Array
	bound gorgonia.Value
}

type read struct {
	node *gorgonia.Node
	into *gorgonia.Value
}

func compile(g *gorgonia.ExprGraph, o options) (*program, error) {
	p := &program{options: o, arrays: map[*gorgonia.Node]array.Array{}, boxes: map[*gorgonia.Node]gorgonia.Value{}}
	keep := slices.Clone(o.keep)
	if slices.ContainsFunc(keep, func(n *gorgonia.Node) bool { return n == nil || n.Graph() != g || isStatement(n) }) {
		return nil, errors.New("vm: a node given to Keep is nil, has no value, or is in another graph")
	}
	if !o.narrow {
		keep = forwardPass(g)
	}
	var weights, differentiated []*gorgonia.Node
	for _, n := range g.AllNodes() {
		switch {
		case op.Failed(n) != nil:
			return nil, op.Failed(n)
		case kind(n) == "readOp":
			r := read{op.Children(n)[0], (*gorgonia.Value)(field(n.Op(), "into").UnsafePointer())}
			p.reads, keep = append(p.reads, r), append(keep, r.node)
		case n.IsVar() && n.Deriv() != nil:
			weights, differentiated = append(weights, n), append(differentiated, n, n.Deriv())
		case n.Deriv() != nil:
			differentiated = append(differentiated, n) // its op may leave state for its gradient
		}
	}
	needed := op.Reach(slices.Concat(keep, differentiated), nil)
	for _, n := range g.AllNodes() {
		if needed[n] {
			if err := p.lower(n); err != nil {
				return nil, err
			}
		}
	}
	values, err := p.collect(keep, weights)
	if err != nil {
		return nil, err
	}
	p.plan = p.builder.Compile(runtime.GOMAXPROCS(0), values...)
	return p, nil
}

func (p *program) lower(n *gorgonia.Node) (err error) {
	if _, done := p.arrays[n]; done {
		return nil
	}
	var in []array.Array
	floats := isFloat(n)
	for _, child := range op.Children(n) {
		if err := p.lower(child); err != nil {
			return err
		}
		in, floats = append(in, p.arrays[child]), floats && isFloat(child)
	}
	var a array.Array
	if ours, ok := n.Op().(*op.Op); ok {
		a, err = ours.Lower(in)
	} else if isLeaf(n) {
		a = array.Input(&p.builder, storedShape(n))
		p.leaves = append(p.leaves, leaf{n, a})
	} else {
		if floats {
			a = p.stock(n, in)
		}
		if a.Value == nil || a.Size() != array.Size(n.Shape()) {
			a = p.fallback(n, in)
		}
	}
	p.arrays[n], p.nodes = a.Reshape(storedShape(n)...), append(p.nodes, n)
	return err
}

// storedShape is the shape of n's array, which is empty if n's value is kept in a box.
func storedShape(n *gorgonia.Node) []int {
	if !isFloat(n) {
		return []int{0}
	}
	return n.Shape()
}

// collect records the results, and returns their values. A solver changes a gradient
// in place, so each weight's gets memory that nothing else uses.
func (p *program) collect(keep, weights []*gorgonia.Node) (values []*plan.Value, err error) {
	taken, given := map[*plan.Value]bool{}, map[*gorgonia.Node]bool{}
	own := func(a array.Array, alone bool) array.Array {
		if a.Size() > 0 && (a.Value.IsInput() || alone && taken[a.Value]) {
			a = a.Copy(int64(len(values)))
		}
		taken[a.Value], values = true, append(values, a.Value)
		return a
	}
	for _, n := range keep {
		if !isLeaf(n) && !given[n] {
			given[n], p.results = true, append(p.results, result{node: n, array: own(p.arrays[n], false)})
		}
	}
	for _, w := range weights {
		d := w.Deriv()
		if isFloat(w) && p.arrays[d].Size() != p.arrays[w].Size() {
			return nil, fmt.Errorf("vm: Gorgonia gave %s a gradient of shape %s", describe(w), op.Format(d.Shape()))
		}
		grad := own(p.arrays[d], true)
		if !isLeaf(d) && !given[d] {
			given[d], p.results = true, append(p.results, result{node: d, array: grad})
		}
		if isFloat(w) {
			p.gradients = append(p.gradients, result{node: w, array: grad})
		}
	}
	return values, nil
}

// run binds the inputs and executes the plan.
func (p *program) run(execute func() error) error {
	for _, l := range p.leaves {
		if !isFloat(l.node) {
			p.boxes[l.node] = l.node.Value()
			continue
		}
		data, err := op.Floats(l.node.Value(), l.array.Size())
		if err != nil {
			return fmt.Errorf("vm: input %s: %w", describe(l.node), err)
		}
		l.array.Value.Bind(data)
	}
	if err := execute(); err != nil {
		return fmt.Errorf("vm: %w", err)
	}
	return nil
}

// publish makes the results visible through their nodes.
func (p *program) publish() (err error) {
	for i := range p.results {
		if err := p.results[i].setValue(p); err != nil {
			return fmt.Errorf("vm: %s: %w", describe(p.results[i].node), err)
		}
	}
	for i := range p.gradients {
		p.gradients[i].setGrad()
	}
	for _, r := range p.reads {
		if *r.into == nil {
			*r.into, err = gorgonia.CloneValue(r.node.Value())
		} else {
			_, err = gorgonia.Copy(*r.into, r.node.Value())
		}
		if err != nil {
			return fmt.Errorf("vm: reading %s: %w", describe(r.node), err)
		}
	}
	return nil
}

// setValue makes the result its node's Value.
func (r *result) setValue(p *program) error {
	if !isFloat(r.node) {
		return gorgonia.UnsafeLet(r.node, p.boxes[r.node])
	}
	if r.bound != nil && r.node.Value() == r.bound {
		return nil
	}
	r.bound = op.Wrap(r.array.Value.Data(), r.array.Shape)
	return gorgonia.UnsafeLet(r.node, r.bound)
}

// setGrad makes the result its node's Grad. That is the gradient node's value, unless another
// weight shares that node or another machine has given this weight a gradient of its own.
func (r *result) setGrad() {
	data := r.array.Value.Data()
	grad, _ := r.node.Grad() // a weight has a gradient node
	if now, err := op.Floats(grad, len(data)); err == nil && &now[0] == &data[0] {
		return
	}
	if value, ok := r.node.Value().(*tensor.Dense); ok {
		gorgonia.WithGrad(tensor.New(tensor.WithShape(value.Shape()...), tensor.WithBacking(data)))(r.node)
	} else {
		gorgonia.WithGrad(op.Wrap(data, nil))(r.node)
	}
}
