package nn

import (
	"cmp"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/internal/op"
)

// Conv is a convolutional layer, with the parameters "w" (Size, Size, channels, Filters) and "b" (Filters).
type Conv struct {
	Filters, Size int
	// Stride is 1 when zero. Pad is the width of the border of zeros.
	Stride, Pad int
	// Gain is as in [Dense].
	Gain float64
}

// Apply returns feature maps (B, H', W', Filters) for images (B, H, W, C), with H' = (H + 2·Pad − Size)/Stride + 1.
func (c Conv) Apply(s *Scope, images *gorgonia.Node) *gorgonia.Node {
	if !s.Want("Conv: images", images, Any, Any, Any, Any) {
		return s.Failed()
	}
	channels := images.Shape()[3]
	w := s.Param("w", FanIn(c.Size*c.Size*channels, cmp.Or(c.Gain, 1)), c.Size, c.Size, channels, c.Filters)
	return s.Convolve(images, w, s.Param("b", nil, c.Filters), cmp.Or(c.Stride, 1), c.Pad)
}

// Convolve slides filters (rows, cols, C, n) over images (B, H, W, C), and adds a bias (n) that may be nil.
// With 3 × 3 to 5 × 5 filters, stride 1 and at least 8 channels in and out, it uses Winograd's algorithm,
// whose rounding errors are about 1e-5 of the largest outputs.
func (s *Scope) Convolve(images, filters, bias *gorgonia.Node, stride, pad int) *gorgonia.Node {
	return s.Check(op.Conv(images, filters, bias, stride, pad))
}

// MaxPool takes the largest value in each window of each channel.
type MaxPool struct {
	Size int
	// Stride is Size when zero. Pad is the width of a border that never holds the largest value.
	Stride, Pad int
}

// Apply returns (B, H', W', C) for images (B, H, W, C), with H' = (H + 2·Pad − Size)/Stride + 1.
func (p MaxPool) Apply(s *Scope, images *gorgonia.Node) *gorgonia.Node {
	return s.Check(op.MaxPool(images, p.Size, cmp.Or(p.Stride, p.Size), p.Pad))
}
