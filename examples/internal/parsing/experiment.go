// Package parsing runs the experiments of the APCN paper, and draws its figures.
package parsing

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/x/apcn"
	"github.com/x/apcn/datasets"
	"github.com/x/apcn/examples/internal/cli"
	"github.com/x/apcn/examples/internal/experiment"
	"github.com/x/apcn/prep"
	"github.com/x/apcn/train"
)

// Experiment trains an APCN, or one of its baselines, on a data set.
type Experiment struct {
	Name, About string
	Data        experiment.Source
	Presets     map[string]Recipe
	// Task is the default of -task, unless that is "reconstruct".
	Task string
}

// Recipe says how to train. The baselines are derived from its Config, and get the same Options.
type Recipe struct {
	Config  func(prep.Spec) apcn.Config
	Options train.Options
	// Classifier, unless nil, takes the recipe's place with -task classify.
	Classifier *Recipe
	// Fixed, unless nil, changes -model fixed to the way of learning its locations that does best on this data set.
	Fixed func(*apcn.Config)
}

// Run is the experiment's command.
func (e Experiment) Run(ctx context.Context, env cli.Env) error {
	r := experiment.New(env, e.Name, e.About)
	var (
		recipes   = experiment.Presets(r, e.Presets)
		kind      = cli.Choose(r.Flags, "model", "apcn2", variants, "the recipe's network, the same with one level, or another way of choosing the glimpses")
		estimator = cli.Choose(r.Flags, "estimator", "", estimators, "how -model learned and fixed get their gradients (default: the recipe's)")
		without   = cli.Choose(r.Flags, "without", "nothing", ablations, "a part of the best preset to leave out")
		classify  = cli.Choose(r.Flags, "task", cmp.Or(e.Task, "reconstruct"), map[string]bool{"reconstruct": false, "classify": true}, "what the model learns to do")
		glimpses  = r.Flags.Int("glimpses", 0, "how many glimpses the paper's -model random takes (default: as many as the APCN)")
		frames    = r.Flags.Int("frames", 0, "the number of top-level steps (default: the recipe's)")
		halt      = r.Flags.Float64("halt", 0, "end a parse early once the model expects a mean squared `error` below this")
		sparse    = r.Flags.Float64("sparse", 0, "make the decoders SB-LWTA layers, with this `factor` on their KL terms")
	)
	if err := r.Read(); err != nil {
		return err
	}
	switch {
	case r.Flags.Given("frames") && *frames < 1:
		return cli.Usagef("-frames is %d, want at least 1", *frames)
	case !(*halt >= 0 && *halt < 1):
		return cli.Usagef("-halt is %v, want a mean squared error of at least 0 and below 1", *halt)
	case !(*sparse >= 0):
		return cli.Usagef("-sparse is %v, want a factor of at least 0", *sparse)
	}
	if err := adopt(r); err != nil {
		return err
	}
	recipe := recipes.Value()
	if classify.Value() && recipe.Classifier != nil {
		recipe = *recipe.Classifier
	}
	err := r.Prepare(ctx, e.Data, recipe.Options)
	if err != nil {
		return err
	}
	if r.Loaded != nil {
		if err := suits(ctx, r.Loaded.APCN, r.Data); err != nil {
			return err
		}
		return conduct(ctx, r, r.Loaded.APCN)
	}

	c := recipe.Config(r.Data.Train.Prep())
	if c.Seed = r.Options.Seed; classify.Value() {
		c.Classes = r.Data.Train.Classes()
	}
	if c.Network.Canvas == nil && (without.Key != "nothing" || *halt != 0 || *sparse != 0) {
		return cli.Usagef("-without, -halt and -sparse need a model with a canvas, which -preset best makes to reconstruct")
	}
	if r.Flags.Given("frames") {
		c.Network.Levels[0].Steps = *frames
	}
	if *halt != 0 {
		c.Network.Canvas.Halt = *halt
	}
	if *sparse != 0 {
		c.Sparse = &apcn.Sparse{KL: *sparse}
	}
	without.Value()(&c)
	if c = kind.Value()(c); kind.Key == "fixed" && recipe.Fixed != nil {
		recipe.Fixed(&c)
	}
	if r.Flags.Given("estimator") {
		if c.Network.Estimator = estimator.Value(); !followsGradient(c) {
			return cli.Usagef("-estimator is %s, but this model follows no policy gradient; add -model learned or fixed", estimator)
		}
	}
	if r.Flags.Given("glimpses") {
		if c.Baseline == nil || *glimpses < 1 {
			return cli.Usagef("-glimpses is %d with -model %s, want at least 1, and only with -preset paper -model random", *glimpses, kind)
		}
		c.Baseline.Glimpses = *glimpses
	}
	model, err := apcn.New(c)
	if err != nil {
		return err
	}
	return conduct(ctx, r, model)
}

// adopt makes the flags describe the loaded model, if there is one.
func adopt(r *experiment.Run) error {
	if r.Loaded == nil {
		return nil
	}
	if err := r.Loaded.WantAPCN(); err != nil {
		return err
	}
	for _, name := range []string{"estimator", "without", "frames", "halt", "sparse"} {
		if r.Flags.Given(name) {
			return cli.Usagef("-%s describes a new model, and cannot change the one in -load", name)
		}
	}
	c, task := r.Loaded.APCN.Config(), "reconstruct"
	var err error
	if c.Baseline != nil {
		err = r.Adopt("glimpses", c.Baseline.Glimpses)
	}
	if len(c.Classes) > 0 {
		task = "classify"
	}
	return errors.Join(err, r.Adopt("model", variantOf(c)), r.Adopt("task", task))
}

// suits reports why a loaded model cannot take the data, before anything is written.
func suits(ctx context.Context, model *apcn.Model, data *datasets.Data) error {
	if _, err := model.Evaluate(ctx, data.Test.Head(1)); err != nil {
		return fmt.Errorf("the model in -load does not suit %s: %w", data.Name, err)
	}
	return nil
}

// conduct trains, saves and reports on a model.
func conduct(ctx context.Context, r *experiment.Run, model *apcn.Model) error {
	if err := r.Claim(); err != nil {
		return err
	}
	defer r.Release()
	var report experiment.Report
	report.Title = title(model.Config()) + " on " + r.Data.Name
	r.Logf("%s, into %s", report.Title, r.Options.Dir)

	history, err := r.Fit(ctx, model.Fit)
	if err != nil {
		return err
	}
	if err := model.Save(r.Path("model.safetensors")); err != nil {
		return err
	}
	if err := Describe(ctx, &report, model, r.Data, history); err != nil {
		return err
	}
	return r.Finish(&report)
}
