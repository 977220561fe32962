package sblwta_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/stat"

	"github.com/x/apcn/internal/model/modeltest"
	"github.com/x/apcn/prep"
	"github.com/x/apcn/sblwta"
	"github.com/x/apcn/sblwta/packed"
)

func newEnsemble(t *testing.T, m *sblwta.Model, draws int, seed uint64) *sblwta.Ensemble {
	t.Helper()
	e, err := m.Ensemble(draws, seed)
	require.NoError(t, err)
	return e
}

func believe(t *testing.T, e *sblwta.Ensemble, inputs []float32) []sblwta.Belief {
	t.Helper()
	beliefs, err := e.PredictInputs(inputs)
	require.NoError(t, err)
	return beliefs
}

func TestACertainPosteriorPredictsAsItsNetwork(t *testing.T) {
	inputs := modeltest.Inputs(modeltest.Bars(t, 6))
	for _, a := range []packed.Activation{packed.LWTA, packed.LWTAMaps, packed.Maxout, packed.ReLU} {
		for _, kind := range []sblwta.Weights{sblwta.Gated, sblwta.GatedFreeBias, sblwta.Ungated, sblwta.Plain} {
			c := tiny(hidden(3).With(a)).WithWeights(kind)
			c.Contrast, c.Layers[0].Centre, c.Layers[1].Centre = 1e9, 0.5, 0.25
			m := newModel(t, c)
			scatter(m)
			for _, p := range m.Params().Params() {
				for i, v := range p.Data {
					switch {
					case strings.HasSuffix(p.Name, "log_sigma"):
						p.Data[i] = -40
					case p.Name == "0/gate" && i == 1, p.Name == "2/gate" && i/3%c.Layers[1].Blocks == 2: // a silent block, and an unread one
						p.Data[i] = -100
					case strings.HasSuffix(p.Name, "gate"):
						p.Data[i] = float32(math.Copysign(100, float64(v)+1))
					default:
						p.Data[i] /= 4
					}
				}
			}
			p, err := m.Network().Predictor()
			require.NoError(t, err)
			want := make([]float32, 6*3)
			require.NoError(t, p.Probabilities(want, inputs))
			for i, b := range believe(t, newEnsemble(t, m, 3, 1), inputs) {
				assert.InDeltaSlice(t, want[3*i:][:3], b.Probabilities, 1e-4, "%v, %q", a, kind)
				assert.InDelta(t, 0, b.MutualInformation, 1e-9)
				label := slices.Index(b.Probabilities, slices.Max(b.Probabilities))
				assert.Equal(t, packed.Prediction{Label: label, Class: modeltest.Classes[label], Probability: b.Probabilities[label]}, b.Prediction)
			}
		}
	}
}

// Each model has one source of doubt, which gives the first class a known chance of winning by far.
func TestWeightsGatesAndWinnersAreDrawnWithTheirChances(t *testing.T) {
	sigmoid := func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
	output := func(kind sblwta.Weights) sblwta.Layer { return sblwta.Layer{Blocks: 2, Units: 1, Weights: kind} }
	block := func(a packed.Activation, kernel int) sblwta.Stack {
		return sblwta.Stack{{Blocks: 1, Units: 2, Activation: a, Kernel: kernel, Weights: sblwta.Plain}, output(sblwta.Plain)}
	}
	for name, c := range map[string]struct {
		layers sblwta.Stack
		params map[string][]float32
		chance float64
	}{
		"weights": {sblwta.Stack{output(sblwta.Ungated)}, map[string][]float32{
			"0/mean": {float32(math.Exp(9)), 0, 0, 0}, "0/log_sigma": {9, -40, -40, -40},
		}, 0.8413},
		"gates": {sblwta.Stack{output(sblwta.Gated)}, map[string][]float32{
			"0/mean": {100, 0, 0, 0}, "0/bias": {0, 50}, "0/gate": {-1, 0, 0, 0},
		}, sigmoid(-1)},
		"winners": {block(packed.LWTA, 0), map[string][]float32{
			"0/mean": {0, 0, 0, 0}, "0/bias": {1.5, 1}, "1/mean": {50, 0, 0, 50},
		}, sigmoid(2 * 0.5)},
		"winners at two places": {block(packed.LWTA, 1), map[string][]float32{
			"0/mean": {0, 0}, "0/bias": {1.5, 1}, "1/mean": {50, 0, 0, 500, 50, 0, 0, 500},
		}, sigmoid(1) * sigmoid(1)},
		"winning maps": {block(packed.LWTAMaps, 1), map[string][]float32{
			"0/mean": {0, 0}, "0/bias": {1.5, 1}, "1/mean": {50, 0, 0, 500, 50, 0, 0, 500},
		}, sigmoid(2 * 2 * 0.5)},
	} {
		config := tiny(nil)
		config.Input = prep.Spec{Shape: prep.Shape{Height: 1, Width: 2, Channels: 1}}
		config.Classes, config.Layers, config.Contrast = []string{"a", "b"}, c.layers, 2
		m := newModel(t, config)
		for param, values := range c.params {
			require.Equal(t, len(values), copy(posterior(t, m, param), values))
		}
		b := believe(t, newEnsemble(t, m, 4000, 1), []float32{1, 0})[0]
		assert.InDelta(t, c.chance, b.Probabilities[0], 0.025, name)
		assert.InDelta(t, stat.Entropy([]float64{float64(b.Probabilities[0]), float64(b.Probabilities[1])}), b.Entropy, 1e-6, name)
		assert.InDelta(t, b.Entropy, b.MutualInformation, 1e-3, "%s: each draw is sure", name)
	}
}

