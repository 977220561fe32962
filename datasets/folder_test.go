package datasets

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"runtime"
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

var encoders = []func(io.Writer, image.Image) error{
	png.Encode, bmp.Encode,
	func(w io.Writer, img image.Image) error { return jpeg.Encode(w, img, nil) },
	func(w io.Writer, img image.Image) error { return gif.Encode(w, img, nil) },
	func(w io.Writer, img image.Image) error { return tiff.Encode(w, img, nil) },
}

func encoded(t testing.TB, format int, img image.Image) []byte {
	var out bytes.Buffer
	require.NoError(t, encoders[format%len(encoders)](&out, img))
	return out.Bytes()
}

// dots returns files of one pixel each, whose value is the file's place in the list.
func dots(t testing.TB, names ...string) tree {
	files := tree{}
	for i, name := range names {
		files[name] = encoded(t, 0, &image.Gray{Pix: []uint8{uint8(i)}, Stride: 1, Rect: image.Rect(0, 0, 1, 1)})
	}
	return files
}

// contents lists each image's first value and its class.
func contents(s *Set) (text string) {
	for i := 0; s != nil && i < s.Len(); i++ {
		if text += fmt.Sprint(" ", s.bytes(i)[0]); s.labels != nil {
			text += s.classes[s.Label(i)]
		}
	}
	return text
}

func parts(d *Data) string {
	return contents(d.Train) + " |" + contents(d.Validation) + " |" + contents(d.Test)
}

func mustRead(t testing.TB, path string, o ReadOptions) *Data {
	t.Helper()
	data, err := Read(t.Context(), path, o)
	require.NoError(t, err)
	return data
}

func TestFolderLayouts(t *testing.T) {
	for name, c := range map[string]struct {
		files   []string
		want    string
		skipped int
	}{
		"classes":         {[]string{"b/x.png", "a/y.PNG", "a/x.jpg"}, " 2a 1a 0b | |", 0},
		"flat":            {[]string{"b.png", "a.png", "c"}, " 1 0 2 | |", 0},
		"nested":          {[]string{"a/1/x.png", "a/2/deep/x.png", "b/x.png"}, " 0a 1a 2b | |", 0},
		"wrapped":         {[]string{"set/set/a/x.png", "set/set/b/x.png"}, " 0a 1b | |", 0},
		"wrapped flat":    {[]string{"images/x.png"}, " 0 | |", 0},
		"cover":           {[]string{"a/x.png", "a/y.png", "b/x.png", "b/y.png", "cover.png"}, " 0a 1a 2b 3b | |", 1},
		"clutter":         {[]string{"a/x.png", "b/x.png", "a/._x.png", "__MACOSX/a/x.png", ".cache/x.png", "b/Thumbs.db"}, " 0a 1b | |", 0},
		"parts":           {[]string{"Train/a/x.png", "Train/b/x.png", "valid/a/x.png", "test/b/x.png"}, " 0a 1b | 2a | 3b", 0},
		"prefixed parts":  {[]string{"seg_train/seg_train/a/x.png", "seg_train/seg_train/b/x.png", "seg_test/seg_test/b/x.png"}, " 0a 1b | | 2b", 0},
		"flat test":       {[]string{"train/a/x.png", "train/b/x.png", "test/x.png"}, " 0a 1b | | 2", 0},
		"parts in class":  {[]string{"a/train/x.png", "a/test/x.png", "b/train/x.png"}, " 0a 2b | | 1a", 0},
		"train the class": {[]string{"bus/x.png", "test_tube/x.png", "train/x.png"}, " 0bus 1test_tube 2train | |", 0},
	} {
		data := mustRead(t, dots(t, c.files...).write(t), ReadOptions{})
		assert.Equal(t, c.want, parts(data), name)
		assert.Len(t, data.Skipped, c.skipped, name)
	}
	numbered := mustRead(t, dots(t, "10/x.png", "9/x.png").write(t), ReadOptions{})
	assert.Equal(t, []string{"9", "10"}, numbered.Train.Classes())
}

func TestFolderLinksAndLeftovers(t *testing.T) {
	dir := dots(t, "a/x.png").with(tree{"README.txt": []byte("BMW"), "empty/notes.csv": nil, "a/.DS_Store": nil}).write(t)
	elsewhere := dots(t, "x.png", "y.png").write(t)
	for link, to := range map[string]string{"b": elsewhere, "a/y.png": filepath.Join(elsewhere, "y.png"), "a/loop": dir} {
		if err := os.Symlink(to, filepath.Join(dir, link)); err != nil {
			t.Skip("no symbolic links:", err)
		}
	}
	data := mustRead(t, dir, ReadOptions{})
	assert.Equal(t, " 0a 1a 0b 1b | |", parts(data))
	assert.Len(t, data.Skipped, 4)
	assert.Contains(t, data.Skipped, filepath.Join(dir, "empty")+": a folder without images")

	require.NoError(t, os.Symlink("gone", filepath.Join(dir, "c")))
	_, err := Read(t.Context(), dir, ReadOptions{})
	require.ErrorContains(t, err, filepath.Join(dir, "c"))
}

