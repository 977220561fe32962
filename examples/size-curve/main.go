// Size-curve plots the test error of packed LeNet-300-100 classifiers of MNIST against their size, beside the published record.
//
//	for bytes in 1500 2500 4280 8560; do go run ./examples/mnist-compress -max-bytes $bytes; done
//	go run ./examples/size-curve out/mnist-compress*/model.sbl
//
// It prints path<TAB>bytes<TAB>error for each file, from the smallest up.
package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/x/apcn/datasets"
	"github.com/x/apcn/examples/internal/cli"
	"github.com/x/apcn/examples/internal/experiment"
	"github.com/x/apcn/sblwta"
	"github.com/x/apcn/sblwta/packed"
	"github.com/x/apcn/viz"
)

// record is entropy-penalised reparameterisation (Oktay and others, 2020), as TensorFlow's model compression tutorial quotes it.
var record = viz.Series{Name: "Published record", X: []float64{8560}, Y: []float64{1.9}, Labels: []string{"EPR"}, Points: true}

func main() { cli.Main(plotter(datasets.MNIST)) }

// point is one measured file.
type point struct {
	path         string
	bytes, wrong float64
}

func plotter(source experiment.Source) func(context.Context, cli.Env) error {
	return func(ctx context.Context, env cli.Env) error {
		flags := env.Flags("size-curve", "Plots the test error of .sbl classifiers of MNIST against their size.")
		out := flags.String("out", filepath.Join("out", "size-curve.png"), "the picture's `file`")
		folder := flags.String("data", "", "the `folder` of the data sets (default: $APCN_DATA, or apcn in the user's cache folder)")
		paths, err := flags.ReadFiles()
		if err != nil {
			return err
		}
		data, err := source(ctx, datasets.Dir(*folder), datasets.Log(env.Stderr))
		if err != nil {
			return err
		}
		points := make([]point, len(paths))
		for i, path := range paths {
			if points[i], err = measure(ctx, path, data.Test); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
		}
		slices.SortFunc(points, func(a, b point) int { return cmp.Compare(a.bytes, b.bytes) })
		ours := viz.Series{Name: "This library", Points: true}
		for _, p := range points {
			env.Printf("%s\t%.0f\t%.2f\n", p.path, p.bytes, p.wrong)
			ours.X, ours.Y = append(ours.X, p.bytes), append(ours.Y, p.wrong)
		}
		picture, err := viz.Chart{
			Title: "LeNet-300-100 on MNIST", X: viz.Axis{Label: "Bytes of the whole file", Log: true}, Y: viz.Axis{Label: "Test error in %"},
			Series: []viz.Series{ours, record},
		}.Draw()
		if err != nil {
			return err
		}
		return viz.SavePNG(*out, picture)
	}
}

func measure(ctx context.Context, path string, test *datasets.Set) (point, error) {
	file, err := os.ReadFile(path)
	if err != nil {
		return point{}, err
	}
	predictor, err := packed.Load(file)
	if err != nil {
		return point{}, err
	}
	wrong, err := sblwta.ErrorRate(ctx, predictor, test)
	return point{path, float64(len(file)), wrong}, err
}
