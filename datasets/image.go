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

// pixelsPerByte is the most that each format can pack. TIFF and WebP have no such bound.
var pixelsPerByte = map[string]int64{
	"png":  8 * maxInflation,
	"jpeg": 8 * 64,        // a bit for each block
	"gif":  8 * 4096 / 12, // the longest string for each code
	"bmp":  8, "pbm": 8, "pgm": 1, "ppm": 1, "pam": 1,
}

func decodeImage(content []byte) (img image.Image, err error) {
	// The readers of metadata are not all safe against damage.
	defer func() {
		if cause := recover(); cause != nil {
			img, err = nil, fmt.Errorf("the image is damaged: %v", cause)
		}
	}()
	config, format, err := image.DecodeConfig(bytes.NewReader(content))
	if err != nil {
		return nil, imageError(content, err)
	}
	pixels := int64(config.Width) * int64(config.Height)
	if pixels > prep.MaxPixels {
		return nil, fmt.Errorf("the image claims %d×%d pixels, more than the limit of %d", config.Width, config.Height, prep.MaxPixels)
	}
	if most, ok := pixelsPerByte[format]; ok && pixels > max(1<<20, most*int64(len(content))) {
		return nil, fmt.Errorf("%w: it claims %d×%d pixels, more than its %d bytes can hold", errCutShort, config.Width, config.Height, len(content))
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
