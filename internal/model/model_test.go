package model_test

import (
	"errors"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"

	"github.com/x/apcn/datasets"
	"github.com/x/apcn/internal/model"
	"github.com/x/apcn/internal/model/modeltest"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/prep"
	"github.com/x/apcn/train"
)

// The tests of the two models cover files and whole runs, through package modeltest.

func TestCache(t *testing.T) {
	var cache model.Cache[int, int]
	built, broken := 0, errors.New("broken")
	build := func(int) (int, error) {
		built++
		return built, nil
	}
	take := func(key int) (graph int) {
		require.ErrorIs(t, cache.With(key, build, func(g int) error {
			graph = g
			return broken
		}), broken)
		return graph
	}
	require.Equal(t, []int{1, 2, 1}, []int{take(10), take(20), take(10)})
	require.NoError(t, cache.With(20, build, func(g int) error {
		require.NotEqual(t, g, take(20), "a graph in use is not handed out")
		return nil
	}))
	for key := 100; key < 200; key++ {
		take(key)
		require.Equal(t, 1, take(10), "a graph in steady use stays")
	}
	require.Greater(t, take(20), 100, "an idle one goes")

	require.ErrorIs(t, cache.With(30, func(int) (int, error) { return -1, broken }, nil), broken)
	require.Positive(t, take(30), "a failure is not kept")
}

func TestTrainingStep(t *testing.T) {
	store, pixel := nn.NewStore(1), prep.Shape{Height: 1, Width: 1, Channels: 1}
	g, err := model.NewTraining(store, 1, pixel, func(g *model.Training) *gorgonia.Node {
		s := g.Scope
		return s.Mul(s.Param("w", nn.Values(2)), s.Add(s.Sum(s.Log(g.Images.Node)), g.Scheduled("shift", train.Linear(1, 5))))
	})
	require.NoError(t, err)
	adam, at := &nn.Adam{Rate: 0.5}, train.Clock{Step: 5, Steps: 10}
	_, err = g.Step(&datasets.Batch{Images: []float32{-1}}, at, adam)
	require.ErrorContains(t, err, "the loss is NaN; the first node that is not finite is Log")

	loss, err := g.Step(&datasets.Batch{Images: []float32{1}}, at, adam)
	require.NoError(t, err)
	require.InDelta(t, 2*3, loss, 1e-6, "the failed step changed nothing, and the schedule is halfway")
	require.InDelta(t, 1.5, store.Params()[0].Data[0], 1e-5)
}

func TestAFrozenParameterCostsNoGradient(t *testing.T) {
	g, err := model.NewTraining(nn.NewStore(1), 1, prep.Shape{Height: 1, Width: 1, Channels: 1}, func(g *model.Training) *gorgonia.Node {
		return g.Scope.Sum(nn.MLP{Units: []int{2, 1}}.Apply(g.Scope, g.Scope.Flatten(g.Images.Node)))
	}, "0/w", "0/b")
	require.NoError(t, err)
	for _, n := range g.Scope.Nodes() {
		require.Equal(t, n.Name()[0] == '0', n.Deriv() == nil, n.Name())
	}
}

func TestEachBatch(t *testing.T) {
	set := modeltest.Bars(t, 2*model.BatchSize+1)
	var images []float32
	require.NoError(t, model.EachBatch(t.Context(), set, func(b *datasets.Batch, first int) error {
		require.Len(t, images, first*set.Shape().Size())
		images = append(images, b.Images...)
		return nil
	}))
	require.Equal(t, modeltest.Inputs(set), images)
}

func TestCheckData(t *testing.T) {
	set := modeltest.Bars(t, 3)
	require.NoError(t, model.CheckData(set, set.Shape(), nil))
	require.EqualError(t, model.CheckData(set, set.Shape(), []string{"bottom", "middle", "top"}),
		`the data set has the classes ["top" "middle" "bottom"], but the model has ["bottom" "middle" "top"]`)
}

func TestCheckInputs(t *testing.T) {
	shape := prep.Shape{Height: 1, Width: 2, Channels: 1}
	require.NoError(t, model.CheckInputs(nil, shape))
	require.NoError(t, model.CheckInputs([]float32{math.MaxFloat32, 0}, shape))
	require.ErrorContains(t, model.CheckInputs(make([]float32, 3), shape), "3 values, want a multiple of 2")
	require.ErrorContains(t, model.CheckInputs([]float32{0, 0, 0, float32(math.Inf(-1))}, shape), "-Inf at index 3, in image 1")
}

func TestMistakes(t *testing.T) {
	require.Equal(t, 1, model.Mistakes([]float32{0, 1, 5, 4, 2, 2}, []float32{1, 1, 0}), "the first of equal scores wins")
}
