package nn

import (
	"math"

	"github.com/x/apcn/internal/kernel"
)

// muon is the working memory of a matrix that takes Muon's steps.
type muon struct {
	rows, cols            int
	rate                  float32
	x, next, gram, factor []float32
}

func newMuon(size, cols int) *muon {
	return &muon{
		rows: size / cols, cols: cols,
		x: kernel.Alloc(size), next: kernel.Alloc(size), gram: kernel.Alloc(cols * cols), factor: kernel.Alloc(cols * cols),
	}
}

// step moves w against its Nesterov momentum, made orthogonal and scaled to the typical size of Adam's steps.
func (u *muon) step(w *weight, clip, beta, keep float32) {
	const typical = 0.3 // the root mean square of a step, at a rate of 1
	for i, g := range w.g {
		w.m[i] = beta*w.m[i] + clip*g
		u.x[i], w.g[i] = beta*w.m[i]+clip*g, 0
	}
	u.orthogonalise()
	rate := u.rate * typical * float32(math.Sqrt(float64(max(u.rows, u.cols))))
	for i, v := range u.x {
		w.w[i] = keep*w.w[i] - rate*v
	}
}

// orthogonalise brings the singular values of x near 1, by five Newton–Schulz steps X ← X·(a + b·XᵀX + c·(XᵀX)²).
func (u *muon) orthogonalise() {
	const a, b, c = 3.4445, -4.775, 2.0315
	n, none := u.cols, kernel.View{}
	left := func(x []float32) kernel.Strided { return kernel.Strided{Data: x, Row: n, Col: 1} }
	view := func(x []float32) kernel.View { return kernel.View{Data: x, Stride: n} }
	shrink := float32(1 / (math.Sqrt(kernel.SumSquares(u.x)) + 1e-12))
	kernel.Affine.Map(u.rows, n, []float32{shrink, 0}, view(u.x), view(u.x))
	for range 5 {
		kernel.Gemm(n, n, u.rows, kernel.Strided{Data: u.x, Row: 1, Col: n}, view(u.x), none, view(u.gram))
		kernel.Gemm(n, n, n, left(u.gram), view(u.gram), none, view(u.factor))
		for i, g := range u.gram {
			u.factor[i] = b*g + c*u.factor[i]
		}
		for i := range n {
			u.factor[i*n+i] += a
		}
		kernel.Gemm(u.rows, n, n, left(u.x), view(u.factor), none, view(u.next))
		u.x, u.next = u.next, u.x
	}
}
