package optest

import (
	"iter"
	"math"
	"slices"

	"github.com/x/apcn/internal/array"
)

// Indices yields each position in a shape, in row-major order. It reuses the slice.
func Indices(shape []int) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		at := make([]int, len(shape))
		for i := range array.Size(shape) {
			for axis, n := range slices.Backward(shape) {
				at[axis], i = i%n, i/n
			}
			if !yield(at) {
				return
			}
		}
	}
}

// Offset returns where a position lies in an array of the given shape. Axes of size 1 repeat, and so does a scalar.
func Offset(shape, at []int) (offset int) {
	for axis, n := range shape {
		offset = offset*n + at[axis]%n
	}
	return offset
}

// Tabulate returns f at each position in a shape.
func Tabulate(shape []int, f func(at []int) float64) (y []float64) {
	for at := range Indices(shape) {
		y = append(y, f(at))
	}
	return y
}

// Sum sums x over the given axes of its shape, or over all if there are none.
func Sum(x []float64, shape []int, axes ...int) []float64 {
	var kept []int
	for _, axis := range axes {
		if kept == nil {
			kept = slices.Clone(shape)
		}
		kept[(axis+len(shape))%len(shape)] = 1
	}
	y := make([]float64, array.Size(kept))
	for at := range Indices(shape) {
		y[Offset(kept, at)] += x[Offset(shape, at)]
	}
	return y
}

// Softmax normalises eˣ along an axis, counted from the front.
func Softmax(x []float64, shape []int, axis int) []float64 {
	exp := Each(math.Exp)([][]float64{x})
	sums, kept := Sum(exp, shape, axis), array.With(shape, axis, 1)
	return Tabulate(shape, func(at []int) float64 { return exp[Offset(shape, at)] / sums[Offset(kept, at)] })
}

// Linear returns x·w + bias, for a matrix w of n columns and a bias that may be nil.
func Linear(x, w, bias []float64, n int) (y []float64) {
	for row := range slices.Chunk(x, len(w)/n) {
		sum := make([]float64, n)
		copy(sum, bias)
		for p, v := range row {
			for j := range sum {
				sum[j] += v * w[p*n+j]
			}
		}
		y = append(y, sum...)
	}
	return y
}

// Join puts the rows of the parts side by side. Each part has the given number of rows.
func Join(rows int, parts ...[]float64) (y []float64) {
	for i := range rows {
		for _, p := range parts {
			y = append(y, p[i*len(p)/rows:][:len(p)/rows]...)
		}
	}
	return y
}
