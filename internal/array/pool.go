package array

import (
	"math"

	"github.com/x/apcn/internal/kernel"
	"github.com/x/apcn/internal/plan"
)

// poolStep returns a step over images (B, H, W, C) and their pooled forms. After start, it visits each row of
// output for each cell k of the window, with the offsets of the cell's first pixel and of the first output.
func poolStep(name string, w Window, batch int, start func(*plan.Task), visit func(t *plan.Task, k float32, count, in, out int)) plan.Step {
	down, across := w.Out()
	rows, cols := w.spans(0, w.Rows, w.Height, down), w.spans(1, w.Cols, w.Width, across)
	return plan.Step{
		Key: key(name, w), Rows: batch, Bulky: true, Cost: w.Rows * w.Cols * passCost(batch*down*across*w.Channels),
		Run: func(t *plan.Task) {
			start(t)
			for sample := range t.Rows() {
				for k := range w.Rows * w.Cols {
					i, j := k/w.Cols, k%w.Cols
					for y, lo, hi := rows[i][0], cols[j][0], cols[j][1]; y < rows[i][1] && lo < hi; y++ {
						in := ((sample*w.Height+y*w.Stride[0]-w.Pad[0]+i)*w.Width + lo*w.Stride[1] - w.Pad[1] + j) * w.Channels
						visit(t, float32(k), hi-lo, in, ((sample*down+y)*across+lo)*w.Channels)
					}
				}
			}
		},
	}
}

// MaxPool returns the largest value under each place of the window, and the number of the cell that holds it.
func MaxPool(w Window, images Array) (best, at Array) {
	down, across := w.Out()
	c, shape := w.Channels, []int{images.Shape[0], down, across, w.Channels}
	s := poolStep("MaxPool", w, shape[0], func(t *plan.Task) {
		kernel.Fill.Map(1, len(t.Out[0]), nil, kernel.Flat([]float32{float32(math.Inf(-1))}), kernel.Flat(t.Out[0]))
		clear(t.Out[1])
	}, func(t *plan.Task, k float32, count, in, out int) {
		best, at := view(t.Out[0][out:], c), view(t.Out[1][out:], c)
		kernel.Contest.Map(count, c, []float32{k}, view(t.In[0][in:], w.Stride[1]*c), best, at, best, at)
	})
	s.In, s.Out = values(images), []int{Size(shape), Size(shape)}
	outs := images.Builder.Add(s)
	return Array{images.Builder, outs[0], shape}, Array{images.Builder, outs[1], shape}
}

// MaxPoolGrad is the gradient of [MaxPool].
func MaxPoolGrad(w Window, images, dy Array) Array {
	_, at := MaxPool(w, images)
	c := w.Channels
	s := poolStep("MaxPoolGrad", w, images.Shape[0], func(t *plan.Task) { clear(t.Out[0]) },
		func(t *plan.Task, k float32, count, in, out int) {
			dx := view(t.Out[0][in:], w.Stride[1]*c)
			kernel.Award.Map(count, c, []float32{k}, view(t.In[0][out:], c), view(t.In[1][out:], c), dx, dx)
		})
	s.In = values(at, dy)
	return dy.emit(images.Shape, s)
}
