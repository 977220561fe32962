package vm

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"gorgonia.org/gorgonia"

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
	reads     []read
	fallbacks gorgonia.Nodes
	slices    []slice

	// boxes hold the values that are not float32, whose arrays only order the steps.
	boxes map[*gorgonia.Node]gorgonia.Value
	mu    sync.Mutex // held by a running fallback
}

type leaf struct {
	node  *gorgonia.Node
	array array.Array
}

// result is a value to hand to a node after a run: its own value, or its gradient.
type result struct {
	node     *gorgonia.Node
	array    array.Array
	gradient bool
	bound    gorgonia.Value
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
	var weights, gradients []*gorgonia.Node
	for _, n := range g.AllNodes() {
		switch {
		case op.Failed(n) != nil:
			return nil, op.Failed(n)
		case kind(n) == "readOp":
			r := read{op.Children(n)[0], (*gorgonia.Value)(field(n.Op(), "into").UnsafePointer())}
			p.reads, keep = append(p.reads, r), append(keep, r.node)
		case n.IsVar() && n.Deriv() != nil:
			weights, gradients = append(weights, n), append(gradients, n.Deriv())
		}
	}
	needed := op.Reach(slices.Concat(keep, gradients), nil)
	for _, n := range g.AllNodes() {
		if needed[n] {
			if err := p.lower(n); err != nil {
				return nil, err
			}
		}
	}
	p.plan = p.builder.Compile(runtime.GOMAXPROCS(0), p.collect(keep, weights)...)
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
			a, err = p.fallback(n, in)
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
func (p *program) collect(keep, weights []*gorgonia.Node) (values []*plan.Value) {
	taken, given := map[*plan.Value]bool{}, map[*gorgonia.Node]bool{}
	add := func(r result, own bool) {
		if isFloat(r.node) && (r.array.Value.IsInput() || own && taken[r.array.Value]) {
			r.array = r.array.Copy(int64(len(values)))
		}
		taken[r.array.Value] = true
		p.results, values = append(p.results, r), append(values, r.array.Value)
	}
	for _, n := range keep {
		if !isLeaf(n) && !given[n] {
			given[n] = true
			add(result{node: n, array: p.arrays[n]}, false)
		}
	}
	for _, w := range weights {
		if d := w.Deriv(); isFloat(w) && (given[d] || isLeaf(d) || hasDual(w)) {
			add(result{node: w, array: p.arrays[d].Reshape(w.Shape()...), gradient: true}, true)
		} else {
			given[d] = true
			add(result{node: d, array: p.arrays[d]}, true)
		}
	}
	return values
}

// hasDual reports whether w carries a gradient value of its own, in which case Grad returns that.
func hasDual(w *gorgonia.Node) bool {
	bound := field(w, "boundTo")
	return !bound.IsNil() && bound.Elem().Type().String() == "*gorgonia.dualValue"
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
		if err := p.results[i].publish(p); err != nil {
			return fmt.Errorf("vm: %s: %w", describe(p.results[i].node), err)
		}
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

func (r *result) publish(p *program) error {
	if !isFloat(r.node) {
		return gorgonia.UnsafeLet(r.node, p.boxes[r.node])
	}
	current := r.node.Value()
	if r.gradient {
		current, _ = r.node.Grad() //nolint:errcheck // a weight has a gradient node
	}
	if r.bound != nil && current == r.bound {
		return nil
	}
	r.bound = op.Wrap(r.array.Value.Data(), r.array.Shape)
	if r.gradient {
		gorgonia.WithGrad(r.bound)(r.node)
		return nil
	}
	return gorgonia.UnsafeLet(r.node, r.bound)
}
