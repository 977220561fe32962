package apcn

import (
	"fmt"
	"math"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/glimpse"
	"github.com/x/apcn/internal/kernel"
	"github.com/x/apcn/internal/op"
	"github.com/x/apcn/nn"
)

// Canvas describes a decoder with which every step draws its own part of the picture.
//
// A glimpse is predicted from the canvas. The prediction error updates the state vector, and from that vector
// and the canvas nearby the step draws a correction about its own location. After each of its steps, a higher
// level draws across the frame that it works in. No pixel is copied from the image.
type Canvas struct {
	// Margin is how many pixels a glimpse draws beyond each of its edges.
	Margin int `json:"margin"`
	// Part holds the hidden widths of the decoder with which a glimpse draws.
	Part []int `json:"part"`
	// Whole holds those of the higher levels' decoders. With none, those levels do not draw.
	Whole []int `json:"whole"`
	// Halt, unless zero, ends a parse after the first top-level step that leaves
	// the network expecting a mean squared error below it. It needs the [Curious] policy.
	Halt float64 `json:"halt,omitempty"`
}

// Drawing is what a canvas holds at one moment.
type Drawing struct {
	// Picture is the network's version of the image, (B, H, W, C), before it is limited to the range from 0 to 1.
	Picture *gorgonia.Node
	// Doubt is the logit of the squared error that the network expects at each pixel: (B, H, W, 1).
	Doubt *gorgonia.Node
	// Unseen is 0 where a glimpse has been, and 1 elsewhere: (B, H, W, 1).
	Unseen *gorgonia.Node
}

// blank returns the drawing before the first glimpse of images of the given shape.
// It takes no memory until the graph is planned, since the shape may be the claim of a file that is yet to be checked.
func blank(s *nn.Scope, shape []int) Drawing {
	const doubt = -3
	plane := []int{shape[0], shape[1], shape[2], 1}
	return Drawing{s.Broadcast(s.Scalar(0), shape...), s.Broadcast(s.Scalar(doubt), plane...), s.Broadcast(s.Scalar(1), plane...)}
}

// Image returns the Picture, limited to the range from 0 to 1. Gradients pass as if it were not.
func (d Drawing) Image(s *nn.Scope) *gorgonia.Node { return clamp(s, d.Picture) }

func clamp(s *nn.Scope, x *gorgonia.Node) *gorgonia.Node {
	return s.Check(op.Through(x, s.Check(op.Map(kernel.Clamp, gorgonia.Nodes{x}))))
}

// Expected returns the squared error that the network expects at each pixel that it has not seen: (B, H, W, 1).
func (d Drawing) Expected(s *nn.Scope) *gorgonia.Node {
	return s.Stop(s.Mul(s.Sigmoid(d.Doubt), d.Unseen))
}

// losses returns the squared error of the picture, and the loss that teaches the doubt to expect it. Both are (B).
func (d Drawing) losses(s *nn.Scope, images *gorgonia.Node) (picture, doubt *gorgonia.Node) {
	misses := s.Check(op.Map(kernel.SquaredGap, gorgonia.Nodes{d.Image(s), images}))
	target := s.Stop(misses)
	if width(images) > 1 {
		target = s.Reshape(s.Mean(target, 3), d.Doubt.Shape()...)
	}
	surprise := s.Check(op.Map(kernel.LogisticLoss, gorgonia.Nodes{d.Doubt, target, d.Unseen}))
	return s.Sum(s.Flatten(misses), 1), s.Sum(s.Flatten(surprise), 1)
}

// region is a part of the canvas: a square about a centre or, with a side of 0, all of it.
type region struct {
	centre *gorgonia.Node
	side   int
}

func (r region) read(s *nn.Scope, canvas *gorgonia.Node) *gorgonia.Node {
	if r.side > 0 {
		canvas = glimpse.Sensor{Size: r.side}.At(s, canvas, r.centre)
	}
	return s.Flatten(canvas)
}

// write is the transpose of read, onto a canvas of the given shape.
func (r region) write(s *nn.Scope, patches *gorgonia.Node, shape []int) *gorgonia.Node {
	if r.side == 0 || s.Err() != nil {
		return s.Reshape(patches, shape...)
	}
	return glimpse.Writer{Height: shape[1], Width: shape[2]}.At(s, s.Reshape(patches, shape[0], r.side, r.side, shape[3]), r.centre)
}

