package apcn_test

import (
	"path"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/x/apcn"
	"github.com/x/apcn/internal/model/modeltest"
)

func sparse(kl float64) apcn.Config {
	c := canvas()
	c.Sparse = &apcn.Sparse{KL: kl}
	return c
}

// The runs that resume are stopped on both sides of the cut. The model also halts, so its readers run in stages.
func TestSparse(t *testing.T) {
	long(t)
	c := halting()
	c.Sparse = &apcn.Sparse{KL: 1}
	kind(c).Run(t)
}

// The two models have the same layers, so a parameter of package sblwta that Weights did not know would show here.
func TestWeights(t *testing.T) {
	dense, all := newModel(t, canvas()), 0
	for _, p := range dense.Params().Params() {
		all += len(p.Data)
	}
	require.Equal(t, all, dense.Weights())
	m := newModel(t, sparse(1))
	require.Equal(t, all, m.Weights(), "every gate starts open")

	for layer, weights := range map[string]int{"level1/state/draw/0": 2, "level1/state/draw/picture": 1} {
		gates, ok := m.Params().Lookup(path.Join(layer, "gate"))
		require.True(t, ok, layer)
		gates.Data[0], gates.Data[1] = -0.01, 0.01
		all -= weights
		require.Equal(t, all, m.Weights(), layer)
	}
}

func TestALargerKLKeepsFewerWeights(t *testing.T) {
	set := modeltest.Bars(t, 60)
	fitted := func(kl float64) *apcn.Model {
		m := newModel(t, sparse(kl))
		modeltest.Fit(t, m, set, modeltest.Options(20, 10))
		return m
	}
	gentle, harsh := fitted(1e-3), fitted(1)
	require.Less(t, harsh.Weights(), gentle.Weights()/2)
	require.Less(t, modeltest.Score(t, gentle, set), modeltest.Score(t, newModel(t, sparse(1e-3)), set)/4)

	loaded, err := apcn.Load(modeltest.Bytes(t, harsh))
	require.NoError(t, err)
	require.Equal(t, harsh.Weights(), loaded.Weights())

	// What Weights leaves out has no effect.
	inputs := modeltest.Inputs(set.Head(3))
	for _, p := range loaded.Params().Params() {
		if path.Base(p.Name) == "mean" {
			gates, _ := loaded.Params().Lookup(path.Join(path.Dir(p.Name), "gate"))
			blocks := gates.Shape[1]
			for i := range p.Data {
				if gates.Data[i/p.Shape[1]*blocks+i%blocks] < 0 {
					p.Data[i] = 1000
				}
			}
		}
	}
	require.Equal(t, answers(t, harsh, inputs), answers(t, loaded, inputs))
}
