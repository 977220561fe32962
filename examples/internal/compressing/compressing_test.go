package compressing

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/x/apcn/examples/internal/clitest"
	"github.com/x/apcn/examples/internal/experiment"
	"github.com/x/apcn/sblwta"
	"github.com/x/apcn/sblwta/packed"
	"github.com/x/apcn/train"
)

var (
	quick   = train.Options{Epochs: 3, BatchSize: 32, Rate: train.Constant(3e-3), Validation: 0.1}
	shifted = train.Options{Epochs: 3, BatchSize: 32, Augment: train.Augment{Shift: 1}, Validation: 0.1}
	small   = clitest.Command(Experiment{
		Name: "small", Data: clitest.Digits, Net: "dense",
		Nets: map[string]Net{
			"dense": {"Dense", func(units int) sblwta.Stack {
				return sblwta.Stack{{Blocks: 32 / max(1, units), Units: units, Activation: packed.LWTA}}
			}},
			"conv": {"Conv", func(units int) sblwta.Stack {
				return sblwta.Stack{{Blocks: 2, Units: units, Activation: packed.LWTA, Kernel: 5, Pool: packed.Pool{Size: 4, Stride: 4}}}
			}},
		},
		Presets: map[string]map[string]Recipe{"paper": {
			"dense": {Config: sblwta.Paper, Options: quick},
			"conv":  {Config: sblwta.Paper, Options: quick},
		}, "sized": {
			"dense": {Config: sblwta.Default, Options: shifted, Activation: "maxout", MaxBytes: 3000},
		}},
	}.Run)
)

func TestResultsAreThoseOfTheFile(t *testing.T) {
	t.Chdir(t.TempDir())
	stdout := small.Run(t, "")
	assert.Contains(t, stdout, "before rounding")
	assert.Contains(t, stdout, "Mean winner overlap")
	assert.Contains(t, string(clitest.Read(t, "out/small/report.html")), "Then the gates are settled")
	results := clitest.Results(t, "out/small")
	assert.ElementsMatch(t, []string{"test_error", "weights", "bytes", "seconds", "resumed_from_step"}, slices.Collect(maps.Keys(results)))

	file := clitest.Read(t, "out/small/model.sbl")
	layers, err := packed.Inspect(file)
	require.NoError(t, err)
	predictor, err := packed.Load(file)
	require.NoError(t, err)
	data, err := clitest.Digits(t.Context())
	require.NoError(t, err)
	wrong, err := sblwta.ErrorRate(t.Context(), predictor, data.Test)
	require.NoError(t, err)
	assert.Less(t, wrong, 50.0)

	small.Run(t, "-load out/small/model.sbl -epochs 0 -out packed")
	small.Run(t, "-load out/small/model.safetensors -epochs 0 -out posterior")
	for _, folder := range []string{"out/small", "packed", "posterior"} {
		assert.Subset(t, clitest.Results(t, folder), map[string]float64{
			"test_error": wrong, "bytes": float64(len(file)), "weights": float64(layers[0].Kept + layers[1].Kept),
		}, folder)
	}

	small.Run(t, "-load out/small/model.safetensors -epochs 1 -validation 0 -out further")
	assert.NotEqual(t, file, clitest.Read(t, "further/model.sbl"))
	small.Refuses(t, map[string]string{
		"-load out/small/model.sbl":                        "cannot be trained",
		"-load out/small/model.sbl -epochs 0 -net conv":    "has -net dense",
		"-load out/small/model.sbl -epochs 0 -units 4":     "has -units 2",
		"-load out/small/model.safetensors -weights plain": "has -weights gated",
		"-load out/small/checkpoint.safetensors":           "a checkpoint, not a model",
	})
}

func TestFlagsChooseTheLayers(t *testing.T) {
	for flags, want := range map[string]sblwta.Layer{
		"":                          {Blocks: 16, Units: 2, Activation: packed.LWTA},
		"-units 4 -weights ungated": {Blocks: 8, Units: 4, Activation: packed.LWTA, Weights: sblwta.Ungated},
		"-weights gridded":          {Blocks: 16, Units: 2, Activation: packed.LWTA, Weights: sblwta.Gridded},
		"-preset sized":             {Blocks: 16, Units: 2, Activation: packed.Maxout, Weights: sblwta.Gridded},
		"-preset sized -activation lwta -weights gated": {Blocks: 16, Units: 2, Activation: packed.LWTA},
		"-activation maxout":                            {Blocks: 16, Units: 2, Activation: packed.Maxout},
		"-activation relu -weights plain":               {Blocks: 32, Units: 1, Activation: packed.ReLU, Weights: sblwta.Plain},
		"-net conv -activation lwta-maps":               {Blocks: 2, Units: 2, Activation: packed.LWTAMaps, Kernel: 5, Pool: packed.Pool{Size: 4, Stride: 4}},
	} {
		t.Chdir(t.TempDir())
		small.Run(t, flags+" -epochs 1 -out run")
		model, err := sblwta.Open("run/model.safetensors")
		require.NoError(t, err)
		assert.Equal(t, want, model.Config().Layers[0], flags)
	}
}

