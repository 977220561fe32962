package apcn_test

import (
	"encoding/json"
	"image"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/x/apcn"
	"github.com/x/apcn/glimpse"
	"github.com/x/apcn/internal/model/modeltest"
)

func parse(t *testing.T, m *apcn.Model, img image.Image) *glimpse.Tree {
	t.Helper()
	tree, err := m.Parse(img)
	require.NoError(t, err)
	return tree
}

func complete(t *testing.T, m *apcn.Model, img image.Image, seen int) *glimpse.Tree {
	t.Helper()
	tree, err := m.Complete(img, seen)
	require.NoError(t, err)
	return tree
}

// requireInside requires the parts' boxes to lie where their locations say, within a parent's box.
func requireInside(t *testing.T, parent glimpse.Box, parts []*glimpse.Part) {
	t.Helper()
	for _, p := range parts {
		require.InDelta(t, parent.Left+parent.Width*(p.Location[0]+1)/2, p.Box.Left+p.Box.Width/2, 1e-4)
		require.InDelta(t, parent.Top+parent.Height*(p.Location[1]+1)/2, p.Box.Top+p.Box.Height/2, 1e-4)
		require.InDeltaSlice(t, []int{p.Seen.Width, p.Seen.Height}, []float32{p.Box.Width, p.Box.Height}, 1e-4)
		require.Len(t, p.Seen.Pixels, p.Seen.Width*p.Seen.Height*p.Seen.Channels)
		requireInside(t, p.Box, p.Parts)
	}
}

func TestParse(t *testing.T) {
	set, m := modeltest.Bars(t, 2), newModel(t, tiny())
	tree := parse(t, m, set.Image(0))
	parse(t, m, set.Image(1)) // must leave the first tree alone

	input := modeltest.Inputs(set.Head(1))
	require.Equal(t, &glimpse.Patch{Height: 8, Width: 10, Channels: 1, Pixels: input}, tree.Image)
	require.InDeltaSlice(t, answers(t, m, input), tree.Reconstruction.Pixels, 1e-5)
	require.Len(t, tree.Parts, 2)
	require.Zero(t, tree.First.Location)
	requireInside(t, glimpse.Box{Width: 10, Height: 8}, append(tree.Parts, tree.First))
	glimpses := tree.Glimpses()
	require.Len(t, glimpses, 4)
	for i, g := range glimpses {
		require.Len(t, g.Predicted.Pixels, 9)
		require.Equal(t, i == 3, slices.Equal(tree.Reconstruction.Pixels, g.Reconstruction.Pixels))
	}

	text, err := json.Marshal(tree)
	require.NoError(t, err)
	var decoded glimpse.Tree
	require.NoError(t, json.Unmarshal(text, &decoded))
	require.Equal(t, tree, &decoded)

	require.Len(t, parse(t, m, image.NewRGBA(image.Rect(-5, 3, 40, 99))).Image.Pixels, 80, "an image of any size")
}

func TestParseOfOtherModels(t *testing.T) {
	set := modeltest.Bars(t, 1)
	for glimpses, c := range map[int]apcn.Config{4: classifier().OneLevel(), 5: classifier().RandomBaseline()} {
		m := newModel(t, c)
		tree, p := parse(t, m, set.Image(0)), answers(t, m, modeltest.Inputs(set))
		require.Len(t, tree.Parts, glimpses)
		require.Equal(t, c.Baseline != nil, tree.First == nil)
		requireInside(t, glimpse.Box{Width: 10, Height: 8}, tree.Parts)
		require.Equal(t, modeltest.Classes[slices.Index(p, slices.Max(p))], tree.Class)
		require.InDelta(t, slices.Max(p), tree.Probability, 1e-6)
		require.Nil(t, tree.Reconstruction)
	}
}

