// Uncertainty measures how well an SB-LWTA posterior of MNIST knows what it does not know: the
// calibration of its probabilities, and how well its doubt tells Fashion-MNIST from digits.
//
//	go run ./examples/mnist-compress
//	go run ./examples/uncertainty -load out/mnist-compress/model.safetensors
package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/x/apcn/datasets"
	"github.com/x/apcn/examples/internal/cli"
	"github.com/x/apcn/examples/internal/saved"
	"github.com/x/apcn/sblwta/packed"
	"github.com/x/apcn/viz"
)

func main() { cli.Main(experiment{datasets.MNIST, datasets.FashionMNIST}.run) }

// experiment names the data that the model was trained on, and data of another kind.
type experiment struct {
	known, foreign func(context.Context, ...datasets.Option) (*datasets.Data, error)
}

func (x experiment) run(ctx context.Context, env cli.Env) error {
	flags := env.Flags("uncertainty", "Reports a digit classifier's calibration, and how well its doubt tells Fashion-MNIST from MNIST.")
	load := flags.String("load", "", "the posterior's .safetensors `file` (required)")
	draws := flags.Int("draws", 32, "the number of networks to draw from the posterior")
	seed := flags.Uint64("seed", 1, "the seed of the draws")
	folder := flags.String("data", "", "the `folder` of the data sets (default: $APCN_DATA, or apcn in the user's cache folder)")
	out := flags.String("out", filepath.Join("out", "uncertainty"), "the `folder` for the figure")
	if err := flags.Read(); err != nil {
		return err
	}
	if *load == "" {
		return cli.Usagef("want -load MODEL")
	}
	model, err := saved.Open(*load)
	if err != nil {
		return err
	}
	if model.Posterior == nil {
		return fmt.Errorf("%s holds no SB-LWTA posterior: use the model.safetensors that mnist-compress writes", *load)
	}
	ensemble, err := model.Posterior.Ensemble(*draws, *seed)
	if err != nil {
		return err
	}
	predictor, err := packed.Load(model.Packed)
	if err != nil {
		return err
	}
	known, err := x.known(ctx, datasets.Dir(*folder), datasets.Log(env.Stderr))
	if err != nil {
		return err
	}
	if in, classes := predictor.Input().Shape, predictor.Classes(); in != known.Shape() || !slices.Equal(classes, known.Test.Classes()) {
		return fmt.Errorf("%s is no classifier of %s: it takes images %v of the classes %q", *load, known.Name, in, classes)
	}
	foreign, err := x.foreign(ctx, datasets.Dir(*folder), datasets.Log(env.Stderr))
	if err != nil {
		return err
	}

	env.Printf("| Prediction | Error on %s | Calibration error | AUROC of entropy | AUROC of mutual information |\n|---|--:|--:|--:|--:|\n", known.Name)
	chart := viz.Chart{
		Title: fmt.Sprintf("Telling %s from %s", foreign.Name, known.Name),
		X:     viz.Axis{Label: "Share of " + known.Name + " refused", Log: true}, Y: viz.Axis{Label: "Share of " + foreign.Name + " refused"},
	}
	for _, m := range []method{
		{"Packed network", single(predictor), []doubt{entropy}},
		{fmt.Sprintf("Mean of %d draws", *draws), ensemble.PredictSet, []doubt{entropy, information}},
	} {
		row, curves, err := m.score(ctx, known.Test, foreign.Test)
		if err != nil {
			return err
		}
		env.Printf("%s\n", row)
		chart.Series = append(chart.Series, curves...)
	}
	figure, err := chart.Draw()
	if err != nil {
		return err
	}
	path := filepath.Join(*out, "roc.png")
	if err := viz.SavePNG(path, figure); err != nil {
		return err
	}
	env.Printf("\nCalibration is over %d bins. AUROC is for %s against %s, and %s has the curves.\n", bins, foreign.Name, known.Name, path)
	return nil
}
