package op

import (
	"fmt"

	"github.com/x/apcn/internal/array"
	"github.com/x/apcn/internal/kernel"
)

// halves returns the shape of one unit of blocks of two, for h (B, …, 2K) that holds the first units and then the second.
func halves(h *Node) []int {
	shape := h.Shape()
	return array.With(shape, len(shape)-1, shape[len(shape)-1]/2)
}

// Compete scales each unit of h (B, …, 2K) by its relaxed share of the win in its block of two.
// The noise is logistic, (B, …, K), and sharpness is a scalar, 1/temperature.
func Compete(h, noise, sharpness *Node) (*Node, error) {
	if _, err := Axis("Compete: h", h, 1); err != nil {
		return nil, err
	}
	half := halves(h)
	if err := Want("Compete: noise", noise, half...); err != nil {
		return nil, err
	}
	return Op{
		name: "Compete", shape: h.Shape(), gradients: 1,
		forward: func(in []array.Array) array.Array { return array.MapBlocks(kernel.Compete, half, []int{2}, in...)[0] },
		backward: func(_ int, in []array.Array, _, dy array.Array) array.Array {
			return array.MapBlocks(kernel.CompeteGrad, half, []int{2}, in[0], in[1], dy, in[2])[0]
		},
	}.apply(h, noise, sharpness)
}

// Pairs applies a formula of two units, whose gradient takes them and dy, to each block of h (B, …, 2K), and returns (B, …, K).
func Pairs(f kernel.Formula, h *Node) (*Node, error) {
	if _, err := Axis(f.String()+": h", h, 1); err != nil {
		return nil, err
	}
	half := halves(h)
	grad, _ := gradientOf(f)
	return Op{
		name: fmt.Sprint("Pairs", f), shape: half, gradients: 1,
		forward: func(in []array.Array) array.Array { return array.MapBlocks(f, half, []int{1}, in...)[0] },
		backward: func(_ int, in []array.Array, _, dy array.Array) array.Array {
			return array.MapBlocks(grad, half, []int{2}, in[0], dy)[0]
		},
	}.apply(h)
}