func TestFolderErrors(t *testing.T) {
	good := dots(t, "a/x.png", "b/x.png")
	for want, files := range map[string]tree{
		"y.png: the file is cut short":        good.with(tree{"b/y.png": good["a/x.png"][:45], "b/z.png": nil}),
		"y.jpg: not a PNG":                    good.with(tree{"b/y.jpg": errorPage}),
		"y.HEIC: .heic images cannot":         good.with(tree{"b/y.HEIC": nil}),
		"holds no images":                     {"notes.txt": nil},
		"x.png, lie beside the folder thumbs": dots(t, "x.png", "thumbs/x.png", "thumbs/y.png"),
		"but also extra":                      good.under("train/").with(dots(t, "test/a/x.png", "extra/x.png")),
		`the class "c" is not among`:          good.under("train/").with(dots(t, "test/a/x.png", "test/c/x.png")),
	} {
		_, err := Read(t.Context(), files.write(t), ReadOptions{})
		require.ErrorContains(t, err, want)
	}
	dir := good.write(t)
	for want, o := range map[string]ReadOptions{
		"channels must be 1 or 3": {Shape: prep.Shape{Channels: 2}},
		"kind ink is grey":        {Shape: prep.Shape{Channels: 3}, Kind: new(prep.Ink)},
		"a name twice":            {Classes: []string{"a", "a"}},
	} {
		_, err := Read(t.Context(), dir, o)
		require.ErrorContains(t, err, want)
	}
	_, err := Read(t.Context(), filepath.Join(dir, "absent"), ReadOptions{})
	require.ErrorIs(t, err, os.ErrNotExist)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = Read(ctx, dir, ReadOptions{})
	require.ErrorIs(t, err, context.Canceled)
}

func TestFolderForModel(t *testing.T) {
	spec, classes := prep.Spec{Shape: prep.Shape{Height: 2, Width: 3, Channels: 3}}, []string{"c", "b", "a"}
	set := mustRead(t, dots(t, "a/x.png").write(t), ForModel(spec, classes)).Train
	assert.Equal(t, spec, set.Prep())
	assert.Equal(t, classes, set.Classes())
	assert.Equal(t, 2, set.Label(0))

	dir := dots(t, "a/x.png", "d/x.png").write(t)
	_, err := Read(t.Context(), dir, ForModel(spec, classes))
	require.ErrorIs(t, err, ErrLabels)
	assert.Equal(t, " 0 1 | |", parts(mustRead(t, dir, ReadOptions{Unlabelled: true})))
}

// drawn saves n pictures in mixed formats, in the folders of their classes.
func drawn(t testing.TB, n int, picture func(i int) (class int, img image.Image)) string {
	files := tree{}
	for i := range n {
		class, img := picture(i)
		files[fmt.Sprintf("%d/%04d.img", class, i)] = encoded(t, i, img)
	}
	return files.write(t)
}

