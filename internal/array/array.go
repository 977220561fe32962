// Package array states tensor operations as steps of a plan. It is the one place where each
// operation's arithmetic is laid out on the kernels, for our ops and Gorgonia's stock ops alike.
//
// Arrays are dense and row-major, and work is shared out along their first axis.
// Callers have checked the shapes.
package array

import (
	"fmt"
	"slices"

	"github.com/x/apcn/internal/kernel"
	"github.com/x/apcn/internal/plan"
)

// Array is a value of a plan, with a shape. A scalar's shape is empty.
type Array struct {
	Builder *plan.Builder
	Value   *plan.Value
	Shape   []int
}

// Input returns a new array that its Value's Bind supplies.
func Input(b *plan.Builder, shape []int) Array { return Array{b, b.Input(Size(shape)), shape} }

// Size returns the number of elements in a shape.
func Size(shape []int) int {
	n := 1
	for _, d := range shape {
		n *= d
	}
	return n
}

// Size returns the number of elements.
func (a Array) Size() int { return Size(a.Shape) }

// Reshape returns the same elements under another shape, at no cost.
func (a Array) Reshape(shape ...int) Array { return Array{a.Builder, a.Value, shape} }

// Constant returns a scalar in the same plan as a.
func (a Array) Constant(x float32) Array {
	return Array{Builder: a.Builder, Value: a.Builder.Constant(x)}
}

// With returns a copy of shape in which one axis has the given size.
func With(shape []int, axis, size int) []int {
	shape = slices.Clone(shape)
	shape[axis] = size
	return shape
}

func rowsOf(shape []int) int {
	if len(shape) == 0 {
		return 1
	}
	return shape[0]
}

func (a Array) last() int { return a.Shape[len(a.Shape)-1] }

func values(arrays ...Array) (list []*plan.Value) {
	for _, a := range arrays {
		list = append(list, a.Value)
	}
	return list
}

// emit adds a step with one output of the given shape. Unless the step says otherwise, its rows
// are the output's first axis, and its cost is that of a pass over the output.
func (a Array) emit(shape []int, s plan.Step) Array {
	s.Out = []int{Size(shape)}
	if s.Rows == 0 {
		s.Rows = rowsOf(shape)
	}
	if s.Cost == 0 {
		s.Cost = passCost(Size(shape))
	}
	return Array{a.Builder, a.Builder.Add(s)[0], shape}
}

// passCost is roughly the cycles of one pass over n elements.
func passCost(n int) int { return 50 + n/4 }

func key(name string, attributes ...any) string { return fmt.Sprintf("%s %v", name, attributes) }

func view(data []float32, stride int) kernel.View { return kernel.View{Data: data, Stride: stride} }
