// Compose builds a model that neither paper has, from the library's builders and stock Gorgonia nodes:
// a recurrent network learns by REINFORCE where to look, and an SB-LWTA classifier names the digit from what it saw.
//
//	go run ./examples/compose
//
// model.go is the whole model, and this file trains it.
package main

import (
	"context"

	"github.com/x/apcn/datasets"
	"github.com/x/apcn/examples/internal/cli"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/train"
	"github.com/x/apcn/train/objective"
)

func main() { cli.Main(compose) }

func compose(ctx context.Context, env cli.Env) error {
	o := train.Options{BatchSize: 100, Rate: train.WarmupDecay(3e-3, 0.05), Augment: train.Augment{Shift: 2}}
	flags := env.Flags("compose", "Trains a glimpse policy and an SB-LWTA classifier together, on the embedded sample of MNIST.")
	flags.IntVar(&o.Epochs, "epochs", 300, "passes over the training images")
	flags.Uint64Var(&o.Seed, "seed", 1, "decides the initial weights, the noise and the order of the images")
	if err := flags.Read(); err != nil {
		return err
	}
	o.OnEpoch = func(e train.Epoch) {
		if e.Epoch%25 == 0 {
			env.Logf("epoch %d/%d  loss %.3f", e.Epoch, o.Epochs, e.Loss)
		}
	}

	data, err := datasets.Sample()
	if err != nil {
		return err
	}
	model, err := objective.New(objective.Model{Params: nn.NewStore(o.Seed), Input: data.Shape(), Loss: loss(data.Train.Len()), Score: mistakes})
	if err != nil {
		return err
	}
	test := func(when string) error {
		wrong, err := model.Score(ctx, data.Test)
		if err == nil {
			env.Printf("test error %s training: %.1f%%\n", when, 100*wrong)
		}
		return err
	}
	if err := test("before"); err != nil {
		return err
	}
	if _, err := train.Run(ctx, model, data.Train, o); err != nil {
		return err
	}
	return test("after")
}