func TestReLUMayKeepAsManyWeights(t *testing.T) {
	data, err := clitest.Digits(t.Context())
	require.NoError(t, err)
	recipe := Recipe{Config: sblwta.Paper, Keep: map[int][]int{2: {100, 50, 20}}}
	keep := func(a packed.Activation) []int {
		return recipe.config(data.Train, sblwta.LeNet300(2), a, "").Keep
	}
	assert.Equal(t, []int{200, 100, 20}, keep(packed.ReLU))
	assert.Equal(t, []int{100, 50, 20}, keep(packed.LWTA))
}

func TestADenseLayersKeepStaysWithItsKindOfWeights(t *testing.T) {
	data, err := clitest.Digits(t.Context())
	require.NoError(t, err)
	recipe := Recipe{Config: sblwta.Default, Keep: map[int][]int{2: {5, 10, 30}}}
	for weights, want := range map[string][]int{"": {5, 10, 30}, "gridded": {5, 10, 30}, "gated": {5, 10, 0}, "plain": nil} {
		assert.Equal(t, want, recipe.config(data.Train, sblwta.LeNet5(2), packed.LWTA, weights).Keep, weights)
	}
}

func TestMaxBytesAndAugment(t *testing.T) {
	t.Chdir(t.TempDir())
	size := func(flags, folder string) int {
		small.Run(t, "-preset sized "+flags)
		return len(clitest.Read(t, folder, "model.sbl"))
	}
	assert.InDelta(t, 2900, size("", "out/small_preset-sized"), 100)
	assert.Contains(t, string(clitest.Read(t, "out/small_preset-sized/report.html")), "not yet rounded")
	assert.Greater(t, size("-max-bytes 0", "out/small_max-bytes-0_preset-sized"), 3000)
	assert.InDelta(t, 1900, size("-max-bytes 2000 -out less", "less"), 100)
	assert.InDelta(t, 900, size("-load less/model.safetensors -epochs 0 -max-bytes 1000 -out resized", "resized"), 100)
	size("-load less/model.safetensors -epochs 0 -out same", "same")
	assert.Equal(t, clitest.Read(t, "less/model.sbl"), clitest.Read(t, "same/model.sbl"), "a loaded model keeps its own budget")

	size("-max-bytes 2000 -augment=false -out still", "still")
	assert.NotEqual(t, clitest.Read(t, "less/model.sbl"), clitest.Read(t, "still/model.sbl"))
	small.Refuses(t, map[string]string{"-load less/model.sbl -epochs 0 -max-bytes 1000": "cannot change a packed file"})
}

func TestRefusals(t *testing.T) {
	clitest.Workspace(t)
	small.Refuses(t, map[string]string{
		"-units 1":                    "-units is 1",
		"-units 33":                   "-units is 33",
		"-activation lwta-maps":       "no feature maps",
		"-weights heavy":              "want gated|gridded|plain|ungated",
		"-max-bytes 3000":             "with gridded weights",
		"-preset sized -max-bytes 10": "without any weights",
		"-preset sized -max-bytes -1": "MaxBytes is -1",
		"-load apcn.safetensors":      "holds an APCN",
		"-load sblwta.sbl -epochs 0":  "none of the networks",
	})
	assert.NoDirExists(t, "out")
}

func TestMeanOverlapLeavesOutTheDiagonal(t *testing.T) {
	first, second := []float64{1, 0}, []float64{0, 1}
	w := &sblwta.Winners{Classes: []string{"a", "b", "c"}, Probability: [][][]float64{{first, first}, {first, second}, {second, second}}}
	assert.InDelta(t, (0.5+0+0.5)/3, winnerFigures(new(experiment.Report), w, 1), 1e-9)
}
