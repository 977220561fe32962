package main

import (
	"context"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/datasets"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/rl"
	"github.com/x/apcn/train"
	"github.com/x/apcn/vm"
)

// batch divides the sample's 5,200 training images, so that one graph serves every step.
const batch = 100

// learner is the model as a [train.Learner]: its parameters, its training graph and its optimiser.
type learner struct {
	params         *nn.Store
	scope          *nn.Scope
	images, labels nn.Input
	loss           *gorgonia.Node
	weights        []gorgonia.ValueGrad
	machine        gorgonia.VM
	adam           nn.Adam
}

func newLearner(seed uint64, examples int) (l *learner, err error) {
	l = &learner{params: nn.NewStore(seed)}
	l.scope = l.params.Bind(gorgonia.NewGraph())
	l.images, l.labels = l.scope.Input("images", batch, 28, 28, 1), l.scope.Input("labels", batch)
	l.loss = objective(l.scope, l.images.Node, l.labels.Node, examples)
	if l.weights, err = l.scope.Grad(l.loss); err != nil { // any mistake in the model shows here
		return nil, err
	}
	l.machine, err = vm.New(l.scope.Graph(), vm.Keep(l.loss))
	return l, err
}

// Step makes one update.
func (l *learner) Step(b *datasets.Batch, at train.Clock) (float64, error) {
	copy(l.images.Data, b.Images)
	copy(l.labels.Data, b.Labels)
	l.scope.SetStep(at.Step) // fresh noise
	if err := l.machine.RunAll(); err != nil {
		return 0, err
	}
	l.adam.Rate = at.Rate
	return float64(nn.Floats(l.loss)[0]), l.adam.Step(l.weights)
}

// Score returns the percentage of a set that the last guess gets wrong.
// It binds a second graph, with no noise and for one image, to the same parameters.
func (l *learner) Score(_ context.Context, set *datasets.Set) (float64, error) {
	s := l.params.Bind(gorgonia.NewGraph())
	image := s.Input("image", 1, 28, 28, 1)
	logits, _ := watch(s, image.Node, rl.Gaussian{}, nil)
	machine, err := vm.New(s.Graph(), vm.Keep(logits[looks]))
	if err != nil {
		return 0, err
	}
	wrong, b := 0, &datasets.Batch{Images: image.Data}
	for i := range set.Len() {
		set.Fill(b, []int{i})
		if err := machine.RunAll(); err != nil {
			return 0, err
		}
		if guess := nn.Floats(logits[looks]); slices.Index(guess, slices.Max(guess)) != set.Label(i) {
			wrong++
		}
	}
	return 100 * float64(wrong) / float64(set.Len()), nil
}

// State returns what a checkpoint holds.
func (l *learner) State() (state []train.Tensor) {
	params := l.params.Params()
	for _, p := range slices.Concat(params, l.adam.State(params)) {
		state = append(state, train.Tensor(p))
	}
	return state
}

// Settings returns nothing, as the model has none.
func (l *learner) Settings() any { return nil }
