// Package op holds the library's Gorgonia ops and their gradients.
//
// An op is defined by how it lowers to package array. Package vm lowers a whole graph into
// one plan, and [Op.Do] makes a plan of the one op, so every machine runs the same kernels.
// A gradient may restate parts of the forward pass: in one plan, equal steps run once.
package op

import (
	"errors"
	"fmt"
	"hash"
	"hash/fnv"
	"slices"

	"github.com/chewxy/hm"
	_ "go4.org/unsafe/assume-no-moving-gc" // Gorgonia's own requirement is too old to start on current Go
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/x/apcn/internal/array"
	"github.com/x/apcn/internal/plan"
)

// Node is a node of a Gorgonia graph.
type Node = gorgonia.Node

// Op is a float32 op with one output.
type Op struct {
	name  string // with every attribute that affects the result
	shape []int
	// forward lowers the op.
	forward func(in []array.Array) array.Array
	// backward lowers the gradient by input i, given the output y and its gradient dy.
	backward func(i int, in []array.Array, y, dy array.Array) array.Array
	// gradients is the number of leading inputs that have a gradient.
	gradients int
	// err is the reason that the op stands in for one that could not be built.
	err error

	inputs []*Node
	salt   int
}

// apply adds the op to its inputs' graph.
func (o Op) apply(inputs ...*Node) (*Node, error) {
	o.inputs, o.shape = slices.Clone(inputs), slices.Clone(o.shape)
	for ; ; o.salt++ {
		applied := o
		n, err := gorgonia.ApplyOp(&applied, applied.inputs...)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", o.name, err)
		}
		// Gorgonia takes two nodes for one when their 32-bit hashes collide.
		if got, ok := n.Op().(*Op); ok && got.name == o.name && slices.Equal(got.inputs, inputs) {
			return n, nil
		}
	}
}

// Lower adds the op to the plan of its inputs.
func (o *Op) Lower(in []array.Array) (array.Array, error) {
	if o.err != nil {
		return array.Array{}, o.err
	}
	return o.forward(in).Reshape(o.shape...), nil
}

// Do implements [gorgonia.Op].
func (o *Op) Do(inputs ...gorgonia.Value) (gorgonia.Value, error) {
	if len(inputs) != len(o.inputs) {
		return nil, fmt.Errorf("%s has %d inputs, want %d", o.name, len(inputs), len(o.inputs))
	}
	var b plan.Builder
	in := make([]array.Array, len(inputs))
	for i, v := range inputs {
		in[i] = array.Input(&b, o.inputs[i].Shape())
		data, err := Floats(v, in[i].Size())
		if err != nil {
			return nil, fmt.Errorf("%s: input %s: %w", o.name, o.inputs[i].Name(), err)
		}
		in[i].Value.Bind(data)
	}
	out, err := o.Lower(in)
	if err != nil {
		return nil, err
	}
	if err := b.Compile(1, out.Value).Run(); err != nil {
		return nil, err
	}
	return Wrap(slices.Clone(out.Value.Data()), o.shape), nil
}

// DiffWRT implements [gorgonia.SDOp].
func (o *Op) DiffWRT(inputs int) []bool {
	wrt := make([]bool, inputs)
	for i := range o.gradients {
		wrt[i] = true
	}
	return wrt
}

// SymDiff implements [gorgonia.SDOp]. Each input gets a node of its own, so that unused gradients can be dropped.
func (o *Op) SymDiff(inputs gorgonia.Nodes, output, grad *Node) (gorgonia.Nodes, error) {
	grads, n := make(gorgonia.Nodes, len(inputs)), len(inputs)
	if have := grad.Shape(); array.Size(have) != array.Size(o.shape) {
		return nil, fmt.Errorf("%s: the gradient has shape %s, want %s", o.name, Format(have), Format(o.shape))
	}
	var errs []error
	for i := range o.gradients {
		var err error
		grads[i], err = Op{
			name: fmt.Sprintf("∂%s/∂%d", o.name, i), shape: inputs[i].Shape(),
			forward: func(in []array.Array) array.Array { return o.backward(i, in[:n], in[n], in[n+1].Reshape(o.shape...)) },
		}.apply(append(slices.Clone(inputs), output, grad)...)
		errs = append(errs, err)
	}
	return grads, errors.Join(errs...)
}

// Type implements [gorgonia.Op].
func (o *Op) Type() hm.Type {
	var types []hm.Type
	for _, n := range o.inputs {
		types = append(types, n.Type())
	}
	if len(o.shape) == 0 {
		return hm.NewFnType(append(types, tensor.Float32)...)
	}
	return hm.NewFnType(append(types, gorgonia.TensorType{Dims: len(o.shape), Of: tensor.Float32})...)
}

// InferShape implements [gorgonia.Op].
func (o *Op) InferShape(...gorgonia.DimSizer) (tensor.Shape, error) {
	return append(tensor.Shape{}, o.shape...), nil
}

// Arity implements [gorgonia.Op].
func (o *Op) Arity() int { return len(o.inputs) }

// ReturnsPtr implements [gorgonia.Op]: an op owns its output.
func (o *Op) ReturnsPtr() bool { return false }

// CallsExtern implements [gorgonia.Op].
func (o *Op) CallsExtern() bool { return false }

// OverwritesInput implements [gorgonia.Op]: an op leaves its inputs alone.
func (o *Op) OverwritesInput() int { return -1 }

// WriteHash implements [gorgonia.Op].
func (o *Op) WriteHash(h hash.Hash) { _, _ = fmt.Fprint(h, "apcn ", o.name, o.shape, o.salt) }

// Hashcode implements [gorgonia.Op].
func (o *Op) Hashcode() uint32 {
	h := fnv.New32a()
	o.WriteHash(h)
	return h.Sum32()
}

func (o *Op) String() string { return o.name }

// Failure returns a scalar that stands in for a node that could not be built.
// A machine that is given its graph reports err.
func Failure(anchor *Node, err error) (*Node, error) {
	return Op{name: "Failure", err: err}.apply(anchor)
}

// Failed returns the error that n stands in for, if it is a [Failure].
func Failed(n *Node) error {
	if o, ok := n.Op().(*Op); ok {
		return o.err
	}
	return nil
}
