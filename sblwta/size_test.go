package sblwta_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/x/apcn/datasets"
	"github.com/x/apcn/internal/model/modeltest"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/sblwta"
	"github.com/x/apcn/sblwta/packed"
	"github.com/x/apcn/train"
)

func resized(t *testing.T, m *sblwta.Model, maxBytes int) *sblwta.Model {
	t.Helper()
	c := m.Config()
	c.MaxBytes = maxBytes
	m, err := m.Adapt(c)
	require.NoError(t, err)
	return m
}

func TestTrainingFindsTheFactorThatMeetsTheBudget(t *testing.T) {
	data, err := datasets.Sample()
	require.NoError(t, err)
	// Each run starts from a factor that would miss its budget by far.
	for _, run := range []struct {
		budget           int
		start, direction float64
	}{{1000, 0.03, 1}, {2000, 0.3, -1}} {
		c := gridded(sblwta.Stack{{Blocks: 8, Units: 2, Activation: packed.LWTA}}, run.budget).WithClasses(data.Train.Classes())
		c.Input, c.Prior.Weights, c.Cut = data.Train.Prep(), run.start, 0.8
		m := newModel(t, c)
		modeltest.Fit(t, m, data.Train, train.Options{Epochs: 12, BatchSize: 32})
		size, uncut, level := len(pack(t, m)), len(pack(t, resized(t, m, 0))), float64(posterior(t, m, "log_kl")[1])
		t.Logf("%d bytes, %d before any were omitted, level %v", size, uncut, level)
		assert.LessOrEqual(t, size, run.budget)
		assert.InEpsilon(t, run.budget, size, 0.05)
		assert.InEpsilon(t, run.budget, uncut, 0.05, "it is training that meets the budget")
		assert.Greater(t, run.direction*level, 0.5)
		assert.Less(t, modeltest.Score(t, m, data.Test), 20.0)
	}
}

func TestASmallBudgetEmptiesNoLayer(t *testing.T) {
	m := newModel(t, gridded(hidden(2), 0))
	step := float32(math.Exp(float64(posterior(t, m, "2/log_step")[0])))
	nn.Values(0.6*step, -0.6*step)(posterior(t, m, "2/mean"), 0) // nearer to zero than nearly all the others
	budget := len(pack(t, m)) * 2 / 3
	require.InEpsilon(t, budget, len(pack(t, resized(t, m, budget))), 0.2)
}

func TestNoFileExceedsItsBudget(t *testing.T) {
	_, err := sblwta.New(gridded(hidden(2), 1))
	require.Error(t, err)
	var least int
	_, err = fmt.Sscanf(err.Error(), "sblwta: MaxBytes is 1, but the file takes %d", &least)
	require.NoError(t, err)

	// The biases that training gives must not cost a model its file, or make it unreadable.
	trained := newModel(t, gridded(hidden(2), least))
	scatter(trained)
	trained, err = sblwta.Load(modeltest.Bytes(t, trained))
	require.NoError(t, err)

	for _, m := range []*sblwta.Model{newModel(t, gridded(hidden(2), 0)), trained} {
		whole, before := pack(t, resized(t, m, 0)), 0
		for budget := least; budget < len(whole); budget += 40 {
			size := len(pack(t, resized(t, m, budget)))
			require.LessOrEqual(t, size, budget)
			require.GreaterOrEqual(t, size, before, "a larger budget gives no smaller file")
			before = size
		}
		require.Greater(t, before, len(whole)-60)
		require.Equal(t, whole, pack(t, resized(t, m, len(whole))), "a file that fits loses nothing")
	}
}
