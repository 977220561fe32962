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

// Peak returns, for each of the maps (B, Height, Width), the location (x, y) of the square of the
// given side, on whole pixels, with the largest sum. The first of equal squares wins.
func Peak(maps Array, side int) Array {
	height, width := maps.Shape[1], maps.Shape[2]
	down, across := height-side+1, width-side+1
	return maps.emit([]int{maps.Shape[0], 2}, plan.Step{
		Key: key("Peak", maps.Shape, side), In: values(maps), Cost: 2 * maps.Size(), Scratch: down * (width + across),
		Run: func(t *plan.Task) {
			columns, squares := view(t.Scratch, width), t.Scratch[down*width:][:down*across]
			for i := range t.Rows() {
				slide(side, down, width, view(t.In[0][i*height*width:], width), width, columns)
				slide(side, down, across, columns, 1, view(squares, across))
				best, most := 0, squares[0]
				for at, sum := range squares {
					if sum > most {
						best, most = at, sum
					}
				}
				t.Out[0][2*i] = float32(2*(best%across)+side)/float32(width) - 1
				t.Out[0][2*i+1] = float32(2*(best/across)+side)/float32(height) - 1
			}
		},
	})
}

// slide sets out to the sum of n blocks of in, each of which starts by elements after the last.
func slide(n, rows, cols int, in kernel.View, by int, out kernel.View) {
	block := func(i int) kernel.View { return view(in.Data[i*by:], in.Stride) }
	kernel.Copy.Map(rows, cols, nil, in, out)
	ones, i := [...]float32{1, 1, 1, 1}, 1
	for ; i+3 <= n; i += 3 {
		kernel.Blend.Map(rows, cols, ones[:], out, block(i), block(i+1), block(i+2), out)
	}
	for ; i < n; i++ {
		kernel.Add.Map(rows, cols, nil, out, block(i), out)
	}
}
