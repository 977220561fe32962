package prep

import (
	"errors"
	"fmt"
	"image"
	"reflect"
)

// MaxPixels is the most pixels that an image may have.
const MaxPixels = MaxSide * MaxSide

// Prepared marks an image that is a model's input already, as those of a data set are.
// A Spec of the same height and width takes its pixels as they are.
type Prepared struct{ image.Image }

// Apply writes img to dst as the model expects it. dst has the shape s.Shape, and receives
// the values of [Spec.ApplyBytes] divided by 255.
func (s Spec) Apply(dst []float32, img image.Image) error {
	pixels := make([]uint8, len(dst))
	if err := s.ApplyBytes(pixels, img); err != nil {
		return err
	}
	Floats(dst, pixels)
	return nil
}

// ApplyBytes is Apply with values from 0 to 255, the form in which a data set holds its images.
func (s Spec) ApplyBytes(dst []uint8, img image.Image) error {
	if err := s.Validate(); err != nil {
		return err
	}
	if len(dst) != s.Shape.Size() {
		return fmt.Errorf("prep: dst has %d values, but shape %v takes %d", len(dst), s.Shape, s.Shape.Size())
	}
	p, prepared := img.(Prepared)
	if prepared {
		img = p.Image
	}
	if v := reflect.ValueOf(img); img == nil || v.Kind() == reflect.Pointer && v.IsNil() {
		return errors.New("prep: the image is nil")
	}
	kind := s.Kind
	if prepared && img.Bounds().Size() == s.Shape.point() {
		kind = Photo
	}
	if img.Bounds().Empty() {
		return fmt.Errorf("prep: the image is empty: its bounds are %v", img.Bounds())
	}
	if size := img.Bounds().Size(); size.X > MaxPixels/size.Y {
		return fmt.Errorf("prep: the image has %d×%d pixels, more than the limit of %d", size.X, size.Y, MaxPixels)
	}
	switch kind {
	case Photo:
		photo(dst, s.Shape, img)
	case Ink:
		ink(s.Shape.point(), img).store(dst)
	case Strokes:
		strokes(s.Shape.point(), img).store(dst)
	case Object:
		object(s.Shape.point(), img).store(dst)
	}
	return nil
}

// Floats sets dst[i] to pixels[i] / 255. dst is at least as long as pixels.
func Floats(dst []float32, pixels []uint8) {
	dst = dst[:len(pixels)]
	for i, p := range pixels {
		dst[i] = unit[p]
	}
}

var unit = func() (table [256]float32) {
	for i := range table {
		table[i] = float32(i) / 255
	}
	return table
}()

func (s Shape) point() image.Point { return image.Pt(s.Width, s.Height) }
