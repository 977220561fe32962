package viz

import (
	"bytes"
	"fmt"
	"image"
	"image/draw"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/x/apcn/glimpse"
)

// oneFrame has a frame and its glimpse clear of the image's edges, and unequal in x and y.
func oneFrame() *glimpse.Tree {
	t := testTree(28, 28, 1, 1)
	t.Parts[0].Box = glimpse.Box{Left: 10, Top: 4, Width: 14, Height: 14}
	t.Parts[0].Location = [2]float32{0.5, -0.25}
	t.Parts[0].Parts[0].Box = glimpse.Box{Left: 15, Top: 7, Width: 7, Height: 7}
	return t
}

func TestStrategyPutsBoxesInPlace(t *testing.T) {
	img := drawn(t)(Strategy(oneFrame()))
	where := sized(img, imageTint, 84, 84)[0]
	assert.Contains(t, regions(img, vermilion), image.Rect(30, 12, 72, 54).Add(where.Min), "the frame")
	assert.Contains(t, regions(img, vermilion), image.Rect(45, 21, 66, 42).Add(where.Min), "the glimpse")

	soFar := sized(img, unseen, 84, 84)[0]
	assert.Contains(t, regions(img, seenTint), image.Rect(45, 21, 66, 42).Add(soFar.Min))

	inside := sized(img, vermilion, 70, 70)[0]
	assert.Contains(t, regions(img, vermilion), image.Rect(25, 15, 60, 50).Add(inside.Min), "the glimpse in its frame")
}

func TestStrategyHasAColumnForEachGlimpse(t *testing.T) {
	for _, steps := range [][]int{{12}, {3, 3}, {4, 3}, {3, 3, 3}} {
		tree := testTree(28, 28, steps...)
		img := drawn(t)(Strategy(tree))
		n := len(tree.Glimpses())
		assert.Len(t, regions(img, stepTint), n, steps)
		assert.Len(t, regions(img, finalTint), 1, steps)
		assert.LessOrEqual(t, img.Rect.Dx(), pageWidth+2*margin, steps)
		expected := regions(img, predictedTint)
		require.Len(t, expected, n, steps)
		for i, r := range expected {
			assert.Equal(t, frameColors[i/(n/steps[0])%len(frameColors)], colorAt(img, r, -1, -1), "%v, glimpse %d", steps, i)
		}
	}
}

func TestStrategyLeavesOutWhatIsMissing(t *testing.T) {
	tree := testTree(28, 28, 3)
	full := drawn(t)(Strategy(tree))
	tree.Reconstruction = tree.Parts[2].Reconstruction
	assert.Less(t, drawn(t)(Strategy(tree)).Rect.Dx(), full.Rect.Dx(), "no column repeats the last reconstruction")

	tree.Reconstruction = nil
	for _, p := range tree.Parts {
		p.Predicted, p.Reconstruction = nil, nil
	}
	bare := drawn(t)(Strategy(tree))
	assert.Equal(t, full.Rect.Dy()-(60+gap)-(84+gap), bare.Rect.Dy())
	assert.Empty(t, regions(bare, purple))

	tree.First = &glimpse.Part{Box: glimpse.Box{Left: 3, Top: 3, Width: 7, Height: 7}}
	assert.NotEmpty(t, sized(drawn(t)(Strategy(tree)), purple, 21, 21))
}

func TestBoxOutsideTheImageIsWhole(t *testing.T) {
	tree := testTree(28, 28, 1)
	tree.Parts[0].Box = glimpse.Box{Left: -4, Top: 24, Width: 7, Height: 7}
	img := drawn(t)(Strategy(tree))
	where := sized(img, imageTint, 84, 84)[0]
	assert.Contains(t, regions(img, vermilion), image.Rect(-12, 72, 9, 93).Add(where.Min))
}

