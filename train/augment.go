package train

import (
	"fmt"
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

	// Turn gives a square image none to three quarter turns.
	Turn bool

	// Rotate turns an image about its centre by up to this many degrees, either
	// way, and Zoom scales it by a factor between 1-Zoom and 1+Zoom. The image is
	// resampled once, bilinearly, with zeros around it.
	Rotate, Zoom float64
}

func (a Augment) validate(s prep.Shape) error {
	switch most := min(s.Height, s.Width) - 1; {
	case a.Shift < 0 || a.Shift > most:
		return fmt.Errorf("Shift is %d, want 0 to %d for images %d high and %d wide", a.Shift, most, s.Height, s.Width)
	case a.Turn && s.Height != s.Width:
		return fmt.Errorf("Turn needs square images, and these are %d high and %d wide", s.Height, s.Width)
	case !(a.Rotate >= 0 && a.Rotate <= 180):
		return fmt.Errorf("Rotate is %v, want 0 to 180 degrees", a.Rotate)
	case !(a.Zoom >= 0 && a.Zoom <= 0.9):
		return fmt.Errorf("Zoom is %v, want a share from 0 to 0.9, such as 0.1", a.Zoom)
	}
	return nil
}

func (a Augment) apply(b *datasets.Batch, random *rand.Rand, w *warper) {
	s := b.Shape
	size := s.Size()
	for i := range b.Size {
		image := b.Images[i*size:][:size]
		if a.Flip && random.IntN(2) == 1 {
			mirror(image, s)
		}
		var quarters, dy, dx int
		if a.Turn {
			quarters = random.IntN(4)
		}
		if a.Shift > 0 {
			dy, dx = random.IntN(2*a.Shift+1)-a.Shift, random.IntN(2*a.Shift+1)-a.Shift
		}
		if a.Rotate > 0 || a.Zoom > 0 {
			degrees, scale := a.Rotate*(2*random.Float64()-1), 1+a.Zoom*(2*random.Float64()-1)
			w.warp(image, s, 90*float64(quarters)+degrees, scale, dy, dx)
			continue
		}
		w.turn(image, s, quarters)
		if dy != 0 || dx != 0 {
			shift(image, s, dy, dx)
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
