package parsing

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/x/apcn"
	"github.com/x/apcn/datasets"
	"github.com/x/apcn/examples/internal/experiment"
	"github.com/x/apcn/train"
	"github.com/x/apcn/viz"
)

// Describe adds to a report the model's scores, its learning curve unless the history is nil, and the paper's figures.
func Describe(ctx context.Context, report *experiment.Report, model *apcn.Model, data *datasets.Data, history *train.History) error {
	score, label := reconstruction, "Validation MSE"
	if len(model.Config().Classes) > 0 {
		score, label = classification, "Validation error in %"
	}
	if err := score(ctx, report, model, data); err != nil {
		return err
	}
	if err := looks(ctx, report, model, data.Test); err != nil {
		return err
	}
	report.Training(history, "apcn-curve.png", label, "The error on the held-out training images of the model that takes glimpses, after each epoch.")
	return figures(ctx, report, model, data)
}

// looks reports what a parse costs, and how much it depends on the image.
func looks(ctx context.Context, report *experiment.Report, model *apcn.Model, set *datasets.Set) error {
	type place struct{ count, x, y, squares float64 } // of one step's glimpses
	var places []place
	var glimpses, moved, variance float64
	for indices := range slices.Chunk(everyIndex(set.Len()), 1024) {
		some, _ := set.Subset(indices) // the indices are within the set
		trees, err := model.ParseAll(ctx, some)
		if err != nil {
			return err
		}
		for _, tree := range trees {
			if tree.First != nil {
				glimpses++
			}
			for t, g := range tree.Glimpses() {
				if t == len(places) {
					places = append(places, place{})
				}
				p, x, y := places[t], float64(g.Box.Left), float64(g.Box.Top)
				places[t] = place{p.count + 1, p.x + x, p.y + y, p.squares + x*x + y*y}
			}
		}
	}
	for _, p := range places {
		moved, variance = moved+p.count, variance+max(0, p.squares-(p.x*p.x+p.y*p.y)/p.count)
	}
	report.Results.Glimpses, report.Results.Weights = new((glimpses+moved)/float64(set.Len())), new(model.Weights())
	report.Tables = append(report.Tables, viz.Table{
		Title:   "The parse",
		Caption: "Over the test images. The scatter is the root mean square distance of a glimpse from the mean place of its step.",
		Rows: [][]string{
			{"Glimpses for an image", fmt.Sprintf("%.2f", *report.Results.Glimpses)},
			{"Scatter of the locations", fmt.Sprintf("%.2f pixels", math.Sqrt(variance/moved))},
			{"Weights", fmt.Sprint(*report.Results.Weights)},
		},
	})
	return nil
}

func everyIndex(n int) []int {
	indices := make([]int, n)
	for i := range indices {
		indices[i] = i
	}
	return indices
}

func classification(ctx context.Context, report *experiment.Report, model *apcn.Model, data *datasets.Data) error {
	wrong, err := model.Evaluate(ctx, data.Test)
	report.Results.TestError = &wrong
	report.Tables = append(report.Tables, viz.Table{
		Title:  "Classification",
		Header: []string{"Set", "Images", "Error", "Accuracy"},
		Rows:   [][]string{{"test", fmt.Sprint(data.Test.Len()), fmt.Sprintf("%.2f%%", wrong), fmt.Sprintf("%.2f%%", 100-wrong)}},
	})
	return err
}

func reconstruction(ctx context.Context, report *experiment.Report, model *apcn.Model, data *datasets.Data) (err error) {
	table := viz.Table{
		Title:   "Reconstruction",
		Caption: "The mean squared error for each pixel. A model that does not look can do no better than to draw the mean training image.",
		Header:  []string{"Set", "Images", "MSE", "MSE of the mean image"},
	}
	mean := meanImage(data.Train)
	row := func(name string, set *datasets.Set) (*float64, error) {
		mse, err := model.Evaluate(ctx, set)
		table.Rows = append(table.Rows, []string{name, fmt.Sprint(set.Len()), fmt.Sprintf("%.5f", mse), fmt.Sprintf("%.5f", constantMSE(mean, set))})
		return &mse, err
	}
	if report.Results.TestMSE, err = row("test", data.Test); err == nil && data.Transfer != nil {
		report.Results.TransferMSE, err = row("transfer (unseen classes)", data.Transfer)
	}
	report.Tables = append(report.Tables, table)
	return err
}

func meanImage(set *datasets.Set) []float64 {
	mean, share := make([]float64, set.Shape().Size()), 1/float64(set.Len())
	eachImage(set, func(pixels []float32) {
		for i, x := range pixels {
			mean[i] += share * float64(x)
		}
	})
	return mean
}

// constantMSE returns the error of answering every image of a set with the same picture.
func constantMSE(answer []float64, set *datasets.Set) (sum float64) {
	eachImage(set, func(pixels []float32) {
		for i, x := range pixels {
			miss := answer[i] - float64(x)
			sum += miss * miss
		}
	})
	return sum / float64(set.Len()*len(answer))
}

func eachImage(set *datasets.Set, visit func(pixels []float32)) {
	var b datasets.Batch
	for i := range set.Len() {
		set.Fill(&b, []int{i})
		visit(b.Images)
	}
}
