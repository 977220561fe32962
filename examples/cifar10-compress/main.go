// Cifar10-compress trains the poster's SB-LWTA ConvNet on CIFAR-10, prunes it and packs it.
//
//	go run ./examples/cifar10-compress                                      # in at most 50,000 bytes
//	go run ./examples/cifar10-compress -preset paper                        # the poster's model
//	go run ./examples/cifar10-compress -preset paper -activation lwta-maps  # whole feature maps compete
package main

import (
	"github.com/x/apcn/datasets"
	"github.com/x/apcn/examples/internal/cli"
	"github.com/x/apcn/examples/internal/compressing"
	"github.com/x/apcn/prep"
	"github.com/x/apcn/sblwta"
	"github.com/x/apcn/train"
)

var experiment = compressing.Experiment{
	Name:  "cifar10-compress",
	About: "Trains, prunes and packs an SB-LWTA classifier of CIFAR-10.",
	Data:  datasets.CIFAR10,
	Net:   "convnet",
	Nets:  map[string]compressing.Net{"convnet": {Title: "ConvNet", Hidden: sblwta.ConvNet}},
	Presets: map[string]map[string]compressing.Recipe{
		"best": {
			"convnet": {
				Config: func(input prep.Spec, classes []string, hidden sblwta.Stack) sblwta.Config {
					c := sblwta.Default(input, classes, hidden)
					c.Decay = 0.1
					return c
				},
				Activation: "maxout", MaxBytes: 50_000,
				Options: train.Options{Epochs: 140, Augment: train.Augment{Shift: 3, Flip: true}, Validation: 0.02},
				Keep:    map[int][]int{2: {32, 32, 64, 48}},
			},
		},
		"paper": {
			"convnet": {
				Config: func(input prep.Spec, classes []string, hidden sblwta.Stack) sblwta.Config {
					c := sblwta.Paper(input, classes, hidden)
					c.Prior.Weights, c.Prior.Gates, c.Contrast, c.Cut = 0.005, 0.005, 8, 0.1
					c.Muon, c.Decay = true, 0.2
					return c
				},
				Options: train.Options{
					Epochs: 56, Rate: train.Ramp(1.2e-3, 0, 0.1, 1),
					Augment: train.Augment{Shift: 3, Flip: true}, Validation: 0.02,
				},
				Keep: map[int][]int{2: {20, 21}, 4: {10, 10}},
			},
		},
	},
}

func main() { cli.Main(experiment.Run) }
