package main

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/x/apcn/datasets"
	"github.com/x/apcn/prep"
	"github.com/x/apcn/sblwta"
	"github.com/x/apcn/sblwta/packed"
)

// save packs an untrained network that has a few blocks of each hidden layer.
func save(t *testing.T, input prep.Shape, hidden sblwta.Stack) string {
	t.Helper()
	hidden = slices.Clone(hidden)
	for i := range hidden {
		hidden[i].Blocks = 3
	}
	m, err := sblwta.New(sblwta.Paper(prep.Spec{Shape: input}, []string{"0", "1", "2", "3", "4", "5", "6", "7", "8", "9"}, hidden))
	require.NoError(t, err)
	file, err := m.Pack()
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "model.sbl")
	require.NoError(t, os.WriteFile(path, file, 0o600))
	return path
}

func TestTheUnprunedNetworkIsTheNamedOneAtFullSize(t *testing.T) {
	for i, want := range []int{266200, 430500, 1755712} {
		a := architectures[i]
		s, err := open(save(t, a.input, a.hidden))
		require.NoError(t, err)
		assert.Equal(t, a.name, s.name)
		full, err := s.unpruned()
		require.NoError(t, err)
		weights := 0
		for _, l := range full.Shrink().Layers {
			assert.LessOrEqual(t, l.Activation, packed.ReLU)
			weights += len(l.Weights)
		}
		assert.Equal(t, want, weights, a.name)
	}
	_, err := open(save(t, architectures[0].input, nil))
	require.ErrorContains(t, err, "no unpruned network")
}

func TestThePeerCountsAtItsFastestMedian(t *testing.T) {
	turns := func(microseconds ...float64) *contender {
		c := &contender{}
		for _, x := range microseconds {
			c.turns = append(c.turns, x/1e6)
		}
		return c
	}
	r := race{tasks[0], [3][]*contender{{turns(9, 2, 1)}, {turns(1, 300, 400), turns(250, 240, 260)}, {turns(5), turns(7)}}}
	assert.Equal(t, []string{"Batch 1", "2.00", "250", "5.00", "**125.00**", "**2.50**"}, r.cells())
}

func TestADifferentLabelIsCounted(t *testing.T) {
	assert.Equal(t, agreement{images: 3, sameLabel: 2, medianGap: 0.5, maxGap: 3}, compare([]float32{1, 0, 1, 0, 0, 1}, []float32{1, 0, 1, 3, 0.5, 1}, 2))
}

func TestBadOptionsNameTheCause(t *testing.T) {
	for want, o := range map[string]options{
		"-python or APCN_JAX":       {seconds: 1, rounds: 1},
		"absent cannot import onnx": {seconds: 1, rounds: 1, python: filepath.Join(t.TempDir(), "absent")},
		"-seconds is 0":             {rounds: 1},
		"-rounds is 0":              {seconds: 1},
	} {
		require.ErrorContains(t, deploy(t.Context(), io.Discard, o, []string{"model.sbl"}), want)
	}
	require.ErrorContains(t, deploy(t.Context(), io.Discard, options{}, nil), "no models/*.sbl")
}

func TestBothSidesRun(t *testing.T) {
	python := os.Getenv("APCN_JAX")
	if python == "" {
		t.Skip("APCN_JAX does not name a Python that has onnx and onnxruntime")
	}
	s, err := open(save(t, architectures[0].input, architectures[0].hidden))
	require.NoError(t, err)
	s.data = func(context.Context, ...datasets.Option) (*datasets.Data, error) { return datasets.Sample() }
	r, err := s.measure(t.Context(), options{python: python, rounds: 1, seconds: 1e-3})
	require.NoError(t, err)
	assert.Contains(t, r.markdown(), "our label on 1000 of 1000")
	assert.Less(t, r.medianGap, 1e-5)
	assert.Regexp(t, `\| Batch 1,000( \| [\d.]+){3}( \| \*\*[\d.]+\*\*){2} \|\n`, r.markdown())
}
