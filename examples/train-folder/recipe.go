package main

import (
	"math"

	"github.com/x/apcn/datasets"
	"github.com/x/apcn/prep"
	"github.com/x/apcn/sblwta"
	"github.com/x/apcn/sblwta/packed"
	"github.com/x/apcn/train"
)

// validatedFrom is the number of images from which some are held out for the learning curve.
const validatedFrom = 1000

// options returns the recipe for n training images. A small set takes many short epochs, and is not thinned by validation.
func options(n int, input prep.Spec) train.Options {
	o := train.Options{Epochs: min(150, max(6, int(2500/math.Sqrt(float64(n))))), BatchSize: min(128, max(32, n/100/32*32))}
	o.Augment.Shift = min(input.Shape.Height, input.Shape.Width) / 16
	if input.Kind == prep.Photo && input.Shape.Channels == 3 {
		o.Epochs = min(150, 2*o.Epochs)
	}
	if n >= validatedFrom {
		o.Validation = min(0.05, 2000/float64(n))
	}
	return o
}

// network returns convolutions that halve the image until it is at most 8 pixels a side, and a dense layer.
// They are wider for colour and for a large set.
func network(set *datasets.Set) (hidden sblwta.Stack) {
	shape, blocks, kernel := set.Shape(), 8, 5
	if shape.Channels == 3 {
		blocks = 16
	}
	for h, w := shape.Height, shape.Width; min(h, w) >= 4 && h*w > 8*8; h, w = h/2, w/2 {
		hidden = append(hidden, sblwta.Layer{
			Blocks: blocks, Units: 2, Activation: packed.LWTA,
			Kernel: kernel, Pad: kernel / 2, Pool: packed.Pool{Size: 2, Stride: 2},
		})
		blocks, kernel = min(2*blocks, 32), 3
	}
	dense := 64
	if set.Len() >= 20_000 || len(set.Classes()) > 32 {
		dense = 128
	}
	return append(hidden, sblwta.Layer{Blocks: dense, Units: 2, Activation: packed.LWTA})
}
