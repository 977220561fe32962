package packed

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/x/apcn/prep"
)

var nan, inf = float32(math.NaN()), float32(math.Inf(1))

func TestInvalidNetworksAreRefusedWithTheCause(t *testing.T) {
	for want, spoil := range map[string]func(n *Network, conv, dense *Layer){
		"channels must be 1 or 3":           func(n *Network, _, _ *Layer) { n.Input.Shape.Channels = 2 },
		"the number of layers is 0":         func(n *Network, _, _ *Layer) { n.Layers = nil },
		"10 outputs, but there are 9":       func(n *Network, _, _ *Layer) { n.Classes = n.Classes[1:] },
		"name of class 3 has 2000 bytes":    func(n *Network, _, _ *Layer) { n.Classes[3] = string(make([]byte, 2000)) },
		"must be dense":                     func(n *Network, _, _ *Layer) { n.Layers = n.Layers[:2] },
		"layer 1: Pad is 5":                 func(_ *Network, c, _ *Layer) { c.Pad = 5 },
		"kernel of 13 does not fit":         func(_ *Network, c, _ *Layer) { c.Kernel = 13 },
		"pool of 9 does not fit":            func(_ *Network, c, _ *Layer) { c.Pool.Size = 9 },
		"Pool.Stride is 0":                  func(_ *Network, c, _ *Layer) { c.Pool.Stride = 0 },
		"Pool.Pad is 2":                     func(_ *Network, c, _ *Layer) { c.Pool.Pad = 2 },
		"one input takes 19200000 values":   func(n *Network, _, _ *Layer) { n.Input.Shape.Height, n.Input.Shape.Width = 2004, 1604 },
		"layer 2 brings the weights to":     func(_ *Network, c, d *Layer) { c.Blocks, d.Blocks = 100, 3e4 },
		"Blocks is 0":                       func(_ *Network, _, d *Layer) { d.Blocks = 0 },
		"Units is -1":                       func(_ *Network, _, d *Layer) { d.Units = -1 },
		"unknown activation 9":              func(_ *Network, _, d *Layer) { d.Activation = 9 },
		"ReLU takes 1 unit":                 func(_ *Network, _, d *Layer) { d.Activation = ReLU },
		"no feature maps for LWTAMaps":      func(_ *Network, _, d *Layer) { d.Activation = LWTAMaps },
		"no feature maps to pool":           func(_ *Network, c, d *Layer) { d.Pool = c.Pool },
		"5 weights, but (192, 40) takes":    func(_ *Network, _, d *Layer) { d.Weights = d.Weights[:5] },
		"0 biases for 40 columns":           func(_ *Network, _, d *Layer) { d.Bias = nil },
		"layer 2: weight 7 is NaN":          func(_ *Network, _, d *Layer) { d.Weights[7] = nan },
		"layer 2: bias 1 is +Inf":           func(_ *Network, _, d *Layer) { d.Bias[1] = inf },
		"weight 0 is 1e+09, which is too":   func(_ *Network, _, d *Layer) { d.Weights[0] = 1e9 },
		"Precision.Bits is 24":              func(_ *Network, _, d *Layer) { d.Precision = Precision{Bits: 24} },
		"both 3 bits and a step":            func(_ *Network, _, d *Layer) { d.Precision.Bits = 3 },
		"the step is -1":                    func(_ *Network, _, d *Layer) { d.Precision.Step = -1 },
		"the step is NaN":                   func(_ *Network, _, d *Layer) { d.Precision.Step = nan },
		"weight 0 is 3e+38, which is too l": func(_ *Network, _, d *Layer) { d.Weights[0], d.Precision = 3e38, Precision{} },
	} {
		n := leNet5()
		spoil(n, &n.Layers[1], &n.Layers[2])
		require.ErrorContains(t, n.Validate(), want)
		_, err := n.MarshalBinary()
		require.ErrorContains(t, err, want)
		_, err = n.Predictor()
		require.ErrorContains(t, err, want)
		assert.Len(t, n.Rounded().Shrink().Layers, len(n.Layers))
	}
}

func TestRound(t *testing.T) {
	for _, c := range []struct {
		p               Precision
		v, weight, bias float32
	}{
		{Precision{}, 0.7, 0.5, 0.69921875},
		{Precision{}, -0.8, -1, -0.80078125},
		{Precision{Bits: 2}, 1.3, 1.25, 1.296875},
		{Precision{Bits: 2}, 1.9, 2, 1.8984375},
		{Precision{Bits: 23}, 0.1, 0.1, 0.1},
		{Precision{Bits: 23}, -1e-40, 0, 0},
		{Precision{Step: 0.5}, 1.2, 1, 1.25},
		{Precision{Step: 0.5}, -0.2, 0, -0.25},
	} {
		assert.Equal(t, math.Float32bits(c.weight), math.Float32bits(c.p.Round(c.v)), "%+v", c)
		assert.Equal(t, math.Float32bits(c.bias), math.Float32bits(c.p.RoundBias(c.v)), "%+v", c)
	}
}

func TestShrinkChangesNoPrediction(t *testing.T) {
	smaller := 0
	rapid.Check(t, func(t *rapid.T) {
		n, r := drawNetwork(t, whole)
		before := n.clone()
		shrunk := n.Shrink()
		require.Equal(t, before, n, "the receiver is left alone")
		require.NoError(t, shrunk.Validate())
		require.Equal(t, shrunk, shrunk.Shrink(), "a fixed point")
		for range 3 {
			input := generate(n.input().size(), func() float32 { return whole(r) })
			want, _ := reference(n, input)
			got, _ := reference(shrunk, input)
			require.Equal(t, want, got)
		}
		smaller += count(shrunk.Layers[0].Blocks < n.Layers[0].Blocks)
	})
	assert.Positive(t, smaller)
}

func TestShrinkRemovesDeadBlocks(t *testing.T) {
	pixel := prep.Spec{Shape: prep.Shape{Height: 1, Width: 1, Channels: 1}}
	// Block 0 is alive, block 1 always gives (0, 3), and nothing reads block 2.
	hidden := Layer{Blocks: 3, Units: 2, Activation: LWTA, Weights: []float32{1, 0, 2, -1, 0, 2}, Bias: []float32{1, 2, 0, 0, 3, 0}}
	output := Layer{Blocks: 1, Units: 1, Weights: []float32{4, 5, 0, 6, 7, 0}, Bias: []float32{1}}
	n := &Network{pixel, numbered(1), []Layer{hidden, output}}
	assert.Equal(t, []Layer{
		{Blocks: 1, Units: 2, Activation: LWTA, Weights: []float32{1, -1}, Bias: []float32{1, 0}},
		{Blocks: 1, Units: 1, Weights: []float32{4, 6}, Bias: []float32{1 + 3*7}},
	}, n.Shrink().Layers)

	hidden.Kernel = 1
	padded := Layer{Kernel: 3, Pad: 1, Blocks: 1, Units: 1, Weights: make([]float32, 3*3*6), Bias: []float32{1}}
	copy(padded.Weights, output.Weights)
	n.Layers = []Layer{hidden, padded, {Blocks: 1, Units: 1, Weights: []float32{1}, Bias: []float32{0}}}
	assert.Equal(t, 2, n.Shrink().Layers[0].Blocks, "no bias stands in for a constant that is padded")

	n = leNet5()
	clear(n.Layers[1].Weights)
	for i, l := range n.Shrink().Layers {
		assert.Equal(t, []int{1, 1, 1, 10}[i], l.Blocks)
		assert.Zero(t, countNonZero(l.Weights))
	}
}
