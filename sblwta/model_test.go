package sblwta_test

import (
	"fmt"
	"image"
	"math"
	"path"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/x/apcn/datasets"
	"github.com/x/apcn/internal/graphtest"
	"github.com/x/apcn/internal/model/modeltest"
	"github.com/x/apcn/internal/optest"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/prep"
	"github.com/x/apcn/sblwta"
	"github.com/x/apcn/sblwta/packed"
	"github.com/x/apcn/train"
)

// hidden returns a convolution and a dense layer.
func hidden(units int) sblwta.Stack {
	return sblwta.Stack{
		{Blocks: 3, Units: units, Activation: packed.LWTA, Kernel: 3, Pad: 1, Pool: packed.Pool{Size: 3, Stride: 3, Pad: 1}},
		{Blocks: 4, Units: units, Activation: packed.LWTA},
	}
}

// tiny states every setting, so that the tests do not depend on the library's defaults.
func tiny(layers sblwta.Stack) sblwta.Config {
	return sblwta.Config{
		Input: modeltest.Input, Classes: modeltest.Classes, Layers: append(layers, sblwta.Output(3)),
		Prior:       sblwta.Prior{Alpha: 1, Sigma: 1, Weights: 0.01, Gates: 0.01, Winners: 0.01, ByGate: true},
		Temperature: train.Linear(1, 0.5), KL: train.Ramp(0, 1, 0, 0.2),
		Threshold: 0.5, Cut: 0.5, GateRate: 10, SigmaRate: 3,
	}
}

func newModel(t *testing.T, c sblwta.Config) *sblwta.Model {
	t.Helper()
	m, err := sblwta.New(c)
	require.NoError(t, err)
	return m
}

func logits(t *testing.T, n *packed.Network, inputs []float32) []float32 {
	t.Helper()
	p, err := n.Predictor()
	require.NoError(t, err)
	out := make([]float32, len(inputs)/n.Input.Shape.Size()*len(n.Classes))
	require.NoError(t, p.Logits(out, inputs))
	return out
}

func posterior(t *testing.T, m *sblwta.Model, name string) []float32 {
	t.Helper()
	p, ok := m.Params().Lookup(name)
	require.True(t, ok, name)
	return p.Data
}

// scatter gives the parameters other values, so that gates are open, half open and closed.
func scatter(m *sblwta.Model) {
	for i, p := range m.Params().Params() {
		if !slices.Contains([]string{"open", "log_step"}, path.Base(p.Name)) {
			nn.Normal(0, 1)(p.Data, uint64(i))
		}
	}
}

func kept(n *packed.Network) (count int) {
	for _, l := range n.Layers {
		count += len(slices.DeleteFunc(slices.Clone(l.Weights), func(w float32) bool { return w == 0 }))
	}
	return count
}

// kind has limits, so that its cut closes some gates even in a run of a few steps.
var kind = modeltest.Kind[*sblwta.Model]{
	New: func(seed uint64) (*sblwta.Model, error) {
		c := tiny(hidden(2))
		c.Seed, c.Keep = seed, []int{2, 200}
		return sblwta.New(c)
	},
	Load: sblwta.Load, Open: sblwta.Open,
	Use: func(m *sblwta.Model, _ image.Image) error {
		_, err := m.Pack()
		return err
	},
}

func TestModel(t *testing.T) { kind.Run(t) }

func TestSavedModelStillOpens(t *testing.T) {
	unlimited := kind
	unlimited.New = func(uint64) (*sblwta.Model, error) { return sblwta.New(tiny(hidden(2))) }
	unlimited.Saved(t, "testdata/v1.safetensors", func(m *sblwta.Model, inputs []float32) []float32 { return logits(t, m.Network(), inputs) })
}

// variants runs a subtest for each activation and kind of weights.
func variants(t *testing.T, test func(t *testing.T, c sblwta.Config)) {
	t.Helper()
	for activation := range packed.LWTAMaps + 1 {
		for i, weights := range []sblwta.Weights{sblwta.Gated, sblwta.GatedFreeBias, sblwta.Ungated, sblwta.Plain, sblwta.Gridded} {
			c := tiny(hidden(2 + i%2).With(activation)).WithWeights(weights)
			c.Threshold = 0.4
			t.Run(fmt.Sprint(activation, " ", weights), func(t *testing.T) { test(t, c) })
		}
	}
}

