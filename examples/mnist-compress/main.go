// Mnist-compress trains an SB-LWTA digit classifier, prunes it, and packs it into a few kilobytes.
//
//	go run ./examples/mnist-compress                # LeNet-300-100 in 4,280 bytes
//	go run ./examples/mnist-compress -max-bytes 2500
//	go run ./examples/mnist-compress -net lenet5    # LeNet-5 in 1,500 bytes
//	go run ./examples/mnist-compress -preset paper  # the poster's model; -activation relu is its SB-ReLU
//	go run ./examples/mnist-compress -load models/mnist-lenet5.sbl -epochs 0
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
	Name:  "mnist-compress",
	About: "Trains, prunes and packs an SB-LWTA classifier of MNIST.",
	Data:  datasets.MNIST,
	Net:   "lenet300",
	Nets: map[string]compressing.Net{
		"lenet300": {Title: "LeNet-300-100", Hidden: sblwta.LeNet300},
		"lenet5":   {Title: "LeNet-5-Caffe", Hidden: sblwta.LeNet5},
	},
	Presets: map[string]map[string]compressing.Recipe{
		"best": {
			"lenet300": {
				Config: func(input prep.Spec, classes []string, hidden sblwta.Stack) sblwta.Config {
					c := sblwta.Default(input, classes, hidden)
					c.Contrast = 2
					return c
				},
				MaxBytes: 4280,
				Options:  train.Options{Epochs: 60, Augment: train.Augment{Shift: 1}, Validation: 0.02},
				Keep:     map[int][]int{2: {64, 32}}, // widths that fill the predictor's vectors
			},
			"lenet5": {
				Config: func(input prep.Spec, classes []string, hidden sblwta.Stack) sblwta.Config {
					c := sblwta.Default(input, classes, hidden)
					c.Prior.Weights, c.Contrast = 0.3, 3
					return c
				},
				MaxBytes: 1500,
				Options:  train.Options{Epochs: 130, Augment: train.Augment{Shift: 1}, Validation: 0.02},
				Keep:     map[int][]int{2: {5, 10, 30}},
			},
		},
		"paper": {
			"lenet300": {
				Config:  sblwta.Paper,
				Options: train.Options{Epochs: 30, Augment: train.Augment{Shift: 1}, Validation: 0.02},
				Keep:    map[int][]int{2: {6200, 2850}, 4: {5800, 2200}},
			},
			"lenet5": {
				Config: func(input prep.Spec, classes []string, hidden sblwta.Stack) sblwta.Config {
					c := sblwta.Paper(input, classes, hidden)
					c.Prior.Weights, c.Prior.Gates, c.Contrast, c.Cut = 0.02, 0.02, 8, 0.15
					return c
				},
				Options: train.Options{Epochs: 32, Augment: train.Augment{Shift: 2}, Validation: 0.02},
				Keep:    map[int][]int{2: {3, 3}, 4: {2, 3}},
			},
		},
	},
}

func main() { cli.Main(experiment.Run) }
