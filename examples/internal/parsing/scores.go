package parsing

import (
	"context"
	"fmt"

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
	report.Training(history, "apcn-curve.png", label, "The error on the held-out training images of the model that takes glimpses, after each epoch.")
	return figures(ctx, report, model, data)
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
