package apcn

import (
	"context"
	"fmt"
	"slices"

	"github.com/x/apcn/datasets"
	"github.com/x/apcn/internal/model"
)

// Evaluate returns the mean squared error for each pixel and channel of the reconstructions of a set or,
// for a classifier, the percentage of wrong answers. There is no exploration noise, and the initial glimpse is at the centre.
func (m *Model) Evaluate(ctx context.Context, set *datasets.Set) (float64, error) {
	if err := model.CheckData(set, m.config.Input.Shape, m.config.Classes); err != nil {
		return 0, fmt.Errorf("apcn: %w", err)
	}
	var total float64
	var answers []float32
	err := model.EachBatch(ctx, set, func(b *datasets.Batch, first int) (err error) {
		if answers, err = m.answer(answers[:0], b, first); err == nil {
			total += m.score(b, answers)
		}
		return err
	})
	return total / float64(set.Len()), err
}

// score returns the sum of Evaluate's figure over a batch.
func (m *Model) score(b *datasets.Batch, answers []float32) (sum float64) {
	if m.classifies() {
		return 100 * float64(model.Mistakes(answers, b.Labels))
	}
	for i, want := range b.Images {
		miss := float64(answers[i] - want)
		sum += miss * miss
	}
	return sum / float64(b.Shape.Size())
}

// Answers runs the model on inputs of shape (N, H, W, C), which are already as [Config.Input]
// describes. It appends to dst their reconstructions, of the same shape, or their class probabilities, (N, classes).
func (m *Model) Answers(dst, inputs []float32) ([]float32, error) {
	shape := m.config.Input.Shape
	if err := model.CheckInputs(inputs, shape); err != nil {
		return dst, fmt.Errorf("apcn: %w", err)
	}
	first := 0
	for chunk := range slices.Chunk(inputs, model.BatchSize*shape.Size()) {
		b := datasets.Batch{Size: len(chunk) / shape.Size(), Images: chunk}
		var err error
		if dst, err = m.answer(dst, &b, first); err != nil {
			return dst, err
		}
		first += b.Size
	}
	return dst, nil
}

// answer appends the answers for a batch to dst.
func (m *Model) answer(dst []float32, b *datasets.Batch, step int) ([]float32, error) {
	err := m.read(request{}, b, step, func(g *reader, row, _ int) {
		if g.answer != nil { // the images reach their answers in order
			dst = append(dst, g.row(g.answer, row)...)
		}
	})
	return dst, err
}
