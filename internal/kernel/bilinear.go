package kernel

import "math"

// Grid is a lattice of Rows × Cols bilinear samples, Spacing pixels apart, on an image of
// shape (Height, Width, Channels) that is zero beyond its edges. It is placed by its
// centre (x, y), with the edges of the image at -1 and 1.
type Grid struct {
	Height, Width, Channels int
	Rows, Cols              int
	Spacing                 float32
}

// tap is a sample's two neighbours along one axis: their offsets and their weights,
// and the derivatives of those weights by the sample's position.
type tap struct {
	at     [2]int
	weight [2]float32
	slope  [2]float32
}

// locate returns the position of sample i of n about centre, on an axis of size pixels, and the pixel at or before it.
// A position that only rounding keeps from a pixel is that pixel, so that its neighbours get no weight at all.
func locate(centre float32, i, n int, spacing float32, size int) (position, floor float32) {
	position = (centre+1)*float32(size)/2 + ((float32(i)-float32(n-1)/2)*spacing - 0.5)
	slack := float32(size) * 0x1p-20
	if floor = float32(math.Floor(float64(position + slack))); position < floor+slack {
		return floor, floor
	}
	return position, floor
}

// place sets t for sample i of n about centre, on an axis of size pixels that are stride apart.
func (t *tap) place(centre float32, i, n int, spacing float32, size, stride int) {
	position, floor := locate(centre, i, n, spacing, size)
	*t = tap{}
	if !(floor >= -1 && floor < float32(size)) {
		t.weight[0] = position * 0 // NaN, if the position is not a finite number
		return
	}
	low := int(floor)
	if low >= 0 {
		t.at[0], t.weight[0], t.slope[0] = low*stride, 1-(position-floor), -1
	}
	if low+1 < size {
		t.at[1], t.weight[1], t.slope[1] = (low+1)*stride, position-floor, 1
	}
}

// strips visits the grid a row at a time, in strips of columns whose taps fit on the stack.
// The visit gets the offset of its first sample in the patch.
func (g *Grid) strips(x, y float32, buffer []tap, visit func(first int, row tap, cols int)) {
	for left := 0; left < g.Cols; left += len(buffer) {
		cols := min(len(buffer), g.Cols-left)
		for j := range cols {
			buffer[j].place(x, left+j, g.Cols, g.Spacing, g.Width, g.Channels)
		}
		for i := range g.Rows {
			var row tap
			row.place(y, i, g.Rows, g.Spacing, g.Height, g.Width*g.Channels)
			visit((i*g.Cols+left)*g.Channels, row, cols)
		}
	}
}

// Gather samples the image into patch, of shape (Rows, Cols, Channels).
func (g *Grid) Gather(patch, image []float32, x, y float32) {
	if w, ok := g.window(patch, image, x, y); ok {
		if w.rows < g.Rows || w.cols < g.Cols*g.Channels {
			clear(patch[:g.Rows*g.Cols*g.Channels])
		}
		Copy.Map(w.rows, w.cols, nil, w.image, w.patch)
		return
	}
	if g.Spacing == 1 && g.gatherAligned(patch, image, x, y) {
		return
	}
	var taps [16]tap
	g.strips(x, y, taps[:], func(first int, row tap, cols int) {
		for c := range g.Channels {
			above, below, out := image[row.at[0]+c:], image[row.at[1]+c:], patch[first+c:]
			for j := range taps[:cols] {
				t := &taps[j]
				out[j*g.Channels] = row.weight[0]*(t.weight[0]*above[t.at[0]]+t.weight[1]*above[t.at[1]]) +
					row.weight[1]*(t.weight[0]*below[t.at[0]]+t.weight[1]*below[t.at[1]])
			}
		}
	})
}

// overlap is the part that a patch and an image have in common.
type overlap struct {
	rows, cols   int
	patch, image View
}

// window returns the overlap of a grid whose samples lie on the pixels. It reports false for any other, and for one wholly outside.
func (g *Grid) window(patch, image []float32, x, y float32) (overlap, bool) {
	px, left := locate(x, 0, g.Cols, 1, g.Width)
	py, top := locate(y, 0, g.Rows, 1, g.Height)
	if !(g.Spacing == 1 && px == left && py == top && left > -float32(g.Cols) && left < float32(g.Width) && top > -float32(g.Rows) && top < float32(g.Height)) {
		return overlap{}, false
	}
	c, i, j := g.Channels, int(top), int(left)
	i0, j0 := max(i, 0), max(j, 0)
	return overlap{
		min(g.Height, i+g.Rows) - i0, (min(g.Width, j+g.Cols) - j0) * c,
		View{patch, g.Cols * c}.From(i0-i, (j0-j)*c), View{image, g.Width * c}.From(i0, j0*c),
	}, true
}

