package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/x/apcn/datasets"
	"github.com/x/apcn/examples/internal/experiment"
	"github.com/x/apcn/sblwta"
	"github.com/x/apcn/sblwta/packed"
	"github.com/x/apcn/viz"
)

// describeClasses adds to a report a packed classifier's errors in each class, which the overall error hides for a rare one.
func describeClasses(ctx context.Context, report *experiment.Report, file []byte, data *datasets.Data) error {
	model, err := packed.Load(file)
	if err != nil {
		return err
	}
	answers, err := answersByClass(ctx, model, data.Test)
	if err != nil {
		return err
	}
	table := viz.Table{
		Title:   "Errors by class",
		Caption: "Measured on model.sbl. The images of the rarer classes are repeated in training, so that each class counts about as much.",
		Header:  []string{"Class", "Training images", "Test images", "Error", "Most often taken for"},
	}
	classes, trained := model.Classes(), data.Train.Counts()
	var sum, tested float64
	for class, given := range answers {
		row := []string{classes[class], fmt.Sprint(trained[class]), fmt.Sprint(len(given)), "not tested", ""}
		if total := len(given); total > 0 {
			wrong := slices.DeleteFunc(given, func(answer int) bool { return answer == class })
			percent := 100 * float64(len(wrong)) / float64(total)
			row[3], sum, tested = fmt.Sprintf("%.1f%%", percent), sum+percent, tested+1
			if len(wrong) > 0 {
				row[4] = classes[commonest(wrong)]
			}
		}
		table.Rows = append(table.Rows, row)
	}
	table.Rows = append(table.Rows, []string{"Mean over the classes", "", "", fmt.Sprintf("%.1f%%", sum/tested), ""})
	if data.Validation != nil {
		wrong, err := sblwta.ErrorRate(ctx, model, data.Validation)
		if err != nil {
			return err
		}
		table.Rows = append(table.Rows, []string{"The data's validation images", "", fmt.Sprint(data.Validation.Len()), fmt.Sprintf("%.1f%%", wrong), ""})
	}
	report.Tables = append(report.Tables, table)
	return nil
}

// answersByClass returns, for each class, what the model takes each of its images for.
func answersByClass(ctx context.Context, model *packed.Predictor, set *datasets.Set) ([][]int, error) {
	answers, logits := make([][]int, len(model.Classes())), make([]float32, len(model.Classes()))
	var b datasets.Batch
	for i := range set.Len() {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		set.Fill(&b, []int{i})
		if err := model.Logits(logits, b.Images); err != nil {
			return nil, err
		}
		answers[set.Label(i)] = append(answers[set.Label(i)], slices.Index(logits, slices.Max(logits)))
	}
	return answers, nil
}

func commonest(values []int) (best int) {
	counts := map[int]int{}
	for _, v := range values {
		if counts[v]++; counts[v] > counts[best] {
			best = v
		}
	}
	return best
}
