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

// sheet is a block of one plane on its way to or from the cells. The transform has two passes,
// down and across. The second is made for one row of cells at a time, which then stays in cache.
type sheet struct {
	*tiling
	*plane
	block
	pixel, line int         // the values in a pixel of all the samples, and in a row of them
	padded      []float32   // the block's part of the plane
	half        []float32   // (rows of tiles, side, line): after the pass down
	cells       kernel.View // a row for each of side cells, which is a matrix (tiles, channels)
}

// block is some samples and rows of tiles.
type block struct{ first, count, top, rows int }

// sheet lays a block out at the start of memory, and returns the size that it takes. With no memory it only measures.
func (t *tiling) sheet(p *plane, b block, memory []float32) (s sheet, size int) {
	s = sheet{tiling: t, plane: p, block: b, pixel: b.count * p.channels}
	s.line = ((t.across-1)*t.m + p.reach) * s.pixel
	// The extra cache line keeps the cells from falling into the same cache sets.
	s.cells.Stride = kernel.RoundUp(b.rows*t.across*s.pixel, 2*kernel.Line) + kernel.Line
	take := func(n int) (part []float32) {
		if memory != nil {
			part = memory[size:][:n]
		}
		size += kernel.RoundUp(n, kernel.Line)
		return part
	}
	s.cells.Data, s.half, s.padded = take(side*s.cells.Stride), take(b.rows*side*s.line), take(((b.rows-1)*t.m+p.reach)*s.line)
	return s, size
}

func (t *tiling) step(name string, batch int) plan.Step {
	_, x := t.sheet(&t.x, block{count: t.samples, rows: t.band}, nil)
	_, y := t.sheet(&t.y, block{count: t.samples, rows: t.band}, nil)
	return plan.Step{
		Key: key(name, t.Window, t.n), Bulky: true, Grain: t.samples, Scratch: x + y,
		Cost: 2 * cells * productCost(batch*t.down*t.across, t.n, t.Channels),
	}
}

// blocks visits the samples from lo up to hi, with a sheet for each of two planes.
func (t *tiling) blocks(lo, hi int, a, b *plane, scratch []float32, visit func(a, b sheet, tiles int)) {
	for first := lo; first < hi; first += t.samples {
		for top := 0; top < t.down; top += t.band {
			part := block{first, min(t.samples, hi-first), top, min(t.band, t.down-top)}
			one, used := t.sheet(a, part, scratch)
			other, _ := t.sheet(b, part, scratch[used:])
			visit(one, other, part.count*part.rows*t.across)
		}
	}
}

// apply multiplies rows of the plane by the transform. In reverse, it adds to them the product with its transpose.
func (s *sheet) apply(reverse bool, cols int, rows, result kernel.View) {
	if reverse {
		kernel.Gemm(s.reach, cols, side, kernel.Strided{Data: s.transform, Row: 1, Col: s.reach}, result, rows, rows)
	} else {
		kernel.Gemm(side, cols, s.reach, kernel.Strided{Data: s.transform, Row: s.reach, Col: 1}, rows, kernel.View{}, result)
	}
}

// passDown takes the block from the images to half. In reverse, it adds the transpose of that to the images.
func (s *sheet) passDown(reverse bool, images []float32) {
	exchange := func() {
		top, c := s.top*s.m-s.pad[0], s.channels
		for i := range s.count {
			for y := max(0, -top); y < min(len(s.padded)/s.line, s.height-top); y++ {
				image := view(images[(s.first+i)*s.size()+(top+y)*s.width*c:], c)
				move(reverse, s.width, c, image, view(s.padded[y*s.line+s.pad[1]*s.pixel+i*c:], s.pixel))
			}
		}
	}
	if clear(s.padded); !reverse {
		exchange()
	}
	for y := range s.rows {
		s.apply(reverse, s.line, view(s.padded[y*s.m*s.line:], s.line), view(s.half[y*side*s.line:], s.line))
	}
	if reverse {
		exchange()
	}
}

// passAcross takes half to row i of the cells or, in reverse, back.
func (s *sheet) passAcross(reverse bool, i int) {
	for y := range s.rows {
		line := s.half[(y*side+i)*s.line:][:s.line]
		if reverse {
			clear(line)
		}
		for x := range s.across {
			s.apply(reverse, s.pixel, view(line[x*s.m*s.pixel:], s.pixel), s.cells.From(0, (y*s.across+x)*s.pixel))
		}
	}
}

// cell returns cell j of the present row: (tiles, channels).
func (s *sheet) cell(j int) []float32 { return s.cells.From(j, 0).Data }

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
		t.blocks(0, task.Rows(), from, to, task.Scratch, func(source, target sheet, tiles int) {
			source.passDown(false, task.In[0])
			for i := range side {
				source.passAcross(false, i)
				for j := range side {
					filters := view(task.Shared[0][(i*side+j)*k*n:], n)
					kernel.Gemm(tiles, n, k, kernel.Strided{Data: source.cell(j), Row: k, Col: 1}, filters, kernel.View{}, view(target.cell(j), n))
				}
				target.passAcross(true, i)
			}
			target.passDown(true, out)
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
		t.blocks(lo, hi, &t.x, &t.y, scratch, func(x, y sheet, tiles int) {
			x.passDown(false, images)
			y.passDown(false, dy)
			for i := range side {
				x.passAcross(false, i)
				y.passAcross(false, i)
				for j := range side {
					so := view(sum[(i*side+j)*c*n:], n)
					kernel.Gemm(c, n, tiles, kernel.Strided{Data: x.cell(j), Row: 1, Col: c}, view(y.cell(j), n), so, so)
				}
			}
		})
	})
	return Outer(t.filterTransform(dy.Builder), sum.Reshape(cells, c*n))
}