func TestABeliefDependsOnlyOnTheImageAndTheSeed(t *testing.T) {
	m, set := newModel(t, tiny(hidden(2))), modeltest.Bars(t, 140)
	scatter(m)
	e, inputs, size := newEnsemble(t, m, 4, 1), modeltest.Inputs(set), set.Shape().Size()
	want, err := e.PredictSet(t.Context(), set)
	require.NoError(t, err)
	require.Len(t, want, set.Len())
	assert.Equal(t, want, believe(t, newEnsemble(t, m, 4, 1), inputs))
	assert.NotEqual(t, want, believe(t, newEnsemble(t, m, 4, 2), inputs))

	clear(posterior(t, m, "0/mean")) // the draws are the ensemble's own
	var group errgroup.Group
	for first := range 6 {
		group.Go(func() error {
			rest, errRest := e.PredictInputs(inputs[first*size:])
			alone, errAlone := e.Predict(set.Image(first))
			assert.Equal(t, want[first:], rest)
			assert.Equal(t, want[first], alone)
			return errors.Join(errRest, errAlone)
		})
	}
	require.NoError(t, group.Wait())
}

func TestAnEnsembleRefusesBadInput(t *testing.T) {
	m := newModel(t, tiny(hidden(2)))
	scatter(m)
	for _, draws := range []int{0, math.MaxInt} {
		_, err := m.Ensemble(draws, 1)
		require.ErrorContains(t, err, fmt.Sprint("draws is ", draws))
	}
	e, size := newEnsemble(t, m, 2, 1), modeltest.Input.Shape.Size()
	assert.Empty(t, believe(t, e, nil))
	for want, inputs := range map[string][]float32{
		"inputs has 3 values": {1, 2, 3},
		"NaN at index 80":     append(make([]float32, size), slices.Repeat([]float32{float32(math.NaN())}, size)...),
		"input 1 overflow":    append(make([]float32, size), slices.Repeat([]float32{math.MaxFloat32}, size)...),
	} {
		_, err := e.PredictInputs(inputs)
		require.ErrorContains(t, err, want)
	}
	_, err := e.Predict(nil)
	require.Error(t, err)
	_, err = e.PredictSet(t.Context(), nil)
	require.ErrorContains(t, err, "nil or empty")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = e.PredictSet(ctx, modeltest.Bars(t, 3))
	require.ErrorIs(t, err, context.Canceled)
}

func TestCalibrationError(t *testing.T) {
	confidence, correct := []float64{0, 0.5, 0.6, 0.9, 1}, []bool{false, true, false, true, true}
	for bins, want := range map[int]float64{
		1: 0,                             // a mean confidence of 0.6, and 3 of 5 correct
		2: (0.5 + 0.5) / 5,               // {0, 0.5} and {0.6, 0.9, 1}
		4: (0 + 0.5 + 0.6 + 0.1 + 0) / 5, // {0}, {0.5}, {0.6} and {0.9, 1}
	} {
		got, err := sblwta.CalibrationError(confidence, correct, bins)
		require.NoError(t, err)
		assert.InDelta(t, want, got, 1e-12, "%d bins", bins)
	}
	_, err := sblwta.CalibrationError(confidence, correct, 0)
	require.ErrorContains(t, err, "bins is 0")
	for want, confidence := range map[string][]float64{"has 0 values": nil, "has 2 values and correct 1": {1, 1}, "[0] is 97": {97}, "[0] is NaN": {math.NaN()}} {
		_, err := sblwta.CalibrationError(confidence, []bool{true}, 15)
		require.ErrorContains(t, err, want)
	}
}

func TestAUROC(t *testing.T) {
	for want, scores := range map[float64][2][]float64{
		1:                    {{2, 1}, {3, math.Inf(1)}},
		0:                    {{3}, {1, 2}},
		0.5:                  {{7, 7}, {7, 7, 7}},
		(2.0 + 1 + 3.5) / 12: {{4, 2, 1, 2}, {2, 1.5, 4}},
	} {
		before := slices.Clone(scores[0])
		got, err := sblwta.AUROC(scores[0], scores[1])
		require.NoError(t, err)
		assert.InDelta(t, want, got, 1e-12)
		assert.Equal(t, before, scores[0])
	}
	_, err := sblwta.AUROC(nil, []float64{1})
	require.ErrorContains(t, err, "0 negative and 1 positive")
	_, err = sblwta.AUROC([]float64{1}, []float64{math.NaN()})
	require.ErrorContains(t, err, "NaN")
}
