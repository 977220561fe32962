package apcn_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/x/apcn"
	build "github.com/x/apcn/apcn"
	"github.com/x/apcn/datasets"
	"github.com/x/apcn/glimpse"
	"github.com/x/apcn/internal/model/modeltest"
	"github.com/x/apcn/prep"
	"github.com/x/apcn/train"
)

// canvas is [tiny] with a canvas and the curious policy. Some of its matrices are large enough for Muon.
func canvas() apcn.Config {
	c := tiny()
	c.Network.Policy, c.Network.Canvas = build.Curious, &build.Canvas{Margin: 1, Part: []int{16}, Whole: []int{4}}
	c.Loss, c.Muon = build.Weights{Reference: 1, Policy: 1, Final: 3}, true
	return c
}

// halting is [canvas] with halting, so that it reads in stages.
func halting() apcn.Config {
	c := canvas()
	c.Network.Canvas.Halt = 0.03
	return c
}

func TestCanvas(t *testing.T) { kind(canvas()).Run(t) }

func TestSavedCanvasStillOpens(t *testing.T) {
	kind(canvas()).Saved(t, "testdata/v1-canvas.safetensors", func(m *apcn.Model, inputs []float32) []float32 { return answers(t, m, inputs) })
}

// within returns the indices of a picture's values that lie in a box on whole pixels.
func within(picture *glimpse.Patch, box glimpse.Box) (indices []int) {
	round := func(x float32) int { return int(math.Round(float64(x))) }
	for y := range round(box.Height) {
		for i := range round(box.Width) * picture.Channels {
			indices = append(indices, ((round(box.Top)+y)*picture.Width+round(box.Left))*picture.Channels+i)
		}
	}
	return indices
}

func cut(picture *glimpse.Patch, box glimpse.Box) (pixels []float32) {
	for _, i := range within(picture, box) {
		pixels = append(pixels, picture.Pixels[i])
	}
	return pixels
}

// outputs drops from a tree the pictures that only show the input: the image, and what its frames hold.
func outputs(tree *glimpse.Tree) *glimpse.Tree {
	var walk func(parts []*glimpse.Part)
	walk = func(parts []*glimpse.Part) {
		for _, p := range parts {
			if walk(p.Parts); len(p.Parts) > 0 {
				p.Seen = nil
			}
		}
	}
	walk(tree.Parts)
	tree.Image = nil
	return tree
}

func randomPixels(random *rand.Rand, n int) []float32 {
	pixels := make([]float32, n)
	for i := range pixels {
		pixels[i] = float32(random.IntN(256)) / 255
	}
	return pixels
}

func TestPixelsOutsideTheGlimpsesChangeNoOutput(t *testing.T) {
	for name, change := range map[string]func(c *apcn.Config){
		"curious":                 func(*apcn.Config) {},
		"classifier":              func(c *apcn.Config) { *c = classifying(*c) },
		"halting at once":         func(c *apcn.Config) { c.Network.Canvas.Halt = 0.9 },
		"halting never":           func(c *apcn.Config) { c.Network.Canvas.Halt = 1e-9 },
		"a classifier that halts": func(c *apcn.Config) { c.Classes, c.Network.Canvas.Halt = modeltest.Classes, 0.9 },
		"sparse":                  func(c *apcn.Config) { c.Sparse = &apcn.Sparse{KL: 1} },
		"learned":                 func(c *apcn.Config) { c.Network.Policy = build.Learned },
		"one level":               func(c *apcn.Config) { *c = c.OneLevel() },
		"the default, on 28 × 28": func(c *apcn.Config) {
			*c = apcn.Default(prep.Spec{Shape: prep.Shape{Height: 28, Width: 28, Channels: 1}})
		},
		"three levels, on 61 × 107": func(c *apcn.Config) {
			c.Input.Shape = prep.Shape{Height: 61, Width: 107, Channels: 3}
			c.Network.Levels = []build.Level{{Steps: 2, Size: 37, Units: 8}, {Steps: 1, Size: 14, Units: 4}, {Steps: 2, Size: 5, Units: 4}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := canvas()
			change(&c)
			m, random, size := newModel(t, c), rand.New(rand.NewPCG(1, 1)), c.Input.Shape.Size()
			run := func(pixels []float32) (*glimpse.Tree, []float32) {
				set, err := datasets.FromFloats(c.Input, pixels, nil, nil)
				require.NoError(t, err)
				return parse(t, m, set.Image(0)), answers(t, m, pixels)
			}
			for range 3 {
				pixels := randomPixels(random, size)
				tree, answer := run(pixels)
				other := slices.Clone(pixels)
				for i, x := range other {
					other[i] = float32((int(255*x+0.5)+128)%256) / 255
				}
				inside := slices.Clone(pixels)
				first := within(tree.Image, tree.First.Box)[0]
				inside[first] = other[first]
				for _, g := range append(tree.Glimpses(), tree.First) {
					require.Equal(t, cut(tree.Image, g.Box), g.Seen.Pixels, "a glimpse is its box, and no more")
					for _, i := range within(tree.Image, g.Box) {
						other[i] = pixels[i]
					}
				}
				require.NotEqual(t, pixels, other)
				otherTree, otherAnswer := run(other)
				require.Equal(t, answer, otherAnswer)
				require.Equal(t, outputs(tree), outputs(otherTree))
				_, otherAnswer = run(inside)
				require.NotEqual(t, answer, otherAnswer, "one pixel inside a glimpse matters")
			}
		})
	}
}