func TestChosenPreprocessing(t *testing.T) {
	digits := sample(t).Test
	digit := func(i, side int) image.Image {
		return imaging.Invert(imaging.Resize(digits.Image(i), side, side, imaging.Linear))
	}
	block := func(c color.Color, box image.Rectangle) image.Image {
		img := imaging.New(40, 40, color.Black)
		draw.Draw(img, box, image.NewUniform(c), image.Point{}, draw.Src)
		return img
	}
	texture := func(i, w, h int) image.Image {
		img := &image.NRGBA{Pix: noise(uint64(i), 4*8*8), Stride: 32, Rect: image.Rect(0, 0, 8, 8)}
		return imaging.Resize(imaging.Overlay(imaging.New(8, 8, color.Black), img, image.Point{}, 1), w, h, imaging.Linear)
	}
	for name, c := range map[string]struct {
		want    string
		picture func(i int) (int, image.Image)
	}{
		"dark digits": {"{(28, 28, 1) ink}", func(i int) (int, image.Image) { return digits.Label(i), digit(i, 30+i) }},
		"digits on tinted pages": {"{(28, 28, 1) ink}", func(i int) (int, image.Image) {
			return digits.Label(i), imaging.Overlay(imaging.New(120, 90, color.NRGBA{230, 215, 170, 255}),
				&image.NRGBA{Pix: inked(digits.bytes(i)), Stride: 4 * 28, Rect: image.Rect(0, 0, 28, 28)}, image.Pt(2*i, i), 1)
		}},
		"solid shapes": {"{(28, 28, 1) object}", func(i int) (int, image.Image) {
			return i % 2, block(color.White, image.Rect(4, 4, 18+i%2*12, 30).Add(image.Pt(i%7, i%5)))
		}},
		"classes by place": {"{(40, 40, 1) photo}", func(i int) (int, image.Image) {
			return i % 2, block(color.White, image.Rect(2, 8, 14, 20).Add(image.Pt(i%2*22, i%7)))
		}},
		"classes by colour": {"{(40, 40, 3) photo}", func(i int) (int, image.Image) {
			return i % 2, block(color.NRGBA{uint8(i % 2 * 255), 128, 0, 255}, image.Rect(8, 8, 30, 30))
		}},
		"photographs":      {"{(55, 74, 3) photo}", func(i int) (int, image.Image) { return i % 2, texture(i, 80+4*(i%3), 60+3*(i%3)) }},
		"grey photographs": {"{(24, 24, 1) photo}", func(i int) (int, image.Image) { return i % 2, imaging.Grayscale(texture(i, 24, 24)) }},
	} {
		assert.Equal(t, c.want, fmt.Sprint(mustRead(t, drawn(t, 40, c.picture), ReadOptions{}).Train.Prep()), name)
	}

	dir := drawn(t, 10, func(i int) (int, image.Image) { return 0, digit(i, 60) })
	for want, o := range map[string]ReadOptions{
		"{(28, 28, 1) ink}":    {},
		"{(60, 60, 1) photo}":  {Kind: new(prep.Photo)},
		"{(60, 60, 3) photo}":  {Shape: prep.Shape{Channels: 3}},
		"{(40, 40, 1) ink}":    {Shape: prep.Shape{Width: 40}},
		"{(28, 28, 1) object}": {Kind: new(prep.Object)},
	} {
		assert.Equal(t, want, fmt.Sprint(mustRead(t, dir, o).Train.Prep()))
	}
	set := mustRead(t, dir, ReadOptions{}).Train
	for i := range set.Len() {
		assert.Less(t, mse(t, digits, i, set.Image(i)), 0.01, "digit %d", i)
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(7))
	assert.Equal(t, set.Fingerprint(), mustRead(t, dir, ReadOptions{}).Train.Fingerprint())
}

// inked returns blue ink that covers as much as the values say.
func inked(values []uint8) (pix []uint8) {
	for _, v := range values {
		pix = append(pix, 10, 20, 120, v)
	}
	return pix
}

// allocated returns the bytes that do allocates.
func allocated(do func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	do()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestFalseImageHeadersAllocateLittle(t *testing.T) {
	small := image.NewGray(image.Rect(0, 0, 8, 8))
	asPNG, asBMP, asJPEG, asGIF := encoded(t, 0, small), encoded(t, 1, small), encoded(t, 2, small), encoded(t, 3, small)
	copy(asPNG[16:], "\x00\x00\x3f\x00\x00\x00\x3f\x00")
	binary.BigEndian.PutUint32(asPNG[29:], crc32.ChecksumIEEE(asPNG[12:29]))
	copy(asBMP[18:], "\x00\x3f\x00\x00\x00\x3f\x00\x00")
	copy(asJPEG[bytes.Index(asJPEG, []byte("\xff\xc0"))+5:], "\x3f\x00\x3f\x00")
	copy(asGIF[6:], "\x00\x3f\x00\x3f")
	for _, content := range [][]byte{asPNG, asBMP, asJPEG, asGIF} {
		assert.Less(t, allocated(func() {
			_, err := decodeImage(content)
			assert.ErrorContains(t, err, "claims 16128×16128 pixels, more than its")
		}), uint64(1<<20))
	}
	blank := image.NewPaletted(image.Rect(0, 0, 1500, 1500), color.Palette{color.White, color.Black})
	for format := range 4 {
		_, err := decodeImage(encoded(t, format, blank))
		require.NoError(t, err)
	}
}

func TestBalancedAndItsSplit(t *testing.T) {
	pixels, labels := make([]uint8, 104), slices.Concat(make([]int, 100), []int{1, 1, 1, 1})
	for i := range pixels {
		pixels[i] = uint8(i)
	}
	balanced := must(t)(New(dot, pixels, labels, []string{"common", "rare", "absent"})).Balanced()
	assert.Equal(t, []int{100, 100, 0}, balanced.Counts())
	rest, held, err := balanced.Split(0.25, 1)
	require.NoError(t, err)
	assert.Equal(t, []int{75, 75, 0}, rest.Counts())
	assert.Equal(t, []int{25, 1, 0}, held.Counts())
	for _, row := range held.rows {
		assert.NotContains(t, rest.rows, row)
	}
}

func BenchmarkReadFolder(b *testing.B) {
	digits := sample(b).Train
	for _, n := range []int{500, 5000} {
		dir := drawn(b, n, func(i int) (int, image.Image) {
			return digits.Label(i), imaging.Resize(digits.Image(i), 28+i%70, 28+i%70, imaging.Linear)
		})
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				mustRead(b, dir, ReadOptions{})
			}
		})
	}
}
