package train

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/x/apcn/datasets"
	"github.com/x/apcn/prep"
)

// moved returns an image of distinct values, with each pixel taken from where
// source says, or zero from outside.
func moved(s prep.Shape, source func(y, x int) (int, int)) []float32 {
	image := make([]float32, s.Size())
	for i := range image {
		pixel := i / s.Channels
		if y, x := source(pixel/s.Width, pixel%s.Width); 0 <= y && y < s.Height && 0 <= x && x < s.Width {
			image[i] = float32(1 + (y*s.Width+x)*s.Channels + i%s.Channels)
		}
	}
	return image
}

func TestShiftAndMirrorMatchTheirDefinitions(t *testing.T) {
	for _, s := range []prep.Shape{{Height: 3, Width: 4, Channels: 1}, {Height: 4, Width: 5, Channels: 3}} {
		original := moved(s, func(y, x int) (int, int) { return y, x })
		for dy := 1 - s.Height; dy < s.Height; dy++ {
			for dx := 1 - s.Width; dx < s.Width; dx++ {
				got := slices.Clone(original)
				shift(got, s, dy, dx)
				require.Equal(t, moved(s, func(y, x int) (int, int) { return y - dy, x - dx }), got, "%v by %d, %d", s, dy, dx)
			}
		}
		mirror(original, s)
		assert.Equal(t, moved(s, func(y, x int) (int, int) { return y, s.Width - 1 - x }), original)
	}
}

func TestEveryVariationIsEquallyLikely(t *testing.T) {
	const variations, each = 3 * 3 * 2 * 4, 400
	f := newFeed(images(t, 1), Options{BatchSize: 1, Augment: Augment{Shift: 1, Flip: true, Turn: true}})
	counts := map[string]int{}
	for step := range variations * each {
		counts[fmt.Sprint(f.at(step).Images)]++
	}
	assert.Len(t, counts, variations)
	for _, n := range counts {
		assert.InDelta(t, each, n, 80) // four standard deviations
	}
}

func TestQuarterTurns(t *testing.T) {
	for _, s := range []prep.Shape{{Height: 4, Width: 4, Channels: 1}, {Height: 3, Width: 3, Channels: 3}} {
		var w warper
		for quarters := range 4 {
			want := moved(s, func(y, x int) (int, int) {
				for range quarters {
					y, x = s.Width-1-x, y
				}
				return y, x
			})
			turned := moved(s, func(y, x int) (int, int) { return y, x })
			warped := slices.Clone(turned)
			w.turn(turned, s, quarters)
			w.warp(warped, s, 90*float64(quarters), 1, 0, 0)
			assert.Equal(t, want, turned)
			assert.Equal(t, want, warped)
		}
	}
	require.ErrorContains(t, Augment{Turn: true}.validate(prep.Shape{Height: 3, Width: 4, Channels: 1}), "square images")
}

func TestWarpMatchesItsDefinition(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		s := prep.Shape{Height: 1 + random.IntN(7), Width: 1 + random.IntN(7), Channels: 1 + random.IntN(3)}
		degrees, scale, dy, dx := 360*random.Float64(), 0.1+1.8*random.Float64(), random.IntN(5)-2, random.IntN(5)-2
		image, want := moved(s, func(y, x int) (int, int) { return y, x }), make([]float32, s.Size())
		sin, cos := math.Sincos(degrees * math.Pi / 180)
		place := func(i int) (y, x float64) {
			return float64(i/s.Channels/s.Width) - float64(s.Height-1)/2, float64(i/s.Channels%s.Width) - float64(s.Width-1)/2
		}
		for i := range want {
			y, x := place(i)
			y, x = (y-float64(dy))/scale, (x-float64(dx))/scale
			for j := i % s.Channels; j < len(image); j += s.Channels {
				v, u := place(j)
				want[i] += image[j] * float32(max(0, 1-math.Abs(cos*y-sin*x-v))*max(0, 1-math.Abs(sin*y+cos*x-u)))
			}
		}
		new(warper).warp(image, s, degrees, scale, dy, dx)
		require.InDeltaSlice(t, want, image, 1e-3, "%v by %v° and %v, to %d, %d", s, degrees, scale, dy, dx)
	}
}

// A dot to the right of the centre shows each image's angle and scale.
func TestRotateAndZoomCoverTheirRanges(t *testing.T) {
	const side, centre, radius = 41, 20, 14
	b := datasets.Batch{Size: 1, Shape: prep.Shape{Height: side, Width: side, Channels: 1}, Images: make([]float32, side*side)}
	random := rand.New(rand.NewPCG(1, 2))
	var angles, scales []float64
	for range 300 {
		clear(b.Images)
		b.Images[centre*side+centre+radius] = 1
		Augment{Rotate: 20, Zoom: 0.2}.apply(&b, random, new(warper))
		var y, x, mass float64
		for i, v := range b.Images {
			y, x, mass = y+float64(v)*float64(i/side-centre), x+float64(v)*float64(i%side-centre), mass+float64(v)
		}
		angles, scales = append(angles, math.Atan2(y, x)*180/math.Pi), append(scales, math.Hypot(y, x)/mass/radius)
	}
	assert.InDeltaSlice(t, []float64{-20, 20}, []float64{slices.Min(angles), slices.Max(angles)}, 1)
	assert.InDeltaSlice(t, []float64{0.8, 1.2}, []float64{slices.Min(scales), slices.Max(scales)}, 0.02)
}