// With the two layers that write glimpses into state vectors silenced, the model still draws, but the same for every image.
func TestNoPixelIsCopied(t *testing.T) {
	set, m := modeltest.Bars(t, 30), newModel(t, canvas())
	modeltest.Fit(t, m, set, modeltest.Options(5, 10))
	for _, layer := range []string{"level0/state/init/", "level0/state/hyper/update/"} {
		require.NotEqual(t, parse(t, m, set.Image(0)).Reconstruction, parse(t, m, set.Image(1)).Reconstruction, "with %s", layer)
		for _, p := range m.Params().Params() {
			if strings.HasPrefix(p.Name, layer) {
				clear(p.Data)
			}
		}
	}
	drawn := parse(t, m, set.Image(0)).Reconstruction
	require.Equal(t, drawn, parse(t, m, set.Image(1)).Reconstruction)
	require.Greater(t, slices.Max(drawn.Pixels), slices.Min(drawn.Pixels))
}

var cornersInput = prep.Spec{Shape: prep.Shape{Height: 12, Width: 12, Channels: 1}}

// corners returns n images that take the masks in turn. Each bit of a mask fills one 4 × 4 corner with a shade that
// only a look can tell, and lights the quarter of the central 4 × 4 pixels that points to it.
func corners(t *testing.T, n int, seed uint64, masks ...int) *datasets.Set {
	t.Helper()
	random, pixels := rand.New(rand.NewPCG(seed, 0)), make([]uint8, n*144)
	for i := range n {
		square := func(left, top, side int, shade uint8) {
			for p := range side * side {
				pixels[i*144+(top+p/side)*12+left+p%side] = shade
			}
		}
		for bit := range 4 {
			if x, y := bit%2, bit/2; masks[i%len(masks)]>>bit&1 == 1 {
				square(4+2*x, 4+2*y, 2, 255)
				square(8*x, 8*y, 4, []uint8{25, 230}[random.IntN(2)])
			}
		}
	}
	set, err := datasets.New(cornersInput, pixels, nil, nil)
	require.NoError(t, err)
	return set
}

// forCorners is a model for [corners] whose initial glimpse is always the central square.
func forCorners(steps int) apcn.Config {
	c := canvas()
	c.Input, c.Network.Levels = cornersInput, []build.Level{{Steps: steps, Size: 4, Units: 16}}
	c.Network.Canvas = &build.Canvas{Margin: 4, Part: []int{24}}
	return c
}

var cornersOptions = train.Options{Epochs: 20, BatchSize: 16, Rate: train.WarmupDecay(0.02, 0.05)}

func TestCuriosityBeatsRandomAndFixedLocations(t *testing.T) {
	set, test := corners(t, 256, 1, 1, 2, 4, 8), corners(t, 64, 2, 1, 2, 4, 8)
	fitted := func(policy build.Policy) *apcn.Model {
		c := forCorners(1)
		c.Network.Policy, c.Network.Estimator = policy, build.Pathwise
		m := newModel(t, c)
		modeltest.Fit(t, m, set, cornersOptions)
		return m
	}
	curious := fitted(build.Curious)
	for i := range 8 {
		tree := parse(t, curious, test.Image(i))
		require.InDeltaSlice(t, []float32{0, 0}, tree.First.Location[:], 1e-6)
		box := tree.Parts[0].Box
		require.InDeltaSlice(t, []int{i % 2 * 8, i % 4 / 2 * 8}, []float32{box.Left, box.Top}, 1e-4, "image %d", i)
	}
	for _, policy := range []build.Policy{build.Random, build.Fixed, build.Tiling} {
		require.Less(t, modeltest.Score(t, curious, test), modeltest.Score(t, fitted(policy), test)/4, policy)
	}
}
