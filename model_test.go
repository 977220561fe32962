package apcn_test

import (
	"image"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/x/apcn"
	build "github.com/x/apcn/apcn"
	"github.com/x/apcn/datasets"
	"github.com/x/apcn/internal/model/modeltest"
	"github.com/x/apcn/prep"
	"github.com/x/apcn/train"
)

// tiny states every setting, so that the tests do not depend on the library's defaults.
func tiny() apcn.Config {
	return apcn.Config{
		Input: modeltest.Input,
		Network: build.Network{
			Levels: []build.Level{{Steps: 2, Size: 6, Units: 8}, {Steps: 2, Size: 3, Units: 4}},
			Option: 3, Hyper: build.Hypernetwork{Hidden: []int{6}, Bottleneck: 3, Slope: 0.1, Normalise: true},
			Decoder: []int{8}, Cell: build.Cell{Slope: 0.1, Residual: true}, Slope: 0.1, Policy: build.Learned, Offsets: true,
		},
		Loss:  build.Weights{Prediction: 1, Reference: 1, Policy: 0.1, Task: 1, Final: 3, Edge: 1},
		Noise: train.Linear(0.1, 0.02), PolicyRate: 0.1, Clip: 100,
	}
}

// long skips a test with -short, under which the race detector runs.
func long(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("it builds or trains many models")
	}
}

func classifier() apcn.Config { return classifying(tiny()) }

func classifying(c apcn.Config) apcn.Config {
	c.Classes = modeltest.Classes
	return c
}

// foveated is a classifier that moves a glimpse of two scales, and learns where to by gradients through it.
func foveated() apcn.Config {
	c := classifier()
	n := &c.Network
	n.Levels, n.Scales, n.Encoder = []build.Level{{Steps: 2, Size: 4, Units: 8}}, []float64{1, 2}, []int{3}
	n.Estimator, n.Joint, n.Relative, n.ReadState = build.Pathwise, true, true, true
	return c
}

func newModel(t testing.TB, c apcn.Config) *apcn.Model {
	t.Helper()
	m, err := apcn.New(c)
	require.NoError(t, err)
	return m
}

func answers(t *testing.T, m *apcn.Model, inputs []float32) []float32 {
	t.Helper()
	out, err := m.Answers(nil, inputs)
	require.NoError(t, err)
	return out
}

func kind(c apcn.Config) modeltest.Kind[*apcn.Model] {
	return modeltest.Kind[*apcn.Model]{
		New: func(seed uint64) (*apcn.Model, error) {
			c.Seed = seed
			return apcn.New(c)
		},
		Load: apcn.Load, Open: apcn.Open,
		Use: func(m *apcn.Model, img image.Image) error {
			_, err := m.Parse(img)
			return err
		},
	}
}

func TestAPCN(t *testing.T) { kind(tiny()).Run(t) }

func TestRandomBaseline(t *testing.T) { kind(classifier().RandomBaseline()).Run(t) }

func TestSavedModelStillOpens(t *testing.T) {
	kind(tiny()).Saved(t, "testdata/v1.safetensors", func(m *apcn.Model, inputs []float32) []float32 { return answers(t, m, inputs) })
}

func TestLearnsDigits(t *testing.T) {
	long(t)
	data, err := datasets.Sample()
	require.NoError(t, err)
	c := tiny()
	c.Input, c.Network.Decoder = data.Train.Prep(), []int{32}
	c.Network.Levels = []build.Level{{Steps: 2, Size: 16, Units: 32}, {Steps: 2, Size: 10, Units: 16}}
	o := train.Options{Epochs: 2, BatchSize: 32, Rate: train.WarmupDecay(5e-3, 0.05)}

	m := newModel(t, c)
	modeltest.Fit(t, m, data.Train, o)
	require.Less(t, modeltest.Score(t, m, data.Test), 0.057, "the mean image has an error of about 0.063")

	c.Classes = data.Train.Classes()
	m = newModel(t, c)
	modeltest.Fit(t, m, data.Train, o)
	require.Less(t, modeltest.Score(t, m, data.Test), 45.0)
}

func TestEveryVariantLearns(t *testing.T) {
	long(t)
	variants := map[string]func(c *apcn.Config){
		"one level":     func(c *apcn.Config) { *c = c.OneLevel() },
		"baseline":      func(c *apcn.Config) { *c = c.RandomBaseline() },
		"ReadState":     func(c *apcn.Config) { c.Network.ReadState = true },
		"critic":        func(c *apcn.Config) { c.Network.Estimator = build.Critic },
		"leave-one-out": func(c *apcn.Config) { c.Network.Estimator, c.Start = build.LeaveOneOut, 0.3 },
		"foveated":      func(c *apcn.Config) { *c = foveated() },
		"canvas":        func(c *apcn.Config) { *c = classifying(canvas()) },
		"three levels": func(c *apcn.Config) {
			c.Network.Levels = slices.Insert(c.Network.Levels, 0, build.Level{Steps: 1, Size: 8, Units: 8})
		},
	}
	for _, policy := range []build.Policy{build.Learned, build.Fixed, build.Tiling, build.Random} {
		variants[string(policy)] = func(c *apcn.Config) { c.Network.Policy = policy }
	}
	set := modeltest.Bars(t, 240)
	for name, change := range variants {
		t.Run(name, func(t *testing.T) {
			c := classifier()
			change(&c)
			m := newModel(t, c)
			modeltest.Fit(t, m, set, modeltest.Options(15, 16))
			require.Less(t, modeltest.Score(t, m, set), 20.0)
			loaded, err := apcn.Load(modeltest.Bytes(t, m))
			require.NoError(t, err)
			require.Equal(t, c, loaded.Config())
			require.Equal(t, answers(t, m, modeltest.Inputs(set.Head(2))), answers(t, loaded, modeltest.Inputs(set.Head(2))))
		})
	}
}

