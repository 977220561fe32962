package sblwta_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/x/apcn/datasets"
	"github.com/x/apcn/prep"
	"github.com/x/apcn/sblwta"
	"github.com/x/apcn/sblwta/packed"
)

// pixels returns images of two pixels, and a network with two blocks. In the first block
// unit 0 wins on a bright pixel and unit 1 on a dark one. In the second, unit 1 always wins.
func pixels(t *testing.T, first packed.Layer, output []float32) (*datasets.Set, *packed.Network) {
	t.Helper()
	spec, classes := prep.Spec{Shape: prep.Shape{Height: 1, Width: 2, Channels: 1}}, []string{"a", "b", "none"}
	set, err := datasets.New(spec, []uint8{255, 255, 255, 0, 255, 0, 0, 255, 0, 0}, []int{0, 0, 0, 0, 1}, classes)
	require.NoError(t, err)
	first.Blocks, first.Units, first.Activation, first.Bias = 2, 2, packed.LWTA, []float32{0, 0, 0.5, 1}
	return set, &packed.Network{Input: spec, Classes: classes, Layers: []packed.Layer{
		first, {Blocks: 3, Units: 1, Weights: output, Bias: []float32{1, 0, 0}},
	}}
}

func densePixels(t *testing.T) (*datasets.Set, *packed.Network) {
	t.Helper()
	return pixels(t, packed.Layer{Weights: []float32{1, 0, 0, 0, 0, 0, 0, 0}}, make([]float32, 4*3))
}

func TestWinnersOfADenseLayer(t *testing.T) {
	set, n := densePixels(t)
	w, err := sblwta.CountWinners(t.Context(), n, 0, set)
	require.NoError(t, err)
	require.Equal(t, &sblwta.Winners{
		Classes:     n.Classes,
		Probability: [][][]float64{{{0.75, 0.25}, {0, 1}}, {{0, 1}, {0, 1}}, {{0, 0}, {0, 0}}},
	}, w)
	require.Equal(t, [][]float64{{1, 0.5, 0}, {0.5, 1, 0}, {0, 0, 0}}, w.Overlap(), "a class without images has no winners to share")
}

func TestWinnersAtEachPositionOverSeveralBatches(t *testing.T) {
	set, n := pixels(t, packed.Layer{Kernel: 1, Weights: []float32{1, 0, 0, 0}}, make([]float32, 8*3))
	indices := make([]int, 200)
	for i := range indices {
		indices[i] = i % set.Len()
	}
	set, err := set.Subset(indices)
	require.NoError(t, err)
	w, err := sblwta.CountWinners(t.Context(), n, 0, set)
	require.NoError(t, err)
	require.Equal(t, [][]float64{{5.0 / 8, 3.0 / 8}, {0, 1}}, w.Probability[0])
}

func TestErrorRate(t *testing.T) {
	set, n := densePixels(t)
	p, err := n.Predictor()
	require.NoError(t, err)
	rate, err := sblwta.ErrorRate(t.Context(), p, set)
	require.NoError(t, err)
	require.InDelta(t, 20, rate, 0)
}

func TestAnalysisMistakes(t *testing.T) {
	set, n := densePixels(t)
	failure := func(n *packed.Network, layer int, set *datasets.Set) error {
		_, err := sblwta.CountWinners(t.Context(), n, layer, set)
		return err
	}
	require.ErrorContains(t, failure(nil, 0, set), "the network is nil")
	require.ErrorContains(t, failure(new(packed.Network), 0, set), "shape (0, 0, 0)")
	require.ErrorContains(t, failure(n, 0, nil), "the data set is nil")
	require.ErrorContains(t, failure(n, 2, set), "layer is 2, want 0 to 1")
	require.ErrorContains(t, failure(n, 1, set), "has no winners")
	n.Classes = []string{"x", "y", "z"}
	require.ErrorContains(t, failure(n, 0, set), `but the model has ["x" "y" "z"]`)
	_, err := sblwta.ErrorRate(t.Context(), nil, set)
	require.ErrorContains(t, err, "the predictor is nil")
}