// gatherAligned is Gather for samples one pixel apart, which all have the same four weights.
// It reports false, having done nothing, for a grid that is far outside, or large and across an edge.
func (g *Grid) gatherAligned(patch, image []float32, x, y float32) bool {
	px, left := locate(x, 0, g.Cols, 1, g.Width)
	py, top := locate(y, 0, g.Rows, 1, g.Height)
	if !(left >= -float32(g.Cols) && left < float32(g.Width) && top >= -float32(g.Rows) && top < float32(g.Height)) {
		return false
	}
	c, i, j, u, v := g.Channels, int(top), int(left), px-left, py-top
	blend := func(window View) {
		weights := [...]float32{(1 - u) * (1 - v), u * (1 - v), (1 - u) * v, u * v}
		Blend.Map(g.Rows, g.Cols*c, weights[:], window, window.From(0, c), window.From(1, 0), window.From(1, c), View{patch, g.Cols * c})
	}
	whole := View{image, g.Width * c}
	if i >= 0 && j >= 0 && i+g.Rows < g.Height && j+g.Cols < g.Width {
		blend(whole.From(i, j*c))
		return true
	}
	var zeros [768]float32
	if (g.Rows+1)*(g.Cols+1)*c > len(zeros) {
		return false
	}
	window, i0, j0 := View{zeros[:], (g.Cols + 1) * c}, max(i, 0), max(j, 0)
	Copy.Map(min(g.Height, i+g.Rows+1)-i0, (min(g.Width, j+g.Cols+1)-j0)*c, nil, whole.From(i0, j0*c), window.From(i0-i, (j0-j)*c))
	blend(window)
	return true
}

// Scatter is the transpose of Gather: it adds patch to the image.
func (g *Grid) Scatter(patch, image []float32, x, y float32) {
	if w, ok := g.window(patch, image, x, y); ok {
		Add.Map(w.rows, w.cols, nil, w.image, w.patch, w.image)
		return
	}
	var taps [16]tap
	g.strips(x, y, taps[:], func(first int, row tap, cols int) {
		for side, weight := range row.weight {
			for c := range g.Channels {
				line, in := image[row.at[side]+c:], patch[first+c:]
				for j := range taps[:cols] {
					t, v := &taps[j], weight*in[j*g.Channels]
					line[t.at[0]] += t.weight[0] * v
					line[t.at[1]] += t.weight[1] * v
				}
			}
		}
	})
}

// Slope returns the derivatives, by x and y, of the dot product of patch and the image's samples.
// Samples that lie on the pixels are at a kink, and get the mean of its two sides: either alone would push them one way.
func (g *Grid) Slope(patch, image []float32, x, y float32) (dx, dy float32) {
	if _, ok := g.window(patch, image, x, y); !ok {
		return g.slope(patch, image, x, y)
	}
	right, below := g.slope(patch, image, x, y)
	left, _ := g.slope(patch, image, x-1/float32(g.Width), y)
	_, above := g.slope(patch, image, x, y-1/float32(g.Height))
	return (left + right) / 2, (above + below) / 2
}

func (g *Grid) slope(patch, image []float32, x, y float32) (dx, dy float32) {
	var taps [16]tap
	g.strips(x, y, taps[:], func(first int, row tap, cols int) {
		for side := range row.at {
			var along, across float32
			for c := range g.Channels {
				line, in := image[row.at[side]+c:], patch[first+c:]
				for j := range taps[:cols] {
					t, v := &taps[j], in[j*g.Channels]
					left, right := line[t.at[0]], line[t.at[1]]
					along += v * (t.slope[0]*left + t.slope[1]*right)
					across += v * (t.weight[0]*left + t.weight[1]*right)
				}
			}
			dx, dy = dx+row.weight[side]*along, dy+row.slope[side]*across
		}
	})
	return dx * float32(g.Width) / 2, dy * float32(g.Height) / 2
}
