package parsing

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/x/apcn"
	build "github.com/x/apcn/apcn"
	"github.com/x/apcn/datasets"
	"github.com/x/apcn/examples/internal/clitest"
	"github.com/x/apcn/glimpse"
	"github.com/x/apcn/prep"
	"github.com/x/apcn/train"
)

func smallCanvas(input prep.Spec) apcn.Config {
	c := apcn.Default(input)
	c.Network.Levels = []build.Level{{Steps: 2, Size: 16, Units: 8}, {Steps: 1, Size: 7, Units: 8}}
	c.Network.Canvas = &build.Canvas{Margin: 2, Part: []int{8}, Whole: []int{4}}
	return c
}

// both is an experiment with both presets.
var both clitest.Command = Experiment{
	Name: "both",
	Data: func(ctx context.Context, _ ...datasets.Option) (*datasets.Data, error) {
		data, err := clitest.Digits(ctx)
		if err == nil {
			data.Train, data.Test = data.Train.Head(16), data.Test.Head(2)
		}
		return data, err
	},
	Presets: map[string]Recipe{
		"best":  {Config: smallCanvas, Options: train.Options{Epochs: 1}},
		"paper": {Config: clitest.SmallAPCN, Options: train.Options{Epochs: 1}},
	},
}.Run

func TestCanvasFlags(t *testing.T) {
	t.Chdir(t.TempDir())
	config := func(flags, folder string) apcn.Config {
		both.Run(t, flags)
		model, err := apcn.Open("out/both_" + folder + "/model.safetensors")
		require.NoError(t, err)
		assert.InDelta(t, model.Weights(), clitest.Results(t, "out/both_"+folder)["weights"], 0)
		return model.Config()
	}
	const halting = "frames-3_halt-0.5_sparse-0.1_without-margin"
	c := config("-frames 3 -halt 0.5 -sparse 0.1 -without margin", halting)
	assert.Equal(t, 3, c.Network.Levels[0].Steps)
	assert.Equal(t, &build.Canvas{Part: []int{8}, Whole: []int{4}, Halt: 0.5}, c.Network.Canvas)
	assert.Equal(t, &apcn.Sparse{KL: 0.1}, c.Sparse)
	assert.InDelta(t, 2, clitest.Results(t, "out/both_"+halting)["glimpses"], 0, "the initial one, and one frame")

	// The paper's model has another estimator, so this run needs a folder of its own.
	assert.Equal(t, build.Pathwise, config("-preset paper -estimator pathwise", "estimator-pathwise_preset-paper").Network.Estimator)
}

func TestEveryVariantBuildsAndIsRecognised(t *testing.T) {
	input := prep.Spec{Shape: prep.Shape{Height: 28, Width: 28, Channels: 1}}
	for name, variant := range variants {
		c := variant(smallCanvas(input))
		_, err := apcn.New(c)
		require.NoError(t, err, name)
		assert.Equal(t, name, variantOf(c))
		assert.Nil(t, c.Baseline, "%s keeps the decoder", name)
	}
	for name, ablate := range ablations {
		c := smallCanvas(input)
		ablate(&c)
		_, err := apcn.New(c)
		require.NoError(t, err, name)
		assert.Equal(t, name == "nothing", assert.ObjectsAreEqual(smallCanvas(input), c), name)
	}
}

func TestCanvasRefusals(t *testing.T) {
	clitest.Workspace(t)
	both.Refuses(t, map[string]string{
		"-frames 0":                         "-frames is 0",
		"-frames 5000":                      "limit of 1024 glimpses",
		"-halt -1":                          "-halt is -1",
		"-halt NaN":                         "-halt is NaN",
		"-halt 0.1 -model tiling":           `halting needs "curious"`,
		"-sparse -1":                        "-sparse is -1",
		"-sparse Inf":                       "Sparse.KL is +Inf",
		"-without all":                      "want margin|muon|nothing|whole|wide-frames",
		"-estimator guess":                  "want critic|leave-one-out|pathwise|reinforce",
		"-estimator critic":                 "follows no policy gradient",
		"-model random -glimpses 3":         "only with -preset paper",
		"-preset paper -halt 0.1":           "need a model with a canvas",
		"-preset paper -sparse 1":           "need a model with a canvas",
		"-preset paper -without whole":      "need a model with a canvas",
		"-load apcn.safetensors -frames 2":  "-frames describes a new model",
		"-load apcn.safetensors -halt 0.01": "-halt describes a new model",
	})
	assert.NoDirExists(t, "out")
}

// A parse that halts gives trees of several lengths, which every figure must take.
func TestFiguresOfUnevenTrees(t *testing.T) {
	data, err := clitest.Digits(t.Context())
	require.NoError(t, err)
	data.Test = data.Test.Head(8)
	c := smallCanvas(data.Test.Prep())
	for low, high := 0.0, 0.1; high-low > 1e-7; { // a search for a threshold that tells the images apart
		c.Network.Canvas.Halt = (low + high) / 2
		model, err := apcn.New(c)
		require.NoError(t, err)
		trees, err := model.ParseAll(t.Context(), data.Test)
		require.NoError(t, err)
		if slices.ContainsFunc(trees, func(tree *glimpse.Tree) bool { return len(tree.Parts) != len(trees[0].Parts) }) {
			_, err = gallery(t.Context(), model, data.Test)
			require.NoError(t, err)
			_, err = locations(t.Context(), model, data.Test)
			require.NoError(t, err)
			return
		}
		if len(trees[0].Parts) == 1 {
			high = c.Network.Canvas.Halt
		} else {
			low = c.Network.Canvas.Halt
		}
	}
	t.Fatal("no threshold tells the images apart")
}
