package train

import (
	"math/rand/v2"

	"github.com/x/apcn/datasets"
	"github.com/x/apcn/prep"
)

// Augment varies each training image anew in every epoch. The zero value
// leaves images as they are.
type Augment struct {
	// Shift moves an image by up to this many pixels along each axis, either
	// way, and fills what is uncovered with zeros.
	Shift int

	// Flip mirrors half of the images left to right.
	Flip bool
}

func (a Augment) apply(b *datasets.Batch, random *rand.Rand) {
	s := b.Shape
	size := s.Size()
	for i := range b.Size {
		image := b.Images[i*size:][:size]
		if a.Flip && random.IntN(2) == 1 {
			mirror(image, s)
		}
		if a.Shift > 0 {
			shift(image, s, random.IntN(2*a.Shift+1)-a.Shift, random.IntN(2*a.Shift+1)-a.Shift)
		}
	}
}

// shift moves an (H, W, C) image dy pixels down and dx to the right, in place.
// In row-major order that is one copy, after which the columns that wrapped
// around to another row are cleared.
func shift(image []float32, s prep.Shape, dy, dx int) {
	row, side := s.Width*s.Channels, dx*s.Channels
	if by := dy*row + side; by >= 0 {
		copy(image[by:], image)
		clear(image[:by])
	} else {
		copy(image, image[-by:])
		clear(image[len(image)+by:])
	}
	from, to := 0, side
	if side < 0 {
		from, to = row+side, row
	}
	for y := range s.Height {
		clear(image[y*row+from : y*row+to])
	}
}

// mirror swaps left and right in an (H, W, C) image, in place.
func mirror(image []float32, s prep.Shape) {
	n := s.Width * s.Channels
	for y := range s.Height {
		row := image[y*n:][:n]
		for c := range s.Channels {
			for l, r := c, n-s.Channels+c; l < r; l, r = l+s.Channels, r-s.Channels {
				row[l], row[r] = row[r], row[l]
			}
		}
	}
}
