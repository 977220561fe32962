// Package compressing runs the experiments of the SB-LWTA poster, and draws its figures.
package compressing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/x/apcn/datasets"
	"github.com/x/apcn/examples/internal/cli"
	"github.com/x/apcn/examples/internal/experiment"
	"github.com/x/apcn/prep"
	"github.com/x/apcn/sblwta"
	"github.com/x/apcn/sblwta/packed"
	"github.com/x/apcn/train"
)

// Experiment trains, prunes and packs a classifier of a data set.
type Experiment struct {
	Name, About string
	Data        experiment.Source
	// Nets holds the values of -net, of which Net is the default.
	Nets map[string]Net
	Net  string
	// Presets holds a recipe for each of the Nets.
	Presets map[string]map[string]Recipe
}

// Net is a network, whose hidden layers have blocks of any number of units.
type Net struct {
	Title  string
	Hidden func(units int) sblwta.Stack
}

// Recipe says how to train a network. The baselines get the same one.
type Recipe struct {
	Config  func(prep.Spec, []string, sblwta.Stack) sblwta.Config
	Options train.Options
	// Keep holds [sblwta.Config.Keep] by the number of units in a block. For any other number, it is the Config's.
	Keep map[int][]int
	// Activation is the default of -activation, unless that is "lwta". MaxBytes is that of -max-bytes.
	Activation string
	MaxBytes   int
}

// config returns the configuration of the recipe's network, or of one of its baselines.
func (r Recipe) config(set *datasets.Set, hidden sblwta.Stack, a packed.Activation, weights string) sblwta.Config {
	c := r.Config(set.Prep(), set.Classes(), hidden.With(a))
	own := c.Layers[0].Weights
	if weights != "" {
		c = c.WithWeights(weightKinds[weights])
	}
	w := c.Layers[0].Weights
	if w == sblwta.Gridded {
		c.MaxBytes = r.MaxBytes
	}
	if keep, ok := r.Keep[hidden[0].Units]; ok && (w == sblwta.Gated || w == sblwta.Gridded) {
		c.Keep = slices.Clone(keep)
		for i := range min(len(keep), len(hidden)) {
			// A ReLU's gate switches one unit, not a block, so as many weights take more gates.
			c.Keep[i] *= hidden[i].Units / c.Layers[i].Units
		}
		for i := range c.Keep {
			// A dense layer's count is of gates for one kind of weights, and of blocks for the other.
			if w != own && c.Layers[i].Kernel == 0 {
				c.Keep[i] = 0
			}
		}
	}
	return c
}

var (
	activations = map[string]packed.Activation{"lwta": packed.LWTA, "lwta-maps": packed.LWTAMaps, "relu": packed.ReLU, "maxout": packed.Maxout}
	weightKinds = map[string]sblwta.Weights{"gridded": sblwta.Gridded, "gated": sblwta.Gated, "ungated": sblwta.Ungated, "plain": sblwta.Plain}
)

// Run is the experiment's command.
func (e Experiment) Run(ctx context.Context, env cli.Env) error {
	r := experiment.New(env, e.Name, e.About)
	var (
		recipes    = experiment.Presets(r, e.Presets)
		net        = cli.Choose(r.Flags, "net", e.Net, e.Nets, "the network")
		units      = r.Flags.Int("units", 2, "the number of units that compete in each block")
		activation = cli.Choose(r.Flags, "activation", "", activations, "what a block makes of its units (default: the recipe's); with lwta-maps, whole feature maps compete")
		weights    = cli.Choose(r.Flags, "weights", "", weightKinds, "weights that pay for their bytes, Gaussian ones behind gates, the same without gates, or ordinary ones (default: the recipe's)")
		maxBytes   = r.Flags.Int("max-bytes", 0, "the `size` that the packed file may have, or 0 for any (default: the recipe's)")
		augment    = r.Flags.Bool("augment", true, "vary the training images as the recipe says")
	)
	if err := r.Read(); err != nil {
		return err
	}
	r.Flags.Lookup("max-bytes").DefValue = "" // the usual size is the recipe's, so even 0 sets a run apart
	if err := e.adopt(r); err != nil {
		return err
	}
	recipe, hidden := recipes.Value()[net.Key], net.Value().Hidden(*units)
	if *units < 2 || slices.ContainsFunc(hidden, func(l sblwta.Layer) bool { return l.Blocks < 1 }) {
		return cli.Usagef("-units is %d, want at least 2, and no more than the narrowest layer of %s has", *units, net.Value().Title)
	}
	if activation.Value() == packed.LWTAMaps && hidden[0].Kernel == 0 {
		return cli.Usagef("-activation is %s, but %s has no feature maps", activation, net.Value().Title)
	}
	if !*augment {
		recipe.Options.Augment = train.Augment{}
	}
	err := r.Prepare(ctx, e.Data, recipe.Options)
	if err != nil {
		return err
	}

	var model *sblwta.Model
	if r.Loaded != nil {
		if model, err = r.Loaded.Posterior, suits(ctx, r.Loaded.Packed, r.Data); err == nil && r.Flags.Given("max-bytes") {
			model, err = Resize(model, *maxBytes)
		}
	} else {
		c := recipe.config(r.Data.Train, hidden, activations[cmp.Or(activation.Key, recipe.Activation, "lwta")], weights.Key)
		if c.Seed = r.Options.Seed; r.Flags.Given("max-bytes") {
			c.MaxBytes = *maxBytes
		}
		model, err = sblwta.New(c)
	}
	if err != nil {
		return err
	}
	return conduct(ctx, r, model, net.Value().Title)
}

