package datasets

import (
	"bytes"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/x/apcn/prep"
)

// shades returns 20 images of 2 × 3 pixels, of which image i has the value i+1 throughout. A quarter are of class "rare".
func shades(t *testing.T, channels int) *Set {
	spec := prep.Spec{Shape: prep.Shape{Height: 2, Width: 3, Channels: channels}}
	var pixels []uint8
	for i := range uint8(20) {
		pixels = append(pixels, bytes.Repeat([]byte{i + 1}, spec.Shape.Size())...)
	}
	return must(t)(New(spec, pixels, slices.Repeat([]int{0, 0, 0, 1}, 5), []string{"common", "rare"}))
}

// origins returns the index in [shades] of each image of a set that has no scraps.
func origins(set *Set) (indices []int) {
	for i := range set.Len() {
		indices = append(indices, int(slices.Max(set.bytes(i)))-1)
	}
	return indices
}

func TestClutterPlacesEachImageWhole(t *testing.T) {
	for _, channels := range []int{1, 3} {
		set := shades(t, channels)
		cluttered := must(t)(Clutter{Side: 4, Copies: 5}.Of(set))
		require.Equal(t, prep.Spec{Shape: prep.Shape{Height: 4, Width: 4, Channels: channels}}, cluttered.Prep())
		require.Equal(t, slices.Repeat(upTo(20), 5), origins(cluttered))
		require.Equal(t, set.Classes(), cluttered.Classes())
		places := map[int]bool{}
		for i := range cluttered.Len() {
			require.Equal(t, set.Label(i%20), cluttered.Label(i))
			want, corner := make([]uint8, 16*channels), bytes.IndexByte(cluttered.bytes(i), uint8(i%20+1))
			for y := range 2 {
				copy(want[corner+4*y*channels:], set.bytes(i % 20)[:3*channels])
			}
			require.Equal(t, want, cluttered.bytes(i))
			places[corner/channels] = true
		}
		require.Equal(t, map[int]bool{0: true, 1: true, 4: true, 5: true, 8: true, 9: true}, places)
	}
}

func TestScrapsAddInkUpToWhite(t *testing.T) {
	square := prep.Spec{Shape: prep.Shape{Height: 2, Width: 2, Channels: 1}}
	faint := must(t)(Clutter{Side: 5, Scraps: 3, Scrap: 1}.Of(must(t)(New(square, []uint8{1, 1, 1, 1}, nil, nil))))
	ink := 0
	for _, x := range faint.bytes(0) {
		ink += int(x)
	}
	assert.Equal(t, 4+3, ink)
	assert.Nil(t, faint.Classes())
	bright := must(t)(Clutter{Side: 2, Scraps: 1, Scrap: 2}.Of(must(t)(New(square, []uint8{0, 100, 128, 255}, nil, nil))))
	assert.Equal(t, []uint8{0, 200, 255, 255}, bright.bytes(0))
}

func TestClutterFollowsItsSeed(t *testing.T) {
	of := func(seed uint64) string {
		return must(t)(Clutter{Side: 9, Scraps: 2, Scrap: 2, Seed: seed}.Of(shades(t, 1))).Fingerprint()
	}
	first := of(1)
	assert.Equal(t, first, of(1))
	assert.NotEqual(t, first, of(2))
}

func TestSplitKeepsCopiesTogether(t *testing.T) {
	set, clutter := shades(t, 1), Clutter{Side: 5, Copies: 3}
	copies := must(t)(clutter.Of(set))
	for name, whole := range map[string]*Set{
		"copies":                   copies,
		"a subset of copies":       must(t)(copies.Subset(upTo(60)[7:49])),
		"balanced copies":          copies.Balanced(),
		"copies of a subset":       must(t)(clutter.Of(must(t)(set.Subset([]int{19, 3, 8, 3, 2, 11, 12, 0})))),
		"copies of a balanced set": must(t)(clutter.Of(set.Balanced())),
	} {
		for seed := range uint64(5) {
			rest, held, err := whole.Split(0.4, seed)
			require.NoError(t, err)
			require.Positive(t, held.Len(), name)
			kept := slices.DeleteFunc(origins(whole), func(i int) bool { return slices.Contains(origins(held), i) })
			require.Equal(t, kept, origins(rest), "%s: every copy of what is not held out, and none of what is", name)
			require.Len(t, slices.Compact(slices.Sorted(slices.Values(origins(held)))), held.Len(), name)
		}
	}
	assert.Equal(t, slices.Repeat(origins(set.Balanced()), 3), origins(must(t)(clutter.Of(set.Balanced()))))
}

func TestWrongClutter(t *testing.T) {
	set := shades(t, 1)
	for c, want := range map[Clutter]string{
		{Side: 2}:                      "a Side that holds images of shape (2, 3, 1)",
		{Side: 5, Scraps: 1, Scrap: 3}: "a Scrap that they hold",
		{Side: 5, Scraps: 1}:           "Scrap, their side, is 0",
		{Side: 5, Copies: -1}:          "no negative number",
		{Side: math.MaxInt}:            "height and width must be",
		{Side: 5, Copies: math.MaxInt}: "more than the limit",
	} {
		_, err := c.Of(set)
		require.ErrorContains(t, err, want)
	}
	for set, want := range map[*Set]string{
		nil: "nil or empty", set.Head(0): "nil or empty", must(t)(Clutter{Side: 5, Copies: 2}.Of(set)): "has Copies already",
	} {
		_, err := Clutter{Side: 9}.Of(set)
		require.ErrorContains(t, err, want)
	}
}
