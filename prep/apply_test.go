package prep

import (
	"image"
	"image/color"
	"image/draw"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	mnist    = Spec{Shape{28, 28, 1}, Ink}
	omniglot = Spec{Shape{32, 32, 1}, Strokes}
	fashion  = Spec{Shape{28, 28, 1}, Object}
)

func apply(t *testing.T, spec Spec, img image.Image) *plane {
	t.Helper()
	out := &plane{spec.Shape.point(), make([]float32, spec.Shape.Size())}
	require.NoError(t, spec.Apply(out.v, img))
	return out
}

func mse(a, b *plane) (sum float64) {
	for i, v := range a.v {
		sum += math.Pow(float64(v-b.v[i]), 2)
	}
	return sum / float64(len(a.v))
}

func fill(img draw.Image, r image.Rectangle, c color.Color) draw.Image {
	draw.Draw(img, r, image.NewUniform(c), image.Point{}, draw.Src)
	return img
}

func page(w, h int, c color.Color) draw.Image {
	r := image.Rect(0, 0, w, h)
	return fill(image.NewNRGBA64(r), r, c)
}

// seven draws a 7 that is height tall, with its top left corner at (left, top).
func seven(img draw.Image, left, top, height, pen int, c color.Color) draw.Image {
	width := height * 7 / 10
	fill(img, image.Rect(left, top, left+width, top+pen), c)
	for y := range height {
		x := left + width - pen - y*width/2/height
		fill(img, image.Rect(x, top+y, x+pen, top+y+1), c)
	}
	return img
}

// photographed darkens img towards one corner and adds noise.
func photographed(img image.Image) image.Image {
	random, out := rand.New(rand.NewPCG(1, 2)), image.NewGray(img.Bounds())
	for i := range out.Pix {
		x, y := i%out.Stride, i/out.Stride
		light := 0.9 - 0.35*float64(x)/float64(out.Rect.Dx()) - 0.15*float64(y)/float64(out.Rect.Dy())
		out.Pix[i] = uint8(light*float64(color.GrayModel.Convert(img.At(x, y)).(color.Gray).Y) + 2*random.NormFloat64())
	}
	return out
}

func TestInkIsFramedAsMNIST(t *testing.T) {
	out := apply(t, mnist, seven(page(300, 200, color.White), 20, 30, 100, 14, color.Black))
	assert.Equal(t, image.Pt(14, 20), out.box(0).Size())
	x, y := out.centreOfMass()
	assert.InDelta(t, 14, x, 0.5)
	assert.InDelta(t, 14, y, 0.5)
	assert.InDelta(t, 1, slices.Max(out.v), 0)
	assert.Equal(t, out, apply(t, mnist, out), "a framed sign stays as it is")
}

func TestInkIgnoresHowTheSignWasMade(t *testing.T) {
	on := func(ground, ink color.Color) draw.Image { return seven(page(300, 200, ground), 60, 40, 100, 14, ink) }
	plain := func() draw.Image { return on(color.White, color.Black) }
	pencil := color.Gray{Y: 90}
	images := map[string]image.Image{
		"light on dark":        on(color.Black, color.White),
		"faint":                on(color.Gray{Y: 200}, color.Gray{Y: 185}),
		"coloured":             on(color.RGBA{R: 250, G: 240, B: 180, A: 255}, color.RGBA{B: 200, A: 255}),
		"black on transparent": on(color.Transparent, color.Black),
		"white on transparent": on(color.Transparent, color.White),
		"transparent corner":   fill(plain(), image.Rect(0, 0, 30, 30), color.Transparent),
		"8 bits of 16":         on(color.Gray16{}, color.Gray16{Y: 255}),
		"small on a page":      seven(page(640, 480, color.White), 500, 50, 100, 14, color.Black),
		"cropped tight":        seven(page(70, 100, color.White), 0, 0, 100, 14, color.Black),
		"with a speck":         fill(plain(), image.Rect(280, 180, 284, 184), color.Black),
		"with a rule":          fill(plain(), image.Rect(0, 170, 300, 173), color.Black),
		"in a frame":           seven(fill(page(300, 200, color.Black), image.Rect(2, 2, 298, 198), color.White), 60, 40, 100, 14, color.Black),
		"photographed":         photographed(on(color.White, pencil)),
		"a sub-image":          plain().(*image.NRGBA64).SubImage(image.Rect(30, 20, 250, 190)),
		"At alone":             struct{ image.Image }{plain()},
	}
	for _, spec := range []Spec{mnist, omniglot} {
		want := apply(t, spec, plain())
		for name, img := range images {
			assert.Less(t, mse(want, apply(t, spec, img)), 0.008, "%v, %s", spec.Kind, name)
		}
	}
}

func TestFineLinesAreWidened(t *testing.T) {
	for _, spec := range []Spec{mnist, omniglot} {
		out := apply(t, spec, seven(page(600, 600, color.White), 150, 100, 420, 2, color.Black))
		assert.Len(t, out.marks(0.5), 1, "%v: the line is unbroken", spec.Kind)
		assert.InDelta(t, 2, out.strokeWidth(), 0.7, spec.Kind)
	}
}

func TestInkKeepsADot(t *testing.T) {
	img := fill(page(200, 200, color.White), image.Rect(50, 60, 62, 140), color.Black)
	assert.Len(t, apply(t, mnist, fill(img, image.Rect(52, 42, 60, 50), color.Black)).marks(0.5), 2)
}

