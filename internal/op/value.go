package op

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unsafe"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Floats returns the elements of a float32 value, which must number size unless that is [Any].
// They are the value's own memory, unless it is a strided view.
func Floats(v gorgonia.Value, size int) (data []float32, err error) {
	switch v := v.(type) {
	case nil:
		return nil, errors.New("it has no value")
	case *gorgonia.F32:
		data = unsafe.Slice((*float32)(v), 1)
	case *tensor.Dense:
		if v.Dtype() != tensor.Float32 {
			return nil, fmt.Errorf("it holds %v, want float32", v.Dtype())
		}
		if v.DataOrder().IsColMajor() {
			v = rowMajor(v)
		} else if Strided(v) {
			v = v.Materialize().(*tensor.Dense) //nolint:forcetypeassert // a Dense materialises as one
		}
		data = v.Float32s()
	default:
		return nil, fmt.Errorf("it is a %T, want float32 or a dense tensor of them", v)
	}
	if size != Any && len(data) != size {
		return nil, fmt.Errorf("it has shape %s, want %d elements", Format(v.Shape()), size)
	}
	return data, nil
}

// Strided reports whether t's elements are out of order or have gaps between them, as in a column of a matrix.
func Strided(t *tensor.Dense) bool {
	return t.DataOrder().IsColMajor() || t.IsMaterializable() && (t.RequiresIterator() || t.DataSize() != t.Size())
}

// rowMajor copies a float32 tensor that is stored in column-major order.
func rowMajor(t *tensor.Dense) *tensor.Dense {
	from, data, shape, strides := t.Float32s(), make([]float32, t.Size()), t.Shape(), t.Strides()
	if shape.IsVectorLike() && len(from) == len(data) {
		return t
	}
	for i := range data {
		offset, rest := 0, i
		for axis := len(strides) - 1; axis >= 0; axis-- {
			offset, rest = offset+rest%shape[axis]*strides[axis], rest/shape[axis]
		}
		data[i] = from[offset]
	}
	return tensor.New(tensor.WithShape(shape...), tensor.WithBacking(data))
}

// Wrap returns a value that shares data's memory.
func Wrap(data []float32, shape []int) gorgonia.Value {
	if len(shape) == 0 {
		return (*gorgonia.F32)(&data[0])
	}
	return tensor.New(tensor.WithShape(shape...), tensor.WithBacking(data))
}

// Any matches every size of an axis.
const Any = -1

// Format writes a shape, with "any" for [Any].
func Format(shape []int) string {
	sizes := make([]string, len(shape))
	for i, n := range shape {
		if sizes[i] = strconv.Itoa(n); n == Any {
			sizes[i] = "any"
		}
	}
	return "(" + strings.Join(sizes, ", ") + ")"
}

// Float checks that the arguments of the given name are float32 nodes with at least one element.
func Float(name string, nodes ...*Node) error {
	for _, n := range nodes {
		switch {
		case n == nil:
			return fmt.Errorf("%s is nil", name)
		case n.Graph() == nil:
			return fmt.Errorf("%s is in no graph: add a constant with Graph.AddNode", name)
		case n.Type() == nil:
			return fmt.Errorf("%s is a statement, which has no value", name)
		case n.Dtype() != tensor.Float32:
			return fmt.Errorf("%s holds %v, want float32", name, n.Dtype())
		case !n.IsScalar() && (len(n.Shape()) == 0 || n.Shape().TotalSize() < 1):
			return fmt.Errorf("%s has the empty shape %s", name, Format(n.Shape()))
		}
	}
	return nil
}

// Want checks that the argument of the given name is a float32 node of the given shape.
func Want(name string, n *Node, shape ...int) error {
	if err := Float(name, n); err != nil {
		return err
	}
	have := n.Shape()
	ok := len(have) == len(shape)
	for i := 0; ok && i < len(shape); i++ {
		ok = shape[i] == Any || shape[i] == have[i]
	}
	if !ok {
		return fmt.Errorf("%s has shape %s, want %s", name, Format(have), Format(shape))
	}
	return nil
}

// Axis checks that x has the given axis, and returns it counted from the front: -1 is the last.
func Axis(name string, x *Node, axis int) (int, error) {
	if err := Float(name, x); err != nil {
		return 0, err
	}
	rank := len(x.Shape())
	if axis < -rank || axis >= rank {
		return 0, fmt.Errorf("%s has shape %s, which has no axis %d", name, Format(x.Shape()), axis)
	}
	return (axis + rank) % rank, nil
}

// Positive checks that every size of the shape with the given name is at least 1.
func Positive(name string, shape ...int) error {
	for _, n := range shape {
		if n < 1 {
			return fmt.Errorf("%s is %v, want sizes of at least 1", name, shape)
		}
	}
	return nil
}
