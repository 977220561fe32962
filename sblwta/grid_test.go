package sblwta_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/x/apcn/internal/graphtest"
	"github.com/x/apcn/internal/kernel"
	"github.com/x/apcn/internal/model/modeltest"
	"github.com/x/apcn/internal/op"
	"github.com/x/apcn/internal/optest"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/sblwta"
	"github.com/x/apcn/sblwta/packed"
	"github.com/x/apcn/train"
)

// gridded is tiny with Gridded weights.
func gridded(layers sblwta.Stack, maxBytes int, keep ...int) sblwta.Config {
	c := tiny(layers).WithWeights(sblwta.Gridded)
	c.MaxBytes, c.Keep, c.Contrast = maxBytes, keep, 4
	return c
}

func pack(t *testing.T, m *sblwta.Model) []byte {
	t.Helper()
	file, err := m.Pack()
	require.NoError(t, err)
	return file
}

// stored returns the network in a model's file.
func stored(t *testing.T, m *sblwta.Model) *packed.Network {
	t.Helper()
	var n packed.Network
	require.NoError(t, n.UnmarshalBinary(pack(t, m)))
	return &n
}

func openBlocks(t *testing.T, m *sblwta.Model, layer int) (count int) {
	t.Helper()
	for _, open := range posterior(t, m, fmt.Sprint(layer, "/open")) {
		count += int(open)
	}
	return count
}

func TestGridFormulasAndTheirStandInGradients(t *testing.T) {
	// With a step of 2, the means lie 1, −2, 0.25, −0.5 and 0 steps from zero, and the last three are omitted.
	means, e := []float32{2, -4, 0.5, -1, 0}, math.Exp
	slope := func(k float64) float64 { return (3*e(-k) + 1/(1+k)) / 2 }
	for name, c := range map[string]struct {
		formula             kernel.Formula
		third               float32 // the noise or the cost
		value, dmean, dstep []float64
	}{
		"OnGrid": {kernel.OnGrid, 0.25, []float64{2.5, -3.5, 0, 0, 0}, []float64{5, 5, 5, 5, 5}, []float64{1.25, 1.25, 0, 0, 0}},
		"CodeLength": {
			kernel.CodeLength, 3, []float64{3*(1-e(-1)) + math.Ln2, 3*(1-e(-2)) + math.Log(3), 0, 0, 0},
			[]float64{5 * slope(1), -5 * slope(2), 5 * slope(0.25), -5 * slope(0.5), 0}, []float64{-5 * slope(1), -5 * 2 * slope(2), 0, 0, 0},
		},
	} {
		build := func() (s *nn.Scope, y, mean, step *node) {
			s = graphtest.Scope()
			mean, step = s.Param("mean", nn.Values(means...), 5), s.Param("step", nn.Values(2), 5)
			return s, s.Check(op.Map(c.formula, nodes{mean, step, s.Constant([]int{5}, c.third)})), mean, step
		}
		s, y, _, _ := build()
		optest.Close(t, c.value, graphtest.Run(t, s, y)[0], 1e-5, name)
		s, y, mean, step := build()
		grads := graphtest.Gradients(t, s, s.Scale(y, 5), mean, step)
		optest.Close(t, c.dmean, grads[0], 1e-5, name+" by the mean")
		optest.Close(t, c.dstep, grads[1], 1e-5, name+" by the step")
	}
}

var griddedKind = modeltest.Kind[*sblwta.Model]{
	New: func(seed uint64) (*sblwta.Model, error) {
		c := gridded(hidden(2), 400, 2, 3)
		c.Seed, c.Muon = seed, true
		return sblwta.New(c)
	},
	Load: kind.Load, Open: kind.Open, Use: kind.Use,
}

func TestGriddedModel(t *testing.T) { griddedKind.Run(t) }

func TestSavedGriddedModelStillOpens(t *testing.T) {
	griddedKind.Saved(t, "testdata/v1-gridded.safetensors", func(m *sblwta.Model, inputs []float32) []float32 { return logits(t, stored(t, m), inputs) })
}

// stopping is a context that ends once Fit has asked it for a number of steps.
type stopping struct {
	context.Context
	steps *int
}

func (s stopping) Err() error {
	if *s.steps--; *s.steps < 0 {
		return context.Canceled
	}
	return nil
}

