package array

import (
	"fmt"
	"slices"

	"github.com/x/apcn/internal/kernel"
	"github.com/x/apcn/internal/plan"
)

// shortAxis is the longest axis that is best taken one index at a time, across all that lies outside it.
const shortAxis = 8

// SumTo is the transpose of [Array.Broadcast]: it sums over the axes at which shape has 1.
func (a Array) SumTo(shape []int) Array {
	kept := shape
	if Size(shape) == 1 {
		kept = slices.Repeat([]int{1}, len(a.Shape))
	}
	for to := len(kept); to > 0; to-- {
		from := to
		for from > 0 && kept[from-1] == 1 {
			from--
		}
		if from == 0 && to == len(kept) && to > 1 {
			a = a.sum(1, to) // each row by itself first, which needs no other row
		}
		a, to = a.sum(from, to), min(to, from+1)
	}
	return a.Reshape(shape...)
}

// Sum sums over one axis, and leaves it with size 1.
func (a Array) Sum(axis int) Array { return a.sum(axis, axis+1) }

// sum reduces the axes from one index up to another to size 1.
func (a Array) sum(from, to int) Array {
	n, inner := Size(a.Shape[from:to]), Size(a.Shape[to:])
	shape := slices.Concat(a.Shape[:from], slices.Repeat([]int{1}, to-from), a.Shape[to:])
	if n == 1 {
		return a.Reshape(shape...)
	}
	s := plan.Step{Key: key("Sum", a.Shape, from, to), In: values(a), Cost: passCost(a.Size())}
	switch {
	case inner == 1:
		s.Run = func(t *plan.Task) { kernel.SumRows(t.Out[0], view(t.In[0], n), n) }
	case from == 0:
		s.In, s.Shared, s.Rows, s.Grain, s.Family = nil, values(a), inner, 128, key("SumColumns", inner)
		s.Run = func(t *plan.Task) {
			var sum []float32
			for _, m := range t.Shared {
				kernel.SumColumns(t.Out[0], sum, view(m[t.Lo:], inner), len(m)/inner)
				sum = t.Out[0]
			}
		}
	case n <= shortAxis:
		s.Run = func(t *plan.Task) { fold(kernel.Add, t, n, inner) }
	default:
		s.Run = func(t *plan.Task) {
			for i := 0; i < len(t.Out[0]); i += inner {
				kernel.SumColumns(t.Out[0][i:i+inner], nil, view(t.In[0][i*n:], inner), n)
			}
		}
	}
	return a.emit(shape, s)
}

// fold combines the n slices, of width inner, of an axis.
func fold(f kernel.Formula, t *plan.Task, n, inner int) {
	so, out := view(t.In[0], n*inner), view(t.Out[0], inner)
	for i := 1; i < n; i++ {
		f.Map(len(out.Data)/inner, inner, nil, so, view(t.In[0][i*inner:], n*inner), out)
		so = out
	}
}

// Max takes the largest element along one axis, and leaves it with size 1.
func (a Array) Max(axis int) Array {
	n, inner := a.Shape[axis], Size(a.Shape[axis+1:])
	if n == 1 {
		return a
	}
	return a.emit(With(a.Shape, axis, 1), plan.Step{
		Key: key("Max", a.Shape, axis), In: values(a), Cost: passCost(a.Size()),
		Run: func(t *plan.Task) {
			if inner > 1 {
				fold(kernel.Max, t, n, inner)
				return
			}
			for i := range t.Out[0] {
				t.Out[0][i] = slices.Max(t.In[0][i*n:][:n])
			}
		},
	})
}

// softmaxParts returns a less its maximum along an axis, the exponential of that, and its sum.
func (a Array) softmaxParts(axis int) (shifted, exp, sum Array) {
	shifted = Map(kernel.Sub, a, a.Max(axis).Broadcast(a.Shape))
	exp = Map(kernel.Exp, shifted)
	return shifted, exp, exp.Sum(axis)
}

