package sblwta

import (
	"slices"

	"github.com/x/apcn/sblwta/packed"
)

// blocks returns a dense LWTA layer of about the given width.
func blocks(width, units int) Layer {
	return Layer{Blocks: width / max(1, units), Units: units, Activation: packed.LWTA}
}

// maps returns a 5 × 5 LWTA convolution with about the given number of feature maps, and max pooling of stride 2.
func maps(count, units, pad, pool int) Layer {
	l := blocks(count, units)
	l.Kernel, l.Pad, l.Pool = 5, pad, packed.Pool{Size: pool, Stride: 2, Pad: (pool - 1) / 2}
	return l
}

// LeNet300 returns the hidden layers of LeNet-300-100, in blocks of the given number of units.
func LeNet300(units int) Stack { return Stack{blocks(300, units), blocks(100, units)} }

// LeNet5 returns the hidden layers of LeNet-5-Caffe: 20 and 50 feature maps (48 in blocks of four), then 500 units.
func LeNet5(units int) Stack {
	return Stack{maps(20, units, 0, 2), maps(50, units, 0, 2), blocks(500, units)}
}

// ConvNet returns the hidden layers of the poster's CIFAR-10 network: twice 64 feature maps, then 384 and 192 units.
// It has no local response normalisation, so that a pruned map can be removed exactly.
func ConvNet(units int) Stack {
	return Stack{maps(64, units, 2, 3), maps(64, units, 2, 3), blocks(384, units), blocks(192, units)}
}

// With returns the stack with another activation and the same number of linear units.
// [packed.LWTAMaps] changes only the convolutions.
func (st Stack) With(a packed.Activation) Stack {
	st = slices.Clone(st)
	for i := range st {
		l := &st[i]
		if a == packed.ReLU || a == packed.Linear {
			l.Blocks, l.Units = l.Blocks*l.Units, 1
		}
		if a != packed.LWTAMaps || l.Kernel > 0 {
			l.Activation = a
		}
	}
	return st
}
