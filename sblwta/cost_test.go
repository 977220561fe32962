package sblwta

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/x/apcn/internal/model/modeltest"
	"github.com/x/apcn/internal/optest"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/sblwta/packed"
)

// onUnitGrid returns a layer of one unit in each block, whose step is 1.
func onUnitGrid(blocks int, mean ...float32) posterior {
	return posterior{
		Layer: Layer{Blocks: blocks, Units: 1, Weights: Gridded}, mean: mean, bias: make([]float32, blocks),
		logStep: []float32{0}, cost: make([]float32, len(mean)), open: slices.Repeat([]float32{1}, blocks),
	}
}

func keeping(chance float64) float64 { return math.Log(2 * (1 - chance) / chance) }

func TestCostsFollowTheDensitiesOfRowAndColumn(t *testing.T) {
	p := onUnitGrid(4,
		3, -1, 0, 0,
		1, 0, 0.4, 0,
		0, 0, 0, 0,
		-9, 0, 0, 0,
	)
	p.reprice(1, 1)
	// Every count starts at 1: the rows have 3, 2, 1 and 2, the columns 4, 2, 1 and 1, and the layer 5.
	optest.Close(t, []float64{
		keeping(0.5), keeping(0.5), keeping(0.5), keeping(0.5),
		keeping(0.5), keeping(0.5), keeping(0.4), keeping(0.4),
		keeping(0.5), keeping(0.4), keeping(0.2), keeping(0.2),
	}, p.cost[:12], 1e-5, "the costs")
}

func TestAWeightIsCheaperBesideOneThatIsKept(t *testing.T) {
	// The field is 2 × 3 with two channels. The first channel is kept at its top left, and the second column everywhere.
	p := onUnitGrid(2, slices.Repeat([]float32{0, 1}, 12)...)
	p.mean[0] = 1
	p.reprice(2, 3)
	const alone = 2.0 * 2 / 14
	at := func(y, x, channel int) float32 { return p.cost[((y*3+x)*2+channel)*2] }
	optest.Close(t,
		[]float64{keeping((4*alone + 1) / 7), keeping((4*alone + 1) / 6), keeping(4 * alone / 7), keeping(4 * alone / 6), keeping(4 * alone / 7)},
		[]float32{at(0, 1, 0), at(1, 0, 0), at(1, 1, 0), at(0, 2, 0), at(0, 1, 1)}, 1e-5,
		"beside, below, diagonal, two away, and in the other channel")
}

func TestTheLeastUsedBlocksBeyondTheLimitFadeAndClose(t *testing.T) {
	j := junction{onUnitGrid(3, 5, 5, 5), onUnitGrid(2, 3, -3, 0.6, 0, 0, 2)}
	j.from.limit = 2
	require.Equal(t, []float32{6, 1, 2}, j.uses())
	require.False(t, j.closeUnused(j.uses()))
	j.tax(j.uses(), false)
	require.InDeltaSlice(t, []float32{3, -3, 0.48, 0, 0, 2}, j.to.mean, 1e-6)
	require.Equal(t, []float32{0, 0, 60, 60, 0, 0}, j.to.cost)

	require.True(t, j.closeUnused(j.uses()))
	require.Equal(t, []float32{1, 0, 1}, j.from.open)
	require.Equal(t, []float32{5, 0, 5}, j.from.mean)
	require.Equal(t, []float32{3, -3, 0, 0, 0, 2}, j.to.mean)
	require.False(t, j.closeUnused(make([]float32, 3)), "a layer never closes altogether")
}

func TestBlocksBeyondTheLimitCloseAtOnceWhenItIsLate(t *testing.T) {
	j := junction{onUnitGrid(3, 5, 5, 5), onUnitGrid(2, 9, -9, 4, 0, 0, 7)}
	j.from.limit = 2
	uses := j.uses()
	j.tax(uses, true)
	require.True(t, j.closeUnused(uses))
	require.Equal(t, []float32{1, 0, 1}, j.from.open)
	require.Equal(t, []float32{9, -9, 0, 0, 0, 7}, j.to.mean)
}

func TestGriddedDrawsVaryAboutTheFile(t *testing.T) {
	c := Default(modeltest.Input, modeltest.Classes, nil)
	c.MaxBytes = 120
	m, err := New(c)
	require.NoError(t, err)
	nn.Values(0.1, -0.2)(m.posterior(0).bias, 0)
	file, err := m.Pack()
	require.NoError(t, err)
	var n packed.Network
	require.NoError(t, n.UnmarshalBinary(file))
	l := n.Layers[0]
	e, err := m.Ensemble(200, 1)
	require.NoError(t, err)

	// An image that is at the Centre throughout meets none of the weights' noise.
	atCentre := func(weights, bias []float32) []float32 {
		bias = slices.Clone(bias)
		addColumns(bias, weights, 0.5)
		return bias
	}
	var squares, count float64
	for _, draw := range e.draws {
		require.InDeltaSlice(t, atCentre(l.Weights, l.Bias), atCentre(draw[0].weights, draw[0].bias), 1e-4)
		for i, w := range draw[0].weights {
			if l.Weights[i] != 0 {
				squares, count = squares+math.Pow(float64((w-l.Weights[i])/l.Precision.Step), 2), count+1
			} else if w != 0 {
				t.Fatalf("weight %d is omitted from the file, and drawn as %v", i, w)
			}
		}
	}
	require.InEpsilon(t, spread, math.Sqrt(squares/count), 0.06)
}
