package op

import (
	"fmt"

	"github.com/x/apcn/internal/array"
	"github.com/x/apcn/internal/kernel"
)

// Gather samples images (B, H, W, C) on a grid of rows × cols points, spacing pixels apart,
// centred at where (B, 2).
func Gather(images, where *Node, rows, cols int, spacing float32) (*Node, error) {
	if err := placed("images", images, where); err != nil {
		return nil, err
	}
	s := images.Shape()
	g := kernel.Grid{Height: s[1], Width: s[2], Channels: s[3], Rows: rows, Cols: cols, Spacing: spacing}
	return Op{
		name: fmt.Sprint("Gather", g), shape: []int{s[0], rows, cols, s[3]}, gradients: 2,
		forward: func(in []array.Array) array.Array { return array.Gather(g, in[0], in[1]) },
		backward: func(i int, in []array.Array, _, dy array.Array) array.Array {
			if i == 0 {
				return array.Scatter(g, dy, in[1])
			}
			return array.Slope(g, dy, in[0], in[1])
		},
	}.apply(images, where)
}

// Scatter is the transpose of [Gather]: it draws patches (B, rows, cols, C) on blank images of the given size.
func Scatter(patches, where *Node, height, width int, spacing float32) (*Node, error) {
	if err := placed("patches", patches, where); err != nil {
		return nil, err
	}
	s := patches.Shape()
	g := kernel.Grid{Height: height, Width: width, Channels: s[3], Rows: s[1], Cols: s[2], Spacing: spacing}
	return Op{
		name: fmt.Sprint("Scatter", g), shape: []int{s[0], height, width, s[3]}, gradients: 2,
		forward: func(in []array.Array) array.Array { return array.Scatter(g, in[0], in[1]) },
		backward: func(i int, in []array.Array, _, dy array.Array) array.Array {
			if i == 0 {
				return array.Gather(g, dy, in[1])
			}
			return array.Slope(g, in[0], dy, in[1])
		},
	}.apply(patches, where)
}

// Peak returns the location (B, 2) of the square of the given side with the largest sum in maps (B, H, W, 1).
// It has no gradient.
func Peak(maps *Node, side int) (*Node, error) {
	if err := Want("Peak: maps", maps, Any, Any, Any, 1); err != nil {
		return nil, err
	}
	if s := maps.Shape(); side < 1 || side > min(s[1], s[2]) {
		return nil, fmt.Errorf("Peak: side is %d, want 1 to %d for maps of shape %s", side, min(s[1], s[2]), Format(s))
	}
	return Op{
		name: fmt.Sprint("Peak", side), shape: []int{maps.Shape()[0], 2},
		forward: func(in []array.Array) array.Array { return array.Peak(in[0], side) },
	}.apply(maps)
}

func placed(name string, pictures, where *Node) error {
	if err := Want(name, pictures, Any, Any, Any, Any); err != nil {
		return err
	}
	return Want("where", where, pictures.Shape()[0], 2)
}
