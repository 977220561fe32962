package op

import (
	"fmt"

	"github.com/x/apcn/internal/array"
)

// window checks that a rows × cols window fits images (B, H, W, C), and returns it with the shape of its places.
func window(name string, images *Node, rows, cols, stride, pad int) (w array.Window, shape []int, err error) {
	if err := Want(name+": images", images, Any, Any, Any, Any); err != nil {
		return w, nil, err
	}
	in := images.Shape()
	if min(rows, cols, stride) < 1 || pad < 0 || pad >= min(rows, cols) {
		return w, nil, fmt.Errorf("%s: the window is %d × %d with stride %d and padding %d, want sizes and a stride of at least 1, and less padding than window",
			name, rows, cols, stride, pad)
	}
	if rows > in[1]+2*pad || cols > in[2]+2*pad {
		return w, nil, fmt.Errorf("%s: images has shape %s, too small for a window of %s with padding %d", name, Format(in), Format([]int{rows, cols}), pad)
	}
	w = array.Window{Height: in[1], Width: in[2], Channels: in[3], Rows: rows, Cols: cols, Stride: [2]int{stride, stride}, Pad: [2]int{pad, pad}}
	down, across := w.Out()
	return w, []int{in[0], down, across, in[3]}, nil
}

// Conv slides filters (rows, cols, C, n) over images (B, H, W, C) padded with zeros, and adds a bias (n) that may be nil.
func Conv(images, filters, bias *Node, stride, pad int) (*Node, error) {
	if err := Want("Conv: filters", filters, Any, Any, Any, Any); err != nil {
		return nil, err
	}
	f := filters.Shape()
	w, shape, err := window("Conv", images, f[0], f[1], stride, pad)
	if err != nil {
		return nil, err
	}
	if err := Want(fmt.Sprintf("Conv: for images %s, filters", Format(images.Shape())), filters, f[0], f[1], w.Channels, f[3]); err != nil {
		return nil, err
	}
	args := []*Node{images, filters}
	if bias != nil {
		if err := Want("Conv: bias", bias, f[3]); err != nil {
			return nil, err
		}
		args = append(args, bias)
	}
	return Op{
		name: fmt.Sprint("Conv", w), shape: array.With(shape, 3, f[3]), gradients: len(args),
		forward: func(in []array.Array) array.Array { return array.Conv(w, in[0], in[1], in[2:]...) },
		backward: func(i int, in []array.Array, _, dy array.Array) array.Array {
			switch i {
			case 0:
				return array.ConvInputGrad(w, in[1], dy)
			case 1:
				return array.ConvFilterGrad(w, in[0], dy)
			}
			return dy.Reshape(shape[0], shape[1]*shape[2], f[3]).Sum(1).Sum(0)
		},
	}.apply(args...)
}

// MaxPool takes the largest value under each place of a size × size window on images (B, H, W, C). Padding never wins.
func MaxPool(images *Node, size, stride, pad int) (*Node, error) {
	w, shape, err := window("MaxPool", images, size, size, stride, pad)
	if err != nil {
		return nil, err
	}
	return Op{
		name: fmt.Sprint("MaxPool", w), shape: shape, gradients: 1,
		forward: func(in []array.Array) array.Array {
			best, _ := array.MaxPool(w, in[0])
			return best
		},
		backward: func(_ int, in []array.Array, _, dy array.Array) array.Array { return array.MaxPoolGrad(w, in[0], dy) },
	}.apply(images)
}
