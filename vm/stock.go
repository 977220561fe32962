package vm

import (
	"slices"
	"strings"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/x/apcn/internal/array"
	"github.com/x/apcn/internal/kernel"
)

// stock lowers one of Gorgonia's own float32 ops. It returns the zero Array for those that it does not know.
func (p *program) stock(n *gorgonia.Node, in []array.Array) (unknown array.Array) {
	o, shape := n.Op(), []int(n.Shape())
	switch kind(n) {
	case "elemBinOp":
		return binary(strings.Fields(o.String())[0], in[0], in[1], shape)
	case "elemUnaryOp":
		return unary(o.String(), in[0])
	case "linAlgBinOp":
		return product(strings.Fields(o.String())[1], in[0], in[1], field(o, "transA").Bool(), field(o, "transB").Bool())
	case "reshapeOp", "Iop":
		return in[0]
	case "sizeOp":
		if axis := intField(o, "axis"); axis < len(in[0].Shape) {
			return in[0].Constant(float32(in[0].Shape[axis]))
		}
	case "sumOp", "maxOp":
		return reduce(kind(n) == "maxOp", in[0], intsField(o, "along"))
	case "repeatOp":
		return repeat(in[0], intField(o, "along"), array.Size(shape)/in[0].Size())
	case "transposeOp":
		if order := intsField(o, "pattern"); len(order) == len(in[0].Shape) {
			return in[0].Permute(order)
		}
	case "concatOp":
		axis := intField(o, "axis")
		if axis >= 0 && !slices.ContainsFunc(in, func(a array.Array) bool { return len(a.Shape) != len(shape) }) {
			return array.Concat(axis, in...)
		}
	case "sliceOp", "sliceIncrOp":
		return p.slice(n, in)
	case "im2colOp":
		return patches(o, in[0], in[0].Shape, shape)
	case "col2imOp":
		return patches(o, in[0], shape, in[0].Shape)
	case "maxPoolOp", "maxPoolDiffOp":
		return maxPool(o, in)
	case "softmaxOp", "softmaxDiffOp":
		return softmax(o, in)
	}
	return unknown
}

var binaries = map[string]kernel.Formula{
	"+": kernel.Add, "-": kernel.Sub, "⊙": kernel.Mul, "÷": kernel.Div, "==": kernel.Equal, "<": kernel.Less, "<=": kernel.LessEqual,
}

func binary(name string, a, b array.Array, shape []int) (unknown array.Array) {
	if strings.HasPrefix(name, ">") {
		name, a, b = "<"+name[1:], b, a
	}
	f, ok := binaries[name]
	fits := func(x array.Array) bool { return x.Size() == 1 || x.Size() == array.Size(shape) }
	if !ok || !fits(a) || !fits(b) {
		return unknown
	}
	return array.Map(f, a.Broadcast(shape), b.Broadcast(shape))
}

var unaries = map[string]kernel.Formula{
	"abs": kernel.Abs, "exp": kernel.Exp, "expm1": kernel.Expm1, "inv": kernel.Inverse, "ln": kernel.Log, "log1p": kernel.Log1p,
	"sigmoid": kernel.Sigmoid, "softplus": kernel.Softplus, "sqrt": kernel.Sqrt, "square": kernel.Square, "tanh": kernel.Tanh,
}

func unary(name string, x array.Array) (unknown array.Array) {
	switch name {
	case "neg":
		return x.Affine(-1, 0)
	case "sign": // which Gorgonia takes to be 1 at 0
		return array.Map(kernel.Less, x, x.Constant(0).Broadcast(x.Shape)).Affine(-2, 1)
	}
	if f, ok := unaries[name]; ok {
		return array.Map(f, x)
	}
	return unknown
}