func TestTheGraphPredictsAsThePackedNetwork(t *testing.T) {
	inputs := modeltest.Inputs(modeltest.Bars(t, 5))
	variants(t, func(t *testing.T, c sblwta.Config) {
		m := newModel(t, c)
		scatter(m)
		for _, p := range m.Params().Params() {
			if path.Base(p.Name) == "log_step" { // a grid so fine that rounding to it does not show
				p.Data[0] = -13
			}
		}
		s := m.Params().Bind(nil)
		want := graphtest.Run(t, s, c.Layers.Apply(s, &sblwta.Pass{Threshold: c.Threshold}, s.Constant([]int{5, 8, 10, 1}, inputs...)))[0]
		require.NotEqual(t, want[:3], want[3:6], "the images reach the output")
		optest.Close(t, want, logits(t, m.Network(), inputs), 1e-4, "the logits")
		optest.Close(t, want, logits(t, m.Network().Shrink(), inputs), 1e-4, "the logits without the dead blocks")
	})
}

func TestEveryVariantLearns(t *testing.T) {
	set := modeltest.Bars(t, 120)
	variants(t, func(t *testing.T, c sblwta.Config) {
		m := newModel(t, c)
		modeltest.Fit(t, m, set, modeltest.Options(15, 12))
		require.Less(t, modeltest.Score(t, m, set), 10.0)
	})
}

func TestLearnsPrunesAndPacksDigits(t *testing.T) {
	data, err := datasets.Sample()
	require.NoError(t, err)
	c := tiny(nil)
	c.Input, c.Classes, c.Layers = data.Train.Prep(), data.Train.Classes(), sblwta.Stack{{Blocks: 16, Units: 2, Activation: packed.LWTA}, sblwta.Output(10)}
	c.Prior.Weights, c.Prior.Gates, c.Cut = 0.1, 0.1, 0.6
	m := newModel(t, c)
	modeltest.Fit(t, m, data.Train, modeltest.Options(8, 100))

	file, err := m.Pack()
	require.NoError(t, err)
	p, err := packed.Load(file)
	require.NoError(t, err)
	rate, err := sblwta.ErrorRate(t.Context(), p, data.Test)
	require.NoError(t, err)
	t.Logf("%v%% wrong, %d weights, %d bytes", rate, kept(m.Network()), len(file))
	require.Less(t, rate, 15.0)
	require.InDelta(t, rate, modeltest.Score(t, m, data.Test), 0, "Evaluate is the packed file's error")
	require.Less(t, kept(m.Network()), 784*32/4)
	require.Less(t, len(file), 8000)
}

func TestPruningShrinksThePackedNetwork(t *testing.T) {
	m := newModel(t, tiny(hidden(2)))
	for _, name := range []string{"0/gate", "1/gate", "2/gate"} {
		nn.Values(9)(posterior(t, m, name), 0)
	}
	whole, err := m.Pack()
	require.NoError(t, err)
	nn.Values(1)(posterior(t, m, "0/bias"), 0)
	posterior(t, m, "0/gate")[1] = -9                     // a kernel
	nn.Values(9, -9, -9, 9)(posterior(t, m, "1/gate"), 0) // every connection of two blocks
	file, err := m.Pack()
	require.NoError(t, err)
	require.Less(t, len(file), len(whole)/2)

	var n packed.Network
	require.NoError(t, n.UnmarshalBinary(file))
	var sizes []int
	for _, l := range n.Layers {
		sizes = append(sizes, len(l.Weights))
	}
	require.Equal(t, []int{3 * 3 * 4, 3 * 4 * 4 * 4, 4 * 3}, sizes)
	inputs := modeltest.Inputs(modeltest.Bars(t, 3))
	optest.Close(t, logits(t, m.Network().Rounded(), inputs), logits(t, &n, inputs), 1e-5, "the logits")
}

