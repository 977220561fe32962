package viz

import (
	"image"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/plot"

	"github.com/x/apcn/glimpse"
)

func TestGridEnlargesWithoutSmoothing(t *testing.T) {
	grey := &glimpse.Patch{Height: 2, Width: 4, Channels: 1, Pixels: []float32{0.2, -3, 0.4, 0.4, 0.6, 0.6, 7, nan}}
	img := drawn(t)(Grid{Rows: []string{"a", "b"}, Cells: [][]*glimpse.Patch{{grey, nil}, {nil, flat(256, 100, seenTint)}}}.Draw())
	first := sized(img, rgb(0x333333), 28, 28)
	require.Len(t, first, 1)
	at := first[0].Min
	assert.Contains(t, regions(img, rgb(0)), image.Rect(28, 0, 56, 28).Add(at))
	assert.Contains(t, regions(img, rgb(0x999999)), image.Rect(0, 28, 56, 56).Add(at))
	assert.Equal(t, paper, colorAt(img, first[0], 60, 30))
	assert.Equal(t, []image.Rectangle{image.Rect(84, 28, 112, 56).Add(at)}, regions(img, invalid))
	assert.Equal(t, []image.Rectangle{image.Rect(0, 0, 100, 256).Add(at.Add(image.Pt(112+gap, 56+gap)))}, regions(img, seenTint))
}

func TestWrapKeepsToItsWidth(t *testing.T) {
	for _, text := range []string{"several short words\non two lines", strings.Repeat("é", 40), "\xff\xfe " + strings.Repeat("W", 20)} {
		b := body.wrap(text, 80, leading)
		assert.LessOrEqual(t, b.size.X, 80, text)
		assert.Greater(t, b.size.Y, body.line("x").size.Y, text)
	}
}

func TestChartPlacesPoints(t *testing.T) {
	for log, want := range map[bool]float64{false: 9.0 / 99, true: 0.5} {
		img := drawn(t)(Chart{Y: Axis{Log: log}, Series: []Series{{Y: []float64{1, 10, 100}, Points: true}}}.Draw())
		dots := regions(img, blue) // from the top down
		require.Len(t, dots, 3)
		assert.InDelta(t, want, float64(dots[2].Min.Y-dots[1].Min.Y)/float64(dots[2].Min.Y-dots[0].Min.Y), 0.01)
		assert.InDelta(t, dots[0].Min.X-dots[1].Min.X, dots[1].Min.X-dots[2].Min.X, 2)
	}
}

func TestChartBreaksItsLineAtAGap(t *testing.T) {
	line := func(middle float64) *image.RGBA {
		return drawn(t)(Chart{Y: Axis{Log: true}, Series: []Series{{Y: []float64{1, 1, middle, 1, 1}}}}.Draw())
	}
	whole := line(1)
	assert.Len(t, regions(whole, blue), 1)
	for _, middle := range []float64{math.NaN(), math.Inf(1), 0, -1} {
		img := line(middle)
		assert.Len(t, regions(img, blue), 2, middle)
		assert.Greater(t, img.Rect.Dy(), whole.Rect.Dy(), "a note")
	}
}

func TestLongLineKeepsItsSpike(t *testing.T) {
	y := make([]float64, 50_000)
	y[20_011] = 1
	img := drawn(t)(Chart{Series: []Series{{Y: y}}}.Draw())
	blueish := 0
	for x := range img.Rect.Dx() {
		if c := img.RGBAAt(x, img.Rect.Dy()/4); int(c.B) > int(c.R)+50 {
			blueish++
		}
	}
	assert.True(t, 1 <= blueish && blueish <= 3, "the spike is %d pixels wide", blueish)
}

func TestAwkwardRanges(t *testing.T) {
	for _, y := range [][]float64{
		{0}, {5, 5}, {math.NaN()}, {1, 1 + 1e-15}, {1, 1 + 1e-8}, {-1e149, 1e149}, {1e-149, 1e149},
		{-math.MaxFloat64, math.MaxFloat64}, {0, math.SmallestNonzeroFloat64},
	} {
		for _, log := range []bool{false, true} {
			img := drawn(t)(Chart{X: Axis{Log: log}, Y: Axis{Log: log}, Series: []Series{{X: y, Y: y}}}.Draw())
			assert.Equal(t, slices.ContainsFunc(y, Axis{Log: log}.holds), len(regions(img, blue)) > 0, "%v, log %v", y, log)
		}
		assert.Less(t, drawn(t)(HeatMap{Values: [][]float64{y}}.Draw()).Rect.Dx(), 600, y)
	}
}

func TestTicks(t *testing.T) {
	labels := func(ticks []plot.Tick) (all []string) {
		for _, tick := range ticks {
			all = append(all, tick.Label)
		}
		return all
	}
	assert.Equal(t, []string{"0", "0.1", "0.2", "0.3"}, labels(linearTicks(-0.01, 0.3)))
	assert.Equal(t, []string{"0.01", "0.02", "0.05", "0.1"}, labels(logTicks(0.008, 0.11)))
	assert.Equal(t, []string{"0.02", "0.025", "0.03", "0.035"}, labels(logTicks(0.02, 0.036)))
	assert.Equal(t, []string{"1", "10", "100", "1000"}, labels(logTicks(1, 4000)))
}

func TestHeatMap(t *testing.T) {
	colours := heatColors()
	h := HeatMap{Values: [][]float64{{0, 1, 2}, {4, math.NaN(), 3}}}
	img := drawn(t)(h.Draw())
	origin := sized(img, colours[0], 48, 34)[0]
	assert.Equal(t, colours[64], colorAt(img, origin, 48, 0))
	assert.Equal(t, colours[255], colorAt(img, origin, 0, 34))
	assert.Equal(t, invalid, colorAt(img, origin, 48, 34))
	top, bottom := sized(img, colours[255], 16, 1), sized(img, colours[0], 16, 1)
	assert.Less(t, top[0].Min.Y, bottom[0].Min.Y, "the scale has high values on top")

	h.Max = 2
	img = drawn(t)(h.Draw())
	assert.Equal(t, colours[128], colorAt(img, origin, 48, 0))
	assert.Equal(t, colours[255], colorAt(img, origin, 96, 34), "3 is beyond the scale")
}

func TestFaultyNumbers(t *testing.T) {
	one := [][]float64{{1}}
	for want, figure := range map[string]interface{ Draw() (image.Image, error) }{
		"Chart.Series has no points":                    Chart{Series: []Series{{}}},
		"Series[0].X has length 0, but Y has 1":         Chart{Series: []Series{{X: []float64{}, Y: one[0]}}},
		"Labels has length 2, but there are 1 points":   Chart{Series: []Series{{Y: one[0], Labels: []string{"a", "b"}}}},
		"HeatMap.Values is empty":                       HeatMap{},
		"Values[1] has length 2, but the first row has": HeatMap{Values: [][]float64{{1}, {1, 2}}},
		"HeatMap.Columns has length 2":                  HeatMap{Values: one, Columns: []string{"a", "b"}},
		"HeatMap.Min is 1 and Max is 0":                 HeatMap{Values: one, Min: 1},
		"every one of Grid.Cells is nil":                Grid{Cells: [][]*glimpse.Patch{{nil}}},
		"Grid.Cells[0][1] has 0 channels":               Grid{Cells: [][]*glimpse.Patch{{nil, {}}}},
	} {
		_, err := figure.Draw()
		require.ErrorContains(t, err, want)
	}
}
