package datasets

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"io/fs"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/kovidgoyal/imaging"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/image/bmp"
	"golang.org/x/image/draw"
	"golang.org/x/image/tiff"

	"github.com/x/apcn/prep"
)

// digitFiles returns one digit, enlarged, as people save it.
func digitFiles(t testing.TB, digit image.Image) tree {
	large := func(img draw.Image) draw.Image {
		draw.CatmullRom.Scale(img, img.Bounds(), digit, digit.Bounds(), draw.Src, nil)
		return img
	}
	bounds := image.Rect(0, 0, 84, 84)
	clean := large(image.NewGray(bounds)).(*image.Gray)
	encode := func(img image.Image, by func(io.Writer, image.Image) error) []byte {
		var out bytes.Buffer
		require.NoError(t, by(&out, img))
		return out.Bytes()
	}
	asJPEG := func(w io.Writer, img image.Image) error { return jpeg.Encode(w, img, nil) }

	var greys color.Palette
	for i := range 16 {
		greys = append(greys, color.Gray{Y: uint8(17 * i)})
	}
	paletted := image.NewPaletted(bounds, greys)
	draw.Draw(paletted, bounds, clean, image.Point{}, draw.Src)
	transparent := image.NewNRGBA(bounds)
	for i, v := range clean.Pix {
		transparent.Pix[4*i+3] = v
	}
	sideways := encode(imaging.Rotate90(clean), asJPEG)
	const turnRight = "\xff\xe1\x00\x22Exif\x00\x00MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00\x00\x00\x00\x00"
	return tree{
		"clean.png":       encode(clean, png.Encode),
		"png-named.JPEG":  encode(clean, png.Encode),
		"16-bit.png":      encode(large(image.NewGray16(bounds)), png.Encode),
		"palette.png":     encode(paletted, png.Encode),
		"transparent.png": encode(transparent, png.Encode),
		"inverted.jpg":    encode(imaging.Invert(clean), asJPEG),
		"page.jpg":        encode(imaging.Paste(imaging.New(320, 240, color.White), imaging.Invert(clean), image.Pt(200, 20)), asJPEG),
		"exif.jpg":        slices.Concat(sideways[:2], []byte(turnRight), sideways[2:]),
		"a.bmp":           encode(clean, bmp.Encode),
		"a.gif":           encode(paletted, func(w io.Writer, img image.Image) error { return gif.Encode(w, img, nil) }),
		"a.tiff":          encode(clean, func(w io.Writer, img image.Image) error { return tiff.Encode(w, img, nil) }),
	}
}

func sample(t testing.TB) *Data {
	data, err := Sample()
	require.NoError(t, err)
	return data
}

// mse compares img, once prepared, with image i of set.
func mse(t *testing.T, set *Set, i int, img image.Image) (mean float64) {
	for at, v := range must(t)(FromImages(set.Prep(), []image.Image{img}, nil, nil)).pixels {
		mean += math.Pow((float64(v)-float64(set.bytes(i)[at]))/255, 2) / float64(set.Shape().Size())
	}
	return mean
}

func TestDigitsCroppedToTheirInk(t *testing.T) {
	set := sample(t).Test.Head(100)
	var total float64
	for i := range set.Len() {
		var box image.Rectangle
		for at, v := range set.bytes(i) {
			if v > 0 {
				box = box.Union(image.Rect(at%28, at/28, at%28+1, at/28+1))
			}
		}
		total += mse(t, set, i, imaging.Invert(imaging.Crop(set.Image(i), box)))
	}
	assert.Less(t, total/100, 0.01) // blank output would give about 0.1
}

func TestSavedDigitsComeOutAsInMNIST(t *testing.T) {
	set := sample(t).Test
	files := digitFiles(t, set.Image(0))
	dir := files.write(t)
	for name, content := range files {
		img, err := ReadImage(filepath.Join(dir, name))
		require.NoError(t, err)
		assert.Less(t, mse(t, set, 0, img), 0.005, name)

		path := filepath.Join(tree{name: content[:len(content)*9/10]}.write(t), name)
		_, err = ReadImage(path)
		assert.ErrorContains(t, err, path+": the file is cut short")
	}
}

// assertUnchanged checks that set's images, stripped of their mark, pass through its preprocessing.
func assertUnchanged(t *testing.T, set *Set) {
	images := make([]image.Image, set.Len())
	for i := range images {
		images[i] = set.Image(i).(prep.Prepared).Image
	}
	again := must(t)(FromImages(set.Prep(), images, nil, nil))
	for i := range images {
		require.True(t, bytes.Equal(set.bytes(i), again.bytes(i)), "image %d", i)
	}
}

func TestSampleImagesPassThroughPrep(t *testing.T) { assertUnchanged(t, sample(t).Test) }

// blackWebP is a lossless image of one pixel.
const blackWebP = "RIFF\x16\x00\x00\x00WEBPVP8L\x0a\x00\x00\x00\x2f\x00\x00\x00\x00\x88\x88\xfe\x07\x00"

func TestReadImageWebP(t *testing.T) {
	img, err := decodeImage([]byte(blackWebP))
	require.NoError(t, err)
	assert.Equal(t, color.Gray{}, color.GrayModel.Convert(img.At(0, 0)))
}

func TestReadImageErrors(t *testing.T) {
	huge := bar(t, 50, 0, 0)
	copy(huge[16:], "\x00\x01\x00\x00\x00\x01\x00\x00")
	binary.BigEndian.PutUint32(huge[29:], crc32.ChecksumIEEE(huge[12:29]))
	for want, content := range map[string][]byte{
		"the file is empty":       nil,
		"looks like a web page":   errorPage,
		"claims 65536×65536":      huge,
		"image cannot be decoded": flipped(bar(t, 50, 0, 0), 30),
	} {
		_, err := ReadImage(filepath.Join(tree{"x.png": content}.write(t), "x.png"))
		require.ErrorContains(t, err, "x.png: ")
		require.ErrorContains(t, err, want)
	}
	_, err := ReadImage(filepath.Join(t.TempDir(), "absent.png"))
	assert.ErrorIs(t, err, fs.ErrNotExist)
}

func FuzzImage(f *testing.F) {
	f.Add([]byte(blackWebP))
	for _, content := range digitFiles(f, sample(f).Test.Image(0)) {
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		if img, err := decodeImage(content); err == nil && !img.Bounds().Empty() {
			require.NoError(t, omniglotSpec.ApplyBytes(make([]uint8, 1024), img))
		}
	})
}
