package datasets

import (
	"context"
	"errors"
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/x/apcn/prep"
)

// imageBlock is about how many bytes of an array's images are held at a time, before they are prepared.
const imageBlock = 1 << 22

// stack is an array read as images.
type stack struct {
	*ndarray
	rows, columns, channels int
	// dn, dy, dx and dc are the strides from one image, row, column and channel to the next.
	dn, dy, dx, dc int
	// scale brings a value to the range 0 to 255.
	scale float64
}

// images checks all of an array, and returns it as a part.
func (a *ndarray) images(ctx context.Context) (*part, error) {
	s := &stack{ndarray: a}
	err := s.findAxes()
	if err == nil {
		err = s.findScale(ctx)
	}
	if err != nil {
		return nil, inFile(a.path, err)
	}
	return &part{path: a.path, count: a.dims[0], array: true, visit: s.visit}, nil
}

// findAxes decides which axes are the rows, the columns and the channels.
func (s *stack) findAxes() error {
	switch {
	case s.unusable != nil:
		return s.unusable
	case s.isText():
		return errors.New("the array holds strings, want images")
	case s.count == 0:
		return fmt.Errorf("the array of shape %s is empty", tuple(s.dims))
	}
	const want = "want (N, H, W), or (N, H, W, C) or (N, C, H, W) with 1, 3 or 4 channels"
	ambiguous := func(readings string) error {
		return fmt.Errorf("the shape %s is ambiguous, as it could be %s: %s", tuple(s.dims), readings, want)
	}
	isChannels := func(n int) bool { return n == 1 || n == 3 || n == 4 }
	d, step := s.dims, s.strides()
	switch s.channels = 1; {
	case len(d) == 2 && squareSide(d[1]) > 1:
		if d[0] == d[1] {
			return ambiguous("one image or flattened ones")
		}
		side := squareSide(d[1])
		s.rows, s.columns, s.dy, s.dx = side, side, side*step[1], step[1]
	case len(d) == 2 && d[1]%3 == 0 && squareSide(d[1]/3) > 1:
		return ambiguous("flattened colour images with the channels first or last")
	case len(d) == 3:
		if isChannels(d[2]) && d[1] > 4 {
			return ambiguous("one image with its channels or many narrow ones")
		}
		s.rows, s.columns, s.dy, s.dx = d[1], d[2], step[1], step[2]
	case len(d) == 4 && (isChannels(d[1]) || isChannels(d[3])):
		first, last := isChannels(d[1]), isChannels(d[3])
		if first && last { // then the reading that gives square images
			if first, last = d[2] == d[3], d[1] == d[2]; first == last && s.count > d[0] {
				return ambiguous("images with the channels first or last")
			}
		}
		y, x, c := 1, 2, 3
		if first {
			c, y, x = 1, 2, 3
		}
		s.rows, s.columns, s.channels, s.dy, s.dx, s.dc = d[y], d[x], d[c], step[y], step[x], step[c]
	default:
		return fmt.Errorf("the array has the shape %s, %s", tuple(d), want)
	}
	if s.dn = step[0]; d[0] > maxImages || max(s.rows, s.columns) > prep.MaxSide || s.fortran && s.count > maxPrepared {
		return fmt.Errorf("the shape %s is more than the limit of %d images, of %d pixels a side or, in Fortran order, of %d values",
			tuple(d), maxImages, prep.MaxSide, maxPrepared)
	}
	return nil
}

// squareSide returns the root of a square number, and 0 for any other.
func squareSide(n int) int {
	if side := int(math.Sqrt(float64(n))); side*side == n {
		return side
	}
	return 0
}

// findScale decides from all of the values which of them stands for white.
func (s *stack) findScale(ctx context.Context) (err error) {
	const (
		overshoot = 0.25 // the share of the range by which resampling or noise may leave it; that much is clipped
		dark      = 16   // fractions that stay below this were not meant to reach 255
	)
	low, high, whole := math.Inf(1), math.Inf(-1), true
	if s.isBytes() {
		err = s.stream(ctx, func(_ int, raw []byte) error {
			if high <= 1 {
				low, high = 0, max(high, float64(slices.Max(raw)))
			}
			return nil
		})
	} else {
		err = s.numbers(ctx, func(_ int, values []float64) error {
			low, high = min(low, slices.Min(values)), max(high, slices.Max(values))
			whole = whole && !slices.ContainsFunc(values, func(v float64) bool { return v != math.Trunc(v) })
			return nil
		})
	}
	within := func(white float64) bool {
		if whole {
			return low >= 0 && high <= white
		}
		return low >= -overshoot*min(white, high) && high <= (1+overshoot)*white
	}
	switch {
	case err != nil:
		return err
	case within(1):
		s.scale = 255
	case within(255) && (whole || high >= dark):
		s.scale = 1
	case s.kind == 'u' && s.width == 2:
		s.scale = 255.0 / math.MaxUint16
	default:
		return fmt.Errorf("the values run from %.4g to %.4g, so black and white are unknown: want 0 to 1 or 0 to 255, without standardising", low, high)
	}
	return nil
}

func (s *stack) isBytes() bool { return s.width == 1 && s.kind != 'i' }

// visit is [part.visit]. It holds a block of images at a time, but in Fortran order, where every image is spread over the whole file, all.
func (s *stack) visit(ctx context.Context, indices []int, use func(int, image.Image) error) error {
	n, size := s.dims[0], s.count/s.dims[0]
	if !s.fortran {
		n = min(n, max(imageBlock/size, 1))
	}
	block, first, done := make([]uint8, 0, n*size), 0, 0
	add := func(pixels []uint8) error {
		for len(pixels) > 0 {
			take := min(len(pixels), n*size-len(block))
			block, pixels = append(block, pixels[:take]...), pixels[take:]
			end := min(first+n, s.dims[0])
			if len(block) < (end-first)*size {
				break
			}
			count, _ := slices.BinarySearch(indices[done:], end)
			err := each(count, func(i int) error {
				if err := ctx.Err(); err != nil {
					return err
				}
				return use(done+i, s.image(block[(indices[done+i]-first)*s.dn:]))
			})
			if err != nil {
				return err
			}
			block, first, done = block[:0], end, done+count
		}
		return nil
	}
	if s.isBytes() && s.scale == 1 {
		return inFile(s.path, s.stream(ctx, func(_ int, raw []byte) error { return add(raw) }))
	}
	pixels := make([]uint8, min(s.count, npyChunk))
	return inFile(s.path, s.numbers(ctx, func(_ int, values []float64) error {
		for i, v := range values {
			pixels[i] = toByte(v * s.scale)
		}
		return add(pixels[:len(values)])
	}))
}

// image returns the image whose first value is that of pixels.
func (s *stack) image(pixels []uint8) image.Image {
	bounds := image.Rect(0, 0, s.columns, s.rows)
	gather := func(dst []uint8, depth int) []uint8 {
		for y := range s.rows {
			for x := range s.columns {
				for c := range s.channels {
					dst[(y*s.columns+x)*depth+c] = pixels[y*s.dy+x*s.dx+c*s.dc]
				}
			}
		}
		return dst
	}
	switch area := s.rows * s.columns; {
	case s.channels > 1:
		return &image.NRGBA{Pix: gather(slices.Repeat([]uint8{0xff}, 4*area), 4), Stride: 4 * s.columns, Rect: bounds}
	case s.dx == 1 && s.dy == s.columns:
		return &image.Gray{Pix: pixels[:area], Stride: s.columns, Rect: bounds}
	default:
		return &image.Gray{Pix: gather(make([]uint8, area), 1), Stride: s.columns, Rect: bounds}
	}
}
