package prep_test

import (
	"image"
	"image/color"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/x/apcn/prep"
)

func TestKindOf(t *testing.T) {
	ring := func(x, y int) bool { r := (x-100)*(x-100) + (y-90)*(y-90); return r > 40*40 && r < 46*46 }
	disc := func(x, y int) bool { return (x-100)*(x-100)+(y-90)*(y-90) < 46*46 }
	for name, c := range map[string]struct {
		want    prep.Kind
		subject func(x, y int) bool
		ground  func(x, y int) int
	}{
		"a line on white":       {prep.Ink, ring, func(int, int) int { return 255 }},
		"a line in side light":  {prep.Ink, ring, func(x, _ int) int { return 130 + x/3 }},
		"a solid on white":      {prep.Object, disc, func(int, int) int { return 255 }},
		"a solid on grey":       {prep.Photo, disc, func(int, int) int { return 150 }},
		"a line on a busy wall": {prep.Photo, ring, func(x, y int) int { return (x/9*71 + y/7*113) % 256 }},
		"nothing":               {prep.Photo, disc, func(int, int) int { return 0 }},
	} {
		img := image.NewGray(image.Rect(0, 0, 240, 180))
		for i := range img.Pix {
			if x, y := i%240, i/240; !c.subject(x, y) {
				img.SetGray(x, y, color.Gray{Y: uint8(c.ground(x, y))})
			}
		}
		assert.Equal(t, c.want, prep.KindOf(img), name)
	}
}
