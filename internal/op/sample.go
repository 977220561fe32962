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

func placed(name string, pictures, where *Node) error {
	if err := Want(name, pictures, Any, Any, Any, Any); err != nil {
		return err
	}
	return Want("where", where, pictures.Shape()[0], 2)
}
