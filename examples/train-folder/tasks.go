package main

import (
	"context"
	"flag"
	"os"
	"slices"

	"github.com/x/apcn"
	"github.com/x/apcn/datasets"
	"github.com/x/apcn/examples/internal/compressing"
	"github.com/x/apcn/examples/internal/experiment"
	"github.com/x/apcn/examples/internal/parsing"
	"github.com/x/apcn/sblwta"
	"github.com/x/apcn/train"
)

// task is a value of -task.
type task interface {
	// build makes the model, or takes the loaded one, and returns the recipe. It writes nothing.
	build(r *experiment.Run, data *datasets.Data) (train.Options, error)
	// conduct trains and saves the model, and reports on it.
	conduct(ctx context.Context, r *experiment.Run, report *experiment.Report) error
}

// fineTuning is the learning rate of a loaded model, about a third of a new one's.
var fineTuning = train.WarmupDecay(7e-4, 0.05)

func seed(r *experiment.Run) uint64 { return r.Flags.Lookup("seed").Value.(flag.Getter).Get().(uint64) }

type classifier struct {
	model    *sblwta.Model // nil if -load gave only a packed file
	balanced *datasets.Set
	maxBytes *int
}

func (c *classifier) build(r *experiment.Run, data *datasets.Data) (o train.Options, err error) {
	c.balanced = data.Train.Balanced()
	o = options(c.balanced.Len(), data.Train.Prep())
	if data.Train.Len() < validatedFrom {
		o.Validation = 0
	}
	if r.Loaded == nil {
		config := sblwta.Default(data.Train.Prep(), data.Train.Classes(), network(data.Train))
		config.Seed, config.MaxBytes = seed(r), *c.maxBytes
		c.model, err = sblwta.New(config)
		return o, err
	}
	c.model, o.Rate, err = r.Loaded.Posterior, fineTuning, compressing.CheckTrainable(r)
	if c.model != nil && !slices.Equal(c.model.Config().Classes, data.Train.Classes()) {
		c.model, err = c.model.Adapt(c.model.Config().WithClasses(data.Train.Classes()))
		o.Rate = nil // the new output layer has everything to learn
	}
	if err == nil && r.Flags.Given("max-bytes") {
		c.model, err = compressing.Resize(c.model, *c.maxBytes)
	}
	return o, err
}

func (c *classifier) conduct(ctx context.Context, r *experiment.Run, report *experiment.Report) error {
	report.Title = "A classifier of " + r.Data.Name
	history, err := r.Fit(ctx, func(ctx context.Context, _ *datasets.Set, o train.Options) (*train.History, error) {
		return c.model.Fit(ctx, c.balanced, o)
	})
	if err != nil {
		return err
	}
	if err := compressing.Save(r, c.model); err != nil {
		return err
	}
	file, err := os.ReadFile(r.Path("model.sbl"))
	if err != nil {
		return err
	}
	if err := compressing.Describe(ctx, report, r.Path("model.sbl"), c.model, r.Data, history); err != nil {
		return err
	}
	return describeClasses(ctx, report, file, r.Data)
}

type parser struct{ model *apcn.Model }

func (p *parser) build(r *experiment.Run, data *datasets.Data) (o train.Options, err error) {
	o = options(data.Train.Len(), data.Train.Prep())
	// Its steps cost more than a classifier's, and a shift would show it borders that no image has.
	o.Epochs, o.BatchSize, o.Augment.Shift = max(3, o.Epochs/2), min(o.BatchSize, 64), 0
	if r.Loaded != nil {
		p.model, o.Rate = r.Loaded.APCN, fineTuning
		return o, nil
	}
	config := apcn.Default(data.Train.Prep())
	config.Seed = seed(r)
	p.model, err = apcn.New(config)
	return o, err
}

func (p *parser) conduct(ctx context.Context, r *experiment.Run, report *experiment.Report) error {
	report.Title = "An APCN on " + r.Data.Name
	history, err := r.Fit(ctx, p.model.Fit)
	if err != nil {
		return err
	}
	if err := p.model.Save(r.Path("model.safetensors")); err != nil {
		return err
	}
	return parsing.Describe(ctx, report, p.model, r.Data, history)
}
