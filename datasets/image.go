package datasets

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"io"
	"strings"

	"github.com/kovidgoyal/imaging"

	"github.com/x/apcn/prep"
)

// ReadImage decodes a PNG, JPEG, GIF, BMP, TIFF or WebP file, whatever its name ends in.
// The image is turned upright as its EXIF data says, and converted to sRGB if it has a colour profile.
func ReadImage(path string) (img image.Image, err error) {
	err = readWhole(path, func(content []byte) (err error) {
		img, err = decodeImage(content)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("datasets: %w", err)
	}
	return img, nil
}

func decodeImage(content []byte) (img image.Image, err error) {
	// The readers of metadata are not all safe against damage.
	defer func() {
		if cause := recover(); cause != nil {
			img, err = nil, fmt.Errorf("the image is damaged: %v", cause)
		}
	}()
	config, _, err := image.DecodeConfig(bytes.NewReader(content))
	if err != nil {
		return nil, imageError(content, err)
	}
	if int64(config.Width)*int64(config.Height) > prep.MaxPixels {
		return nil, fmt.Errorf("the image claims %d×%d pixels, more than the limit of %d", config.Width, config.Height, prep.MaxPixels)
	}
	if img, err = imaging.Decode(bytes.NewReader(content), imaging.Backends(imaging.GO_IMAGE)); err != nil {
		return nil, imageError(content, err)
	}
	return img, nil
}

// imageError puts a decoder's error in plain words.
func imageError(content []byte, err error) error {
	text := err.Error()
	switch {
	case errors.Is(err, image.ErrFormat):
		return notA("a PNG, JPEG, GIF, BMP, TIFF or WebP image", content)
	// Several decoders report an early end only in their own words.
	case errors.Is(err, io.EOF), strings.Contains(text, "EOF"), strings.Contains(text, "not enough"), strings.Contains(text, "short "):
		return errCutShort
	}
	return fmt.Errorf("the image cannot be decoded: %w", err)
}