// draw adds to a region of the canvas what a decoder makes of a state vector and of the canvas there.
// Pixels that an earlier glimpse has seen stay as they are. It returns the decoder's last hidden layer.
func (u *unroller) draw(s *nn.Scope, r region, hidden []int, state *gorgonia.Node) *gorgonia.Node {
	d := &u.drawing
	picture, seen := s.Stop(clamp(s, r.read(s, d.Picture))), s.Stop(s.Affine(r.read(s, d.Unseen), -1, 1))
	inputs := gorgonia.Nodes{state, picture, seen}
	if r.side > 0 {
		inputs = append(inputs, r.centre)
	}
	for i, units := range hidden {
		inputs = gorgonia.Nodes{u.layer(s.Sub(fmt.Sprint(i)), units, true, inputs...)}
	}
	features := inputs[0]
	stroke := func(name string, canvas, like *gorgonia.Node, inputs ...*gorgonia.Node) *gorgonia.Node {
		return r.write(s, u.unlessHalted(u.layer(s.Sub(name), width(like), false, inputs...)), canvas.Shape())
	}
	if r.side > 0 {
		inputs = gorgonia.Nodes{features, state}
	}
	d.Picture = s.Add(d.Picture, s.Mul(stroke("picture", d.Picture, picture, inputs...), d.Unseen))
	d.Doubt = s.Add(d.Doubt, stroke("doubt", d.Doubt, seen, features))
	return features
}

// layer is a layer of a canvas's decoders.
func (u *unroller) layer(s *nn.Scope, units int, hidden bool, inputs ...*gorgonia.Node) *gorgonia.Node {
	switch {
	case u.Layers != nil:
		return u.Layers(s, units, hidden, inputs...)
	case hidden:
		return s.LeakyReLU(nn.Dense{Units: units, Gain: math.Sqrt2}.Apply(s, inputs...), u.Slope)
	}
	return nn.Dense{Units: units, Gain: 0.1}.Apply(s, inputs...)
}

// drawPart draws about a glimpse, and marks its pixels as seen.
func (u *unroller) drawPart(s *nn.Scope, step *Step, state *gorgonia.Node) *gorgonia.Node {
	size, d := u.Levels[len(u.Levels)-1].Size, &u.drawing
	features := u.draw(s, region{step.Frame.Centre, size + 2*u.Canvas.Margin}, u.Canvas.Part, state)
	cover := region{step.Frame.Centre, size}.write(s, u.unlessHalted(s.Constant([]int{u.batch, size * size}, 1)), d.Unseen.Shape())
	d.Unseen = s.Check(op.Map(kernel.Uncovered, gorgonia.Nodes{d.Unseen, cover}))
	return features
}

// drawWhole draws across the frame that a level above the bottom works in. It returns nil if such levels do not draw.
func (u *unroller) drawWhole(p program, state *gorgonia.Node) *gorgonia.Node {
	level := len(p.path)
	if len(u.Canvas.Whole) == 0 || level == len(u.Levels)-1 {
		return nil
	}
	return u.draw(u.scope(level).Sub("state/draw"), u.region(p), u.Canvas.Whole, state)
}

// region returns the frame that a level works in.
func (u *unroller) region(p program) region {
	if len(p.path) == 0 {
		return region{}
	}
	return region{p.frame.Centre, u.Levels[len(p.path)-1].Size}
}

// goesOn returns 1 for each image whose parse is not over, and 0 for the others: (B, 1). It is nil without halting.
func (u *unroller) goesOn() *gorgonia.Node {
	if u.Canvas == nil || u.Canvas.Halt == 0 {
		return nil
	}
	expected := u.s.Mean(u.s.Flatten(u.drawing.Expected(u.s)), 1)
	return u.s.Reshape(u.s.Check(op.Map(kernel.LessEqual, gorgonia.Nodes{u.s.Scalar(u.Canvas.Halt), expected})), u.batch, 1)
}

// unlessHalted zeroes the rows of x (B, n) whose parse is over.
func (u *unroller) unlessHalted(x *gorgonia.Node) *gorgonia.Node {
	if u.going == nil {
		return x
	}
	return u.s.Mul(x, u.going)
}
