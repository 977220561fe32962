package compressing

import (
	"fmt"
	"slices"

	"github.com/x/apcn/examples/internal/experiment"
	"github.com/x/apcn/sblwta"
	"github.com/x/apcn/viz"
)

// shownUnits is how many columns a heat map has room for.
const shownUnits = 20

// winnerFigures adds the poster's two heat maps for a layer, and returns the mean overlap of two different classes.
func winnerFigures(report *experiment.Report, w *sblwta.Winners, layer int) (mean float64) {
	blocks, units := len(w.Probability[0]), len(w.Probability[0][0])
	shown := min(blocks, max(1, shownUnits/units))
	chances := viz.HeatMap{RowTitle: "Class", ColumnTitle: "Block.unit", ValueTitle: "Probability of winning", Rows: w.Classes, Max: 1}
	for i := range shown * units {
		chances.Columns = append(chances.Columns, fmt.Sprintf("%d.%d", i/units+1, i%units+1))
	}
	for _, class := range w.Probability {
		chances.Values = append(chances.Values, slices.Concat(class[:shown]...))
	}
	report.Picture("winners.png", "Winner probabilities", fmt.Sprintf(
		"How often each unit wins its block for the test images of each class, in the first %d of the %d blocks that layer %d keeps.", shown, blocks, layer))(chances.Draw())

	overlap, classes := w.Overlap(), len(w.Classes)
	for i, row := range overlap {
		for _, share := range row[:i] {
			mean += share / float64(classes*(classes-1)/2)
		}
	}
	report.Picture("overlap.png", "Winner overlap", fmt.Sprintf(
		"The share of the %d blocks of layer %d in which two classes have the same most frequent winner. The mean over pairs of different classes is %.1f%%.", blocks, layer, 100*mean))(viz.HeatMap{
		RowTitle: "Class", ColumnTitle: "Class", ValueTitle: "Share of blocks", Rows: w.Classes, Columns: w.Classes, Values: overlap, Max: 1,
	}.Draw())
	return mean
}
