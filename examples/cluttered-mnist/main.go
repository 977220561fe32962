// Cluttered-mnist finds and names a digit among scraps of others on a ground of 60 × 60 pixels, through four glimpses of 20 × 20
// samples at two scales: 3,200 samples, where RAM (Mnih and others, 2014) reads 3,456. It also parses such images in three levels.
//
//	go run ./examples/cluttered-mnist
//	go run ./examples/cluttered-mnist -model random      # the same network, looking anywhere
//	go run ./examples/cluttered-mnist -task reconstruct  # three levels
package main

import (
	"context"
	"errors"

	"github.com/x/apcn"
	build "github.com/x/apcn/apcn"
	"github.com/x/apcn/datasets"
	"github.com/x/apcn/examples/internal/cli"
	"github.com/x/apcn/examples/internal/parsing"
	"github.com/x/apcn/prep"
	"github.com/x/apcn/train"
)

var experiment = parsing.Experiment{
	Name:  "cluttered-mnist",
	About: "Trains an APCN to classify cluttered digits by glimpses, or to parse them in three levels.",
	Data:  cluttered(datasets.MNIST),
	Task:  "classify",
	Presets: map[string]parsing.Recipe{
		"best": {
			Config:  threeLevels,
			Options: train.Options{Epochs: 1, Validation: 0.02},
			Classifier: &parsing.Recipe{
				Config: classifier,
				Options: train.Options{
					Epochs: 10, BatchSize: 128, Rate: train.WarmupDecay(7e-4, 0.02),
					Augment: train.Augment{Shift: 3}, Validation: 0.02,
				},
			},
		},
	},
}

func main() { cli.Main(experiment.Run) }

type source = func(context.Context, ...datasets.Option) (*datasets.Data, error)

// cluttered arranges each training digit in four ways, and each test digit in one. Scraps come from the same part of MNIST.
func cluttered(digits source) source {
	return func(ctx context.Context, options ...datasets.Option) (*datasets.Data, error) {
		data, err := digits(ctx, options...)
		if err != nil {
			return nil, err
		}
		train, trainErr := datasets.Clutter{Side: 60, Scraps: 4, Scrap: 8, Copies: 4, Seed: 1}.Of(data.Train)
		test, testErr := datasets.Clutter{Side: 60, Scraps: 4, Scrap: 8, Seed: 2}.Of(data.Test)
		return &datasets.Data{Name: "cluttered " + data.Name, Train: train, Test: test}, errors.Join(trainErr, testErr)
	}
}

// classifier takes the initial glimpse and three more, and learns where to look by gradients through the sensor.
func classifier(input prep.Spec) apcn.Config {
	return apcn.Config{
		Input: input,
		Network: build.Network{
			Levels: []build.Level{{Steps: 3, Size: 20, Units: 128}},
			Scales: []float64{1, 3}, Encoder: []int{16, 32}, Decoder: []int{64},
			Cell: build.Cell{Slope: 0.05}, Slope: 0.05, ReadState: true,
			Policy: build.Learned, Estimator: build.Pathwise, Joint: true, Relative: true,
		},
		Loss:       build.Weights{Task: 0.15, Final: 1, Policy: 0.1, Edge: 0.1},
		Noise:      train.Linear(0.03, 0.01),
		PolicyRate: 0.1, Clip: 5, Muon: true,
	}
}

// threeLevels parses regions into frames, and those into glimpses.
func threeLevels(input prep.Spec) apcn.Config {
	c := apcn.Default(input)
	c.Network.Levels = []build.Level{{Steps: 3, Size: 36, Units: 96}, {Steps: 2, Size: 18, Units: 32}, {Steps: 3, Size: 9, Units: 96}}
	c.Network.Canvas.Margin, c.Network.Canvas.Whole = 4, []int{32}
	return c
}
