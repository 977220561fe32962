package array

import (
	"github.com/x/apcn/internal/kernel"
	"github.com/x/apcn/internal/plan"
)

// Conv slides filters (Rows, Cols, Channels, n) over images (B, H, W, C) and adds at most one bias (n).
func Conv(w Window, images, filters Array, bias ...Array) Array {
	if t, ok := newTiling(w, filters.last()); ok {
		return t.conv(images, filters, bias)
	}
	p := newPatches(w, filters.last())
	s := p.step("Conv", images.Shape[0])
	s.In, s.Shared = values(images), values(append([]Array{filters}, bias...)...)
	s.Run = func(t *plan.Task) {
		var bias kernel.View
		if len(t.Shared) > 1 {
			bias = kernel.Flat(t.Shared[1])
		}
		for i := range t.Rows() {
			p.each(false, t.In[0][i*w.imageSize():], t.Scratch, func(first, count int, patches kernel.Strided) {
				out := view(t.Out[0][(i*p.places+first)*p.n:], p.n)
				kernel.Gemm(count, p.n, p.depth, patches, view(t.Shared[0], p.n), bias, out)
			})
		}
	}
	return images.emit([]int{images.Shape[0], p.down, p.across, p.n}, s)
}

// ConvInputGrad is the gradient of [Conv] by the images.
func ConvInputGrad(w Window, filters, dy Array) Array {
	if t, ok := newTiling(w, filters.last()); ok {
		return t.inputGrad(filters, dy)
	}
	p := newPatches(w, filters.last())
	s := p.step("ConvInputGrad", dy.Shape[0])
	s.In, s.Shared = values(dy), values(filters.Reshape(p.depth, p.n).Transpose(0, p.depth))
	s.Run = func(t *plan.Task) {
		clear(t.Out[0])
		for i := range t.Rows() {
			p.each(true, t.Out[0][i*w.imageSize():], t.Scratch, func(first, count int, patches kernel.Strided) {
				dy := kernel.Strided{Data: t.In[0][(i*p.places+first)*p.n:], Row: p.n, Col: 1}
				kernel.Gemm(count, p.depth, p.n, dy, view(t.Shared[0], p.depth), kernel.View{}, view(patches.Data, p.depth))
			})
		}
	}
	return dy.emit([]int{dy.Shape[0], w.Height, w.Width, w.Channels}, s)
}

// ConvFilterGrad is the gradient of [Conv] by the filters.
func ConvFilterGrad(w Window, images, dy Array) Array {
	if t, ok := newTiling(w, dy.last()); ok {
		return t.filterGrad(images, dy)
	}
	p := newPatches(w, dy.last())
	batch, size := dy.Shape[0], p.depth*p.n
	// accumulate sets sum to the gradient of the samples from lo up to hi.
	accumulate := func(sum, images, dy, scratch []float32, lo, hi int) {
		var so kernel.View
		for i := lo; i < hi; i++ {
			p.each(false, images[i*w.imageSize():], scratch, func(first, count int, patches kernel.Strided) {
				dy := view(dy[(i*p.places+first)*p.n:], p.n)
				kernel.Gemm(p.depth, p.n, count, kernel.Strided{Data: patches.Data, Row: patches.Col, Col: patches.Row}, dy, so, view(sum, p.n))
				so = view(sum, p.n)
			})
		}
	}
	s := p.step("ConvFilterGrad", batch)
	if 4*p.depth <= p.places {
		// A gradient for each sample is smaller than dy, which then need not leave the cache.
		s.In, s.Run = values(images, dy), func(t *plan.Task) {
			for i := range t.Rows() {
				accumulate(t.Out[0][i*size:], t.In[0], t.In[1], t.Scratch, i, i+1)
			}
		}
		return dy.emit([]int{batch, size}, s).Sum(0)
	}
	return sumByGroups(s, images, dy, size, accumulate)
}

// sumByGroups sums over the batch in a number of groups that does not depend on the workers.
func sumByGroups(s plan.Step, images, dy Array, size int, accumulate func(sum, images, dy, scratch []float32, lo, hi int)) Array {
	batch := dy.Shape[0]
	groups := min(8, batch, max(2, batch/32))
	s.Rows, s.Grain, s.Shared, s.Run = groups, 1, values(images, dy), func(t *plan.Task) {
		for g := t.Lo; g < t.Hi; g++ {
			accumulate(t.Out[0][(g-t.Lo)*size:], t.Shared[0], t.Shared[1], t.Scratch, g*batch/groups, (g+1)*batch/groups)
		}
	}
	return dy.emit([]int{groups, size}, s).Sum(0)
}

// patches is a convolution as a product: each place of the window is a row of depth values.
type patches struct {
	Window
	down, across, places, depth, n int
	band                           int // the rows of places that are laid out at a time
}

func newPatches(w Window, n int) *patches {
	const cached = 8192
	p := &patches{Window: w, depth: w.Rows * w.Cols * w.Channels, n: n}
	p.down, p.across = w.Out()
	p.places, p.band = p.down*p.across, min(p.down, max(cached/p.depth, productGrain)/p.across+1)
	return p
}

func (p *patches) paddedLine() int { return (p.Width + 2*p.Pad[1]) * p.Channels }
func (p *patches) paddedSize() int { return (p.Height + 2*p.Pad[0]) * p.paddedLine() }

func (p *patches) step(name string, batch int) plan.Step {
	return plan.Step{
		Key: key(name, p.Window, p.n), Bulky: true, Cost: batch * productCost(p.places, p.n, p.depth),
		Scratch: p.paddedSize() + p.band*p.across*p.depth,
	}
}

// each lays out an image's patches, a band at a time, for visit to read.
// In reverse, visit writes them, and they are added to the image.
func (p *patches) each(reverse bool, image, scratch []float32, visit func(first, count int, patches kernel.Strided)) {
	line, run := p.paddedLine(), p.Cols*p.Channels
	padded, buffer := image, scratch[p.paddedSize():]
	inside := view(scratch[p.Pad[0]*line+p.Pad[1]*p.Channels:], line)
	if p.Pad != [2]int{} {
		padded = scratch[:p.paddedSize()]
		if clear(padded); !reverse {
			move(false, p.Height, p.Width*p.Channels, view(image, p.Width*p.Channels), inside)
		}
	}
	for top := 0; top < p.down; top += p.band {
		rows := min(p.band, p.down-top)
		count, band := rows*p.across, view(padded[top*p.Stride[0]*line:], line)
		if !reverse && p.Channels == 1 && p.Stride == [2]int{1, 1} {
			// Each cell of the window sees the image shifted, which makes far longer runs to copy.
			for k := range p.depth {
				move(false, rows, p.across, band.From(k/p.Cols, k%p.Cols), view(buffer[k*count:], p.across))
			}
			visit(top*p.across, count, kernel.Strided{Data: buffer, Row: 1, Col: count})
			continue
		}
		laidOut := kernel.Strided{Data: buffer, Row: p.depth, Col: 1}
		if reverse {
			visit(top*p.across, count, laidOut)
		}
		for y := range rows {
			for i := range p.Rows {
				from := view(band.From(y*p.Stride[0]+i, 0).Data, p.Stride[1]*p.Channels)
				move(reverse, p.across, run, from, view(buffer[y*p.across*p.depth+i*run:], p.depth))
			}
		}
		if !reverse {
			visit(top*p.across, count, laidOut)
		}
	}
	if reverse && p.Pad != [2]int{} {
		move(true, p.Height, p.Width*p.Channels, view(image, p.Width*p.Channels), inside)
	}
}
