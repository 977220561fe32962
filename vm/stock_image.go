package vm

import (
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/internal/array"
)

// Gorgonia's images are (batch, channels, height, width).

// patches lowers the im2col of Conv2d, or its gradient, between images and
// patches of the shape (batch, down, across, channels·rows·cols).
func patches(o gorgonia.Op, in array.Array, images, patches []int) (unknown array.Array) {
	if len(images) != 4 || len(patches) != 4 {
		return unknown
	}
	get := func(name string) [2]int { return [2]int{intField(o, name+"H"), intField(o, name+"W")} }
	rows, cols, pad, stride, dilation := intField(o, "h"), intField(o, "w"), get("pad"), get("stride"), get("dilation")
	height, width, across, depth := images[2], images[3], patches[2], patches[3]
	table := make([]int32, array.Size(patches[1:]))
	for i := range table {
		place, channel, cell := i/depth, i%depth/(rows*cols), i%(rows*cols)
		y, x := place/across*stride[0]+cell/cols*dilation[0]-pad[0], place%across*stride[1]+cell%cols*dilation[1]-pad[1]
		if table[i] = -1; y >= 0 && y < height && x >= 0 && x < width {
			table[i] = int32((channel*height+y)*width + x)
		}
	}
	name := fmt.Sprint(images, rows, cols, pad, stride, dilation)
	if field(o, "unpaddedB").IsValid() {
		return in.LookupGrad(name, table, array.Size(images[1:]))
	}
	return in.Lookup(name, table)
}

// maxPool lowers MaxPool2D of in[0] or, given the gradient of its result as in[2], its gradient.
func maxPool(o gorgonia.Op, in []array.Array) (unknown array.Array) {
	x := in[0].Shape
	pad := [2]int{intField(o, "padNorth"), intField(o, "padWest")}
	w := array.Window{Rows: intField(o, "h"), Cols: intField(o, "w"), Stride: [2]int{intField(o, "strideH"), intField(o, "strideW")}, Pad: pad}
	if len(x) != 4 || pad != [2]int{intField(o, "padSouth"), intField(o, "padEast")} || pad[0] >= w.Rows || pad[1] >= w.Cols {
		return unknown
	}
	w.Channels, w.Height, w.Width = x[1], x[2], x[3]
	channelsLast, channelsFirst := []int{0, 2, 3, 1}, []int{0, 3, 1, 2}
	images := in[0].Permute(channelsLast)
	if len(in) == 1 {
		best, _ := array.MaxPool(w, images)
		return best.Permute(channelsFirst)
	}
	return array.MaxPoolGrad(w, images, in[2].Reshape(in[1].Shape...).Permute(channelsLast)).Permute(channelsFirst)
}
