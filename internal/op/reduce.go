package op

import (
	"errors"
	"fmt"
	"slices"

	"github.com/x/apcn/internal/array"
)

// Sum sums over the given axes and drops them. With none, it sums everything to a scalar.
func Sum(x *Node, axes ...int) (*Node, error) {
	if err := Float("Sum: x", x); err != nil {
		return nil, err
	}
	from := x.Shape()
	kept, dropped := slices.Clone(from), make([]bool, len(from))
	for _, axis := range axes {
		axis, err := Axis("Sum: x", x, axis)
		if err != nil {
			return nil, err
		}
		dropped[axis] = true
	}
	var shape []int
	for axis, n := range from {
		if dropped[axis] || len(axes) == 0 {
			kept[axis] = 1
		} else {
			shape = append(shape, n)
		}
	}
	return linear("Sum"+Format(kept), shape, x,
		func(x array.Array) array.Array { return x.SumTo(kept) },
		func(dy array.Array) array.Array { return dy.Reshape(kept...).Broadcast(from) })
}

// Softmax normalises eˣ along an axis.
func Softmax(x *Node, axis int) (*Node, error) {
	return normalised("Softmax", x, axis, array.Array.Softmax, array.SoftmaxGrad)
}

// LogSoftmax is the logarithm of [Softmax].
func LogSoftmax(x *Node, axis int) (*Node, error) {
	return normalised("LogSoftmax", x, axis, array.Array.LogSoftmax, array.LogSoftmaxGrad)
}

func normalised(name string, x *Node, axis int, f func(array.Array, int) array.Array, grad func(y, dy array.Array, axis int) array.Array) (*Node, error) {
	axis, err := Axis(name+": x", x, axis)
	if err != nil {
		return nil, err
	}
	return Op{
		name: fmt.Sprint(name, axis), shape: x.Shape(), gradients: 1,
		forward:  func(in []array.Array) array.Array { return f(in[0], axis) },
		backward: func(_ int, _ []array.Array, y, dy array.Array) array.Array { return grad(y, dy, axis) },
	}.apply(x)
}

// OneHot adds a last axis that is 1 at each label and 0 elsewhere.
func OneHot(labels *Node, classes int) (*Node, error) {
	if err := errors.Join(Float("OneHot: labels", labels), Positive("OneHot: classes", classes)); err != nil {
		return nil, err
	}
	return Op{
		name: fmt.Sprint("OneHot", classes), shape: append(labels.Shape(), classes),
		forward: func(in []array.Array) array.Array { return in[0].OneHot(classes) },
	}.apply(labels)
}

// Winner is 1 at the first of the largest elements of x along an axis, and 0 elsewhere. It has no gradient.
func Winner(x *Node, axis int) (*Node, error) {
	axis, err := Axis("Winner: x", x, axis)
	if err != nil {
		return nil, err
	}
	return Op{
		name: fmt.Sprint("Winner", axis), shape: x.Shape(),
		forward: func(in []array.Array) array.Array { return in[0].Winner(axis) },
	}.apply(x)
}

// CumSum returns the running sums of x along its last axis, from its start or else from its end.
func CumSum(x *Node, backward bool) (*Node, error) {
	if _, err := Axis("CumSum: x", x, -1); err != nil {
		return nil, err
	}
	return linear(fmt.Sprint("CumSum", backward), x.Shape(), x,
		func(x array.Array) array.Array { return x.CumSum(backward) },
		func(dy array.Array) array.Array { return dy.CumSum(!backward) })
}