func TestHierarchy(t *testing.T) {
	img := drawn(t)(Hierarchy(oneFrame()))
	plan := sized(img, rule, 140, 140)[0]
	assert.Equal(t, vermilion, colorAt(img, plan, 105+6, 52), "the location (0.5, -0.25), beside its number")
	assert.Equal(t, paper, colorAt(img, plan, 52, 105))

	img = drawn(t)(Hierarchy(testTree(28, 28, 3, 3, 3)))
	leaves := regions(img, seenTint)
	require.Len(t, leaves, 27)
	for i, r := range leaves {
		assert.Equal(t, frameColors[i/9], colorAt(img, r, -1, -1), "leaf %d", i)
	}
	assert.LessOrEqual(t, img.Rect.Dx(), pageWidth+2*margin)
}

func TestGallery(t *testing.T) {
	imagined := oneFrame()
	imagined.Glimpses()[0].Seen = nil
	img := drawn(t)(Gallery([]*glimpse.Tree{oneFrame(), imagined}, []string{"a", "b"}))
	assert.Len(t, sized(img, finalTint, 112, 112), 2)
	assert.Len(t, regions(img, predictedTint), 2)

	grounds := sized(img, unseen, 112, 112)
	require.Len(t, grounds, 4, "frame 1, all and expected, and then expected alone")
	place := image.Rect(60, 28, 88, 56)
	assert.Equal(t, []image.Rectangle{place.Add(grounds[0].Min), place.Add(grounds[1].Min)}, regions(img, seenTint))
}

func TestClassIsShown(t *testing.T) {
	for _, name := range []string{"Strategy", "Hierarchy", "Gallery", "Animate"} {
		cat, dog := oneFrame(), oneFrame()
		cat.Class, dog.Class = "cat", "dog"
		assert.False(t, slices.Equal(drawn(t)(treeFigures[name](cat)).Pix, drawn(t)(treeFigures[name](dog)).Pix), name)
	}
}

func TestMeanLocations(t *testing.T) {
	at := func(x, y float32) *glimpse.Tree {
		return &glimpse.Tree{
			Image: flat(30, 30, rgb(0xffffff)),
			Parts: []*glimpse.Part{{Box: glimpse.Box{Left: x - 2, Top: y - 2, Width: 4, Height: 4}}},
		}
	}
	trees := []*glimpse.Tree{at(5, 5), at(25, 15), at(nan, 0), at(5, 25)}
	img := drawn(t)(MeanLocations(trees, []string{"10", "10", "10", "9"}))
	panels := sized(img, rgb(0x999999), 180, 180)
	require.Len(t, panels, 2)
	assert.Equal(t, vermilion, colorAt(img, panels[0], 30+6, 150), "class 9 comes first")
	assert.Equal(t, vermilion, colorAt(img, panels[1], 90+6, 60), "the mean of the finite centres")
	assert.Equal(t, vermilion, colorAt(img, panels[1], 150, 90), "one image's centre")

	_, err := MeanLocations([]*glimpse.Tree{at(5, 5), oneFrame()}, nil)
	require.ErrorContains(t, err, "trees[1].Image has the shape (28, 28, 3), but trees[0].Image has (30, 30, 3)")
	_, err = MeanLocations(trees, []string{"a"})
	require.ErrorContains(t, err, "labels has length 1, but there are 4 trees")
	_, err = Gallery(nil, nil)
	require.ErrorContains(t, err, "trees is empty")
}

func TestAnimate(t *testing.T) {
	a, err := Animate(testTree(28, 28, 3, 2))
	require.NoError(t, err)
	require.Len(t, a.GIF.Image, 7)
	assert.Greater(t, a.GIF.Delay[6], a.GIF.Delay[5])
	assert.Equal(t, a.Bounds(), a.GIF.Image[6].Rect)
	for i, frame := range a.GIF.Image[:6] {
		require.Equal(t, a.Bounds(), frame.Rect)
		img := image.NewRGBA(frame.Rect)
		draw.Draw(img, img.Rect, frame, image.Point{}, draw.Src)
		expected := regions(img, predictedTint)
		require.Len(t, expected, 1)
		assert.Equal(t, frameColors[i/2], colorAt(img, expected[0], -1, -1), "frame %d", i)
	}
}

