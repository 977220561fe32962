package viz

import (
	"fmt"
	"image"
	"image/color"
	"math"

	"github.com/x/apcn/glimpse"
)

// checkPatch says what is wrong with a patch. A nil one is absent, which is not wrong.
func checkPatch(p *glimpse.Patch) error {
	switch {
	case p == nil:
		return nil
	case p.Channels != 1 && p.Channels != 3:
		return fmt.Errorf("has %d channels, want 1 (grey) or 3 (colour)", p.Channels)
	case p.Height < 1 || p.Width < 1:
		return fmt.Errorf("has the empty shape (%d, %d, %d)", p.Height, p.Width, p.Channels)
	case float64(p.Height)*float64(p.Width)*float64(p.Channels) != float64(len(p.Pixels)):
		return fmt.Errorf("has the shape (%d, %d, %d) but %d values", p.Height, p.Width, p.Channels, len(p.Pixels))
	}
	return nil
}

func bounds(p *glimpse.Patch) glimpse.Box {
	return glimpse.Box{Width: float32(p.Width), Height: float32(p.Height)}
}

func finite[T float32 | float64](values ...T) bool {
	for _, v := range values {
		if !(math.Abs(float64(v)) <= math.MaxFloat64) {
			return false
		}
	}
	return true
}

func drawable(b glimpse.Box) bool {
	return finite(b.Left, b.Top, b.Left+b.Width, b.Top+b.Height) && b.Width > 0 && b.Height > 0
}

func centre(b glimpse.Box) (x, y float32) { return b.Left + b.Width/2, b.Top + b.Height/2 }

// stretch draws a patch at any size, by the nearest pixel.
func stretch(p *glimpse.Patch, size image.Point) block {
	return block{size, func(dst *image.RGBA, at image.Point) {
		r := image.Rectangle{Min: at, Max: at.Add(size)}.Intersect(dst.Rect)
		if r.Empty() {
			return
		}
		line := func(y int) []byte { return dst.Pix[dst.PixOffset(r.Min.X, y):][:4*r.Dx()] }
		for y, last := r.Min.Y, -1; y < r.Max.Y; y++ {
			row := nearest(y-at.Y, size.Y, p.Height)
			if row == last {
				copy(line(y), line(y-1))
				continue
			}
			last = row
			for x := r.Min.X; x < r.Max.X; x++ {
				dst.SetRGBA(x, y, pixel(p, nearest(x-at.X, size.X, p.Width), row))
			}
		}
	}}
}

// nearest returns which of m cells holds the middle of cell i of n.
func nearest(i, n, m int) int { return int(int64(2*i+1) * int64(m) / int64(2*n)) }

func pixel(p *glimpse.Patch, x, y int) color.RGBA {
	v := p.Pixels[(y*p.Width+x)*p.Channels:][:p.Channels]
	if !finite(v...) {
		return invalid
	}
	return color.RGBA{R: level(float64(v[0])), G: level(float64(v[len(v)/2])), B: level(float64(v[len(v)-1])), A: 255}
}

// invalidNote explains the colour invalid, if the figure needs that.
func invalidNote(needed bool) string {
	if !needed {
		return ""
	}
	return "Some numbers are NaN or infinite. They are drawn in magenta, or left out where they give a position."
}