func product(name string, a, b array.Array, transA, transB bool) (unknown array.Array) {
	transpose := func(m array.Array, wanted bool) array.Array {
		if !wanted || len(m.Shape) < 2 {
			return m
		}
		order := make([]int, len(m.Shape))
		for i := range order {
			order[i] = i
		}
		slices.Reverse(order[len(order)-2:])
		return m.Permute(order)
	}
	// Gorgonia does not check all these shapes until the op runs.
	switch rank := len(a.Shape); {
	case name == "⋅" && a.Size() == b.Size():
		return array.Map(kernel.Mul, a, b).SumTo(nil)
	case name == "⊗":
		return array.Outer(a.Reshape(1, a.Size()), b.Reshape(1, b.Size()))
	case rank < 2 || len(b.Shape) == 0 || transpose(a, transA).Shape[rank-1] != transpose(b, transB).Shape[max(0, len(b.Shape)-2)]:
		return unknown
	case name == "×××" && rank > 2 && rank == len(b.Shape):
		return array.BatchedMatMul(transpose(a, transA), transpose(b, transB))
	case name != "×" || rank != 2:
		return unknown
	case len(b.Shape) == 1:
		return array.MatMul(b.Reshape(1, b.Size()), transpose(a, !transA))
	case transA:
		return array.Outer(a, transpose(b, transB))
	}
	return array.MatMul(a, transpose(b, transB))
}

func reduce(largest bool, x array.Array, axes []int) (unknown array.Array) {
	kept := slices.Clone(x.Shape)
	for axis := range kept {
		if len(axes) == 0 || slices.Contains(axes, axis) {
			if kept[axis] = 1; largest {
				x = x.Max(axis)
			}
		}
	}
	return x.SumTo(kept)
}

// repeat repeats each index of an axis, which may lie beyond x's last.
func repeat(x array.Array, axis, times int) array.Array {
	shape := slices.Clone(x.Shape)
	for len(shape) <= axis {
		shape = append(shape, 1)
	}
	if shape[axis] != 1 {
		axis++
		shape = slices.Insert(shape, axis, 1)
	}
	return x.Reshape(shape...).Broadcast(array.With(shape, axis, times))
}

func softmax(o gorgonia.Op, in []array.Array) (unknown array.Array) {
	rank := len(in[0].Shape)
	if rank == 0 {
		return unknown
	}
	axis, log := (intField(o, "axis")%rank+rank)%rank, field(o, "isLog").Bool()
	switch forward := len(in) == 1; {
	case forward && log:
		return in[0].LogSoftmax(axis)
	case forward:
		return in[0].Softmax(axis)
	case log:
		return array.LogSoftmaxGrad(in[1], in[2].Reshape(in[1].Shape...), axis)
	}
	return array.SoftmaxGrad(in[1], in[2].Reshape(in[1].Shape...), axis)
}

// slice is a stock slice and the bounds that it was planned with. UnsafeLet can change them.
type slice struct {
	node   *gorgonia.Node
	lo, hi int
}

func (p *program) slicesMoved() bool {
	return slices.ContainsFunc(p.slices, func(s slice) bool {
		bounds, ok := s.node.Op().(tensor.Slice)
		return !ok || bounds.Start() != s.lo || bounds.End() != s.hi
	})
}

// slice lowers a stock slice, or its gradient, which has the gradient of the slice as its second input.
func (p *program) slice(n *gorgonia.Node, in []array.Array) (unknown array.Array) {
	bounds, ok := n.Op().(tensor.Slice)
	if !ok || field(n.Op(), "Slice").IsNil() {
		return in[len(in)-1]
	}
	x, axis := in[0], intField(n.Op(), "along")
	if p.movingSlices || bounds.Step() > 1 || axis >= len(x.Shape) {
		return unknown
	}
	lo, hi := bounds.Start(), min(bounds.End(), x.Shape[axis])
	part, want := array.With(x.Shape, axis, hi-lo), array.Size(n.Shape())
	if len(in) == 2 {
		want = in[1].Size()
	}
	if lo < 0 || array.Size(part) != want {
		return unknown
	}
	p.slices = append(p.slices, slice{n, lo, bounds.End()})
	if len(in) == 1 {
		return x.Slice(axis, lo, hi)
	}
	return in[1].Reshape(part...).Pad(axis, lo, x.Shape[axis]-hi)
}