// Softmax normalises eᵃ along an axis.
func (a Array) Softmax(axis int) Array {
	_, exp, sum := a.softmaxParts(axis)
	return Map(kernel.Div, exp, sum.Broadcast(a.Shape))
}

// SoftmaxGrad is the gradient of y = [Array.Softmax].
func SoftmaxGrad(y, dy Array, axis int) Array {
	mean := Map(kernel.Mul, y, dy).Sum(axis).Broadcast(y.Shape)
	return Map(kernel.Mul, y, Map(kernel.Sub, dy, mean))
}

// LogSoftmax is the logarithm of [Array.Softmax].
func (a Array) LogSoftmax(axis int) Array {
	shifted, _, sum := a.softmaxParts(axis)
	return Map(kernel.Sub, shifted, Map(kernel.Log, sum).Broadcast(a.Shape))
}

// LogSoftmaxGrad is the gradient of y = [Array.LogSoftmax].
func LogSoftmaxGrad(y, dy Array, axis int) Array {
	return Map(kernel.Sub, dy, Map(kernel.Mul, Map(kernel.Exp, y), dy.Sum(axis).Broadcast(y.Shape)))
}

// OneHot adds a last axis of the given size, with 1 at the index that a holds and 0 elsewhere.
func (a Array) OneHot(classes int) Array {
	return a.emit(append(slices.Clone(a.Shape), classes), plan.Step{
		Key: key("OneHot", a.Shape, classes), In: values(a), Rows: rowsOf(a.Shape),
		Run: func(t *plan.Task) {
			clear(t.Out[0])
			for i, label := range t.In[0] {
				class := int(label)
				if float32(class) != label || class < 0 || class >= classes {
					t.Err = fmt.Errorf("label %v is not one of the classes 0 to %d", label, classes-1)
					return
				}
				t.Out[0][i*classes+class] = 1
			}
		},
	})
}

// Winner is 1 at the first of the largest elements along an axis, and 0 elsewhere.
func (a Array) Winner(axis int) Array {
	n, inner := a.Shape[axis], Size(a.Shape[axis+1:])
	at := a.emit(With(a.Shape, axis, 1), plan.Step{
		Key: key("ArgMax", a.Shape, axis), In: values(a), Cost: passCost(a.Size()), Scratch: contestRows * inner,
		Run: func(t *plan.Task) {
			clear(t.Out[0])
			for first, outer := 0, len(t.Out[0])/inner; first < outer; first += contestRows {
				rows, in := min(contestRows, outer-first), view(t.In[0][first*n*inner:], n*inner)
				so, best, at := in, view(t.Scratch, inner), view(t.Out[0][first*inner:], inner)
				for k := 1; k < n; k++ {
					kernel.Contest.Map(rows, inner, []float32{float32(k)}, in.From(0, k*inner), so, at, best, at)
					so = best
				}
			}
		},
	})
	numbers := make([]float32, n*inner)
	for i := range numbers {
		numbers[i] = float32(i / inner)
	}
	shape := slices.Concat(slices.Repeat([]int{1}, axis), a.Shape[axis:])
	return Map(kernel.Equal, at.Broadcast(a.Shape), Array{a.Builder, a.Builder.Constant(numbers...), shape}.Broadcast(a.Shape))
}

const contestRows = 32

// CumSum replaces each element by the sum of those up to it along the last axis or, if backward, from it on.
func (a Array) CumSum(backward bool) Array {
	n := a.last()
	return a.emit(a.Shape, plan.Step{
		Key: key("CumSum", a.Shape, backward), In: values(a), Rows: rowsOf(a.Shape[:len(a.Shape)-1]), Cost: 3 * a.Size(),
		Run: func(t *plan.Task) {
			for row := 0; row < len(t.In[0]); row += n {
				var sum float64
				for i := range n {
					if backward {
						i = n - 1 - i
					}
					sum += float64(t.In[0][row+i])
					t.Out[0][row+i] = float32(sum)
				}
			}
		},
	})
}
