package array

import (
	"slices"

	"github.com/x/apcn/internal/kernel"
	"github.com/x/apcn/internal/plan"
)

const (
	productGrain = 64  // the rows over which reading a matrix pays for itself
	fewRows      = 16  // below this, a product is bound by reading its matrix
	columnBlock  = 128 // the unit in which such a product is shared out
)

func productCost(m, n, k int) int { return 100 + max(m, 4)*kernel.RoundUp(n, 16)*k/32 }

// MatMul returns x·w + bias, for x of shape (…, k), w (k, n) and at most one bias (n).
func MatMul(x, w Array, bias ...Array) Array {
	k, n := w.Shape[0], w.Shape[1]
	m := x.Size() / k
	shape := With(x.Shape, len(x.Shape)-1, n)
	s := plan.Step{Key: key("MatMul", m, k, n), Cost: productCost(m, n, k), Rows: rowsOf(shape[:len(shape)-1])}
	// multiply computes some columns of the sum of the products of xs and ws, and of a bias after those.
	multiply := func(out []float32, xs, ws [][]float32, lo, hi int) {
		m := len(out) / n
		var sum kernel.View
		if len(ws) > len(xs) {
			sum = kernel.Flat(ws[len(xs)][lo:])
		}
		for i, x := range xs {
			k := len(x) / m
			kernel.Gemm(m, hi-lo, k, kernel.Strided{Data: x, Row: k, Col: 1}, view(ws[i][lo:], n), sum, view(out[lo:], n))
			sum = view(out[lo:], n)
		}
	}
	if m < fewRows && n > columnBlock {
		s.Rows, s.Scatter, s.Grain = (n+columnBlock-1)/columnBlock, true, 8
		s.Shared = values(slices.Concat([]Array{x, w}, bias)...)
		s.Run = func(t *plan.Task) {
			multiply(t.Out[0], t.Shared[:1], t.Shared[1:], t.Lo*columnBlock, min(n, t.Hi*columnBlock))
		}
		return x.emit(shape, s)
	}
	s.In, s.Shared, s.Grain = values(x), values(append([]Array{w}, bias...)...), max(1, productGrain*s.Rows/m)
	s.Run = func(t *plan.Task) { multiply(t.Out[0], t.In, t.Shared, 0, n) }
	if len(bias) == 0 {
		s.Family = key("MatMul", s.Rows, m, n)
	}
	return x.emit(shape, s)
}

// Outer returns xᵀ·y, of shape (k, n), for x (…, k) and y (…, n): the sum of the rows' outer products.
func Outer(x, y Array) Array {
	k, n := x.last(), y.last()
	s := plan.Step{
		Key: key("Outer", k, n), Family: key("Outer", k, n), Shared: values(x, y),
		Grain: productGrain, Cost: productCost(k, n, x.Size()/k) + passCost(k*n),
	}
	if m := x.Size() / k; m < fewRows {
		s.Family, s.Scratch = key("Outer of few rows", k, n), m*(k+n)
	}
	// multiply computes the rows and columns of the result from (i, j) on.
	multiply := func(out kernel.View, t *plan.Task, i, j, rows, cols int) {
		pairs, sum := t.Shared, kernel.View{}
		if len(t.Scratch) > 0 && len(pairs) > 2 {
			// Each term would make a pass over the result for little arithmetic, so stack them first.
			depth := len(t.Scratch) / (k + n)
			xs, ys := t.Scratch[:0], t.Scratch[depth*k:depth*k]
			for ; len(pairs) > 0; pairs = pairs[2:] {
				xs, ys = append(xs, pairs[0]...), append(ys, pairs[1]...)
			}
			pairs = [][]float32{xs, ys}
		}
		for ; len(pairs) > 0; pairs, sum = pairs[2:], out {
			x, y := pairs[0], pairs[1]
			kernel.Gemm(rows, cols, len(y)/n, kernel.Strided{Data: x[i:], Row: 1, Col: k}, view(y[j:], n), sum, out)
		}
	}
	if n >= 3*k && n >= 4*columnBlock {
		// Each task would read all of y, the larger, if it took rows.
		s.Rows, s.Scatter, s.Grain = (n+columnBlock-1)/columnBlock, true, max(2, 512/k)
		s.Run = func(t *plan.Task) {
			left := t.Lo * columnBlock
			multiply(view(t.Out[0][left:], n), t, 0, left, k, min(n, t.Hi*columnBlock)-left)
		}
	} else {
		s.Run = func(t *plan.Task) { multiply(view(t.Out[0], n), t, t.Lo, 0, t.Rows(), n) }
	}
	return x.emit([]int{k, n}, s)
}

