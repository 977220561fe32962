package main

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/x/apcn"
	"github.com/x/apcn/datasets"
	"github.com/x/apcn/examples/internal/clitest"
	"github.com/x/apcn/prep"
)

func small() clitest.Command {
	e := experiment
	e.Data = cluttered(func(ctx context.Context, _ ...datasets.Option) (*datasets.Data, error) {
		data, err := clitest.Digits(ctx)
		if err == nil {
			data.Train, data.Test = data.Train.Head(3), data.Test.Head(2)
		}
		return data, err
	})
	return e.Run
}

func TestClassifies(t *testing.T) {
	t.Chdir(t.TempDir())
	small().Run(t, "-epochs 2 -validation 0 -out run")
	results := clitest.Results(t, "run")
	assert.Contains(t, results, "test_error")
	assert.InDelta(t, 4, results["glimpses"], 0)
}

func TestParsesInThreeLevels(t *testing.T) {
	t.Chdir(t.TempDir())
	small().Run(t, "-task reconstruct -frames 1 -validation 0 -out run")
	assert.Positive(t, clitest.Results(t, "run")["test_mse"])
	model, err := apcn.Open("run/model.safetensors")
	require.NoError(t, err)
	assert.Len(t, model.Config().Network.Levels, 3)
	assert.Equal(t, prep.Shape{Height: 60, Width: 60, Channels: 1}, model.Config().Input.Shape)
}

func TestReadsNoMoreThanRAM(t *testing.T) {
	n := classifier(prep.Spec{}).Network
	side := n.Levels[len(n.Levels)-1].Size
	assert.LessOrEqual(t, (1+n.Glimpses())*len(n.Scales)*side*side, 8*3*12*12)
}