// Resize returns a loaded model, which is nil for a packed file, with another size budget.
func Resize(model *sblwta.Model, maxBytes int) (*sblwta.Model, error) {
	if model == nil {
		return nil, cli.Usagef("-max-bytes cannot change a packed file: load the run's model.safetensors")
	}
	c := model.Config()
	c.MaxBytes = maxBytes
	return model.Adapt(c)
}

// CheckTrainable reports a run that would train a loaded classifier of which there is only the packed file.
func CheckTrainable(r *experiment.Run) error {
	if r.Loaded.Posterior == nil && !r.EvaluatesOnly() {
		return cli.Usagef("%s is packed, and cannot be trained: add -epochs 0 to evaluate it, or load the run's model.safetensors", r.Loaded.Path)
	}
	return nil
}

// adopt makes the flags describe the loaded model, if there is one.
func (e Experiment) adopt(r *experiment.Run) error {
	m := r.Loaded
	switch {
	case m == nil:
		return nil
	case m.APCN != nil:
		return fmt.Errorf("%s holds an APCN, not an SB-LWTA classifier: use it with parse, mnist-parse, fashion-parse or omniglot-transfer", m.Path)
	}
	if err := CheckTrainable(r); err != nil {
		return err
	}
	var n packed.Network
	if err := n.UnmarshalBinary(m.Packed); err != nil {
		return err
	}
	// Pruning changes the widths of the layers, but neither their number nor their kernels.
	for name, net := range e.Nets {
		if slices.EqualFunc(net.Hidden(2), n.Layers[:len(n.Layers)-1], func(a sblwta.Layer, b packed.Layer) bool { return a.Kernel == b.Kernel }) {
			err := errors.Join(r.Adopt("net", name), adoptChoice(r, "activation", activations, n.Layers[0].Activation))
			if units := n.Layers[0].Units; units > 1 {
				err = errors.Join(err, r.Adopt("units", units))
			}
			if m.Posterior != nil {
				err = errors.Join(err, adoptChoice(r, "weights", weightKinds, m.Posterior.Config().Layers[0].Weights))
			}
			return err
		}
	}
	return fmt.Errorf("%s holds none of the networks of %s; classify takes any", m.Path, e.Name)
}

// adoptChoice adopts the key under which choices holds a value.
func adoptChoice[T comparable](r *experiment.Run, name string, choices map[string]T, value T) error {
	for key, v := range choices {
		if v == value {
			return r.Adopt(name, key)
		}
	}
	return nil
}

// suits reports why a loaded model cannot take the data, before anything is written.
func suits(ctx context.Context, file []byte, data *datasets.Data) error {
	predictor, err := packed.Load(file)
	if err != nil {
		return err
	}
	if _, err := sblwta.ErrorRate(ctx, predictor, data.Test.Head(1)); err != nil {
		return fmt.Errorf("the model in -load does not suit %s: %w", data.Name, err)
	}
	return nil
}

// conduct trains, saves and reports on a model, which is nil if -load gave only a packed file.
func conduct(ctx context.Context, r *experiment.Run, model *sblwta.Model, name string) error {
	if err := r.Claim(); err != nil {
		return err
	}
	defer r.Release()
	var report experiment.Report
	report.Title = name + " on " + r.Data.Name
	r.Logf("%s, into %s", report.Title, r.Options.Dir)

	history, err := r.Fit(ctx, model.Fit)
	if err != nil {
		return err
	}
	if err := Save(r, model); err != nil {
		return err
	}
	if err := Describe(ctx, &report, r.Path("model.sbl"), model, r.Data, history); err != nil {
		return err
	}
	return r.Finish(&report)
}

// Save writes model.safetensors and model.sbl or, if the model is nil, the packed file that was loaded.
func Save(r *experiment.Run, model *sblwta.Model) error {
	if model == nil {
		return r.WriteFile("model.sbl", r.Loaded.Packed)
	}
	if err := model.Save(r.Path("model.safetensors")); err != nil {
		return err
	}
	file, err := model.Pack()
	if err != nil {
		return err
	}
	return r.WriteFile("model.sbl", file)
}
