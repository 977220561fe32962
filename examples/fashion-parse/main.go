// Fashion-parse trains an APCN to reconstruct clothes from a few glimpses, and draws where it looks in each class.
//
//	go run ./examples/fashion-parse
//	go run ./examples/fashion-parse -model fixed   # or random, tiling, learned or apcn1
//	go run ./examples/fashion-parse -preset paper  # the paper's APCN-2
package main

import (
	"github.com/x/apcn"
	"github.com/x/apcn/datasets"
	"github.com/x/apcn/examples/internal/cli"
	"github.com/x/apcn/examples/internal/parsing"
	"github.com/x/apcn/train"
)

var experiment = parsing.Experiment{
	Name:  "fashion-parse",
	About: "Trains an APCN on Fashion-MNIST, and reports how it parses clothes.",
	Data:  datasets.FashionMNIST,
	Presets: map[string]parsing.Recipe{
		"best": {
			Config:  apcn.Default,
			Options: train.Options{Epochs: 3, Validation: 0.02},
			// Clothes fill the image, so the glimpses must stray far from their tiling.
			Fixed: func(c *apcn.Config) {
				c.Noise, c.PolicyRate = train.Linear(0.12, 0.012), 1
			},
		},
		"paper": {
			Config:  apcn.Paper,
			Options: train.Options{Epochs: 4, Validation: 0.05},
		},
	},
}

func main() { cli.Main(experiment.Run) }
