// Cifar10-compress trains the poster's SB-LWTA ConvNet on CIFAR-10, prunes it and packs it.
//
//	go run ./examples/cifar10-compress                                  # two units in a block
//	go run ./examples/cifar10-compress -activation lwta-maps            # whole feature maps compete
//	go run ./examples/cifar10-compress -activation relu -weights plain  # the original network
package main

import (
	"github.com/x/apcn/datasets"
	"github.com/x/apcn/examples/internal/cli"
	"github.com/x/apcn/examples/internal/compressing"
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
		"paper": {
			"convnet": {
				Config: sblwta.Paper,
				Options: train.Options{
					Epochs: 50, BatchSize: 128, Rate: train.Ramp(1e-3, 0, 0.7, 1),
					Augment: train.Augment{Shift: 2, Flip: true}, Validation: 0.05,
				},
				Keep: map[int][]int{2: {0, 0, 0, 0, 0}, 4: {0, 0, 0, 0, 0}},
			},
		},
	},
}

func main() { cli.Main(experiment.Run) }
