// Quickstart trains both of the library's models on the embedded sample of MNIST, and writes one report.
// It needs no network, and takes about half a minute.
//
//	go run ./examples/quickstart
package main

import (
	"context"

	"github.com/x/apcn"
	"github.com/x/apcn/examples/internal/cli"
	"github.com/x/apcn/examples/internal/compressing"
	"github.com/x/apcn/examples/internal/experiment"
	"github.com/x/apcn/examples/internal/parsing"
	"github.com/x/apcn/sblwta"
	"github.com/x/apcn/sblwta/packed"
	"github.com/x/apcn/train"
)

// recipe serves both models, each at its own default rate.
var recipe = train.Options{Epochs: 24, BatchSize: 64, Augment: train.Augment{Shift: 1}, Validation: 0.05}

var (
	halve = packed.Pool{Size: 2, Stride: 2}
	// hidden is a narrow LeNet-5, which trains in seconds.
	hidden = sblwta.Stack{
		{Blocks: 8, Units: 2, Activation: packed.LWTA, Kernel: 5, Pool: halve},
		{Blocks: 16, Units: 2, Activation: packed.LWTA, Kernel: 5, Pool: halve},
		{Blocks: 32, Units: 2, Activation: packed.LWTA},
	}
)

// maxBytes is the size that the packed classifier may have.
const maxBytes = 4000

func main() { cli.Main(quickstart) }

func quickstart(ctx context.Context, env cli.Env) error {
	r := experiment.New(env, "quickstart", "Trains an APCN and an SB-LWTA classifier on the embedded sample of MNIST.")
	if err := r.Read(); err != nil {
		return err
	}
	if err := r.Prepare(ctx, experiment.Sample, recipe); err != nil {
		return err
	}
	if err := r.Claim(); err != nil {
		return err
	}
	defer r.Release()

	var report experiment.Report
	report.Title = "An APCN and an SB-LWTA classifier on a sample of MNIST"
	r.Logf("1 of 2: an APCN learns to draw a digit from a few glimpses. This is most of the time.")
	if err := parse(ctx, r, &report); err != nil {
		return err
	}
	r.Logf("2 of 2: an SB-LWTA classifier learns which of its weights it needs, to fit in %d bytes.", maxBytes)
	if err := compress(ctx, r, &report); err != nil {
		return err
	}
	return r.Finish(&report)
}

func parse(ctx context.Context, r *experiment.Run, report *experiment.Report) error {
	data, options := r.Data, r.Options
	config := apcn.Default(data.Train.Prep())
	config.Seed, options.Dir = options.Seed, r.Path("apcn")

	model, err := apcn.New(config)
	if err != nil {
		return err
	}
	history, err := model.Fit(ctx, data.Train, options)
	if err != nil {
		return err
	}
	if err := model.Save(r.Path("model.safetensors")); err != nil {
		return err
	}
	return parsing.Describe(ctx, report, model, data, history)
}

func compress(ctx context.Context, r *experiment.Run, report *experiment.Report) error {
	data, options := r.Data, r.Options
	config := sblwta.Default(data.Train.Prep(), data.Train.Classes(), hidden)
	config.MaxBytes, config.Seed, options.Dir = maxBytes, options.Seed, r.Path("sblwta")

	model, err := sblwta.New(config)
	if err != nil {
		return err
	}
	history, err := model.Fit(ctx, data.Train, options)
	if err != nil {
		return err
	}
	file, err := model.Pack()
	if err != nil {
		return err
	}
	if err := r.WriteFile("model.sbl", file); err != nil {
		return err
	}
	return compressing.Describe(ctx, report, r.Path("model.sbl"), model, data, history)
}
