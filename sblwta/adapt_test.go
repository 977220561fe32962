package sblwta_test

import (
	"path"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/x/apcn/datasets"
	"github.com/x/apcn/internal/model/modeltest"
	"github.com/x/apcn/sblwta"
)

func inLayers(layers ...string) func(name string) bool {
	return func(name string) bool { return slices.Contains(layers, path.Dir(name)) }
}

func TestFineTuningOnOtherClasses(t *testing.T) {
	bars, old := modeltest.Bars(t, 60), newModel(t, tiny(hidden(2)))
	modeltest.Fit(t, old, bars, modeltest.Options(20, 10))
	pixels, labels := make([]uint8, 0), make([]int, bars.Len())
	for _, x := range modeltest.Inputs(bars) {
		pixels = append(pixels, uint8(255*x+0.5))
	}
	for i := range labels {
		labels[i] = i % 3 % 2
	}
	set, err := datasets.New(modeltest.Input, pixels, labels, []string{"edge", "centre"})
	require.NoError(t, err)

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
