package viz

import (
	"image"
	"image/color"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/x/apcn/glimpse"
)

var (
	nan = float32(math.NaN())

	// Each kind of patch has a colour of its own, so that a test can find it in a figure.
	imageTint, seenTint, predictedTint = rgb(0x203040), rgb(0x602080), rgb(0x808020)
	stepTint, finalTint                = rgb(0x206020), rgb(0x802020)
)

func flat(height, width int, c color.RGBA) *glimpse.Patch {
	pixel := []float32{float32(c.R) / 255, float32(c.G) / 255, float32(c.B) / 255}
	return &glimpse.Patch{Height: height, Width: width, Channels: 3, Pixels: slices.Repeat(pixel, height*width)}
}

// testTree has every optional patch. Each level's parts are half their parent's size, along its diagonal.
func testTree(height, width int, steps ...int) *glimpse.Tree {
	t := &glimpse.Tree{Image: flat(height, width, imageTint), Reconstruction: flat(height, width, finalTint)}
	var grow func(b glimpse.Box, steps []int) []*glimpse.Part
	grow = func(b glimpse.Box, steps []int) (parts []*glimpse.Part) {
		for i := range steps[0] {
			f := float32(i) / float32(max(1, steps[0]-1))
			part := &glimpse.Part{
				Location: [2]float32{f - 0.5, f - 0.5},
				Box:      glimpse.Box{Left: b.Left + f*b.Width/2, Top: b.Top + f*b.Height/2, Width: b.Width / 2, Height: b.Height / 2},
			}
			if len(steps) > 1 {
				part.Parts = grow(part.Box, steps[1:])
			} else {
				part.Seen, part.Predicted = flat(7, 7, seenTint), flat(7, 7, predictedTint)
				part.Reconstruction = flat(height, width, stepTint)
			}
			parts = append(parts, part)
		}
		return parts
	}
	t.Parts = grow(bounds(t.Image), steps)
	return t
}

// treeFigures are all the ways to draw a tree.
var treeFigures = map[string]func(*glimpse.Tree) (image.Image, error){
	"Strategy":      Strategy,
	"Hierarchy":     Hierarchy,
	"Gallery":       func(t *glimpse.Tree) (image.Image, error) { return Gallery([]*glimpse.Tree{t}, nil) },
	"MeanLocations": func(t *glimpse.Tree) (image.Image, error) { return MeanLocations([]*glimpse.Tree{t}, nil) },
	"Animate": func(t *glimpse.Tree) (image.Image, error) {
		a, err := Animate(t)
		if err != nil {
			return nil, err
		}
		return a.Image, nil
	},
}

// drawn unwraps the results of a call that must succeed.
func drawn(t *testing.T) func(image.Image, error) *image.RGBA {
	return func(img image.Image, err error) *image.RGBA {
		t.Helper()
		require.NoError(t, err)
		return img.(*image.RGBA)
	}
}

// regions returns the bounds of each connected area of the colour c, in reading order.
func regions(img *image.RGBA, c color.RGBA) (found []image.Rectangle) {
	visited := make([]bool, len(img.Pix)/4)
	for i := range visited {
		if visited[i] || nth(img, i) != c {
			continue
		}
		var r image.Rectangle
		for stack := []image.Point{{i % img.Rect.Dx(), i / img.Rect.Dx()}}; len(stack) > 0; {
			p := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			if j := p.Y*img.Rect.Dx() + p.X; p.In(img.Rect) && !visited[j] && nth(img, j) == c {
				visited[j], r = true, r.Union(image.Rect(p.X, p.Y, p.X+1, p.Y+1))
				stack = append(stack, image.Pt(p.X+1, p.Y), image.Pt(p.X-1, p.Y), image.Pt(p.X, p.Y+1), image.Pt(p.X, p.Y-1))
			}
		}
		found = append(found, r)
	}
	return found
}

// sized returns the regions of the colour c that have the given size.
func sized(img *image.RGBA, c color.RGBA, width, height int) []image.Rectangle {
	return slices.DeleteFunc(regions(img, c), func(r image.Rectangle) bool { return r.Size() != image.Pt(width, height) })
}

func colorAt(img *image.RGBA, r image.Rectangle, x, y int) color.RGBA {
	return img.RGBAAt(r.Min.X+x, r.Min.Y+y)
}