func TestARunOfOneStepLearns(t *testing.T) {
	for images, o := range map[int]train.Options{6: {Epochs: 1}, 70: {Epochs: 1, Validation: 0.2}} {
		require.NotEmpty(t, modeltest.Changed(t, newModel(t, tiny()), modeltest.Bars(t, images), o))
	}
}

func TestPresetsSuitAnyInput(t *testing.T) {
	long(t)
	for _, shape := range []prep.Shape{{Height: 1, Width: 1, Channels: 1}, {Height: 28, Width: 28, Channels: 1}, {Height: 33, Width: 50, Channels: 3}} {
		for _, preset := range []func(prep.Spec) apcn.Config{apcn.Default, apcn.Paper} {
			c := preset(prep.Spec{Shape: shape})
			for _, variant := range []apcn.Config{c, c.OneLevel(), c.RandomBaseline()} {
				_, err := apcn.New(variant)
				require.NoError(t, err, shape)
			}
		}
	}
}

func TestBaselinesHaveTheSameBudget(t *testing.T) {
	c := tiny()
	require.Equal(t, []build.Level{{Steps: 4, Size: 3, Units: 8}}, c.OneLevel().Network.Levels)
	baseline := c.RandomBaseline().Baseline
	require.Equal(t, []int{5, 3}, []int{baseline.Glimpses, baseline.Size})
	require.Equal(t, tiny(), c)
}

func TestEvaluateScoresTheAnswers(t *testing.T) {
	set := modeltest.Bars(t, 131)
	inputs, m := modeltest.Inputs(set), newModel(t, tiny())
	all := answers(t, m, inputs)
	var squares float64
	for i, x := range inputs {
		squares += math.Pow(float64(all[i]-x), 2)
	}
	require.InEpsilon(t, squares/float64(len(inputs)), modeltest.Score(t, m, set), 1e-6)

	size := set.Shape().Size()
	alone, err := m.Answers([]float32{7}, inputs[5*size:][:size])
	require.NoError(t, err)
	require.InDeltaSlice(t, append([]float32{7}, all[5*size:][:size]...), alone, 1e-5, "an image alone, appended to dst")
	require.Empty(t, answers(t, m, nil))

	m = newModel(t, classifier())
	wrong := 0
	for i, p := range slices.Collect(slices.Chunk(answers(t, m, inputs), 3)) {
		require.InDelta(t, 1, p[0]+p[1]+p[2], 1e-5)
		if slices.Index(p, slices.Max(p)) != set.Label(i) {
			wrong++
		}
	}
	require.InDelta(t, 100*float64(wrong)/131, modeltest.Score(t, m, set), 1e-9)
}

func TestAnswersChecksItsInputs(t *testing.T) {
	m, inputs := newModel(t, tiny()), make([]float32, 80)
	_, err := m.Answers(nil, inputs[1:])
	require.ErrorContains(t, err, "79 values")
	inputs[3] = float32(math.NaN())
	_, err = m.Answers(nil, inputs)
	require.ErrorContains(t, err, "NaN at index 3")
}

func TestModelKeepsItsOwnConfig(t *testing.T) {
	c := tiny()
	m := newModel(t, c)
	c.Network.Levels[0].Steps, m.Config().Network.Decoder[0] = 99, 99
	require.Equal(t, tiny(), m.Config())
}

func TestWrongConfigs(t *testing.T) {
	for want, change := range map[string]func(c *apcn.Config){
		"Input: prep: shape (0, 0, 0)": func(c *apcn.Config) { *c = apcn.Config{}.RandomBaseline() },
		`Classes is ["only"]`:          func(c *apcn.Config) { c.Classes = []string{"only"} },
		"Noise: the schedule has no":   func(c *apcn.Config) { c.Noise = nil },
		"Noise reaches 0":              func(c *apcn.Config) { c.Noise = train.Linear(1, 0) },
		"Edge:-1":                      func(c *apcn.Config) { c.Loss.Edge = -1 },
		"Clip NaN":                     func(c *apcn.Config) { c.Clip = math.NaN() },
		"both 0":                       func(c *apcn.Config) { c.Loss = build.Weights{Prediction: 1} },
		"unsupported value: NaN":       func(c *apcn.Config) { c.Network.Slope = math.NaN() },
		"Levels is empty":              func(c *apcn.Config) { c.Network.Levels = nil },
		"Levels[0] looks at 9 × 9":     func(c *apcn.Config) { c.Network.Levels[0].Size = 9 },
		"Start is 1.5":                 func(c *apcn.Config) { c.Start = 1.5 },
		"the model has no Canvas":      func(c *apcn.Config) { c.Sparse = &apcn.Sparse{KL: 1} },
		"Sparse.KL is 0":               func(c *apcn.Config) { *c = sparse(0) },
		"Sparse.KL is NaN":             func(c *apcn.Config) { *c = sparse(math.NaN()) },
		"blocks of 2 units":            func(c *apcn.Config) { *c = sparse(1); c.Network.Canvas.Whole = []int{3} },
		"Glimpses is 0":                func(c *apcn.Config) { c.Baseline = &build.RandomBaseline{} },
	} {
		c := tiny()
		change(&c)
		_, err := apcn.New(c)
		require.ErrorContains(t, err, want)
	}
}
