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

// span returns the places across, from lo up to hi, at which column j of the window lies inside the image.
func (w Window) span(j int) (lo, hi int) {
	_, across := w.Out()
	lo = (max(0, w.Pad[1]-j) + w.Stride[1] - 1) / w.Stride[1]
	return lo, min(across, (w.Width+w.Pad[1]-j+w.Stride[1]-1)/w.Stride[1])
}

// move copies a block from a to b or, in reverse, adds it from b to a.
func move(reverse bool, rows, cols int, a, b kernel.View) {
	if reverse {
		kernel.Add.Map(rows, cols, nil, a, b, a)
	} else {
		kernel.Copy.Map(rows, cols, nil, a, b)
	}
}
