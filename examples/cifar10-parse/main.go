// Cifar10-parse trains an APCN to reconstruct colour photographs from a few glimpses, and draws how it parses them.
//
//	go run ./examples/cifar10-parse
package main

import (
	"github.com/x/apcn"
	"github.com/x/apcn/datasets"
	"github.com/x/apcn/examples/internal/cli"
	"github.com/x/apcn/examples/internal/parsing"
	"github.com/x/apcn/train"
)

var experiment = parsing.Experiment{
	Name:  "cifar10-parse",
	About: "Trains an APCN on CIFAR-10, and reports how it parses photographs.",
	Data:  datasets.CIFAR10,
	Presets: map[string]parsing.Recipe{
		"best":  {Config: apcn.Default, Options: train.Options{Epochs: 1, Validation: 0.02}},
		"paper": {Config: apcn.Paper, Options: train.Options{Epochs: 4, Validation: 0.02}},
	},
}

func main() { cli.Main(experiment.Run) }
