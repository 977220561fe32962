package model

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/datasets"
	"github.com/x/apcn/internal/kernel"
	"github.com/x/apcn/internal/op"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/prep"
	"github.com/x/apcn/train"
)

// Training is a graph that computes a loss and its gradients.
type Training struct {
	Graph
	loss      *gorgonia.Node
	weights   []gorgonia.ValueGrad
	schedules []scheduled
}

type scheduled struct {
	schedule train.Schedule
	input    nn.Input
}

// NewTraining builds the graph for the loss that the function adds. The frozen parameters get no gradient.
func NewTraining(store *nn.Store, batch int, shape prep.Shape, loss func(*Training) *gorgonia.Node, frozen ...string) (*Training, error) {
	t := &Training{}
	return t, t.Build(store, batch, shape, func() (keep gorgonia.Nodes, err error) {
		t.loss = loss(t)
		t.weights, err = t.grad(frozen)
		return gorgonia.Nodes{t.loss}, err
	})
}

func (t *Training) grad(frozen []string) ([]gorgonia.ValueGrad, error) {
	if len(frozen) == 0 || !t.Scope.Want("the loss", t.loss) {
		return t.Scope.Grad(t.loss)
	}
	reached := op.Differentiable(t.loss)
	weights := slices.DeleteFunc(t.Scope.Nodes(), func(n *gorgonia.Node) bool { return !reached[n] || slices.Contains(frozen, n.Name()) })
	if len(weights) == 0 {
		return nil, nil // what is not frozen may learn in another phase of the run
	}
	_, err := gorgonia.Grad(t.loss, weights...)
	return gorgonia.NodesToValueGrads(weights), err
}

// Declare adds the loss to a graph that is never run. That makes the model's
// parameters, or checks that those of the store are exactly the ones that it needs.
func Declare(store *nn.Store, shape prep.Shape, loss func(*Training) *gorgonia.Node) error {
	building.Lock()
	defer building.Unlock()
	s := store.Bind(nil)
	// The images get no memory: their shape may be the claim of a file that is yet to be checked.
	images := nn.Input{Node: s.Broadcast(s.Scalar(0), 1, shape.Height, shape.Width, shape.Channels)}
	t := Training{Graph: Graph{Scope: s, Images: images, Labels: s.Input("labels", 1)}}
	if loss(&t); t.Scope.Err() != nil {
		return t.Scope.Err()
	}
	used := t.Scope.Nodes()
	for _, p := range store.Params() {
		if !slices.ContainsFunc(used, func(n *gorgonia.Node) bool { return n.Name() == p.Name }) {
			return fmt.Errorf("the model has no use for the parameter %s", p.Name)
		}
	}
	return nil
}

// Scheduled returns a scalar input that follows a schedule.
func (t *Training) Scheduled(name string, schedule train.Schedule) *gorgonia.Node {
	input := t.Scope.Input(name)
	t.schedules = append(t.schedules, scheduled{schedule, input})
	return input.Node
}

// Step makes one update. If the loss or a gradient is not finite, it changes nothing and says where that began.
func (t *Training) Step(b *datasets.Batch, at train.Clock, solver gorgonia.Solver) (float64, error) {
	for _, s := range t.schedules {
		s.input.Data[0] = float32(s.schedule.At(at.Progress()))
	}
	err := t.Run(b, at.Step)
	if err != nil {
		return 0, err
	}
	loss := float64(nn.Floats(t.loss)[0])
	if math.IsNaN(loss) || math.IsInf(loss, 0) {
		err = fmt.Errorf("the loss is %v", loss)
	} else if err = solver.Step(t.weights); err == nil {
		return loss, nil
	}
	if n, failed := t.Machine.FirstNaN(); failed == nil && n != nil {
		err = fmt.Errorf("%w; the first node that is not finite is %s, of shape %v", err, n.Name(), n.Shape())
	}
	return loss, err
}

// CheckData reports why a model with the given input and classes cannot use a set.
// A model with no classes ignores labels.
func CheckData(set *datasets.Set, input prep.Shape, classes []string) error {
	switch {
	case set == nil || set.Len() == 0:
		return errors.New("the data set is nil or empty")
	case set.Shape() != input:
		return fmt.Errorf("the data set's images have shape %v, but the model takes %v", set.Shape(), input)
	case len(classes) > 0 && !slices.Equal(set.Classes(), classes):
		return fmt.Errorf("the data set has the classes %q, but the model has %q", set.Classes(), classes)
	}
	return nil
}

// BatchSize is the default for training, and the size at which whole sets are evaluated.
const BatchSize = 128

// EachBatch calls visit with the images of a set in order, and the index of each batch's first.
func EachBatch(ctx context.Context, set *datasets.Set, visit func(b *datasets.Batch, first int) error) error {
	var b datasets.Batch
	indices := make([]int, 0, BatchSize)
	for first := 0; first < set.Len(); first += BatchSize {
		if err := ctx.Err(); err != nil {
			return err
		}
		indices = indices[:min(BatchSize, set.Len()-first)]
		for i := range indices {
			indices[i] = first + i
		}
		set.Fill(&b, indices)
		if err := visit(&b, first); err != nil {
			return err
		}
	}
	return nil
}

// CheckInputs reports why inputs are not a whole number of finite images of the given shape.
func CheckInputs(inputs []float32, shape prep.Shape) error {
	if len(inputs)%shape.Size() != 0 {
		return fmt.Errorf("inputs has %d values, want a multiple of %d for images of shape %v", len(inputs), shape.Size(), shape)
	}
	if squares := kernel.SumSquares(inputs); squares <= math.MaxFloat64 {
		return nil
	}
	if i := slices.IndexFunc(inputs, func(x float32) bool { return x-x != 0 }); i >= 0 { // x - x is NaN unless x is finite
		return fmt.Errorf("inputs holds %v at index %d, in image %d", inputs[i], i, i/shape.Size())
	}
	return nil
}

// Best returns the index of the largest score.
func Best(scores []float32) int { return max(0, slices.Index(scores, slices.Max(scores))) }

// Mistakes counts the rows of scores (N, classes) whose largest is not at the label.
func Mistakes(scores, labels []float32) (count int) {
	classes := len(scores) / len(labels)
	for i, label := range labels {
		if Best(scores[i*classes:][:classes]) != int(label) {
			count++
		}
	}
	return count
}
