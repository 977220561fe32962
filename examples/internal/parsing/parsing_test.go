package parsing

import (
	"context"
	"io"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/x/apcn"
	build "github.com/x/apcn/apcn"
	"github.com/x/apcn/datasets"
	"github.com/x/apcn/examples/internal/cli"
	"github.com/x/apcn/examples/internal/clitest"
	"github.com/x/apcn/prep"
	"github.com/x/apcn/train"
)

// small is an experiment with a transfer set, which calls onEpoch as it trains.
func small(onEpoch func(train.Epoch)) clitest.Command {
	return Experiment{
		Name: "small",
		Data: func(ctx context.Context, _ ...datasets.Option) (*datasets.Data, error) {
			data, err := clitest.Digits(ctx)
			if err == nil {
				data.Test, data.Transfer = data.Test.Head(2), data.Test.Head(3)
			}
			return data, err
		},
		Presets: map[string]Recipe{"paper": {Config: clitest.SmallAPCN, Options: train.Options{Epochs: 2, BatchSize: 64, Validation: 0.1, OnEpoch: onEpoch}}},
	}.Run
}

func TestTrainResumeAndEvaluate(t *testing.T) {
	t.Chdir(t.TempDir())
	command := small(nil)
	assert.Contains(t, command.Run(t, ""), "MSE of the mean image")
	first := clitest.Results(t, "out/small")
	assert.ElementsMatch(t, []string{"test_mse", "transfer_mse", "weights", "glimpses", "seconds", "resumed_from_step"}, slices.Collect(maps.Keys(first)))
	assert.Zero(t, first["resumed_from_step"])
	report := string(clitest.Read(t, "out/small/report.html"))
	for _, figure := range []string{"Learning curve", "figure 5", "figure 6", "figures 7 and 8", "figure 9", "figure 10", "figure 11", "figure 12", "image/gif"} {
		assert.Contains(t, report, figure)
	}
	assert.FileExists(t, "out/small/parse.gif")
	assert.FileExists(t, "out/small/strategy.png")

	ctx, interrupt := context.WithCancel(t.Context())
	err := small(func(train.Epoch) { interrupt() })(ctx, cli.Env{Args: []string{"-out", "stopped"}, Stdout: io.Discard, Stderr: io.Discard})
	require.ErrorIs(t, err, context.Canceled)
	assert.NoFileExists(t, "stopped/results.json")
	command.Run(t, "-out stopped -epochs 2")
	assert.Positive(t, clitest.Results(t, "stopped")["resumed_from_step"])
	assert.Equal(t, clitest.Read(t, "out/small/model.safetensors"), clitest.Read(t, "stopped/model.safetensors"))

	command.Run(t, "-load out/small/model.safetensors -epochs 0 -out scored")
	assert.InDelta(t, first["test_mse"], clitest.Results(t, "scored")["test_mse"], 0)
}

func TestBaselines(t *testing.T) {
	t.Chdir(t.TempDir())
	config := func(flags, folder string) apcn.Config {
		small(nil).Run(t, flags+" -epochs 1")
		model, err := apcn.Open("out/small_" + folder + "_epochs-1/model.safetensors")
		require.NoError(t, err)
		return model.Config()
	}
	assert.Len(t, config("-model apcn1", "model-apcn1").Network.Levels, 1)
	assert.Equal(t, build.Tiling, config("-model tiling", "model-tiling").Network.Policy)
	assert.NoFileExists(t, "out/small_model-tiling_epochs-1/penalty.png", "a tiling pays no penalty")
	c := config("-model random -glimpses 3 -task classify", "glimpses-3_model-random_task-classify")
	assert.Equal(t, 3, c.Baseline.Glimpses)
	assert.Len(t, c.Classes, 10)
	results := clitest.Results(t, "out/small_glimpses-3_model-random_task-classify_epochs-1")
	assert.ElementsMatch(t, []string{"test_error", "weights", "glimpses", "seconds", "resumed_from_step"}, slices.Collect(maps.Keys(results)))
}

func TestRefusals(t *testing.T) {
	clitest.Workspace(t)
	wide, err := apcn.New(clitest.SmallAPCN(prep.Spec{Shape: prep.Shape{Height: 32, Width: 32, Channels: 1}}))
	require.NoError(t, err)
	require.NoError(t, wide.Save("wide.safetensors"))
	small(nil).Refuses(t, map[string]string{
		"-model apcn3":                          "want apcn1|apcn2|fixed|learned|random|tiling",
		"-glimpses 3":                           "only with -preset paper -model random",
		"-model random -glimpses 0":             "want at least 1",
		"-load sblwta.sbl -epochs 0":            "holds an SB-LWTA classifier",
		"-load apcn.safetensors -model apcn1":   "has -model apcn2",
		"-load apcn.safetensors -task classify": "has -task reconstruct",
		"-load wide.safetensors":                "(32, 32, 1)",
	})
	assert.NoDirExists(t, "out")
}

func TestMeanImage(t *testing.T) {
	set, err := datasets.New(prep.Spec{Shape: prep.Shape{Height: 1, Width: 2, Channels: 1}}, []uint8{0, 255, 255, 255}, nil, nil)
	require.NoError(t, err)
	assert.Equal(t, []float64{0.5, 1}, meanImage(set))
	assert.InDelta(t, 0.125, constantMSE(meanImage(set), set), 1e-9)
}
