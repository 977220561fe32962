package glimpse

import (
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/internal/kernel"
	"github.com/x/apcn/internal/op"
	"github.com/x/apcn/nn"
)

// Frame is a part of each image of a batch, which serves as the image for looks inside it.
type Frame struct {
	// Pixels is what the frame holds: (B, height, width, channels).
	Pixels *gorgonia.Node
	// Centre is the frame's location in the whole image: (B, 2).
	Centre *gorgonia.Node
	// Extent is the frame's width and height as shares of the image's.
	Extent [2]float64
}

// Whole returns the frame that is all of images (B, H, W, C).
func Whole(s *nn.Scope, images *gorgonia.Node) Frame {
	if !s.Want("images", images, nn.Any, nn.Any, nn.Any, nn.Any) {
		return Frame{Pixels: s.Failed(), Centre: s.Failed()}
	}
	return Frame{images, s.Constant([]int{images.Shape()[0], 2}), [2]float64{1, 1}}
}

// Look returns the frame that a sensor covers at the locations where (B, 2) inside f.
// With several scales, its Extent is that of the first.
func (f Frame) Look(s *nn.Scope, sensor Sensor, where *gorgonia.Node) Frame {
	pixels, share := sensor.At(s, f.Pixels, where), f.share(sensor)
	return Frame{
		Pixels: pixels,
		Centre: s.Add(f.Centre, s.Mul(where, pair(s, f.Extent))),
		Extent: [2]float64{f.Extent[0] * share[0], f.Extent[1] * share[1]},
	}
}

// share returns the sensor's width and height as shares of the frame's.
func (f Frame) share(sensor Sensor) [2]float64 {
	if f.Pixels == nil || len(f.Pixels.Shape()) != 4 {
		return [2]float64{}
	}
	shape, scale := f.Pixels.Shape(), sensor.scales()[0]
	return [2]float64{scale * float64(sensor.columns()) / float64(shape[2]), scale * float64(sensor.Size) / float64(shape[1])}
}

// Limit returns the largest x and y at which the sensor lies wholly inside f.
func (f Frame) Limit(sensor Sensor) [2]float64 {
	share := f.share(sensor)
	return [2]float64{max(0, 1-share[0]), max(0, 1-share[1])}
}

// Snap moves the locations where (B, 2) to the nearest at which a sensor with one sample a pixel lies inside f,
// and on whole pixels, so that it does not blur them. Gradients pass as if it had not.
func (f Frame) Snap(s *nn.Scope, sensor Sensor, where *gorgonia.Node) *gorgonia.Node {
	if !s.Want("Snap: the frame", f.Pixels, nn.Any, nn.Any, nn.Any, nn.Any) || !s.Want("Snap: where", where, nn.Any, 2) {
		return s.Failed()
	}
	shape := f.Pixels.Shape()
	pixel := pair(s, [2]float64{2 / float64(shape[2]), 2 / float64(shape[1])})
	return s.Check(op.Through(where, s.Check(op.Map(kernel.Snap, gorgonia.Nodes{where, pair(s, f.Limit(sensor)), pixel}))))
}

// Peak returns the location (B, 2) of the square of the given side, on whole pixels, that holds
// the largest sum of maps (B, H, W, 1). The first of equal squares wins. It has no gradient.
func Peak(s *nn.Scope, maps *gorgonia.Node, side int) *gorgonia.Node {
	return s.Check(op.Peak(maps, side))
}

// Box returns where the frame lies in an image of the given size, when its Centre is (x, y).
func (f Frame) Box(x, y float32, height, width int) Box {
	w, h := float32(f.Extent[0])*float32(width), float32(f.Extent[1])*float32(height)
	return Box{Left: ((x+1)*float32(width) - w) / 2, Top: ((y+1)*float32(height) - h) / 2, Width: w, Height: h}
}

// Anywhere draws the given number of locations, uniformly within ±limit: (batch, 2).
func Anywhere(s *nn.Scope, batch int, limit [2]float64) *gorgonia.Node {
	return s.Mul(s.Affine(s.Uniform(batch, 2), 2, -1), pair(s, limit))
}

// Penalty is the cost of the locations where (B, 2) for straying beyond ±limit, of shape (B).
// It is the paper's appendix A.1, LReLU(l − c)² + LReLU(−l − c)² − 2(αc)² with α = 0.2,
// summed over x and y: 0 at the centre, gentle within the limit c and steep beyond it.
func Penalty(s *nn.Scope, where *gorgonia.Node, limit [2]float64) *gorgonia.Node {
	const alpha = 0.2
	if !s.Want("Penalty: where", where, nn.Any, 2) {
		return s.Failed()
	}
	if !(min(limit[0], limit[1]) >= 0) {
		return s.Fail(fmt.Errorf("Penalty: limit is %v, want at least 0", limit))
	}
	return s.Sum(s.Check(op.Map(kernel.EdgePenalty, gorgonia.Nodes{where, pair(s, limit)}, alpha)), 1)
}

// pair returns a constant (x, y) that applies to every location of a batch.
func pair(s *nn.Scope, xy [2]float64) *gorgonia.Node {
	return s.Constant([]int{1, 2}, float32(xy[0]), float32(xy[1]))
}
