// Omniglot-transfer trains an APCN on 85% of the characters of each alphabet, and tests it on the others too.
//
//	go run ./examples/omniglot-transfer
//	go run ./examples/omniglot-transfer -frames 6 -halt 0.0012  # fewer glimpses for simple characters
//	go run ./examples/omniglot-transfer -model fixed            # or random, tiling, learned or apcn1
//	go run ./examples/omniglot-transfer -preset paper           # the paper's APCN-2
package main

import (
	"github.com/x/apcn"
	"github.com/x/apcn/datasets"
	"github.com/x/apcn/examples/internal/cli"
	"github.com/x/apcn/examples/internal/parsing"
	"github.com/x/apcn/train"
)

var experiment = parsing.Experiment{
	Name:  "omniglot-transfer",
	About: "Trains an APCN on Omniglot, and reports how it parses characters that it has never seen.",
	Data:  datasets.Omniglot,
	Presets: map[string]parsing.Recipe{
		"best": {
			Config:  apcn.Default,
			Options: train.Options{Epochs: 12, Augment: train.Augment{Flip: true, Turn: true}, Validation: 0.05},
		},
		"paper": {
			Config:  apcn.Paper,
			Options: train.Options{Epochs: 8, Validation: 0.05},
		},
	},
}

func main() { cli.Main(experiment.Run) }
