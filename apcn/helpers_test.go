package apcn_test

import (
	"gorgonia.org/gorgonia"

	"github.com/x/apcn/apcn"
	"github.com/x/apcn/internal/graphtest"
	"github.com/x/apcn/nn"
)

type (
	node  = gorgonia.Node
	nodes = gorgonia.Nodes
)

const batch, height, width, channels = 3, 9, 10, 2

var policies = []apcn.Policy{apcn.Learned, apcn.Fixed, apcn.Tiling, apcn.Random}

// tiny returns a network with a level for each number of steps.
func tiny(steps ...int) apcn.Network {
	n := apcn.Network{
		Option: 3, Hyper: apcn.Hypernetwork{Hidden: []int{6}, Bottleneck: 4, Slope: 0.1, Normalise: true},
		Decoder: []int{7}, Cell: apcn.Cell{Slope: 0.1, Residual: true}, Slope: 0.1, Policy: apcn.Learned, Offsets: true,
	}
	for i, count := range steps {
		n.Levels = append(n.Levels, apcn.Level{Steps: count, Size: 2 * (len(steps) - i), Units: 6 - i})
	}
	return n
}

func pictures(s *nn.Scope) nn.Input {
	return graphtest.Noise(s, "images", 0, 1, batch, height, width, channels)
}

// exploring returns the pass of a training step.
func exploring(s *nn.Scope) apcn.Pass {
	return apcn.Pass{Noise: s.Scalar(0.1), First: apcn.RandomStart(s, batch)}
}

func classes(s *nn.Scope) apcn.Task {
	return apcn.Classification{Classes: 4, Labels: s.Constant([]int{batch}, 3, 0, 1)}
}

var everything = apcn.Weights{Prediction: 1, Reference: 1, Policy: 1, Task: 1, Final: 1, Edge: 1}
