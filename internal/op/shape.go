package op

import (
	"errors"
	"fmt"
	"slices"

	"github.com/x/apcn/internal/array"
)

// linear returns an op of one input x whose gradient needs only x's shape.
func linear(name string, shape []int, x *Node, forward, transpose func(array.Array) array.Array) (*Node, error) {
	return Op{
		name: name, shape: shape, gradients: 1,
		forward:  func(in []array.Array) array.Array { return forward(in[0]) },
		backward: func(_ int, _ []array.Array, _, dy array.Array) array.Array { return transpose(dy) },
	}.apply(x)
}

func same(a array.Array) array.Array { return a }

// Stop returns x's value, through which no gradient flows.
func Stop(x *Node) (*Node, error) {
	if err := Float("Stop: x", x); err != nil {
		return nil, err
	}
	return Op{name: "Stop", shape: x.Shape(), forward: func(in []array.Array) array.Array { return in[0] }}.apply(x)
}

// Through returns value, and passes its gradient straight to x, which has the same shape.
func Through(x, value *Node) (*Node, error) {
	if err := Float("Through: x", x); err != nil {
		return nil, err
	}
	if err := Want("Through: value", value, x.Shape()...); err != nil {
		return nil, err
	}
	return Op{
		name: "Through", shape: x.Shape(), gradients: 1,
		forward:  func(in []array.Array) array.Array { return in[1] },
		backward: func(_ int, _ []array.Array, _, dy array.Array) array.Array { return dy },
	}.apply(x, value)
}

// Reshape gives x another shape, in which one size may be [Any].
func Reshape(x *Node, shape []int) (*Node, error) {
	if err := Float("Reshape: x", x); err != nil {
		return nil, err
	}
	size, full := array.Size(x.Shape()), shape
	if i := slices.Index(shape, Any); i >= 0 && array.Size(shape) < 0 {
		full = array.With(shape, i, size/-array.Size(shape))
	}
	if array.Size(full) != size || Positive("", full...) != nil {
		return nil, fmt.Errorf("Reshape: x has shape %s, which does not fit %s", Format(x.Shape()), Format(shape))
	}
	if slices.Equal(full, x.Shape()) {
		return x, nil
	}
	return linear("Reshape"+Format(full), full, x, same, same)
}

// Slice keeps the indices from lo up to hi of an axis.
func Slice(x *Node, axis, lo, hi int) (*Node, error) {
	axis, err := Axis("Slice: x", x, axis)
	if err != nil {
		return nil, err
	}
	n := x.Shape()[axis]
	if lo < 0 || hi <= lo || hi > n {
		return nil, fmt.Errorf("Slice: x has shape %s, whose axis %d has no range [%d:%d]", Format(x.Shape()), axis, lo, hi)
	}
	return linear(fmt.Sprint("Slice", []int{axis, lo, hi}), array.With(x.Shape(), axis, hi-lo), x,
		func(x array.Array) array.Array { return x.Slice(axis, lo, hi) },
		func(dy array.Array) array.Array { return dy.Pad(axis, lo, n-hi) })
}

// joined checks that the parts differ only along an axis. It returns that axis counted from the
// front, the shape of the whole, and the index along the axis at which each part starts and the last ends.
func joined(name string, axis int, parts []*Node) (front int, shape, starts []int, err error) {
	if len(parts) == 0 {
		return 0, nil, nil, errors.New(name + ": there are no inputs")
	}
	if front, err = Axis(name+": input 0", parts[0], axis); err != nil {
		return 0, nil, nil, err
	}
	shape, starts = array.With(parts[0].Shape(), front, Any), []int{0}
	for i, p := range parts {
		if err := Want(fmt.Sprintf("%s: input %d", name, i), p, shape...); err != nil {
			return 0, nil, nil, err
		}
		starts = append(starts, starts[i]+p.Shape()[front])
	}
	return front, array.With(shape, front, starts[len(parts)]), starts, nil
}

// Concat joins nodes along an axis.
func Concat(axis int, parts ...*Node) (*Node, error) {
	axis, shape, starts, err := joined("Concat", axis, parts)
	if err != nil {
		return nil, err
	}
	return Op{
		name: fmt.Sprint("Concat", axis), shape: shape, gradients: len(parts),
		forward: func(in []array.Array) array.Array { return array.Concat(axis, in...) },
		backward: func(i int, _ []array.Array, _, dy array.Array) array.Array {
			return dy.Slice(axis, starts[i], starts[i+1])
		},
	}.apply(parts...)
}

// Broadcast repeats x, a scalar or of the shape's rank, along its axes of size 1.
func Broadcast(x *Node, shape []int) (*Node, error) {
	if err := errors.Join(Float("Broadcast: x", x), Positive("Broadcast: shape", shape...)); err != nil {
		return nil, err
	}
	from, to := x.Shape(), slices.Clone(shape)
	for axis, n := range from {
		if len(from) != len(to) || n != 1 && n != to[axis] {
			return nil, fmt.Errorf("Broadcast: x has shape %s, which does not repeat to %s", Format(from), Format(to))
		}
	}
	return linear("Broadcast"+Format(to), to, x,
		func(x array.Array) array.Array { return x.Broadcast(to) },
		func(dy array.Array) array.Array { return dy.SumTo(from) })
}

// Transpose exchanges the last two axes of x.
func Transpose(x *Node) (*Node, error) {
	second, err := Axis("Transpose: x", x, -2)
	if err != nil {
		return nil, err
	}
	shape, order := x.Shape(), make([]int, second+2)
	for i := range order {
		order[i] = i
	}
	slices.Reverse(order[second:])
	slices.Reverse(shape[second:])
	exchange := func(a array.Array) array.Array { return a.Permute(order) }
	return linear("Transpose", shape, x, exchange, exchange)
}

// Take keeps the given indices, in rising order, of the middle axis of x (outer, n, inner).
func Take(x *Node, indices []int) (*Node, error) {
	if err := Want("Take: x", x, Any, Any, Any); err != nil {
		return nil, err
	}
	n, indices := x.Shape()[1], slices.Compact(slices.Clone(indices))
	if len(indices) == 0 || !slices.IsSorted(indices) || indices[0] < 0 || indices[len(indices)-1] >= n {
		return nil, fmt.Errorf("Take: x has shape %s, and the indices are %v", Format(x.Shape()), indices)
	}
	if len(indices) == n {
		return x, nil
	}
	return linear(fmt.Sprint("Take", indices), array.With(x.Shape(), 1, len(indices)), x,
		func(x array.Array) array.Array { return x.Take(false, 1, n, indices) },
		func(dy array.Array) array.Array { return dy.Take(true, 1, n, indices) })
}
