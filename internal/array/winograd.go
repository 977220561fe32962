package array

import (
	"math"

	"github.com/x/apcn/internal/kernel"
	"github.com/x/apcn/internal/plan"
)

// Winograd's algorithm computes an m × m tile of a convolution with k × k filters, where
// m + k − 1 = 8, as Aᵀ[(G w Gᵀ) ⊙ (Bᵀ x B)]A. That is 64 products over the channels,
// where the direct way has m²k²: 400 for 5 × 5 filters, and 324 for 3 × 3.
const (
	side  = 8
	cells = side * side
)

// points are where the tile's polynomials are evaluated, besides infinity.
var points = [side - 1]float64{0, 1, -1, 2, -2, 0.5, -0.5}

// powers returns A for a width of m, or G for a width of k before its rows are scaled: (side, width).
func powers(width int) []float32 {
	m := make([]float32, side*width)
	for i, p := range points {
		for j := range width {
			m[i*width+j] = float32(math.Pow(p, float64(j)))
		}
	}
	m[side*width-1] = 1
	return m
}

// interpolation returns Bᵀ, whose row i holds the coefficients of the polynomial that
// is zero at every point but i, and the value of each polynomial at its own point.
func interpolation() (bt []float32, values [side]float64) {
	for i := range side {
		row := [side]float64{1}
		values[i] = 1
		for k, p := range points {
			if k == i {
				continue
			}
			for j := side - 1; j > 0; j-- {
				row[j] = row[j-1] - p*row[j]
			}
			if row[0] *= -p; i < len(points) {
				values[i] *= points[i] - p
			}
		}
		for _, c := range row {
			bt = append(bt, float32(c))
		}
	}
	return bt, values
}

// tiling is a convolution cut into Winograd tiles. It works on blocks of a few samples and a band of
// rows of tiles, with the samples side by side as if they were more channels.
type tiling struct {
	Window
	n, m          int
	down, across  int // tiles
	samples, band int // in a block
	x, y          plane
}

// plane is the input or the output of a tiling.
type plane struct {
	height, width, channels int
	pad                     [2]int
	reach                   int       // the side of a tile's part of the plane
	transform               []float32 // (side, reach)
}

// newTiling reports whether Winograd's algorithm suits a convolution: its transforms must be small beside its products.
func newTiling(w Window, n int) (*tiling, bool) {
	height, width := w.Out()
	if w.Rows != w.Cols || w.Rows < 3 || w.Rows > 5 || w.Stride != [2]int{1, 1} || min(w.Channels, n) < 8 || min(height, width) < 4 {
		return nil, false
	}
	t := &tiling{Window: w, n: n, m: side + 1 - w.Rows}
	t.down, t.across = (height+t.m-1)/t.m, (width+t.m-1)/t.m
	const tiles = 32 // in a block
	t.samples, t.band = max(1, tiles/(t.down*t.across)), min(t.down, max(1, tiles/t.across))
	bt, _ := interpolation()
	t.x, t.y = plane{w.Height, w.Width, w.Channels, w.Pad, side, bt}, plane{height, width, n, [2]int{}, t.m, powers(t.m)}
	return t, true
}

func (p *plane) size() int { return p.height * p.width * p.channels }

// cellSize returns the distance between the cells of a transformed block. The extra
// cache line keeps the cells from falling into the same cache sets.
func (t *tiling) cellSize(p *plane) int {
	return kernel.RoundUp(t.band*t.across*t.samples*p.channels, 2*kernel.Line) + kernel.Line
}

func (t *tiling) step(name string, batch int) plan.Step {
	line := kernel.RoundUp((t.across*t.m+side)*t.samples*max(t.Channels, t.n), kernel.Line)
	return plan.Step{
		Key: key(name, t.Window, t.n), Bulky: true, Grain: t.samples,
		Cost:    2 * cells * productCost(batch*t.down*t.across, t.n, t.Channels),
		Scratch: cells*(t.cellSize(&t.x)+t.cellSize(&t.y)) + (t.band*t.m+2*side)*line,
	}
}

// block is some samples and rows of tiles, with the memory of their transforms.
type block struct {
	first, samples, top, rows int
	x, y                      kernel.View // a row for each cell, which is a matrix (tiles, channels)
	work                      []float32
}

func (t *tiling) blocks(lo, hi int, scratch []float32, visit func(b block, tiles int)) {
	xs, ys := t.cellSize(&t.x), t.cellSize(&t.y)
	b := block{x: view(scratch, xs), y: view(scratch[cells*xs:], ys), work: scratch[cells*(xs+ys):]}
	for b.first = lo; b.first < hi; b.first += t.samples {
		for b.top = 0; b.top < t.down; b.top += t.band {
			b.samples, b.rows = min(t.samples, hi-b.first), min(t.band, t.down-b.top)
			visit(b, b.samples*b.rows*t.across)
		}
	}
}