func TestTheCutSettlesTheGates(t *testing.T) {
	set, c := modeltest.Bars(t, 12), tiny(hidden(2))
	c.Cut, c.Threshold = 0, 0.4
	m := newModel(t, c)
	scatter(m)
	before, o := m.Network(), modeltest.Options(1, 6)
	o.Rate = train.Constant(0)
	modeltest.Fit(t, m, set, o)
	for i, l := range m.Network().Layers {
		require.Equal(t, before.Layers[i].Weights, l.Weights, "settling changes no weight")
		require.Equal(t, before.Layers[i].Bias, l.Bias)
	}

	modeltest.Fit(t, m, set, modeltest.Options(3, 6))
	for i, l := range m.Network().Layers {
		require.NotEqual(t, before.Layers[i].Weights, l.Weights, "fine-tuning moves the weights")
		for j, w := range l.Weights {
			require.Equal(t, before.Layers[i].Weights[j] == 0, w == 0, "but opens and closes no gate")
		}
	}
}

func TestKeepLimitsTheOpenGates(t *testing.T) {
	set, c := modeltest.Bars(t, 120), tiny(sblwta.Stack{{Blocks: 4, Units: 2, Activation: packed.LWTA}})
	c.Keep = []int{30}
	m := newModel(t, c)
	modeltest.Fit(t, m, set, modeltest.Options(100, 12))
	n := m.Network()
	n.Layers = n.Layers[:1]
	require.LessOrEqual(t, kept(n), 30*2)
	require.Less(t, modeltest.Score(t, m, set), 10.0)
}

func TestTheThresholdDoesNotTouchLayersWithKeep(t *testing.T) {
	var files [][]byte
	for _, threshold := range []float64{0.5, 0} {
		c := tiny(sblwta.Stack{{Blocks: 4, Units: 2, Activation: packed.LWTA}})
		c.Keep, c.Threshold = []int{30, 20}, threshold
		m := newModel(t, c)
		modeltest.Fit(t, m, modeltest.Bars(t, 120), modeltest.Options(100, 12))
		file, err := m.Pack()
		require.NoError(t, err)
		files = append(files, file)
	}
	require.Equal(t, files[0], files[1])
}

func TestKeepHoldsThroughSavingAndASecondFit(t *testing.T) {
	set, c := modeltest.Bars(t, 24), tiny(sblwta.Stack{{Blocks: 4, Units: 2, Activation: packed.LWTA}})
	c.Keep = []int{30, 1000} // the output layer has only 8 × 3 gates
	m, err := sblwta.Load(modeltest.Bytes(t, newModel(t, c)))
	require.NoError(t, err)
	var closed [2][]bool
	for run := range closed {
		modeltest.Fit(t, m, set, modeltest.Options(10, 6))
		require.Equal(t, 30*2+8*3, kept(m.Network()))
		for _, w := range m.Network().Layers[0].Weights {
			closed[run] = append(closed[run], w == 0)
		}
	}
	require.Equal(t, closed[0], closed[1], "settled gates stay as they are")
}

func TestPhotographsAreCentredUnlessTheLayerSaysWhere(t *testing.T) {
	photo, layers := prep.Spec{Shape: modeltest.Input.Shape}, hidden(2)
	require.InDelta(t, 0.5, sblwta.Paper(photo, modeltest.Classes, layers).Layers[0].Centre, 0)
	layers[0].Centre = 0.25
	require.InDelta(t, 0.25, sblwta.Paper(photo, modeltest.Classes, layers).Layers[0].Centre, 0)
}

func TestBitPrecision(t *testing.T) {
	m := newModel(t, tiny(nil))
	// needing returns the ln σ for which 2σ² lies between 2⁻ᵗ and the next lower power.
	needing := func(t float64) float32 { return float32(-(t + 1.5) * math.Ln2 / 2) }
	for _, c := range []struct {
		logSigma, gates []float32
		want            int
	}{
		{[]float32{2}, []float32{9}, 0},
		{[]float32{needing(0)}, []float32{9}, 0},
		{[]float32{needing(1)}, []float32{9}, 1},
		{[]float32{needing(11)}, []float32{9}, 11},
		{[]float32{-40}, []float32{9}, 23},
		{[]float32{needing(2), needing(2), needing(3)}, []float32{9}, 3}, // the mean is rounded up
		{[]float32{-40, 2, 2}, []float32{9}, 8},                          // of counts from 0 to 23
		{[]float32{needing(4), needing(4), -40}, []float32{9, 9, -9}, 4}, // over the weights that are kept
		{[]float32{-40}, []float32{-9}, 0},
	} {
		nn.Values(c.logSigma...)(posterior(t, m, "0/log_sigma"), 0)
		nn.Values(c.gates...)(posterior(t, m, "0/gate"), 0)
		require.Equal(t, packed.Precision{Bits: c.want}, m.Network().Layers[0].Precision, "%+v", c)
	}
	require.Equal(t, 23, newModel(t, tiny(nil).WithWeights(sblwta.Plain)).Network().Layers[0].Precision.Bits)
}

