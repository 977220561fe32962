package array

import (
	"github.com/x/apcn/internal/kernel"
	"github.com/x/apcn/internal/plan"
)

// onGrid returns a step that reads in, and visits each sample i with the offsets of its
// patch and of its image, and its centre.
func onGrid(name string, g kernel.Grid, where Array, in []Array, visit func(t *plan.Task, patch, image, i int, x, y float32)) plan.Step {
	patch, image := g.Rows*g.Cols*g.Channels, g.Height*g.Width*g.Channels
	return plan.Step{
		Key: key(name, g), In: values(append(in, where)...), Cost: where.Shape[0] * (150 + 2*patch),
		Run: func(t *plan.Task) {
			centres := t.In[len(t.In)-1]
			for i := range t.Rows() {
				visit(t, i*patch, i*image, i, centres[2*i], centres[2*i+1])
			}
		},
	}
}

// Gather samples images (B, Height, Width, Channels) on the grid centred at where (B, 2).
func Gather(g kernel.Grid, images, where Array) Array {
	return where.emit([]int{where.Shape[0], g.Rows, g.Cols, g.Channels},
		onGrid("Gather", g, where, []Array{images}, func(t *plan.Task, patch, image, _ int, x, y float32) {
			g.Gather(t.Out[0][patch:], t.In[0][image:], x, y)
		}))
}

// Scatter is the transpose of [Gather]: it draws patches (B, Rows, Cols, Channels) on blank images.
func Scatter(g kernel.Grid, patches, where Array) Array {
	return where.emit([]int{where.Shape[0], g.Height, g.Width, g.Channels},
		onGrid("Scatter", g, where, []Array{patches}, func(t *plan.Task, patch, image, _ int, x, y float32) {
			canvas := t.Out[0][image:][:g.Height*g.Width*g.Channels]
			clear(canvas)
			g.Scatter(t.In[0][patch:], canvas, x, y)
		}))
}

// Slope is the gradient, by where, of the dot product of patches and what [Gather] finds in images.
func Slope(g kernel.Grid, patches, images, where Array) Array {
	return where.emit(where.Shape,
		onGrid("Slope", g, where, []Array{patches, images}, func(t *plan.Task, patch, image, i int, x, y float32) {
			t.Out[0][2*i], t.Out[0][2*i+1] = g.Slope(t.In[0][patch:], t.In[1][image:], x, y)
		}))
}
