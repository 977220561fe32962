package array

import (
	"slices"

	"github.com/x/apcn/internal/kernel"
	"github.com/x/apcn/internal/plan"
)

// Slice keeps the indices from lo up to hi of an axis.
func (a Array) Slice(axis, lo, hi int) Array {
	if hi-lo == a.Shape[axis] {
		return a
	}
	inner := Size(a.Shape[axis+1:])
	width, stride := (hi-lo)*inner, a.Shape[axis]*inner
	s := plan.Step{Key: key("Slice", a.Shape, axis, lo, hi)}
	if axis == 0 {
		s.Shared, s.Run = values(a), func(t *plan.Task) { copy(t.Out[0], t.Shared[0][(lo+t.Lo)*inner:]) }
	} else {
		s.In, s.Run = values(a), func(t *plan.Task) {
			kernel.Copy.Map(len(t.Out[0])/width, width, nil, view(t.In[0][lo*inner:], stride), view(t.Out[0], width))
		}
	}
	return a.emit(With(a.Shape, axis, hi-lo), s)
}

// Concat joins arrays along an axis.
func Concat(axis int, parts ...Array) Array {
	a, total := parts[0], 0
	if len(parts) == 1 {
		return a
	}
	for _, p := range parts {
		total += p.Shape[axis]
	}
	shape := With(a.Shape, axis, total)
	stride, rows := Size(shape[axis:]), rowsOf(shape[:axis])
	return a.emit(shape, plan.Step{
		Key: key("Concat", shape, axis), In: values(parts...), Rows: rows,
		Run: func(t *plan.Task) {
			outer, left := len(t.Out[0])/stride, 0
			for _, in := range t.In {
				width := len(in) / outer
				kernel.Copy.Map(outer, width, nil, view(in, width), view(t.Out[0][left:], stride))
				left += width
			}
		},
	})
}

// Pad adds zeros before and after a along an axis.
func (a Array) Pad(axis, before, after int) Array {
	parts := []Array{a}
	if before > 0 {
		parts = []Array{a.Constant(0).Broadcast(With(a.Shape, axis, before)), a}
	}
	if after > 0 {
		parts = append(parts, a.Constant(0).Broadcast(With(a.Shape, axis, after)))
	}
	return Concat(axis, parts...)
}

// Broadcast repeats a along its axes of size 1 until it has the given shape.
// It has one element, or as many axes as the shape.
func (a Array) Broadcast(shape []int) Array {
	if a.Size() == Size(shape) {
		return a.Reshape(shape...)
	}
	if a.Size() == 1 {
		return a.emit(shape, plan.Step{Key: key("Fill", shape), Shared: values(a), Run: func(t *plan.Task) {
			kernel.Fill.Map(1, len(t.Out[0]), nil, kernel.Flat(t.Shared[0]), kernel.Flat(t.Out[0]))
		}})
	}
	for axis, n := range slices.Backward(shape) {
		if a.Shape[axis] != n {
			a = a.repeat(axis, n)
		}
	}
	return a
}

// repeat grows an axis of size 1 to size n.
func (a Array) repeat(axis, n int) Array {
	inner := Size(a.Shape[axis+1:])
	s := plan.Step{Key: key("Repeat", a.Shape, axis, n), In: values(a)}
	switch {
	case axis == 0:
		s.In, s.Shared, s.Run = nil, values(a), func(t *plan.Task) {
			kernel.Copy.Map(t.Rows(), inner, nil, kernel.Flat(t.Shared[0]), view(t.Out[0], inner))
		}
	case inner == 1:
		s.Run = func(t *plan.Task) { kernel.Fill.Map(len(t.In[0]), n, nil, view(t.In[0], 1), view(t.Out[0], n)) }
	case n <= shortAxis:
		s.Run = func(t *plan.Task) {
			for i := range n {
				kernel.Copy.Map(len(t.In[0])/inner, inner, nil, view(t.In[0], inner), view(t.Out[0][i*inner:], n*inner))
			}
		}
	default:
		s.Run = func(t *plan.Task) {
			for i := 0; i < len(t.In[0]); i += inner {
				kernel.Copy.Map(n, inner, nil, kernel.Flat(t.In[0][i:]), view(t.Out[0][i*n:], inner))
			}
		}
	}
	return a.emit(With(a.Shape, axis, n), s)
}

// Permute reorders the axes: axis i of the result is axis order[i] of a.
func (a Array) Permute(order []int) Array {
	at := make([]int, len(order)) // the axis of a that is now at each place
	for i := range at {
		at[i] = i
	}
	// Move runs of neighbouring axes to their places, from the front.
	for place := range order {
		from := slices.Index(at, order[place])
		to := from + 1
		for to < len(at) && place+to-from < len(at) && at[to] == order[place+to-from] {
			to++
		}
		if from > place {
			a = a.swap(place, from, to)
			at = slices.Concat(at[:place], at[from:to], at[place:from], at[to:])
		}
	}
	return a
}

// swap exchanges the axes from i up to j with those from j up to k.
func (a Array) swap(i, j, k int) Array {
	shape := slices.Concat(a.Shape[:i], a.Shape[j:k], a.Shape[i:j], a.Shape[k:])
	rows, cols, inner := Size(a.Shape[i:j]), Size(a.Shape[j:k]), Size(a.Shape[k:])
	if rows == 1 || cols == 1 {
		return a.Reshape(shape...)
	}
	if i == 0 && inner == 1 {
		return a.Reshape(rows, cols).Transpose(0, rows).Reshape(shape...)
	}
	return a.emit(shape, plan.Step{
		Key: key("Swap", a.Shape, i, j, k), In: values(a), Rows: rowsOf(shape[:i]),
		Run: func(t *plan.Task) {
			for at := 0; at < len(t.In[0]); at += rows * cols * inner {
				in, out := t.In[0][at:], t.Out[0][at:]
				if inner == 1 {
					kernel.Transpose(rows, cols, view(in, cols), view(out, rows))
					continue
				}
				for r := range rows {
					kernel.Copy.Map(cols, inner, nil, view(in[r*cols*inner:], inner), view(out[r*inner:], rows*inner))
				}
			}
		},
	})
}

// Transpose returns the transpose of the rows from lo up to hi of a matrix.
func (a Array) Transpose(lo, hi int) Array {
	rows, cols := hi-lo, a.Shape[1]
	return a.emit([]int{cols, rows}, plan.Step{
		Key: key("Transpose", a.Shape, lo, hi), Shared: values(a), Grain: 128, Cost: 2 * passCost(rows*cols),
		Run: func(t *plan.Task) {
			kernel.Transpose(rows, t.Rows(), view(t.Shared[0][lo*cols+t.Lo:], cols), view(t.Out[0], rows))
		},
	})
}
