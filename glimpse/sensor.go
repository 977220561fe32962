package glimpse

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/internal/op"
	"github.com/x/apcn/nn"
)

// Sensor is a grid of samples that can be centred anywhere on an image.
type Sensor struct {
	// Size is the number of rows of samples, and of columns unless Width is set.
	Size, Width int
	// Scales holds the distance between samples, in pixels, for each of several grids
	// about the same centre. None means one grid, with a sample for each pixel.
	Scales []float64
	// Average makes a coarse grid sample a copy of the image whose pixels are the means of squares of its scale,
	// so that nothing falls between its samples. The Scales must then be whole numbers that divide the image's sides.
	Average bool
}

func (g Sensor) columns() int { return cmp.Or(g.Width, g.Size) }

func (g Sensor) scales() []float64 {
	if len(g.Scales) == 0 {
		return []float64{1}
	}
	return g.Scales
}

func (g Sensor) validate() error {
	if slices.ContainsFunc(g.Scales, func(x float64) bool { return !(x > 0 && x < math.MaxFloat32) }) {
		return fmt.Errorf("Sensor: Scales is %v, want positive numbers", g.Scales)
	}
	return op.Positive("Sensor: (Size, Width)", g.Size, g.columns())
}

// At samples images (B, H, W, C) about the locations where (B, 2). The result is
// (B, Size, Width, C), or has C channels for each of the Scales in turn.
// It is differentiable in both the images and the locations.
func (g Sensor) At(s *nn.Scope, images, where *gorgonia.Node) *gorgonia.Node {
	if err := g.validate(); err != nil {
		return s.Fail(err)
	}
	var patches gorgonia.Nodes
	for _, scale := range g.scales() {
		source := images
		if g.Average {
			source, scale = coarse(s, images, scale), 1
		}
		patches = append(patches, s.Check(op.Gather(source, where, g.Size, g.columns(), float32(scale))))
	}
	return s.Concat(-1, patches...)
}

// coarse returns the means of the squares of the given side in images (B, H, W, C).
func coarse(s *nn.Scope, images *gorgonia.Node, side float64) *gorgonia.Node {
	if side == 1 || !s.Want("images", images, nn.Any, nn.Any, nn.Any, nn.Any) {
		return images
	}
	shape, n := images.Shape(), int(side)
	if float64(n) != side || shape[1]%n != 0 || shape[2]%n != 0 {
		return s.Fail(fmt.Errorf("Sensor: Average needs Scales that divide the sides of images of shape %s, and %v does not", op.Format(shape), side))
	}
	rows := s.Sum(s.Reshape(images, shape[0], shape[1]/n, n, nn.Any), 2)
	return s.Scale(s.Sum(s.Reshape(rows, shape[0], shape[1]/n, shape[2]/n, n, shape[3]), 3), 1/(side*side))
}
