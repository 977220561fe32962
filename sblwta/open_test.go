package sblwta

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"

	"github.com/x/apcn/nn"
	"github.com/x/apcn/prep"
	"github.com/x/apcn/sblwta/packed"
	"github.com/x/apcn/vm"
)

func TestLeavingOutClosedKernelsChangesNoLogitAndNoGradient(t *testing.T) {
	for _, variant := range []struct {
		activation packed.Activation
		centred    int // the layer with a Centre, beside the first
	}{{packed.LWTA, 0}, {packed.LWTAMaps, 0}, {packed.Maxout, 0}, {packed.ReLU, 0}, {packed.LWTA, 1}, {packed.ReLU, 2}} {
		conv := Layer{Blocks: 4, Units: 2, Activation: packed.LWTA, Kernel: 3, Pad: 1}
		c := Paper(prep.Spec{Shape: prep.Shape{Height: 5, Width: 4, Channels: 3}}, []string{"a", "b", "c"}, Stack{conv, conv, blocks(6, 2)}.With(variant.activation))
		c.Keep, c.Layers[variant.centred].Centre = []int{2, 3}, 0.25
		m, err := New(c)
		require.NoError(t, err)
		m.settle()
		require.Len(t, m.posterior(0).openBlocks().kept, 2)

		images := make([]float32, 2*c.Input.Shape.Size())
		nn.Normal(0.5, 0.3)(images, 1)
		run := func(apply func(*nn.Scope, *Pass, *gorgonia.Node) *gorgonia.Node) (values []float32) {
			s := m.store.Bind(nil)
			logits := apply(s, &Pass{Threshold: c.Threshold}, s.Constant([]int{2, 5, 4, 3}, images...))
			_, err := s.Grad(s.Sum(s.Square(logits)))
			require.NoError(t, err)
			machine, err := vm.New(s.Graph())
			require.NoError(t, err)
			require.NoError(t, machine.RunAll())
			values = append(values, nn.Floats(logits)...)
			for _, n := range s.Nodes() {
				values = append(values, nn.Floats(n.Deriv())...)
			}
			return values
		}
		whole := run(c.Layers.Apply)
		assert.InDeltaSlice(t, whole, run(m.applySettled), 1e-5, "%v", variant)

		predictor, err := m.Network().Predictor()
		require.NoError(t, err)
		logits := make([]float32, 6)
		require.NoError(t, predictor.Logits(logits, images))
		assert.InDeltaSlice(t, whole[:6], logits, 1e-5, "%v: the Centre is folded into the bias", variant)
	}
}
