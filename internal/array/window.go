package array

import "github.com/x/apcn/internal/kernel"

// Window is a Rows × Cols window that slides over images of shape (Height, Width, Channels).
// Each pair of Stride and Pad is for y and then for x.
type Window struct {
	Height, Width, Channels int
	Rows, Cols              int
	Stride, Pad             [2]int
}

// Out returns the number of places of the window down and across.
func (w Window) Out() (down, across int) {
	return (w.Height+2*w.Pad[0]-w.Rows)/w.Stride[0] + 1, (w.Width+2*w.Pad[1]-w.Cols)/w.Stride[1] + 1
}

func (w Window) imageSize() int { return w.Height * w.Width * w.Channels }

// spans returns, for each of the window's cells along an axis, the places from one up to another at which it lies inside the image.
func (w Window) spans(axis, cells, size, places int) (spans [][2]int) {
	pad, stride := w.Pad[axis], w.Stride[axis]
	for i := range cells {
		spans = append(spans, [2]int{(max(0, pad-i) + stride - 1) / stride, min(places, (size+pad-i+stride-1)/stride)})
	}
	return spans
}

// move copies a block from a to b or, in reverse, adds it from b to a.
func move(reverse bool, rows, cols int, a, b kernel.View) {
	if reverse {
		kernel.Add.Map(rows, cols, nil, a, b, a)
	} else {
		kernel.Copy.Map(rows, cols, nil, a, b)
	}
}