func TestMissingSeenIsCutFromTheImage(t *testing.T) {
	p, err := newParse("tree", &glimpse.Tree{
		Image: &glimpse.Patch{Height: 2, Width: 3, Channels: 1, Pixels: []float32{1, 2, 3, 4, 5, 6}},
		Parts: []*glimpse.Part{{Box: glimpse.Box{Left: 1, Top: 1, Width: 3, Height: 2}}},
	})
	require.NoError(t, err)
	assert.Equal(t, []float32{5, 6, 0, 0, 0, 0}, p.seen(p.glimpses[0]).Pixels)
}

func TestFaultyTrees(t *testing.T) {
	for want, spoil := range map[string]func(*glimpse.Tree){
		"Image is nil":             func(t *glimpse.Tree) { t.Image = nil },
		"Parts is empty":           func(t *glimpse.Tree) { t.Parts = nil },
		"Parts[0].Parts[0] is nil": func(t *glimpse.Tree) { t.Parts[0].Parts[0] = nil },
		"Parts[0].Box is 0 wide":   func(t *glimpse.Tree) { t.Parts[0].Box.Width = 0 },
		"First has parts":          func(t *glimpse.Tree) { t.First = t.Parts[0] },
		"more than 32 levels":      func(t *glimpse.Tree) { t.Parts[0].Parts[0] = t.Parts[0] },
		"Image has 2 channels":     func(t *glimpse.Tree) { t.Image.Channels = 2 },

		"Reconstruction has the empty shape (0, 28, 3)":            func(t *glimpse.Tree) { t.Reconstruction.Height = 0 },
		"Parts[0].Parts[0].Seen has the shape (7, 8, 3) but 147 v": func(t *glimpse.Tree) { t.Glimpses()[0].Seen.Width = 8 },
	} {
		tree := oneFrame()
		spoil(tree)
		for name, figure := range treeFigures {
			_, err := figure(tree)
			require.ErrorContains(t, err, want, name)
		}
	}
	for name, figure := range treeFigures {
		_, err := figure(nil)
		require.ErrorContains(t, err, "is nil", name)
	}
}

// A diverged model's parse must still give a picture of a sensible size.
func TestWildTrees(t *testing.T) {
	wild := []float32{nan, float32(math.Inf(1)), math.MaxFloat32, 1e9, 1e-30, 300, 0.3}
	for seed := range uint64(40) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			r := rand.New(rand.NewPCG(seed, 0))
			sides := []int{14, 28, 60, 256, 300}
			tree := testTree(sides[r.IntN(5)], sides[r.IntN(5)], []int{2, 2, 1}[:1+r.IntN(3)]...)
			for _, p := range slices.Concat(tree.Parts, tree.Glimpses()) {
				for i, field := range []*float32{&p.Box.Width, &p.Box.Height, &p.Box.Left, &p.Box.Top, &p.Location[0]} {
					if r.IntN(4) == 0 {
						*field = wild[r.IntN(len(wild))]
						if i >= 2 && r.IntN(2) == 0 {
							*field = -*field
						}
					}
				}
			}
			tree.Image.Pixels = slices.Repeat([]float32{nan}, len(tree.Image.Pixels))
			for name, figure := range treeFigures {
				img := drawn(t)(figure(tree))
				assert.Less(t, max(img.Rect.Dx(), img.Rect.Dy()), 6000, name)
				assert.True(t, bytes.Contains(img.Pix, []byte{255, 0, 255, 255, 255, 0, 255, 255}), "%s shows NaN in magenta", name)
			}
		})
	}
}

func BenchmarkTreeFigures(b *testing.B) {
	tree := testTree(28, 28, 3, 3)
	for name, figure := range treeFigures {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := figure(tree)
				require.NoError(b, err)
			}
		})
	}
}
