// Mnist-parse trains an APCN to reconstruct digits from a few glimpses, and draws how it parses them.
//
//	go run ./examples/mnist-parse
//	go run ./examples/mnist-parse -model fixed   # or random, tiling, learned or apcn1
//	go run ./examples/mnist-parse -preset paper  # the paper's APCN-2
//	go run ./examples/mnist-parse -preset paper -model random -glimpses 3 -task classify  # its RB(3)
//	go run ./examples/mnist-parse -load models/mnist-apcn.safetensors -epochs 0
package main

import (
	"github.com/x/apcn"
	"github.com/x/apcn/datasets"
	"github.com/x/apcn/examples/internal/cli"
	"github.com/x/apcn/examples/internal/parsing"
	"github.com/x/apcn/train"
)

var experiment = parsing.Experiment{
	Name:  "mnist-parse",
	About: "Trains an APCN on MNIST, and reports how it parses digits.",
	Data:  datasets.MNIST,
	Presets: map[string]parsing.Recipe{
		"best": {
			Config:  apcn.Default,
			Options: train.Options{Epochs: 3, Validation: 0.02},
		},
		"paper": {
			Config:  apcn.Paper,
			Options: train.Options{Epochs: 6, Validation: 0.05},
		},
	},
}

func main() { cli.Main(experiment.Run) }
