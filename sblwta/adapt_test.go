package sblwta_test

import (
	"fmt"
	"path"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/x/apcn/datasets"
	"github.com/x/apcn/internal/model/modeltest"
	"github.com/x/apcn/sblwta"
	"github.com/x/apcn/sblwta/packed"
)

func inLayers(layers ...string) func(name string) bool {
	return func(name string) bool { return slices.Contains(layers, path.Dir(name)) }
}

// edgeOrCentre returns the same images with two other classes.
func edgeOrCentre(t *testing.T, bars *datasets.Set) *datasets.Set {
	t.Helper()
	pixels, labels := make([]uint8, 0), make([]int, bars.Len())
	for _, x := range modeltest.Inputs(bars) {
		pixels = append(pixels, uint8(255*x+0.5))
	}
	for i := range labels {
		labels[i] = i % 3 % 2
	}
	set, err := datasets.New(modeltest.Input, pixels, labels, []string{"edge", "centre"})
	require.NoError(t, err)
	return set
}

func TestFineTuningOnOtherClasses(t *testing.T) {
	bars, old := modeltest.Bars(t, 60), newModel(t, tiny(hidden(2)))
	modeltest.Fit(t, old, bars, modeltest.Options(20, 10))
	set := edgeOrCentre(t, bars)
	m, err := old.Adapt(old.Config().WithClasses(set.Classes()))
	require.NoError(t, err)
	o := modeltest.Options(30, 10)
	o.Freeze = []string{"0"}
	changed := modeltest.Changed(t, m, set, o)
	require.False(t, slices.ContainsFunc(changed, inLayers("0")), changed)
	require.Subset(t, changed, []string{"1/mean", "2/mean"})
	require.Less(t, modeltest.Score(t, m, set), 10.0, "chance is 33")
}

func TestWhatAdaptCarriesOver(t *testing.T) {
	c := tiny(hidden(2))
	old := newModel(t, c)
	modeltest.Fit(t, old, modeltest.Bars(t, 6), modeltest.Options(4, 6))
	colour := c
	colour.Input.Shape.Channels = 3
	for name, test := range map[string]struct {
		config sblwta.Config
		afresh []string
	}{
		"the same":        {c, nil},
		"another order":   {c.WithClasses([]string{"bottom", "middle", "top"}), []string{"2"}},
		"more classes":    {c.WithClasses([]string{"a", "b", "c", "d"}), []string{"2"}},
		"a layer less":    {tiny(hidden(2)[:1]), []string{"1"}},
		"colour for grey": {colour, []string{"0"}},
	} {
		t.Run(name, func(t *testing.T) {
			m, err := old.Adapt(test.config)
			require.NoError(t, err)
			modeltest.Adapted(t, m, old, newModel(t, test.config), inLayers(test.afresh...))
		})
	}
	_, err := old.Adapt(tiny(hidden(3)))
	require.ErrorContains(t, err, "nothing carries over")
}

func TestAFrozenLayerEscapesDecayMuonPricesAndTheCut(t *testing.T) {
	c := tiny(hidden(2))
	c.Decay, c.Muon, c.Keep = 0.1, true, []int{1, 5}
	set, o := modeltest.Bars(t, 6), modeltest.Options(8, 6)
	require.Subset(t, modeltest.Changed(t, newModel(t, c), set, o), []string{"0/mean", "0/gate", "0/log_price"})
	o.Freeze = []string{"0"}
	changed := modeltest.Changed(t, newModel(t, c), set, o)
	require.False(t, slices.ContainsFunc(changed, inLayers("0")), changed)
	require.Subset(t, changed, []string{"1/mean", "1/gate", "1/log_price"})
}

func TestANewHeadMayUseTheBlocksThatTheOldOneClosed(t *testing.T) {
	bars := modeltest.Bars(t, 60)
	old := newModel(t, gridded(sblwta.Stack{{Blocks: 8, Units: 2, Activation: packed.Maxout}}, 400, 1).WithClasses([]string{"edge", "centre"}))
	modeltest.Fit(t, old, edgeOrCentre(t, bars), modeltest.Options(100, 10))
	require.Equal(t, 1, openBlocks(t, old, 0))
	copy(posterior(t, old, "log_kl"), []float32{8, 8})

	c := old.Config()
	c.MaxBytes = 500
	resized, err := old.Adapt(c)
	require.NoError(t, err)
	modeltest.Adapted(t, resized, old, newModel(t, c), inLayers("."))

	c.Keep = nil
	m, err := old.Adapt(c.WithClasses(bars.Classes()))
	require.NoError(t, err)
	require.Zero(t, posterior(t, m, "log_kl")[0])
	modeltest.Fit(t, m, bars, modeltest.Options(100, 10))
	require.Greater(t, stored(t, m).Layers[0].Blocks, 1)
	require.Less(t, modeltest.Score(t, m, bars), 10.0)
}

func TestWeightsBehindClosedGatesStayOutOfAModelWithoutGates(t *testing.T) {
	old := newModel(t, tiny(hidden(2)))
	scatter(old)
	m, err := old.Adapt(old.Config().WithWeights(sblwta.Gridded))
	require.NoError(t, err)
	for i, l := range old.Network().Layers {
		require.Equal(t, l.Weights, posterior(t, m, fmt.Sprint(i, "/mean")))
	}
}

func TestAFrozenGriddedLayerEscapesTheReviews(t *testing.T) {
	c := gridded(hidden(2), 300, 1, 2)
	c.Decay, c.Muon = 0.1, true
	set, o := modeltest.Bars(t, 6), modeltest.Options(300, 6)
	require.Subset(t, modeltest.Changed(t, newModel(t, c), set, o), []string{"0/mean", "0/log_step", "0/cost", "0/open", "1/open"})
	for _, layer := range []string{"0", "1", "2"} {
		o.Freeze = []string{layer}
		changed := modeltest.Changed(t, newModel(t, c), set, o)
		require.False(t, slices.ContainsFunc(changed, inLayers(layer)), changed)
		require.Contains(t, changed, "log_kl")
	}
	o.Freeze = []string{"0", "1", "2"}
	_, err := newModel(t, c).Fit(t.Context(), set, o)
	require.ErrorContains(t, err, "leaves nothing to train")
}
