package compressing

import (
	"context"
	"fmt"
	"os"

	"github.com/x/apcn/datasets"
	"github.com/x/apcn/examples/internal/experiment"
	"github.com/x/apcn/sblwta"
	"github.com/x/apcn/sblwta/packed"
	"github.com/x/apcn/train"
	"github.com/x/apcn/viz"
)

// Describe reads the .sbl file at path, and adds to a report its error, its size and its winners.
// The model that was packed adds the error before rounding, and its history the learning curve. Both may be nil.
func Describe(ctx context.Context, report *experiment.Report, path string, model *sblwta.Model, data *datasets.Data, history *train.History) error {
	file, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var network packed.Network
	if err := network.UnmarshalBinary(file); err != nil {
		return err
	}
	stats, err := packed.Inspect(file)
	if err != nil {
		return err
	}
	wrong, err := errorRate(ctx, &network, data.Test)
	if err != nil {
		return err
	}
	layers, kept := layerTable(&network, stats)
	report.Results.TestError, report.Results.Weights, report.Results.Bytes = &wrong, &kept, new(len(file))
	rows := [][]string{
		{"Test error", fmt.Sprintf("%.2f%% of %d images", wrong, data.Test.Len())},
		{"Weights kept", fmt.Sprint(kept)},
		{"File size", fmt.Sprint(len(file), " bytes")},
	}

	if model != nil {
		unrounded, err := errorRate(ctx, model.Network(), data.Test)
		if err != nil {
			return err
		}
		rows = append(rows, []string{"Test error before rounding", fmt.Sprintf("%.2f%% (from the posterior, not the file)", unrounded)})
		report.Training(history, "sblwta-curve.png", "Validation error in %", curveCaption(model.Config()))
	}
	// The poster shows the second layer of LeNet-300-100, which is its last hidden one.
	if last := len(network.Layers) - 2; last >= 0 && network.Layers[last].Units > 1 {
		winners, err := sblwta.CountWinners(ctx, &network, last, data.Test)
		if err != nil {
			return err
		}
		overlap := winnerFigures(report, winners, last)
		rows = append(rows, []string{"Mean winner overlap", fmt.Sprintf("%.1f%% in layer %d (by chance: %.1f%%)", 100*overlap, last, 100/float64(network.Layers[last].Units))})
	}
	report.Tables = append(report.Tables, viz.Table{Title: "The packed classifier", Caption: "Measured on model.sbl, read back from disk.", Rows: rows}, layers)
	return nil
}

func errorRate(ctx context.Context, n *packed.Network, set *datasets.Set) (float64, error) {
	predictor, err := n.Predictor()
	if err != nil {
		return 0, err
	}
	return sblwta.ErrorRate(ctx, predictor, set)
}

// layerTable also returns the number of weights in all the layers.
func layerTable(n *packed.Network, stats []packed.LayerStats) (table viz.Table, kept int) {
	table = viz.Table{
		Title: "Its layers",
		Caption: "What is left once the dead blocks are removed. Layers count from 0, as for -freeze. Bits are those of a weight's magnitude. " +
			"A layer's bytes include its mask and biases; the rest of the file is its structure, class names and checksum.",
		Header: []string{"Layer", "Kind", "Blocks × units", "Feature maps", "Weights kept", "Bits", "Bytes"},
	}
	for i, l := range stats {
		kind, maps := "dense", "-"
		if l.Kernel > 0 {
			kind, maps = fmt.Sprintf("%d × %[1]d convolution", l.Kernel), fmt.Sprint(l.Blocks*l.Units)
		}
		table.Rows = append(table.Rows, []string{
			fmt.Sprint(i), fmt.Sprint(kind, ", ", n.Layers[i].Activation), fmt.Sprint(l.Blocks, " × ", l.Units),
			maps, fmt.Sprint(l.Kept), fmt.Sprint(l.Bits), fmt.Sprint(l.Bytes),
		})
		kept += l.Kept
	}
	return table, kept
}

func curveCaption(c sblwta.Config) string {
	caption := "The classifier's error on the held-out training images after each epoch."
	switch c.Layers[0].Weights {
	case sblwta.Plain, sblwta.Ungated:
		return caption
	case sblwta.Gridded:
		return fmt.Sprintf("%s For the first %.0f%% of the run, the weights that are kept are not yet rounded. "+
			"Then they are fine-tuned on the file's grid, and the error is that of the network as it would be packed.", caption, 100*c.Cut)
	default:
		return fmt.Sprintf("%s For the first %.0f%% of the run, every weight still counts by the probability of its gate. "+
			"Then the gates are settled and the remaining weights fine-tuned, and the error is that of the network as it would be packed.", caption, 100*c.Cut)
	}
}
