package glimpse

import (
	"cmp"
	"fmt"
	"math"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/internal/op"
	"github.com/x/apcn/nn"
)

// Writer draws patches on a blank canvas. It is the transpose of a [Sensor] of the patches' size.
type Writer struct {
	// Height and Width are the canvas's, in pixels.
	Height, Width int
	// Scale is the distance between a patch's samples, in pixels. Zero means 1.
	Scale float64
}

// At draws patches (B, rows, columns, C) about the locations where (B, 2), and returns (B, Height, Width, C).
// What falls beyond the edges is lost. It is differentiable in both the patches and the locations.
func (w Writer) At(s *nn.Scope, patches, where *gorgonia.Node) *gorgonia.Node {
	if !(w.Scale >= 0 && w.Scale < math.MaxFloat32) {
		return s.Fail(fmt.Errorf("Writer: Scale is %v, want a positive number", w.Scale))
	}
	if err := op.Positive("Writer: (Height, Width)", w.Height, w.Width); err != nil {
		return s.Fail(err)
	}
	return s.Check(op.Scatter(patches, where, w.Height, w.Width, float32(cmp.Or(w.Scale, 1))))
}
