package train_test

import (
	"context"
	"fmt"
	"log"

	"github.com/x/apcn/datasets"
	"github.com/x/apcn/prep"
	"github.com/x/apcn/train"
)

// grey learns the one grey level that is closest to every pixel.
type grey struct{ level [1]float32 }

// measure returns the mean squared error on a batch, and its gradient.
func (g *grey) measure(b *datasets.Batch) (loss, gradient float64) {
	n := float64(len(b.Images))
	for _, pixel := range b.Images {
		d := float64(g.level[0] - pixel)
		loss += d * d / n
		gradient += 2 * d / n
	}
	return loss, gradient
}

func (g *grey) Step(b *datasets.Batch, at train.Clock) (float64, error) {
	loss, gradient := g.measure(b)
	g.level[0] -= float32(at.Rate * gradient)
	return loss, nil
}

func (g *grey) Score(_ context.Context, set *datasets.Set) (mean float64, err error) {
	var b datasets.Batch
	for i := range set.Len() {
		set.Fill(&b, []int{i})
		loss, _ := g.measure(&b)
		mean += loss / float64(set.Len())
	}
	return mean, nil
}

func (g *grey) State() (weights, optimiser []train.Tensor) {
	return []train.Tensor{{Name: "level", Data: g.level[:]}}, nil
}

func (g *grey) Settings() any { return nil }

func Example() {
	spec := prep.Spec{Shape: prep.Shape{Height: 1, Width: 2, Channels: 1}}
	data, err := datasets.New(spec, []uint8{0, 102, 102, 0, 0, 102, 102, 0}, nil, nil)
	if err != nil {
		log.Fatal(err)
	}
	var model grey
	history, err := train.Run(context.Background(), &model, data, train.Options{
		Epochs:     10,
		BatchSize:  2,
		Rate:       train.WarmupDecay(0.4, 0.1),
		Validation: 0.25,
	})
	if err != nil {
		log.Fatal(err)
	}
	last := history.Epochs[len(history.Epochs)-1]
	fmt.Printf("level %.2f, validation error %.2f after %d steps\n", model.level[0], last.Score, last.Step)
	// Output: level 0.20, validation error 0.04 after 20 steps
}

func ExampleRamp() {
	// Bring in a loss term over the second quarter of a run.
	weight := train.Ramp(0, 1, 0.25, 0.5)
	fmt.Println(weight.At(0.1), weight.At(0.375), weight.At(0.9))
	// Output: 0 0.5 1
}
