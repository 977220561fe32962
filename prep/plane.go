package prep

import (
	"image"
	"image/color"
	"math"
	"slices"

	"golang.org/x/image/draw"
)

// plane is a grey picture with its origin at (0, 0), and with 0 for black and 1 for white.
// It is a draw.RGBA64Image, so that package draw can resize it.
type plane struct {
	size image.Point
	v    []float32 // (size.Y, size.X)
}

func newPlane(size image.Point) *plane { return &plane{size, make([]float32, size.X*size.Y)} }

func (p *plane) at(x, y int) float32 { return p.v[y*p.size.X+x] }

// near returns the pixel nearest to (x, y), which may lie outside.
func (p *plane) near(x, y int) float32 {
	return p.at(max(0, min(x, p.size.X-1)), max(0, min(y, p.size.Y-1)))
}

func (p *plane) ColorModel() color.Model { return color.Gray16Model }
func (p *plane) Bounds() image.Rectangle { return image.Rectangle{Max: p.size} }
func (p *plane) At(x, y int) color.Color { return p.RGBA64At(x, y) }

func (p *plane) RGBA64At(x, y int) color.RGBA64 {
	g := uint16(p.at(x, y)*0xffff + 0.5)
	return color.RGBA64{R: g, G: g, B: g, A: 0xffff}
}

func (p *plane) Set(x, y int, c color.Color) {
	r, _, _, _ := c.RGBA()
	p.SetRGBA64(x, y, color.RGBA64{R: uint16(r)})
}

func (p *plane) SetRGBA64(x, y int, c color.RGBA64) { p.v[y*p.size.X+x] = float32(c.R) / 0xffff }

// greys returns the brightness of img at the pixels nearest to a grid of the given size.
func greys(img image.Image, size image.Point) *plane {
	p, from, behind := newPlane(size), img.Bounds(), uint32(backdrop(img).Y)
	gray, _ := img.(*image.Gray)
	direct, _ := img.(image.RGBA64Image)
	columns := make([]int, size.X)
	for x := range columns {
		columns[x] = from.Min.X + nearest(x, size.X, from.Dx())
	}
	for row := range size.Y {
		y, out := from.Min.Y+nearest(row, size.Y, from.Dy()), p.v[row*size.X:]
		for i, x := range columns {
			var r, g, b, a uint32
			switch {
			case gray != nil:
				out[i] = unit[gray.Pix[gray.PixOffset(x, y)]]
				continue
			case direct != nil:
				r, g, b, a = direct.RGBA64At(x, y).RGBA()
			default:
				r, g, b, a = img.At(x, y).RGBA()
			}
			out[i] = min(1, float32(luma(r, g, b)+behind*(0xffff-a)/0xffff)/0xffff)
		}
	}
	return p
}

// nearest returns which of m pixels lies under the centre of pixel i of n.
func nearest(i, n, m int) int { return (2*i + 1) * m / (2 * n) }

// resized returns the part from of p at a new size.
func (p *plane) resized(from image.Rectangle, size image.Point, by draw.Scaler) *plane {
	out := newPlane(size)
	by.Scale(out, out.Bounds(), p, from, draw.Src, nil)
	return out
}

// placed returns a black frame of the given size with p's top left corner at corner.
func (p *plane) placed(size, corner image.Point) *plane {
	out := newPlane(size)
	draw.Draw(out, p.Bounds().Add(corner), p, image.Point{}, draw.Src)
	return out
}

// stretch scales p so that its brightest pixel is 1.
func (p *plane) stretch() *plane {
	if peak := slices.Max(p.v); peak > 0 && peak != 1 {
		for i := range p.v {
			p.v[i] /= peak
		}
	}
	return p
}

// threshold makes every pixel 0 or 1.
func (p *plane) threshold() *plane {
	for i, v := range p.v {
		p.v[i] = 0
		if v >= 0.5 {
			p.v[i] = 1
		}
	}
	return p
}

// box returns the bounds of the pixels that are brighter than level.
func (p *plane) box(level float32) (box image.Rectangle) {
	for i, v := range p.v {
		if v > level {
			box = box.Union(p.pixel(i))
		}
	}
	return box
}

// pixel returns the square that p.v[i] covers.
func (p *plane) pixel(i int) image.Rectangle {
	x, y := i%p.size.X, i/p.size.X
	return image.Rect(x, y, x+1, y+1)
}

// centreOfMass returns a column and a row. p must not be all black.
func (p *plane) centreOfMass() (x, y float64) {
	var mass float64
	for i, v := range p.v {
		mass += float64(v)
		x += float64(v) * float64(i%p.size.X)
		y += float64(v) * float64(i/p.size.X)
	}
	return x / mass, y / mass
}

// border returns the outermost pixels.
func (p *plane) border() []float32 {
	edge := slices.Concat(p.v[:p.size.X], p.v[len(p.v)-p.size.X:])
	for y := range p.size.Y {
		edge = append(edge, p.at(0, y), p.at(p.size.X-1, y))
	}
	return edge
}

func (p *plane) store(dst []uint8) {
	for i, v := range p.v {
		dst[i] = uint8(v*255 + 0.5)
	}
}

// median reorders v.
func median(v []float32) float32 {
	slices.Sort(v)
	return v[len(v)/2]
}

func round(x float64) int { return int(math.Round(x)) }

func abs(x float32) float32 { return float32(math.Abs(float64(x))) }
