package op

import (
	"fmt"
	"slices"

	"github.com/x/apcn/internal/array"
)

// Width returns the length of the last axis of the inputs when they are joined along it.
func Width(name string, inputs []*Node) (int, error) {
	axis, shape, _, err := joined(name, -1, inputs)
	if err != nil {
		return 0, err
	}
	return shape[axis], nil
}

// Dense returns [x₁ x₂ …]·w + bias, for inputs (…, kᵢ), w (Σkᵢ, n) and a bias (n) that may be nil.
// An input that needs no gradient costs nothing in the backward pass.
func Dense(w, bias *Node, inputs ...*Node) (*Node, error) {
	last, shape, starts, err := joined("Dense", -1, inputs)
	if err != nil {
		return nil, err
	}
	if err := Want("Dense: weights", w, shape[last], Any); err != nil {
		return nil, err
	}
	n, count := w.Shape()[1], len(inputs)
	args := append(slices.Clone(inputs), w)
	if bias != nil {
		if err := Want("Dense: bias", bias, n); err != nil {
			return nil, err
		}
		args = append(args, bias)
	}
	return Op{
		name: fmt.Sprint("Dense", count), shape: array.With(shape, last, n), gradients: len(args),
		forward: func(in []array.Array) array.Array {
			return array.MatMul(array.Concat(last, in[:count]...), in[count], in[count+1:]...)
		},
		backward: func(i int, in []array.Array, _, dy array.Array) array.Array {
			switch {
			case i < count:
				return array.MatMul(dy, in[count].Transpose(starts[i], starts[i+1]))
			case i == count:
				return array.Outer(array.Concat(last, in[:count]...), dy)
			}
			return dy.Reshape(dy.Size()/n, n).Sum(0)
		},
	}.apply(args...)
}

// Generated is [Dense] with a layer for each sample. The inputs are (B, kᵢ), and a row of
// theta (B, (Σkᵢ+1)·n) holds Σkᵢ rows of n weights and then the bias.
func Generated(theta *Node, n int, inputs ...*Node) (*Node, error) {
	_, shape, starts, err := joined("Generated", 1, inputs)
	if err != nil {
		return nil, err
	}
	if err := Want("Generated: input 0", inputs[0], Any, Any); err != nil {
		return nil, err
	}
	if err := Want(fmt.Sprintf("Generated: the layer for inputs %s", Format(shape)), theta, shape[0], (shape[1]+1)*n); err != nil {
		return nil, err
	}
	count := len(inputs)
	return Op{
		name: "Generated", shape: []int{shape[0], n}, gradients: count + 1,
		forward: func(in []array.Array) array.Array { return array.Generated(in[count], array.Concat(1, in[:count]...)) },
		backward: func(i int, in []array.Array, _, dy array.Array) array.Array {
			if i < count {
				return array.GeneratedInputGrad(in[count], dy, starts[i], starts[i+1])
			}
			return array.GeneratedLayerGrad(array.Concat(1, in[:count]...), dy)
		},
	}.apply(append(slices.Clone(inputs), theta)...)
}