func TestInkOfTheRightSizeIsStillCentred(t *testing.T) {
	out := apply(t, mnist, seven(page(28, 28, color.Black), 1, 1, 12, 2, color.White))
	assert.Equal(t, 20, out.box(0).Dy())
	assert.Less(t, mse(out, apply(t, mnist, seven(page(28, 28, color.Black), 15, 12, 12, 2, color.White))), 1e-9)
}

func TestStrokesSampleTheNearestPixel(t *testing.T) {
	img := seven(page(105, 105, color.White), 9, 21, 60, 4, color.Black)
	out := apply(t, omniglot, img)
	for i, v := range out.v {
		r, _, _, _ := img.At(int((float64(i%32)+0.5)*105/32), int((float64(i/32)+0.5)*105/32)).RGBA()
		require.InDelta(t, 1-r/0xffff, v, 0, "pixel %d", i)
	}
}

func TestObjectFillsTheFrame(t *testing.T) {
	for _, ground := range []color.Color{color.White, color.Black, color.Transparent} {
		out := apply(t, fashion, fill(page(300, 200, ground), image.Rect(20, 30, 70, 130), color.Gray{Y: 120}))
		assert.Equal(t, image.Rect(7, 0, 21, 28), out.box(0))
		assert.Equal(t, out.box(0), out.box(0.99))
	}
}

func TestBlankGivesZeros(t *testing.T) {
	for _, spec := range []Spec{mnist, omniglot, fashion} {
		for _, c := range []color.Color{color.White, color.Black, color.Transparent} {
			assert.Empty(t, apply(t, spec, page(50, 40, c)).box(0), spec.Kind)
		}
	}
	assert.Empty(t, apply(t, mnist, photographed(page(200, 200, color.White))).box(0))
}

func TestPhoto(t *testing.T) {
	red, blue := color.RGBA{R: 255, A: 255}, color.RGBA{B: 255, A: 255}
	wide := fill(page(90, 30, blue), image.Rect(30, 0, 60, 30), red)
	assert.Equal(t, []float32{1, 0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0}, apply(t, Spec{Shape: Shape{2, 2, 3}}, wide).v, "cropped, not squashed")
	assert.Equal(t, []float32{76.0 / 255}, apply(t, Spec{Shape: Shape{1, 1, 1}}, wide).v)

	pair := Spec{Shape: Shape{1, 2, 1}}
	assert.Equal(t, []float32{0, 1}, apply(t, pair, fill(page(2, 1, color.Transparent), image.Rect(0, 0, 1, 1), color.Black)).v)
	assert.Equal(t, []float32{1, 0}, apply(t, pair, fill(page(2, 1, color.Transparent), image.Rect(0, 0, 1, 1), color.White)).v)
}

func TestPreparedIsLeftAlone(t *testing.T) {
	img := fill(page(28, 28, color.White), image.Rect(0, 0, 1, 1), color.Black)
	assert.Equal(t, append([]float32{0}, slices.Repeat([]float32{1}, 783)...), apply(t, mnist, Prepared{img}).v)
	assert.Equal(t, apply(t, omniglot, img), apply(t, omniglot, Prepared{img}), "unless its size differs")
}

func TestApplyErrors(t *testing.T) {
	dst := make([]float32, 784)
	require.ErrorContains(t, mnist.Apply(dst[:10], page(5, 5, color.White)), "dst has 10 values, but shape (28, 28, 1) takes 784")
	require.ErrorContains(t, mnist.Apply(dst, nil), "nil")
	require.ErrorContains(t, mnist.Apply(dst, Prepared{}), "nil")
	require.ErrorContains(t, mnist.Apply(dst, (*image.Gray)(nil)), "nil")
	require.ErrorContains(t, mnist.Apply(dst, Prepared{(*image.RGBA)(nil)}), "nil")
	require.ErrorContains(t, mnist.Apply(dst, page(0, 5, color.White)), "empty")
	assert.ErrorContains(t, mnist.Apply(dst, image.White), "more than the limit")
}

func FuzzApply(f *testing.F) {
	for kind := range uint8(4) {
		f.Add(kind, uint8(27), uint8(27), uint8(0), []byte{7})
		f.Add(kind, uint8(0), uint8(0), uint8(2), []byte{0, 255, 0, 255, 0, 255})
		f.Add(kind, uint8(2), uint8(30), uint8(0), []byte{0, 0, 0, 0, 255, 0, 0, 0, 9})
		f.Add(kind, uint8(2), uint8(2), uint8(2), []byte{0, 0, 0, 0, 1, 0, 0, 0, 0})
	}
	f.Fuzz(func(t *testing.T, kind, height, width, stride uint8, pixels []byte) {
		w := int(stride) + 1
		if len(pixels) < w {
			return
		}
		spec := Spec{Shape{int(height%40) + 1, int(width%40) + 1, 1}, Kind(kind % 4)}
		out := apply(t, spec, &image.Gray{Pix: pixels, Stride: w, Rect: image.Rect(0, 0, w, len(pixels)/w)})
		for _, v := range out.v {
			require.True(t, v == 0 || v == 1 || (spec.Kind != Strokes && v > 0 && v < 1), v)
		}
	})
}

func BenchmarkApply(b *testing.B) {
	sign := seven(fill(image.NewGray(image.Rect(0, 0, 640, 480)), image.Rect(0, 0, 640, 480), color.White), 60, 40, 200, 9, color.Black)
	dst := make([]float32, mnist.Shape.Size())
	framed := image.NewGray(image.Rect(0, 0, 28, 28))
	require.NoError(b, mnist.ApplyBytes(framed.Pix, sign))
	for name, img := range map[string]image.Image{"framed": framed, "page": sign, "photographed": photographed(sign)} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				require.NoError(b, mnist.Apply(dst, img))
			}
		})
	}
}
