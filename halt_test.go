package apcn_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/x/apcn"
	build "github.com/x/apcn/apcn"
	"github.com/x/apcn/internal/graphtest"
	"github.com/x/apcn/internal/model/modeltest"
)

// masked returns the reconstructions of the graph that training uses, which takes every step for every image.
func masked(t *testing.T, m *apcn.Model, inputs []float32) []float32 {
	t.Helper()
	s, c := m.Params().Bind(nil), m.Config()
	shape := c.Input.Shape
	images := s.Constant([]int{len(inputs) / shape.Size(), shape.Height, shape.Width, shape.Channels}, inputs...)
	return graphtest.Run(t, s, c.Network.Final(s, c.Network.Unroll(s, images, build.Pass{}), build.Reconstruction{Images: images}))[0]
}

func TestHalting(t *testing.T) {
	masks := []int{1, 2, 4, 8, 3, 5, 10, 12, 7, 14, 15}
	set, test := corners(t, 352, 1, masks...), corners(t, 150, 2, masks...)
	inputs, size := modeltest.Inputs(test), test.Shape().Size()
	for _, levels := range [][]build.Level{
		{{Steps: 4, Size: 4, Units: 16}},
		{{Steps: 4, Size: 5, Units: 16}, {Steps: 1, Size: 4, Units: 8}},
	} {
		c := forCorners(4)
		c.Network.Levels, c.Network.Canvas.Halt = levels, 0.008
		m := newModel(t, c)
		modeltest.Fit(t, m, set, cornersOptions)
		want, name := masked(t, m, inputs), fmt.Sprintf("of %d levels", len(levels))

		t.Run("simple images get shorter trees "+name, func(t *testing.T) {
			trees, err := m.ParseAll(t.Context(), test)
			require.NoError(t, err)
			for i, tree := range trees {
				require.InDeltaSlice(t, want[i*size:][:size], tree.Reconstruction.Pixels, 1e-4)
				require.Equal(t, inputs[i*size:][:size], tree.Image.Pixels)
				if mask := masks[i%len(masks)]; mask&(mask-1) == 0 {
					require.Len(t, tree.Parts, 1, "one corner")
				} else if mask == 15 {
					require.Len(t, tree.Parts, 4, "four corners")
				}
			}
			require.Len(t, complete(t, m, test.Image(0), 3).Parts, 4, "an experiment takes every step")
		})
		t.Run("stages agree with the masked graph at any batch size "+name, func(t *testing.T) {
			for _, batch := range []int{1, 2, 3, 5, 13, 48, 65, 150, 13} {
				last := len(inputs) - batch*size
				require.InDeltaSlice(t, want[last:], answers(t, m, inputs[last:]), 1e-4, "%d images", batch)
			}
		})
		t.Run("many goroutines "+name, func(t *testing.T) {
			var group errgroup.Group
			for i := range 6 {
				group.Go(func() error {
					got, err := m.Answers(nil, inputs[i*size:][:20*size])
					assert.InDeltaSlice(t, want[i*size:][:20*size], got, 1e-4)
					return err
				})
				group.Go(func() error {
					_, err := m.Parse(test.Image(i))
					return err
				})
			}
			require.NoError(t, group.Wait())
		})
	}
}

func TestAHaltedClassifierAnswersFromItsCanvas(t *testing.T) {
	c, set := classifying(canvas()), modeltest.Bars(t, 7)
	c.Network.Canvas.Halt = 0.9
	m := newModel(t, c)
	c.Network.Canvas.Halt, c.Network.Levels[0].Steps = 0, 1
	want := answers(t, newModel(t, c), modeltest.Inputs(set))
	require.InDeltaSlice(t, want, answers(t, m, modeltest.Inputs(set)), 1e-6)
	tree := parse(t, m, set.Image(0))
	require.Len(t, tree.Parts, 1)
	require.InDelta(t, slices.Max(want[:3]), tree.Probability, 1e-6)
	require.Nil(t, tree.Reconstruction)
}
