package nn

import (
	"errors"
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/internal/array"
	"github.com/x/apcn/internal/op"
)

func size(x *gorgonia.Node) int { return array.Size(x.Shape()) }

// Reshape gives x's elements another shape, in which one size may be [Any].
func (s *Scope) Reshape(x *gorgonia.Node, shape ...int) *gorgonia.Node {
	return s.Check(op.Reshape(x, shape))
}

// Flatten reshapes (B, …) to (B, n).
func (s *Scope) Flatten(x *gorgonia.Node) *gorgonia.Node {
	if _, err := op.Axis("Flatten: x", x, 0); err != nil {
		return s.Fail(err)
	}
	return s.Reshape(x, x.Shape()[0], Any)
}

// Slice keeps the indices from lo up to hi of an axis.
func (s *Scope) Slice(x *gorgonia.Node, axis, lo, hi int) *gorgonia.Node {
	return s.Check(op.Slice(x, axis, lo, hi))
}

// Concat joins nodes along an axis.
func (s *Scope) Concat(axis int, parts ...*gorgonia.Node) *gorgonia.Node {
	return s.Check(op.Concat(axis, parts...))
}

// Stack joins T nodes of shape (B, …), such as the steps of a sequence, into one of shape (B, T, …).
func (s *Scope) Stack(steps ...*gorgonia.Node) *gorgonia.Node {
	if len(steps) == 0 {
		return s.Fail(errors.New("Stack: there are no steps"))
	}
	if _, err := op.Axis("Stack: step 0", steps[0], 0); err != nil {
		return s.Fail(err)
	}
	parts := make(gorgonia.Nodes, len(steps))
	for i, x := range steps {
		if !s.Want(fmt.Sprint("Stack: step ", i), x, steps[0].Shape()...) {
			return s.Failed()
		}
		parts[i] = s.Reshape(x, slices.Insert(x.Shape(), 1, 1)...)
	}
	return s.Concat(1, parts...)
}

// Broadcast repeats x along its axes of size 1 until it has the given shape.
func (s *Scope) Broadcast(x *gorgonia.Node, shape ...int) *gorgonia.Node {
	if err := checkShape("Broadcast", shape); err != nil {
		return s.Fail(err)
	}
	return s.Check(op.Broadcast(x, shape))
}

// Transpose exchanges the last two axes of x.
func (s *Scope) Transpose(x *gorgonia.Node) *gorgonia.Node { return s.Check(op.Transpose(x)) }
