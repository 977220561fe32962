package main

import (
	"context"
	"fmt"
	"os"

	"github.com/x/apcn/datasets"
	"github.com/x/apcn/prep"
	"github.com/x/apcn/sblwta"
	"github.com/x/apcn/sblwta/packed"
)

// architecture is a named network, and the data set that it classifies.
type architecture struct {
	name   string
	input  prep.Shape
	hidden sblwta.Stack
	data   func(context.Context, ...datasets.Option) (*datasets.Data, error)
}

var architectures = []architecture{
	{"LeNet-300-100", prep.Shape{Height: 28, Width: 28, Channels: 1}, sblwta.LeNet300(2), datasets.MNIST},
	{"LeNet-5-Caffe", prep.Shape{Height: 28, Width: 28, Channels: 1}, sblwta.LeNet5(2), datasets.MNIST},
	{"ConvNet", prep.Shape{Height: 32, Width: 32, Channels: 3}, sblwta.ConvNet(2), datasets.CIFAR10},
}

// subject is a model to be timed.
type subject struct {
	architecture
	path   string
	file   []byte
	pruned packed.Network
}

// open reads a model, and finds the architecture that it was pruned from.
func open(path string) (s *subject, err error) {
	s = &subject{path: path}
	if s.file, err = os.ReadFile(path); err != nil {
		return nil, err
	}
	if err := s.pruned.UnmarshalBinary(s.file); err != nil {
		return nil, err
	}
	for _, s.architecture = range architectures {
		if s.prunesTo(&s.pruned) {
			return s, nil
		}
	}
	return nil, fmt.Errorf("its %d layers on images %v are not those of LeNet-300-100, LeNet-5-Caffe or the ConvNet, so there is no unpruned network to compare with",
		len(s.pruned.Layers), s.pruned.Input.Shape)
}

// prunesTo reports whether a network has the architecture's input, depth and kernels.
func (a architecture) prunesTo(n *packed.Network) bool {
	same := n.Input.Shape == a.input && len(n.Layers) == len(a.hidden)+1
	for i, l := range a.hidden {
		same = same && n.Layers[i].Kernel == l.Kernel
	}
	return same
}

// unpruned returns the plain ReLU network of full size, with random weights.
func (s *subject) unpruned() (*packed.Network, error) {
	m, err := sblwta.New(sblwta.Paper(s.pruned.Input, s.pruned.Classes, s.hidden.With(packed.ReLU)).WithWeights(sblwta.Plain))
	if err != nil {
		return nil, err
	}
	return m.Network(), nil
}

// testImages returns the whole test set, (N, H, W, C).
func (s *subject) testImages(ctx context.Context, folder string) ([]float32, error) {
	data, err := s.data(ctx, datasets.Dir(folder))
	if err != nil {
		return nil, err
	}
	all := make([]int, data.Test.Len())
	for i := range all {
		all[i] = i
	}
	var b datasets.Batch
	data.Test.Fill(&b, all)
	return b.Images, nil
}
