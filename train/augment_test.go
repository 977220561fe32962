package train

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
	const variations, each = 3 * 3 * 2, 400
	f := newFeed(images(t, 1), Options{BatchSize: 1, Augment: Augment{Shift: 1, Flip: true}})
	counts := map[string]int{}
	for step := range variations * each {
		counts[fmt.Sprint(f.at(step).Images)]++
	}
	assert.Len(t, counts, variations)
	for _, n := range counts {
		assert.InDelta(t, each, n, 80) // four standard deviations
	}
}