func TestARunResumesFromEveryStep(t *testing.T) {
	const steps = 60
	for _, muon := range []bool{false, true} {
		c := gridded(hidden(2), 300, 2, 2)
		c.Muon, c.Cut = muon, 0.75
		// The second kernel and the weights that read it start too small to be kept, so that an early review closes it.
		fresh := func() *sblwta.Model {
			m := newModel(t, c)
			for name, run := range map[string]int{"0/mean": 1, "1/mean": 8} {
				for i := range posterior(t, m, name) {
					if i/run%3 == 1 {
						posterior(t, m, name)[i] /= 100
					}
				}
			}
			return m
		}
		set, o, want := modeltest.Bars(t, 12), modeltest.Options(steps/4, 3), fresh()
		o.Rate = train.Constant(0.003)
		modeltest.Fit(t, want, set, o)

		o.Dir = t.TempDir()
		var m *sblwta.Model
		for step := range steps {
			m = fresh()
			_, err := m.Fit(stopping{t.Context(), new(1)}, set, o)
			require.Equal(t, step+1 < steps, err != nil, "step %d: %v", step, err)
			require.LessOrEqual(t, len(pack(t, m)), c.MaxBytes, "stopped after step %d", step)
			if step == steps/2 {
				require.Equal(t, 2, openBlocks(t, m, 0), "a review has closed it, Muon: %v", muon)
			}
		}
		require.Equal(t, want.Params().Params(), m.Params().Params(), "Muon: %v", muon)
	}
}

func TestKeepLimitsTheBlocks(t *testing.T) {
	set := modeltest.Bars(t, 120)
	for _, a := range []packed.Activation{packed.LWTA, packed.Maxout} {
		m := newModel(t, gridded(hidden(2).With(a), 0, 2, 2))
		for range 2 {
			modeltest.Fit(t, m, set, modeltest.Options(60, 12))
			for layer, l := range stored(t, m).Layers[:2] {
				require.LessOrEqual(t, l.Blocks, 2, "%v, layer %d", a, layer)
				require.LessOrEqual(t, openBlocks(t, m, layer), 2, "%v, layer %d", a, layer)
			}
			require.Less(t, modeltest.Score(t, m, set), 10.0)
		}
	}
}

func TestMixedKindsOfWeights(t *testing.T) {
	set := modeltest.Bars(t, 60)
	for _, kinds := range [][3]sblwta.Weights{
		{sblwta.Gated, sblwta.Gridded, sblwta.Gridded}, {sblwta.Gridded, sblwta.Gated, sblwta.Plain},
		{sblwta.Gridded, sblwta.Gridded, sblwta.Ungated}, {sblwta.Plain, sblwta.GatedFreeBias, sblwta.Gridded},
	} {
		c := tiny(hidden(2))
		for i, kind := range kinds {
			c.Layers[i].Weights = kind
		}
		m := newModel(t, c)
		modeltest.Fit(t, m, set, modeltest.Options(30, 12))
		m, err := sblwta.Load(modeltest.Bytes(t, m))
		require.NoError(t, err)
		require.Less(t, modeltest.Score(t, m, set), 10.0, "%q", kinds)
		for i, l := range stored(t, m).Layers {
			require.Equal(t, kinds[i] == sblwta.Gridded, l.Precision.Step > 0, "%q", kinds)
		}
		require.Equal(t, 1, believe(t, newEnsemble(t, m, 16, 1), modeltest.Inputs(set.Head(2)))[1].Label, "%q", kinds)
	}
}

func TestTheDefaultRateSuitsAnyCut(t *testing.T) {
	for _, cut := range []float64{0, 1} {
		c := gridded(hidden(2), 600)
		c.Cut = cut
		m, set := newModel(t, c), modeltest.Bars(t, 60)
		modeltest.Fit(t, m, set, train.Options{Epochs: 60, BatchSize: 12})
		require.Less(t, modeltest.Score(t, m, set), 10.0, "Cut %v", cut)
	}
}

// Maxout draws no winners, so all its doubt comes from the weights.
func TestGriddedWeightsAloneGiveDoubt(t *testing.T) {
	m := newModel(t, gridded(hidden(2).With(packed.Maxout), 0))
	beliefs := believe(t, newEnsemble(t, m, 16, 1), modeltest.Inputs(modeltest.Bars(t, 3)))
	require.False(t, slices.ContainsFunc(beliefs, func(b sblwta.Belief) bool { return b.MutualInformation < 1e-5 }), beliefs)
}
