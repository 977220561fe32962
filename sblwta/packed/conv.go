package packed

import (
	"math"

	"github.com/x/apcn/internal/kernel"
)

// conv is a convolutional layer. Its maps are planar, (C, H, W), so that positions fill the
// vector lanes however few maps the pruning has left.
type conv struct {
	*Layer
	in, product, out shape
	planar           bool    // whether the input is planar already
	corners          []int32 // the first place of each pooling window, in as many padded maps as are pooled together
}

func newConv(l *Layer, in shape, planar bool) *conv {
	c := &conv{Layer: l, in: in, product: l.product(in), out: l.output(in), planar: planar || in.c == 1}
	if l.Pool.Size > 0 {
		const cached = 3000
		padded := c.product.padded(l.Pool.Pad)
		for plane := range min(c.out.c, max(1, cached/padded.area())) {
			for i := range c.out.area() {
				c.corners = append(c.corners, int32(plane*padded.area()+(i/c.out.w*padded.w+i%c.out.w)*l.Pool.Stride))
			}
		}
	}
	return c
}

// multiply returns the convolution of one input, plus the bias.
//
// It copies the input once for each column of the kernel, shifted and cut to the output's width.
// The values that one row of the kernel meets then form a matrix, (Kernel·channels, positions).
func (c *conv) multiply(x []float32, s *scratch) []float32 {
	if !c.planar {
		planes := s.get(gatherBuffer, c.in.size())
		kernel.Transpose(c.in.area(), c.in.c, kernel.View{Data: x, Stride: c.in.c}, kernel.View{Data: planes, Stride: c.in.area()})
		x = planes
	}
	padded := c.in.padded(c.Pad)
	if c.Pad > 0 {
		framed := s.get(spareBuffer, padded.size())
		clear(framed)
		for i := range c.in.c {
			inset(framed[i*padded.area():], x[i*c.in.area():], c.in, c.Pad)
		}
		x = framed
	}
	lines, width := padded.c*padded.h, c.product.w
	shifted := s.get(shiftBuffer, c.Kernel*lines*width)
	for dx := range c.Kernel {
		kernel.Copy.Map(lines, width, nil, kernel.View{Data: x[dx:], Stride: padded.w}, kernel.View{Data: shifted[dx*lines*width:], Stride: width})
	}
	z := kernel.View{Data: s.get(productBuffer, c.product.size()), Stride: c.product.area()}
	kernel.Fill.Map(c.product.c, z.Stride, nil, kernel.View{Data: c.Bias, Stride: 1}, z)
	p := products{c, z, kernel.View{Data: shifted, Stride: padded.h * width}}
	if len(c.Weights)*c.product.area() < worthSharing || !s.share(p) {
		p.add(0, c.product.area(), s)
	}
	return z.Data
}

// worthSharing is the number of products in a convolution from which a single input gains by more threads.
const worthSharing = 1 << 21

// products is the work of one convolution of one input.
type products struct {
	*conv
	z, shifted kernel.View
}

// add adds to z, at the positions from lo up to hi, the product of each row of the kernel and the values that it meets.
// Products that are too shallow to be fast are stacked into one, a band of positions at a time.
func (p products) add(lo, hi int, s *scratch) {
	const shallow, band = 16, 192
	maps, depth := p.product.c, p.Kernel*p.in.c
	weights := func(dy int) kernel.Strided { return kernel.Strided{Data: p.Weights[dy*depth*maps:], Row: 1, Col: maps} }
	if depth >= shallow {
		for dy := range p.Kernel {
			kernel.Gemm(maps, hi-lo, depth, weights(dy), p.shifted.From(0, dy*p.product.w+lo), p.z.From(0, lo), p.z.From(0, lo))
		}
		return
	}
	stack := kernel.View{Data: s.get(spareBuffer, p.Kernel*depth*band), Stride: band}
	for j := lo; j < hi; j += band {
		n := min(band, hi-j)
		for dy := range p.Kernel {
			kernel.Copy.Map(depth, n, nil, p.shifted.From(0, dy*p.product.w+j), stack.From(dy*depth, 0))
		}
		kernel.Gemm(maps, n, p.Kernel*depth, weights(0), stack, p.z.From(0, j), p.z.From(0, j))
	}
}

// inset copies one map of the shape s into the middle of one that is padded.
func inset(padded, plane []float32, s shape, pad int) {
	kernel.Copy.Map(s.h, s.w, nil, kernel.View{Data: plane, Stride: s.w}, kernel.View{Data: padded, Stride: s.w + 2*pad}.From(pad, pad))
}

func (c *conv) forward(x kernel.View, n int, out buffer, s *scratch) kernel.View {
	size := c.out.size()
	y := s.get(out, n*size)
	for i := range n {
		z := c.multiply(x.Data[i*x.Stride:], s)
		if c.Activation == LWTAMaps {
			clearLosingMaps(z, c.product, c.Blocks, s)
		} else {
			activate(c.Activation, kernel.Flat(z), 1, c.Units, c.Blocks*c.product.area(), s)
		}
		if c.Pool.Size > 0 {
			c.pool(y[i*size:], z, s)
		} else {
			copy(y[i*size:], z[:size])
		}
	}
	return kernel.View{Data: y, Stride: size}
}

var lowest = []float32{float32(math.Inf(-1))}

// pool takes the maximum of the window at every place of a few maps, which is work for whole
// vectors, and then picks the places that it needs.
func (c *conv) pool(y, z []float32, s *scratch) {
	padded := c.product.padded(c.Pool.Pad)
	area, group := padded.area(), len(c.corners)/c.out.area()
	spare := s.get(spareBuffer, 3*group*area)
	framed, down, across := spare[:group*area], spare[group*area:], spare[2*group*area:]
	if c.Pool.Pad > 0 {
		kernel.Fill.Map(1, len(framed), nil, kernel.Flat(lowest), kernel.Flat(framed))
	}
	for first := 0; first < c.out.c; first += group {
		maps := min(group, c.out.c-first)
		planes := z[first*c.product.area():][:maps*c.product.area()]
		if c.Pool.Pad > 0 {
			for i := range maps {
				inset(framed[i*area:], planes[i*c.product.area():], c.product, c.Pool.Pad)
			}
			planes = framed[:maps*area]
		}
		planes = slidingMax(down, planes, c.Pool.Size, padded.w)
		planes = slidingMax(across, planes, c.Pool.Size, 1)
		gather(y[first*c.out.area():], planes, c.corners[:maps*c.out.area()])
	}
}

// slidingMax returns, at each i where they exist, the maximum of x[i], x[i+step], … x[i+(size−1)·step].
func slidingMax(dst, x []float32, size, step int) []float32 {
	largest := x[:len(x)-(size-1)*step]
	for i := 1; i < size; i++ {
		kernel.Max.Map(1, len(largest), nil, kernel.Flat(largest), kernel.Flat(x[i*step:]), kernel.Flat(dst))
		largest = dst[:len(largest)]
	}
	return largest
}

func (c *conv) appendWinners(winners []int, x []float32, s *scratch) []int {
	z := c.multiply(x, s)
	if c.Activation == LWTAMaps {
		return c.appendLargest(winners, mapSums(z, c.product, s), 1)
	}
	for i := range c.product.area() {
		winners = c.appendLargest(winners, z[i:], c.product.area())
	}
	return winners
}
