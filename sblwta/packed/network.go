package packed

import (
	"fmt"
	"slices"

	"github.com/x/apcn/prep"
)

// Network is a deterministic classifier as plain data, which may be edited freely.
type Network struct {
	Input   prep.Spec
	Classes []string
	// Layers ends with a dense layer that has one output, a logit, for each class.
	Layers []Layer
}

// Layer is a dense or convolutional product, then an activation, then pooling.
type Layer struct {
	// Kernel is 0 for a dense layer, which reads its (H, W, C) input flattened. Otherwise the layer
	// is a Kernel × Kernel convolution of stride 1, with Pad < Kernel zeros on every side.
	Kernel, Pad int
	// The product has Blocks·Units columns: column u·Blocks + k is unit u of block k.
	Blocks, Units int
	Activation    Activation
	Pool          Pool
	// Weights is (inputs, Blocks·Units) or (Kernel, Kernel, channels, Blocks·Units). A zero is an omitted weight.
	Weights []float32
	// Bias is (Blocks·Units).
	Bias      []float32
	Precision Precision
}

// Activation is what a layer makes of the units of a block. The first unit wins a tie.
type Activation uint8

// The numbers of the activations are stored in files.
const (
	// Linear leaves a block's one unit as it is.
	Linear Activation = iota
	// ReLU sets a block's one unit to 0 if it is negative.
	ReLU
	// Maxout keeps only the largest unit, so that the layer has Blocks outputs.
	Maxout
	// LWTA sets all units but the largest to 0. In a convolution it does so at each position.
	LWTA
	// LWTAMaps, in a convolution, sets to 0 all feature maps of a block but the one with the largest sum.
	LWTAMaps
)

// String returns the name of the constant.
func (a Activation) String() string {
	if a > LWTAMaps {
		return fmt.Sprintf("Activation(%d)", a)
	}
	return [...]string{"Linear", "ReLU", "Maxout", "LWTA", "LWTAMaps"}[a]
}

func (a Activation) competes() bool { return a >= Maxout }

// Pool is max pooling over Size × Size windows, Stride apart, after a convolution. The windows start
// Pad < Size positions outside the map and ignore what lies there. The zero Pool does nothing.
type Pool struct{ Size, Stride, Pad int }

// shape is the size of an activation. That of a dense layer is 1 × 1 × its outputs.
type shape struct{ h, w, c int }

func (s shape) area() int { return s.h * s.w }
func (s shape) size() int { return s.h * s.w * s.c }

func (s shape) padded(pad int) shape { return shape{s.h + 2*pad, s.w + 2*pad, s.c} }

func (s shape) String() string { return fmt.Sprintf("(%d, %d, %d)", s.h, s.w, s.c) }

func (n *Network) input() shape {
	return shape{n.Input.Shape.Height, n.Input.Shape.Width, n.Input.Shape.Channels}
}

func (l *Layer) columns() int { return l.Blocks * l.Units }

// channels returns the number of outputs at each position. Output c belongs to block c % Blocks.
func (l *Layer) channels() int {
	if l.Activation == Maxout {
		return l.Blocks
	}
	return l.columns()
}

// field returns the part of the input that one unit reads, which has a value for each row of Weights.
func (l *Layer) field(in shape) shape {
	if l.Kernel == 0 {
		return in
	}
	return shape{l.Kernel, l.Kernel, in.c}
}

// product returns the shape before the activation.
func (l *Layer) product(in shape) shape {
	p, f := in.padded(l.Pad), l.field(in)
	return shape{p.h - f.h + 1, p.w - f.w + 1, l.columns()}
}

// output returns the shape after the pooling.
func (l *Layer) output(in shape) shape {
	s := l.product(in).padded(l.Pool.Pad)
	if p := l.Pool; p.Size > 0 {
		s.h, s.w = (s.h-p.Size)/p.Stride+1, (s.w-p.Size)/p.Stride+1
	}
	return shape{s.h, s.w, l.channels()}
}

// Output returns the shape of the layer's output, after any pooling, for an input that suits it. A dense layer's is (1, 1, outputs).
func (l *Layer) Output(in prep.Shape) prep.Shape {
	out := l.output(shape{in.Height, in.Width, in.Channels})
	return prep.Shape{Height: out.h, Width: out.w, Channels: out.c}
}

func (n *Network) clone() *Network {
	c := &Network{n.Input, slices.Clone(n.Classes), slices.Clone(n.Layers)}
	for i, l := range n.Layers {
		c.Layers[i].Weights, c.Layers[i].Bias = slices.Clone(l.Weights), slices.Clone(l.Bias)
	}
	return c
}

func countNonZero(values []float32) (n int) {
	for _, v := range values {
		if v != 0 {
			n++
		}
	}
	return n
}

// argmax returns the first i < n at which values[i·stride] is largest.
func argmax(values []float32, n, stride int) (best int) {
	for i := 1; i < n; i++ {
		if values[i*stride] > values[best*stride] {
			best = i
		}
	}
	return best
}
