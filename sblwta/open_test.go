package sblwta

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"

	"github.com/x/apcn/internal/optest"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/prep"
	"github.com/x/apcn/sblwta/packed"
	"github.com/x/apcn/vm"
)

// logitsAndGradients returns the logits of a pass for two images, and the gradients of their squares by every parameter that learns.
func logitsAndGradients(t *testing.T, m *Model, pass func(*nn.Scope) *Pass, apply func(*nn.Scope, *Pass, *gorgonia.Node) *gorgonia.Node) (logits, gradients []float32) {
	t.Helper()
	s := m.store.Bind(nil)
	y := apply(s, pass(s), s.Constant([]int{2, 5, 4, 3}, twoImages()...))
	weights, err := s.Grad(s.Sum(s.Square(y)))
	require.NoError(t, err)
	machine, err := vm.New(s.Graph())
	require.NoError(t, err)
	require.NoError(t, machine.RunAll())
	for _, w := range weights {
		gradients = append(gradients, nn.Floats(w.(*gorgonia.Node).Deriv())...)
	}
	return nn.Floats(y), gradients
}

func twoImages() []float32 {
	images := make([]float32, 2*5*4*3)
	nn.Normal(0.5, 0.3)(images, 1)
	return images
}

func predicted(t *testing.T, p *packed.Predictor) []float32 {
	t.Helper()
	logits := make([]float32, 6)
	require.NoError(t, p.Logits(logits, twoImages()))
	return logits
}

// architectures runs a subtest on several networks of two convolutions and a dense layer.
func architectures(t *testing.T, test func(t *testing.T, c Config)) {
	t.Helper()
	for _, variant := range []struct {
		activation packed.Activation
		units      int
		centred    int // the layer with a Centre, beside the first
	}{{packed.LWTA, 2, 0}, {packed.LWTA, 4, 0}, {packed.LWTAMaps, 2, 0}, {packed.Maxout, 2, 0}, {packed.Maxout, 4, 0}, {packed.ReLU, 2, 0}, {packed.LWTA, 2, 1}, {packed.ReLU, 2, 2}} {
		conv := Layer{Blocks: 4, Units: variant.units, Activation: packed.LWTA, Kernel: 3, Pad: 1}
		c := Paper(prep.Spec{Shape: prep.Shape{Height: 5, Width: 4, Channels: 3}}, []string{"a", "b", "c"}, Stack{conv, conv, blocks(12, variant.units)}.With(variant.activation))
		c.Layers[variant.centred].Centre = 0.25
		t.Run(fmt.Sprint(variant), func(t *testing.T) { test(t, c) })
	}
}

func TestLeavingOutClosedKernelsChangesNoLogitAndNoGradient(t *testing.T) {
	architectures(t, func(t *testing.T, c Config) {
		c.Keep = []int{2, 3}
		m, err := New(c)
		require.NoError(t, err)
		(&learner{Model: m}).cut()
		require.Len(t, m.posterior(0).openBlocks(true).kept, 2)

		pass := func(*nn.Scope) *Pass { return &Pass{Threshold: c.Threshold, Settled: true} }
		logits, gradients := logitsAndGradients(t, m, pass, c.Layers.Apply)
		narrowLogits, narrowGradients := logitsAndGradients(t, m, pass, m.applyOpen)
		optest.Close(t, logits, narrowLogits, 1e-5, "the logits")
		require.InDeltaSlice(t, gradients, narrowGradients, 1e-5, "the gradients")

		predictor, err := m.Network().Predictor()
		require.NoError(t, err)
		optest.Close(t, logits, predicted(t, predictor), 1e-5, "the logits, with the Centre folded into the bias")
	})
}

func TestTheSettledGraphIsThePackedFile(t *testing.T) {
	architectures(t, func(t *testing.T, c Config) {
		c = c.WithWeights(Gridded)
		c.Contrast = 1e9 // the winners are certain
		m, err := New(c)
		require.NoError(t, err)
		for i := range c.Layers {
			nn.Normal(0, 0.1)(m.posterior(i).bias, uint64(i))
		}
		for i := range c.Layers {
			if c.closes(i) {
				m.posterior(i).open[1] = 0
				junction{m.posterior(i), m.posterior(i + 1)}.clearClosed()
			}
		}
		(&learner{Model: m}).cut()
		file, err := m.Pack()
		require.NoError(t, err)
		predictor, err := packed.Load(file)
		require.NoError(t, err)
		want := predicted(t, predictor)
		require.NotEqual(t, want[:3], want[3:], "the images reach the output")

		predicting := func(*nn.Scope) *Pass { return &Pass{} }
		logits, gradients := logitsAndGradients(t, m, predicting, c.Layers.Apply)
		optest.Close(t, want, logits, 1e-4, "the logits of a pass that predicts")
		logits, narrowGradients := logitsAndGradients(t, m, predicting, m.applyOpen)
		optest.Close(t, want, logits, 1e-4, "the logits without the closed blocks")
		// In the whole graph, a closed block of zeros has no gradient either way, as nothing reads it.
		require.InDeltaSlice(t, gradients, narrowGradients, 1e-4, "the gradients")

		logits, _ = logitsAndGradients(t, m, func(s *nn.Scope) *Pass {
			return &Pass{Temperature: s.Scalar(0.5), Contrast: c.Contrast, Settled: true}
		}, m.applyOpen)
		optest.Close(t, want, logits, 1e-4, "the logits in training")
	})
}