// transform takes a block of the images to its cells. In reverse, it adds the transpose of that to the images.
func (t *tiling) transform(reverse bool, p *plane, b *block, images []float32, transformed kernel.View) {
	pixel := b.samples * p.channels
	width, height := (t.across-1)*t.m+p.reach, (b.rows-1)*t.m+p.reach
	line := width * pixel
	half, padded := view(b.work, line), view(b.work[side*line:][:height*line], line)
	exchange := func() {
		top := b.top*t.m - p.pad[0]
		for s := range b.samples {
			for y := max(0, -top); y < min(height, p.height-top); y++ {
				image := view(images[(b.first+s)*p.size()+(top+y)*p.width*p.channels:], p.channels)
				move(reverse, p.width, p.channels, image, view(padded.Data[y*line+p.pad[1]*pixel+s*p.channels:], pixel))
			}
		}
	}
	// apply multiplies rows of the plane by the transform, or in reverse adds to them the product with its transpose.
	apply := func(cols int, rows, result kernel.View) {
		if reverse {
			kernel.Gemm(p.reach, cols, side, kernel.Strided{Data: p.transform, Row: 1, Col: p.reach}, result, rows, rows)
		} else {
			kernel.Gemm(side, cols, p.reach, kernel.Strided{Data: p.transform, Row: p.reach, Col: 1}, rows, kernel.View{}, result)
		}
	}
	if clear(padded.Data); !reverse {
		exchange()
	}
	for y := range b.rows {
		if reverse {
			clear(half.Data[:side*line])
		} else {
			apply(line, padded.From(y*t.m, 0), half)
		}
		for i := range side {
			for x := range t.across {
				apply(pixel, view(half.Data[i*line+x*t.m*pixel:], pixel), transformed.From(i*side, (y*t.across+x)*pixel))
			}
		}
		if reverse {
			apply(line, padded.From(y*t.m, 0), half)
		}
	}
	if reverse {
		exchange()
	}
}

// filterTransform returns G ⊗ G: (cells, k²).
func (t *tiling) filterTransform(b *plan.Builder) Array {
	k, g := t.Rows, powers(t.Rows)
	_, scale := interpolation()
	both := make([]float32, 0, cells*k*k)
	for cell := range cells {
		for tap := range k * k {
			i, j := cell/side, cell%side
			both = append(both, float32(float64(g[i*k+tap/k]*g[j*k+tap%k])/(scale[i]*scale[j])))
		}
	}
	return Array{b, b.Constant(both...), []int{cells, k * k}}
}

// filters returns G w Gᵀ: (cells, channels, n).
func (t *tiling) filters(w Array) Array {
	return MatMul(t.filterTransform(w.Builder), w.Reshape(t.Rows*t.Cols, t.Channels*t.n)).Reshape(cells, t.Channels, t.n)
}

// through returns the step that takes In from one plane to the other through the transformed filters, onto a bias or zeros.
func (t *tiling) through(name string, in Array, from, to *plane, shared ...Array) Array {
	s := t.step(name, in.Shape[0])
	s.In, s.Shared = values(in), values(shared...)
	k, n := from.channels, to.channels
	s.Run = func(task *plan.Task) {
		out := task.Out[0]
		if len(task.Shared) > 1 {
			kernel.Copy.Map(len(out)/n, n, nil, kernel.Flat(task.Shared[1]), view(out, n))
		} else {
			clear(out)
		}
		t.blocks(0, task.Rows(), task.Scratch, func(b block, tiles int) {
			source, target := b.x, b.y
			if from == &t.y {
				source, target = target, source
			}
			t.transform(false, from, &b, task.In[0], source)
			for cell := range cells {
				left := kernel.Strided{Data: source.From(cell, 0).Data, Row: k, Col: 1}
				kernel.Gemm(tiles, n, k, left, view(task.Shared[0][cell*k*n:], n), kernel.View{}, view(target.From(cell, 0).Data, n))
			}
			t.transform(true, to, &b, out, target)
		})
	}
	return in.emit([]int{in.Shape[0], to.height, to.width, n}, s)
}

func (t *tiling) conv(images, filters Array, bias []Array) Array {
	return t.through("Winograd", images, &t.x, &t.y, append([]Array{t.filters(filters)}, bias...)...)
}

func (t *tiling) inputGrad(filters, dy Array) Array {
	return t.through("WinogradInputGrad", dy, &t.y, &t.x, t.filters(filters).Permute([]int{0, 2, 1}))
}

func (t *tiling) filterGrad(images, dy Array) Array {
	c, n := t.Channels, t.n
	sum := sumByGroups(t.step("WinogradFilterGrad", dy.Shape[0]), images, dy, cells*c*n, func(sum, images, dy, scratch []float32, lo, hi int) {
		clear(sum[:cells*c*n])
		t.blocks(lo, hi, scratch, func(b block, tiles int) {
			t.transform(false, &t.x, &b, images, b.x)
			t.transform(false, &t.y, &b, dy, b.y)
			for cell := range cells {
				so := view(sum[cell*c*n:], n)
				kernel.Gemm(c, n, tiles, kernel.Strided{Data: b.x.From(cell, 0).Data, Row: 1, Col: c}, view(b.y.From(cell, 0).Data, n), so, so)
			}
		})
	})
	return Outer(t.filterTransform(dy.Builder), sum.Reshape(cells, c*n))
}
