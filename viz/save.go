package viz

import (
	"errors"
	"fmt"
	"image"
	"image/gif"
	"image/png"
	"io"
	"reflect"
	"slices"

	"github.com/x/apcn/internal/atomicfile"
)

// SavePNG writes a picture to a PNG file.
func SavePNG(path string, img image.Image) error {
	return save(path, func(w io.Writer) error { return encodePNG(w, img) })
}

// SaveGIF writes an animation to a GIF file.
func SaveGIF(path string, a *Animation) error { return save(path, a.encode) }

func encodePNG(w io.Writer, img image.Image) error {
	if a, ok := img.(*Animation); ok && a != nil {
		img = a.Image
	}
	if v := reflect.ValueOf(img); img == nil || v.Kind() == reflect.Pointer && v.IsNil() {
		return errors.New("the image is nil")
	}
	return png.Encode(w, img)
}

func (a *Animation) encode(w io.Writer) error {
	if a == nil || a.GIF == nil || slices.Contains(a.GIF.Image, nil) {
		return errors.New("the animation or one of its frames is nil")
	}
	return gif.EncodeAll(w, a.GIF)
}

// save replaces the file at path with all that encode writes, or leaves it as it was.
func save(path string, encode func(io.Writer) error) error {
	if err := atomicfile.Write(path, encode); err != nil {
		return fmt.Errorf("viz: %w", err)
	}
	return nil
}