func TestAFoveatedGlimpseShowsItsFirstScale(t *testing.T) {
	tree := parse(t, newModel(t, foveated()), modeltest.Bars(t, 1).Image(0))
	requireInside(t, glimpse.Box{Width: 10, Height: 8}, append(tree.Parts, tree.First))
	require.Equal(t, cut(tree.Image, tree.First.Box), tree.First.Seen.Pixels)
	require.Len(t, tree.Parts[0].Predicted.Pixels, 4*4)
}

func TestParseAll(t *testing.T) {
	set, m := modeltest.Bars(t, 130), newModel(t, tiny())
	trees, err := m.ParseAll(t.Context(), set)
	require.NoError(t, err)
	require.Len(t, trees, 130)
	for _, i := range []int{0, 77, 129} {
		alone := parse(t, m, set.Image(i))
		require.Equal(t, alone.Image, trees[i].Image)
		require.InDeltaSlice(t, alone.Reconstruction.Pixels, trees[i].Reconstruction.Pixels, 1e-5)
		require.InDeltaSlice(t, alone.Glimpses()[3].Seen.Pixels, trees[i].Glimpses()[3].Seen.Pixels, 1e-5)
	}
}

// withAndWithoutCanvas runs a test on a model of each kind.
func withAndWithoutCanvas(t *testing.T, test func(*testing.T, *apcn.Model)) {
	t.Run("paper", func(t *testing.T) { test(t, newModel(t, tiny())) })
	t.Run("canvas", func(t *testing.T) { test(t, newModel(t, canvas())) })
}

func TestComplete(t *testing.T) { withAndWithoutCanvas(t, testComplete) }

func testComplete(t *testing.T, m *apcn.Model) {
	img := modeltest.Bars(t, 1).Image(0)
	whole, half := parse(t, m, img), complete(t, m, img, 1)
	require.Equal(t, whole.Parts[0], half.Parts[0])
	require.NotEqual(t, whole.Reconstruction, half.Reconstruction)
	for seen, tree := range []*glimpse.Tree{complete(t, m, img, 0), half} {
		require.NotNil(t, tree.First.Seen)
		for i, g := range tree.Glimpses() {
			require.Equal(t, i/2 < seen, g.Seen != nil)
			require.NotNil(t, g.Predicted)
		}
	}
}

func TestSwap(t *testing.T) { withAndWithoutCanvas(t, testSwap) }

func testSwap(t *testing.T, m *apcn.Model) {
	set := modeltest.Bars(t, 2)
	fromA, fromB, err := m.Swap(set.Image(0), set.Image(1), 1)
	require.NoError(t, err)
	a, b := complete(t, m, set.Image(0), 1), complete(t, m, set.Image(1), 1)
	require.NotEqual(t, a.Reconstruction, b.Reconstruction)
	for swapped, sources := range map[*glimpse.Tree][2]*glimpse.Tree{fromA: {a, b}, fromB: {b, a}} {
		for i, g := range swapped.Glimpses() { // its own first frame, and then the other's
			require.InDeltaSlice(t, sources[i/2].Glimpses()[i].Reconstruction.Pixels, g.Reconstruction.Pixels, 1e-6)
		}
	}
}

func TestParseMistakes(t *testing.T) {
	img, m := modeltest.Bars(t, 1).Image(0), newModel(t, tiny())
	failure := func(tree *glimpse.Tree, err error) error {
		require.Nil(t, tree)
		return err
	}
	require.ErrorContains(t, failure(m.Parse(nil)), "nil")
	require.ErrorContains(t, failure(m.Parse(new(image.Gray))), "image")
	require.ErrorContains(t, failure(m.Complete(img, -1)), "seen is -1, want 0 to 1")
	require.ErrorContains(t, failure(m.Complete(img, 2)), "seen is 2, want 0 to 1")
	require.ErrorContains(t, failure(newModel(t, tiny().RandomBaseline()).Complete(img, 0)), "random baseline")
	_, _, err := m.Swap(img, nil, 0)
	require.ErrorContains(t, err, "nil")
	_, err = m.ParseAll(t.Context(), nil)
	require.ErrorContains(t, err, "nil")
}
