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

func TestParsesColour(t *testing.T) {
	t.Chdir(t.TempDir())
	spec := prep.Spec{Shape: prep.Shape{Height: 32, Width: 32, Channels: 3}}
	pixels := make([]uint8, 4*spec.Shape.Size())
	for i := range pixels {
		pixels[i] = uint8(i % 251)
	}
	e := experiment
	e.Data = func(context.Context, ...datasets.Option) (*datasets.Data, error) {
		set, err := datasets.New(spec, pixels, nil, nil)
		require.NoError(t, err)
		return &datasets.Data{Name: "stripes", Train: set, Test: set.Head(2)}, nil
	}
	clitest.Command(e.Run).Run(t, "-validation 0 -out run")
	results := clitest.Results(t, "run")
	assert.Positive(t, results["test_mse"])
	assert.InDelta(t, 1+4*3, results["glimpses"], 0)
	assert.FileExists(t, "run/hierarchy.png")
	model, err := apcn.Open("run/model.safetensors")
	require.NoError(t, err)
	assert.Equal(t, spec, model.Config().Input)
}
