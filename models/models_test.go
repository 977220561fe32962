package models_test

import (
	"context"
	"image"
	"image/color"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/image/draw"

	"github.com/x/apcn"
	"github.com/x/apcn/datasets"
	"github.com/x/apcn/models"
	"github.com/x/apcn/sblwta"
	"github.com/x/apcn/sblwta/packed"
)

type source = func(context.Context, ...datasets.Option) (*datasets.Data, error)

// classifiers holds what docs/results.md promises of each shipped file.
var classifiers = map[string]struct {
	load  func() (*packed.Predictor, error)
	data  source
	bytes int
	wrong float64
}{
	"mnist-lenet300.sbl":  {models.MNISTLeNet300, datasets.MNIST, 4280, 1.7},
	"mnist-lenet5.sbl":    {models.MNISTLeNet5, datasets.MNIST, 1500, 0.96},
	"cifar10-convnet.sbl": {models.CIFAR10ConvNet, datasets.CIFAR10, 50_000, 15},
}

func full(t *testing.T, data source) *datasets.Set {
	t.Helper()
	t.Setenv("APCN_OFFLINE", "1")
	d, err := data(t.Context())
	if err != nil {
		t.Skipf("the full data set is not here: %v", err)
	}
	return d.Test
}

func sample(t *testing.T) *datasets.Set {
	t.Helper()
	data, err := datasets.Sample()
	require.NoError(t, err)
	return data.Test
}

func TestClassifiersKeepTheirPromises(t *testing.T) {
	for name, c := range classifiers {
		t.Run(name, func(t *testing.T) {
			file, err := os.ReadFile(name)
			require.NoError(t, err)
			assert.LessOrEqual(t, len(file), c.bytes)
			p, err := c.load()
			require.NoError(t, err)
			wrong, err := sblwta.ErrorRate(t.Context(), p, full(t, c.data))
			require.NoError(t, err)
			assert.LessOrEqual(t, wrong, c.wrong)
		})
	}
}

// drawn returns a digit as it might come from a camera or a paint program: large, off-centre, and in ink on a ground.
func drawn(digit image.Image, ink, ground color.Color, random *rand.Rand) image.Image {
	page, side := image.NewNRGBA(image.Rect(0, 0, 200, 150)), 60+random.IntN(60)
	draw.Draw(page, page.Rect, image.NewUniform(ground), image.Point{}, draw.Src)
	large := image.NewGray(image.Rect(0, 0, side, side))
	draw.BiLinear.Scale(large, large.Rect, digit, digit.Bounds(), draw.Src, nil)
	mask := &image.Alpha{Pix: large.Pix, Stride: large.Stride, Rect: large.Rect}
	draw.DrawMask(page, large.Rect.Add(image.Pt(random.IntN(200-side), random.IntN(150-side))), image.NewUniform(ink), image.Point{}, mask, image.Point{}, draw.Over)
	return page
}

func TestDigitsAreReadHoweverTheyWereDrawn(t *testing.T) {
	digits := sample(t).Head(100)
	for _, name := range []string{"mnist-lenet300.sbl", "mnist-lenet5.sbl"} {
		p, err := classifiers[name].load()
		require.NoError(t, err)
		for style, colours := range map[string][2]color.Color{
			"chalk":            {color.White, color.Black},
			"paint":            {color.Black, color.White},
			"no ground":        {color.Black, color.Transparent},
			"pen on dim paper": {color.RGBA{40, 50, 120, 255}, color.RGBA{190, 180, 160, 255}},
		} {
			random, right := rand.New(rand.NewPCG(1, 1)), 0
			for i := range digits.Len() {
				got, err := p.Predict(drawn(digits.Image(i), colours[0], colours[1], random))
				require.NoError(t, err)
				if got.Label == digits.Label(i) {
					right++
				}
			}
			assert.GreaterOrEqual(t, right, 96, "%s, %s", name, style)
		}
	}
}

func TestTheConvNetNamesItsClasses(t *testing.T) {
	p, err := models.CIFAR10ConvNet()
	require.NoError(t, err)
	got, err := p.Predict(image.NewRGBA(image.Rect(0, 0, 90, 60)))
	require.NoError(t, err)
	assert.Contains(t, p.Classes(), got.Class)
	assert.Equal(t, "airplane", p.Classes()[0])
}

func TestTheParserDrawsDigits(t *testing.T) {
	assert.Less(t, len(models.MNISTAPCN()), 4_000_000)
	parser, err := apcn.Load(models.MNISTAPCN())
	require.NoError(t, err)
	mse, err := parser.Evaluate(t.Context(), sample(t).Head(256))
	require.NoError(t, err)
	assert.Less(t, mse, 0.0005)
}
