// Package parsing runs the experiments of the APCN paper, and draws its figures.
package parsing

import (
	"context"
	"errors"
	"fmt"

	"github.com/x/apcn"
	build "github.com/x/apcn/apcn"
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
}

// Recipe says how to train. The baselines are derived from its Config, and get the same Options.
type Recipe struct {
	Config  func(prep.Spec) apcn.Config
	Options train.Options
}

// variant is a value of -model.
type variant struct {
	title  string
	derive func(apcn.Config) apcn.Config
}

var variants = map[string]variant{
	"apcn2":  {"APCN-2", func(c apcn.Config) apcn.Config { return c }},
	"apcn1":  {"APCN-1", apcn.Config.OneLevel},
	"random": {"Random baseline", apcn.Config.RandomBaseline},
	"tiling": {"Fixed tiling", func(c apcn.Config) apcn.Config { c.Network.Policy = build.Tiling; return c }},
}

// Run is the experiment's command.
func (e Experiment) Run(ctx context.Context, env cli.Env) error {
	r := experiment.New(env, e.Name, e.About)
	var (
		recipe   = experiment.Presets(r, e.Presets)
		kind     = cli.Choose(r.Flags, "model", "apcn2", variants, "two levels, one level, or glimpses that are not learned")
		classify = cli.Choose(r.Flags, "task", "reconstruct", map[string]bool{"reconstruct": false, "classify": true}, "what the model learns to do")
		glimpses = r.Flags.Int("glimpses", 0, "how many glimpses -model random takes (default: as many as the APCN)")
	)
	if err := r.Read(); err != nil {
		return err
	}
	if err := adopt(r); err != nil {
		return err
	}
	if r.Flags.Given("glimpses") && (kind.Key != "random" || *glimpses < 1) {
		return cli.Usagef("-glimpses is %d with -model %s, want at least 1, and only with -model random", *glimpses, kind)
	}
	err := r.Prepare(ctx, e.Data, recipe.Value().Options)
	if err != nil {
		return err
	}

	var model *apcn.Model
	if r.Loaded != nil {
		model, err = r.Loaded.APCN, suits(ctx, r.Loaded.APCN, r.Data)
	} else {
		c := kind.Value().derive(recipe.Value().Config(r.Data.Train.Prep()))
		if c.Seed = r.Options.Seed; classify.Value() {
			c.Classes = r.Data.Train.Classes()
		}
		if *glimpses > 0 {
			c.Baseline.Glimpses = *glimpses
		}
		model, err = apcn.New(c)
	}
	if err != nil {
		return err
	}
	return conduct(ctx, r, model, kind.Value().title)
}

// adopt makes the flags describe the loaded model, if there is one.
func adopt(r *experiment.Run) error {
	if r.Loaded == nil {
		return nil
	}
	if err := r.Loaded.WantAPCN(); err != nil {
		return err
	}
	c, kind, task := r.Loaded.APCN.Config(), "apcn2", "reconstruct"
	var err error
	switch {
	case c.Baseline != nil:
		kind, err = "random", r.Adopt("glimpses", c.Baseline.Glimpses)
	case c.Network.Policy == build.Tiling:
		kind = "tiling"
	case len(c.Network.Levels) == 1:
		kind = "apcn1"
	}
	if len(c.Classes) > 0 {
		task = "classify"
	}
	return errors.Join(err, r.Adopt("model", kind), r.Adopt("task", task))
}

// suits reports why a loaded model cannot take the data, before anything is written.
func suits(ctx context.Context, model *apcn.Model, data *datasets.Data) error {
	if _, err := model.Evaluate(ctx, data.Test.Head(1)); err != nil {
		return fmt.Errorf("the model in -load does not suit %s: %w", data.Name, err)
	}
	return nil
}

// conduct trains, saves and reports on a model.
func conduct(ctx context.Context, r *experiment.Run, model *apcn.Model, name string) error {
	if err := r.Claim(); err != nil {
		return err
	}
	defer r.Release()
	if b := model.Config().Baseline; b != nil {
		name += fmt.Sprintf(" RB(%d)", b.Glimpses)
	}
	var report experiment.Report
	report.Title = name + " on " + r.Data.Name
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