// BatchedMatMul multiplies each (m, k) matrix of a by the (k, n) matrix of b at the same leading indices.
func BatchedMatMul(a, b Array) Array {
	rank := len(a.Shape)
	m, k, n := a.Shape[rank-2], a.last(), b.last()
	return a.emit(With(a.Shape, rank-1, n), plan.Step{
		Key: key("BatchedMatMul", a.Shape, n), In: values(a, b), Rows: rowsOf(a.Shape[:rank-2]),
		Cost: a.Size() / (m * k) * productCost(m, n, k),
		Run: func(t *plan.Task) {
			for i := range len(t.Out[0]) / (m * n) {
				left := kernel.Strided{Data: t.In[0][i*m*k:], Row: k, Col: 1}
				kernel.Gemm(m, n, k, left, view(t.In[1][i*k*n:], n), kernel.View{}, view(t.Out[0][i*m*n:], n))
			}
		},
	})
}

// Generated applies to each row of x (B, k) the dense layer in that row of theta (B, (k+1)·n):
// k rows of weights and then the bias.
func Generated(theta, x Array) Array {
	k := x.last()
	n := theta.last() / (k + 1)
	return x.emit([]int{x.Shape[0], n}, plan.Step{
		Key: key("Generated", k, n), In: values(theta, x), Cost: passCost(theta.Size()),
		Run: func(t *plan.Task) {
			for i := range t.Rows() {
				layer, x := t.In[0][i*(k+1)*n:], kernel.Strided{Data: t.In[1][i*k:], Col: 1}
				kernel.Gemm(1, n, k, x, view(layer, n), kernel.Flat(layer[k*n:]), kernel.Flat(t.Out[0][i*n:]))
			}
		},
	})
}

// GeneratedInputGrad is the gradient of [Generated] by the columns of x from lo up to hi.
func GeneratedInputGrad(theta, dy Array, lo, hi int) Array {
	k, n, width := hi-lo, dy.last(), theta.last()
	return dy.emit([]int{dy.Shape[0], k}, plan.Step{
		Key: key("GeneratedInputGrad", lo, hi, n), In: values(theta, dy), Cost: passCost(dy.Size() * k),
		Run: func(t *plan.Task) {
			for i := range t.Rows() {
				kernel.Dots(t.Out[0][i*k:][:k], view(t.In[0][i*width+lo*n:], n), t.In[1][i*n:][:n])
			}
		},
	})
}

// GeneratedLayerGrad is the gradient of [Generated] by theta.
func GeneratedLayerGrad(x, dy Array) Array {
	rows, k, n := x.Shape[0], x.last(), dy.last()
	return x.emit([]int{rows, (k + 1) * n}, plan.Step{
		Key: key("GeneratedLayerGrad", k, n), Family: key("GeneratedLayerGrad", rows, k, n),
		In: values(x, dy), Scratch: n + k + 1,
		Run: func(t *plan.Task) {
			// One product for each sample, over all the uses of its layer.
			uses := len(t.In) / 2
			dys, xs := t.Scratch[:uses*n], t.Scratch[uses*n:]
			for i := range t.Rows() {
				for u := range uses {
					copy(xs[u*(k+1):], t.In[2*u][i*k:][:k])
					xs[u*(k+1)+k] = 1
					copy(dys[u*n:], t.In[2*u+1][i*n:][:n])
				}
				kernel.Gemm(k+1, n, uses, kernel.Strided{Data: xs, Row: 1, Col: k + 1}, view(dys, n), kernel.View{}, view(t.Out[0][i*(k+1)*n:], n))
			}
		},
	})
}
