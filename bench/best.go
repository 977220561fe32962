package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"

	"gorgonia.org/gorgonia"

	ready "github.com/x/apcn"
	"github.com/x/apcn/apcn"
	"github.com/x/apcn/datasets"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/prep"
	"github.com/x/apcn/train"
)

// Best is a training step of [ready.Default] on grey images. [Workload.Begin] takes it inside [ready.Model.Fit],
// with that method's optimiser. The graph of [Workload.Start] has the same loss, for profiles and for its gradients.
func Best(name string, batch, side int) Workload {
	c := ready.Default(prep.Spec{Shape: prep.Shape{Height: side, Width: side, Channels: 1}})
	return Workload{name, batch, side, 1, true, func(s *nn.Scope, images, _ *gorgonia.Node) *gorgonia.Node {
		return c.Network.Losses(s, c.Network.Unroll(s, images, apcn.Pass{}), apcn.Reconstruction{Images: images}).Total(s, c.Loss)
	}, 0, 0, nil, &c}
}

// fitting is a call of Fit on a single batch, so that each epoch is one step. It pauses after each.
type fitting struct {
	next func() (float32, bool)
	stop func()
	err  error // why Fit returned
}

// fit starts to fit the workload's preset to random images.
func (w Workload) fit() (Stepper, error) {
	m, err := ready.New(*w.preset)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", w.Name, err)
	}
	set, err := w.images(0)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", w.Name, err)
	}
	f := &fitting{}
	f.next, f.stop = iter.Pull(func(yield func(float32) bool) {
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		o := w.options(math.MaxInt32)
		o.OnEpoch = func(e train.Epoch) {
			if !yield(float32(e.Loss)) {
				cancel()
			}
		}
		_, f.err = m.Fit(ctx, set, o)
	})
	return f, nil
}

// images returns one batch of random images for the workload's preset.
func (w Workload) images(seed uint64) (*datasets.Set, error) {
	values := make([]float32, w.Batch*w.preset.Input.Shape.Size())
	drawImages(values, rand.New(rand.NewPCG(seed, 0)))
	return datasets.FromFloats(w.preset.Input, values, nil, nil)
}

// options returns those for a number of steps on one batch.
func (w Workload) options(steps int) train.Options {
	return train.Options{Epochs: steps, BatchSize: w.Batch, Rate: train.Constant(rate)}
}

func (f *fitting) Step() (float32, error) {
	loss, ok := f.next()
	if !ok {
		return 0, cmp.Or(f.err, errors.New("the run is over"))
	}
	return loss, nil
}

func (f *fitting) Stop() { f.stop() }
