package nn

import (
	"math"

	"github.com/x/apcn/internal/kernel"
)

// muon is the working memory of a matrix that takes Muon's steps.
type muon struct {
	rows, cols int
	rate       float32
	x, y       []float32    // of the matrix's size
	squares    [4][]float32 // as wide as its shorter side
}

func newMuon(size, cols int) *muon {
	u := &muon{rows: size / cols, cols: cols, x: kernel.Alloc(size), y: kernel.Alloc(size)}
	for i := range u.squares {
		u.squares[i] = kernel.Alloc(u.short() * u.short())
	}
	return u
}

func (u *muon) short() int { return min(u.rows, u.cols) }

// cost is about the number of products in a step.
func (u *muon) cost() int { return u.short() * u.short() * (2*max(u.rows, u.cols) + 12*u.short()) }

// mix sets dst to a·x + b·y.
func mix(dst []float32, a float32, x []float32, b float32, y []float32) {
	kernel.Mix.Map(1, len(dst), []float32{a, b}, kernel.Flat(x), kernel.Flat(y), kernel.Flat(dst))
}

// step moves w against its Nesterov momentum, made orthogonal and scaled to the typical size of Adam's steps.
func (u *muon) step(w *weight, clip, beta, keep float32) {
	const typical = 0.3 // the root mean square of a step, at a rate of 1
	mix(w.m, beta, w.m, clip, w.g)
	mix(u.x, beta, w.m, clip, w.g)
	clear(w.g)
	mix(u.x, float32(1/(math.Sqrt(kernel.SumSquares(u.x))+1e-12)), u.x, 0, u.x)

	x, y, none := kernel.View{Data: u.x, Stride: u.cols}, kernel.View{Data: u.y, Stride: u.cols}, kernel.View{}
	if n := u.short(); n == u.cols {
		q := u.whitener(kernel.Strided{Data: u.x, Row: 1, Col: n}, x)
		kernel.Gemm(u.rows, n, n, kernel.Strided{Data: u.x, Row: n, Col: 1}, kernel.View{Data: q, Stride: n}, none, y)
	} else {
		transposed := kernel.View{Data: u.y, Stride: n}
		kernel.Transpose(n, u.cols, x, transposed)
		q := u.whitener(kernel.Strided{Data: u.x, Row: u.cols, Col: 1}, transposed)
		kernel.Gemm(n, u.cols, n, kernel.Strided{Data: q, Row: n, Col: 1}, x, none, y)
	}
	mix(w.w, keep, w.w, -u.rate*typical*float32(math.Sqrt(float64(max(u.rows, u.cols)))), u.y)
}

// whitener returns the Q that brings the singular values of X·Q near 1, given Xᵀ and a tall X of norm 1.
// It stands for five Newton–Schulz steps X ← X·P with P = a + b·G + c·G² and G = XᵀX, which need only G ← P·G·P and Q ← Q·P.
func (u *muon) whitener(transposed kernel.Strided, x kernel.View) []float32 {
	const a, b, c, steps = 3.4445, -4.775, 2.0315, 5
	n := u.short()
	g, p, q, spare := u.squares[0], u.squares[1], u.squares[2], u.squares[3]
	// All of these matrices are polynomials in the first G, so they commute, and their products are symmetric.
	times := func(dst, left, right []float32) {
		symmetric(dst, n, n, kernel.Strided{Data: left, Row: n, Col: 1}, kernel.View{Data: right, Stride: n})
	}
	symmetric(g, n, max(u.rows, u.cols), transposed, x)
	for step := range steps {
		times(p, g, g)
		mix(p, c, p, b, g)
		for i := range n {
			p[i*n+i] += a
		}
		if step == 0 {
			copy(q, p)
		} else {
			times(spare, q, p)
			q, spare = spare, q
		}
		if step < steps-1 {
			times(spare, p, g)
			times(g, spare, p)
		}
	}
	return q
}

// symmetric sets dst (n, n) to a product of the given depth that is symmetric, computing little more than its upper half.
func symmetric(dst []float32, n, depth int, left kernel.Strided, right kernel.View) {
	const panel = 64
	out := kernel.View{Data: dst, Stride: n}
	for j := 0; j < n; j += panel {
		width := min(panel, n-j)
		kernel.Gemm(j+width, width, depth, left, right.From(0, j), kernel.View{}, out.From(0, j))
		if j > 0 {
			kernel.Transpose(j, width, out.From(0, j), out.From(j, 0))
		}
	}
}
