// Package bench holds the workloads on which the library is timed beside PyTorch and JAX.
// Each computes what peers/models.py does, through the public builders and package vm.
// docs/performance.md has the commands and the results.
package bench

import (
	"fmt"
	"math/rand/v2"

	"gorgonia.org/gorgonia"

	ready "github.com/x/apcn"
	"github.com/x/apcn/apcn"
	"github.com/x/apcn/bayes"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/sblwta"
	"github.com/x/apcn/vm"
)

// Workload is a model and the size of its input.
type Workload struct {
	Name string
	// Batch, Side and Channels give the shape of the images.
	Batch, Side, Channels int
	// Trains says that a step is a training step, and not inference.
	Trains bool
	// build returns the loss, or the result of inference.
	build func(s *nn.Scope, images, labels *gorgonia.Node) *gorgonia.Node
	// The constructor's other arguments, for Lookup.
	low, macro int
	hidden     sblwta.Stack
	// preset, unless nil, is the ready-made model whose Fit takes the steps.
	preset *ready.Config
}

// Workloads returns the workloads that the peers have.
func Workloads() []Workload {
	return []Workload{
		APCN("apcn2-mnist", 128, 28, 1, 32, 3),
		APCN("apcn2-omniglot", 128, 32, 1, 64, 4),
		Best("best-mnist", 64, 28),
		Best("best-omniglot", 64, 32),
		Classifier("lenet300", 128, 28, 1, sblwta.LeNet300(2)),
		Classifier("lenet5", 128, 28, 1, sblwta.LeNet5(2)),
		Classifier("convnet", 128, 32, 3, sblwta.ConvNet(2)),
		Parse("parse-1", 1, 28),
		Parse("parse-128", 128, 28),
	}
}

// network is the APCN-2 exactly as the paper describes it.
func network(low, macro int) apcn.Network {
	return apcn.Network{
		Levels: []apcn.Level{{Steps: macro, Size: 14, Units: 256}, {Steps: 3, Size: 7, Units: low}},
		Option: 32, Hyper: apcn.Hypernetwork{Hidden: []int{256, 256}, Bottleneck: 64},
		Decoder: []int{256, 256}, Policy: apcn.Learned,
	}
}

// APCN is a training step of an APCN-2 with the given number of bottom-level units and of macro-steps.
func APCN(name string, batch, side, channels, low, macro int) Workload {
	return Workload{name, batch, side, channels, true, func(s *nn.Scope, images, _ *gorgonia.Node) *gorgonia.Node {
		net := network(low, macro)
		trace := net.Unroll(s, images, apcn.Pass{Noise: s.Scalar(0.1), First: apcn.RandomStart(s, batch)})
		weights := apcn.Weights{Prediction: 1, Reference: 1, Task: 1, Policy: 0.1, Edge: 10}
		return net.Losses(s, trace, apcn.Reconstruction{Images: images}).Total(s, weights)
	}, low, macro, nil, nil}
}

// Parse is inference with the MNIST APCN-2: its final reconstruction.
func Parse(name string, batch, side int) Workload {
	return Workload{name, batch, side, 1, false, func(s *nn.Scope, images, _ *gorgonia.Node) *gorgonia.Node {
		net := network(32, 3)
		return net.Final(s, net.Unroll(s, images, apcn.Pass{First: apcn.RandomStart(s, batch)}), apcn.Reconstruction{Images: images})
	}, 0, 0, nil, nil}
}

// Classifier is a training step of an SB-LWTA network with ten classes.
func Classifier(name string, batch, side, channels int, hidden sblwta.Stack) Workload {
	const examples = 60000
	layers := sblwta.Config{Layers: append(hidden, sblwta.Output(10))}.WithWeights(sblwta.GatedFreeBias).Layers
	return Workload{name, batch, side, channels, true, func(s *nn.Scope, images, labels *gorgonia.Node) *gorgonia.Node {
		pass := &sblwta.Pass{
			Temperature: s.Scalar(0.67), ELBO: &bayes.ELBO{Examples: examples},
			Prior: sblwta.Prior{Weights: 1, Gates: 1, Winners: 1.0 / examples},
		}
		return pass.ELBO.Loss(s, s.CrossEntropy(layers.Apply(s, pass, images), labels))
	}, 0, 0, hidden, nil}
}

// rate is the learning rate of every workload, as it is of the peers.
const rate = 1e-4

// A Stepper takes the steps of a workload.
type Stepper interface {
	// Step takes one, and returns the loss or the result's first value.
	Step() (float32, error)
	// Stop ends the run.
	Stop()
}

// Begin returns what is timed: a ready-made model's Fit if the workload has one, and otherwise a [Run].
func (w Workload) Begin() (Stepper, error) {
	if w.preset != nil {
		return w.fit()
	}
	return w.Start()
}

// Run is a workload's graph, ready to step with plain Adam.
type Run struct {
	Store          *nn.Store
	Scope          *nn.Scope
	Images, Labels nn.Input
	Result         *gorgonia.Node
	Weights        []gorgonia.ValueGrad
	Machine        *vm.Machine

	adam nn.Adam
	step int
}

// Start builds and plans the workload, on random images.
func (w Workload) Start() (r *Run, err error) {
	r = &Run{Store: nn.NewStore(0), adam: nn.Adam{Rate: rate}}
	r.Scope = r.Store.Bind(nil)
	r.Images, r.Labels = r.Scope.Input("images", w.Batch, w.Side, w.Side, w.Channels), r.Scope.Input("labels", w.Batch)
	rng := rand.New(rand.NewPCG(0, 0))
	drawImages(r.Images.Data, rng)
	for i := range r.Labels.Data {
		r.Labels.Data[i] = float32(rng.IntN(10))
	}
	if r.Result = w.build(r.Scope, r.Images.Node, r.Labels.Node); w.Trains {
		if r.Weights, err = r.Scope.Grad(r.Result); err != nil {
			return nil, fmt.Errorf("%s: %w", w.Name, err)
		}
	}
	r.Machine, err = vm.New(r.Scope.Graph(), vm.Keep(r.Result))
	return r, err
}

// drawImages fills images with random pixels, most of them dark.
func drawImages(images []float32, rng *rand.Rand) {
	for i := range images {
		x := rng.Float32()
		images[i] = x * x * x * x
	}
}

// Stop implements [Stepper]. A Run has nothing to end.
func (r *Run) Stop() {}

// Step draws new noise, runs the graph, updates the weights if the workload trains, and returns the result's first value.
func (r *Run) Step() (float32, error) {
	r.step++
	r.Scope.SetStep(r.step)
	if err := r.Machine.RunAll(); err != nil {
		return 0, err
	}
	if len(r.Weights) > 0 {
		if err := r.adam.Step(r.Weights); err != nil {
			return 0, err
		}
	}
	return nn.Floats(r.Result)[0], nil
}