func TestPresets(t *testing.T) {
	for _, preset := range []func(prep.Spec, []string, sblwta.Stack) sblwta.Config{sblwta.Default, sblwta.Paper} {
		c := preset(modeltest.Input, modeltest.Classes, hidden(2))
		m := newModel(t, c)
		modeltest.Fit(t, m, modeltest.Bars(t, 6), train.Options{Epochs: 10})
		loaded, err := sblwta.Load(modeltest.Bytes(t, m))
		require.NoError(t, err)
		require.Equal(t, c, loaded.Config())
	}
}

func TestWrongConfigs(t *testing.T) {
	for want, change := range map[string]func(c *sblwta.Config){
		"Input: prep: shape (0, 0, 0)":     func(c *sblwta.Config) { *c = sblwta.Config{} },
		`Classes is ["only"]`:              func(c *sblwta.Config) { c.Classes = []string{"only"} },
		"Layers is empty":                  func(c *sblwta.Config) { c.Layers = nil },
		"want Output(3)":                   func(c *sblwta.Config) { c.Layers = hidden(2) },
		"Temperature reaches 0":            func(c *sblwta.Config) { c.Temperature = train.Linear(1, 0) },
		"KL: the schedule has no":          func(c *sblwta.Config) { c.KL = nil },
		"KL reaches -1":                    func(c *sblwta.Config) { c.KL = train.Linear(0, -1) },
		"Threshold is 1":                   func(c *sblwta.Config) { c.Threshold = 1 },
		"Keep is [-1]":                     func(c *sblwta.Config) { c.Keep = []int{-1} },
		"Examples is -1":                   func(c *sblwta.Config) { c.Examples = -1 },
		"MaxBytes is -1":                   func(c *sblwta.Config) { *c = gridded(hidden(2), -1) },
		"gridded weights in every layer":   func(c *sblwta.Config) { c.MaxBytes, c.Layers[0].Weights = 900, sblwta.Gridded },
		"Prior.Weights above 0":            func(c *sblwta.Config) { *c = gridded(hidden(2), 900); c.Prior.Weights = 0 },
		"MaxBytes is 20, but the file":     func(c *sblwta.Config) { *c = gridded(hidden(2), 20) },
		"layer 0 cannot lose blocks":       func(c *sblwta.Config) { *c = gridded(hidden(2), 0, 1); c.Layers[1].Centre = 0.5 },
		"layer 1 cannot lose blocks":       func(c *sblwta.Config) { c.Keep, c.Layers[1].Weights = []int{0, 1}, sblwta.Gridded },
		"layer 2 cannot lose blocks":       func(c *sblwta.Config) { *c = gridded(hidden(2), 0, 0, 0, 1) },
		"Cut NaN":                          func(c *sblwta.Config) { c.Cut = math.NaN() },
		"Alpha:-1":                         func(c *sblwta.Config) { c.Prior.Alpha = -1 },
		"0: Layer: Blocks is 300, Units 0": func(c *sblwta.Config) { *c = tiny(sblwta.LeNet300(0)) },
		"too small for a window":           func(c *sblwta.Config) { *c = tiny(sblwta.LeNet5(2)) },
		"1: Layer: the input of a":         func(c *sblwta.Config) { c.Layers[0], c.Layers[1] = c.Layers[1], c.Layers[0] },
	} {
		c := tiny(hidden(2))
		change(&c)
		_, err := sblwta.New(c)
		require.ErrorContains(t, err, want)
	}
}
